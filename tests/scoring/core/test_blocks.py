from benchmarks.speed import data
from scoring.core.per_question import blocks
from scoring.pipeline.offline import OfflineBoard, rules_for


def test_the_size_of_blocks_changes_no_result(monkeypatch):
    monkeypatch.setitem(data.SIZES, "small", (30, 12, 2000))
    dataset = data.synthetic("small")
    rules = rules_for(dataset, {})
    whole = OfflineBoard(dataset, rules, "f0", [rules.bins]).standings
    monkeypatch.setattr(blocks, "ROWS_PER_BLOCK", 150)
    assert OfflineBoard(dataset, rules, "f0", [rules.bins]).standings == whole
