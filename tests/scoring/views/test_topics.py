"""Boards that select by tag, the slices that readers pick, and the table of entrants by topic."""

import csv
import io

import pytest

from brierboard.importing.running import ImportPlan, import_dataset
from markets.domain.errors import Conflict
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import Question, Tournament
from markets.questions.asking import update_question
from markets.storage.changes import record_change
from scoring.services.boards import create_board
from tests.harness.bundles import bundle_of
from tests.harness.factories import api, ask, column, errors, forecast, imported, rescored, settle
from tests.harness.samples import folder_of

BOARDS = "/api/v1/tournaments/cup/leaderboards/"
FILES = [folder_of("ordered") / "forecasts.csv", "--questions", folder_of("ordered") / "questions.csv"]


@pytest.mark.parametrize("missing", ["baseline", "common", "adjusted"])
def test_a_slice_has_the_figures_of_a_board_with_that_tag_but_no_claims(db, command, missing):
    rescored(imported("ordered", rules={"missing": missing}))
    sliced = api().get(f"{BOARDS}primary/?tag=Town").json()
    fixed = command("score", *FILES, "--tag", "town", "--missing", missing, "--format", "json").json
    for name in ("score", "skill", "rank", "coverage", "peer", "interval"):
        assert column(sliced, name) == column(fixed, name)
    assert (sliced["questions"], sliced["rules"]["tag"]) == (fixed["questions"], ["Town"])
    assert (sliced["lead"], sliced["claims"], set(column(sliced, "verdict").values())) == (None, None, {None})
    assert api().get(f"{BOARDS}primary/?tag=town&tag=harbour").json()["entries"] == []
    assert "tag" in errors(api().get(f"{BOARDS}primary/?tag=a|b"))


def test_a_tag_that_a_fixed_board_selects_by_is_frozen_with_its_question(cup, organiser, verify):
    assert api(organiser).post(BOARDS, {"tag": "source:market"}).json()["slug"] == "brier-window-source-market"
    inside, outside = ask(cup, tags=["source:market"]), ask(cup, tags=["rain"])
    for question in (inside, outside):
        forecast("ann", question, 0.9)
    create_board(cup, tag=["rain"])
    for question, tags in [(inside, []), (outside, ["rain", "Source:Market"])]:
        with pytest.raises(Conflict, match="neither gain nor lose"):
            update_question(question, tags=tags)
    update_question(outside, tags=["snow"])
    settle(inside), settle(outside, "no")
    assert rescored(cup, "brier-window-source-market")["questions"]["scored"] == 1
    assert rescored(cup, "brier-window-rain")["claims"] is None
    earlier = bundle_of(cup)
    Question.objects.filter(pk=outside.pk).update(tags=["source:market"])
    record_change(cup.pk, [outside])
    assert "has changed on" in verify(bundle_of(cup), since=earlier).err


def test_the_table_by_topic_is_the_same_everywhere(db, client, command):
    rescored(imported("ordered"))
    table = command("score", *FILES, "--by", "tag", "--format", "json").json["by"]
    served = api().get(f"{BOARDS}primary/topics/?by=tag").json()
    assert [row["slices"] for row in served["rows"]] == [row["slices"] for row in table["rows"]]
    [town] = [each for each in table["rows"][0]["slices"] if each["name"] == "town"]
    assert (town["score"], town["baseline_score"]) == pytest.approx((0.150416666667, 0.190833333333))
    assert "0.1504 (+21.2%)" in command("score", *FILES, "--by", "tag").out
    rows = list(csv.DictReader(io.StringIO(command("score", *FILES, "--by", "tag", "--format", "csv").out)))
    assert float(rows[1]["score"]) == town["score"]
    assert 'gain-2" title="Answered 2 of 2">+21.2%<small>0.1504' in client.get("/t/cup/b/primary/topics/").text
    assert "Use tag." in command("score", *FILES, "--by", "source").err


@pytest.mark.parametrize("reference", [None, "market"])
def test_an_adjusted_boards_cells_and_crowd_are_the_same_from_files(db, command, tmp_path, reference):
    weeks = {1: "2025-01-01", 2: "2025-01-08", 10: "2025-03-05"}
    (tmp_path / "questions.csv").write_text(
        "question,outcome,opens_at,closes_at,tags\n"
        + "".join(f"q{week},yes,{day},2025-06-01,week:{week}|source:all\n" for week, day in weeks.items())
    )
    said = {"market": {1: 0.9, 2: 0.4, 10: 0.5}, "early": {1: 0.8, 2: 0.5, 10: 0.4}, "late": {2: 0.6, 10: 0.6}}
    (tmp_path / "forecasts.csv").write_text(
        "forecaster,question,forecast\n"
        + "".join(f"{name},q{week},{chance}\n" for name, own in said.items() for week, chance in own.items())
    )
    files = [tmp_path / "forecasts.csv", "--questions", tmp_path / "questions.csv"]
    dataset = read_dataset(InputFile.at(files[0]), InputFile.at(files[2]))
    import_dataset(dataset, ImportPlan("cup", public=True, rules={"missing": "adjusted"}, reference=reference))
    board = rescored(Tournament.objects.get())
    flags = ["--missing", "adjusted", "--format", "json", *(["--reference", reference] if reference else [])]
    offline = command("score", *files, *flags, "--by", "source", "--compare", "late", "crowd").json
    for table in (offline["by"], api().get(f"{BOARDS}primary/topics/?by=source").json()):
        cells = {row["forecaster"]: row["slices"][0]["score"] for row in table["rows"]}
        assert cells == pytest.approx(column(board, "score"))
    served = api().get(f"{BOARDS}primary/compare/?a=late&b=Crowd").json()
    assert served["scores"] == pytest.approx(offline["comparison"]["scores"])
    assert served["scores"] == pytest.approx([0.16, (0.45**2 + 0.5**2) / 2 if reference else 0.25])
    by_week = api().get(f"{BOARDS}primary/topics/?by=week").json()["topics"]
    assert [topic["tag"] for topic in by_week] == ["week:1", "week:2", "week:10"]
