"""What released versions stored. The first release's sample holds what later rules rule out."""

import gzip
import json

import pytest

from tests.harness.instance import Instance
from tests.harness.samples import ROOT

pytestmark = pytest.mark.on_sqlite

RELEASED = ROOT / "tests/released"
BUNDLE, RECEIPTS = RELEASED / "bundle-1-edges.zip", RELEASED / "receipts-1-edges.json"


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    (folder / "data").mkdir()
    (folder / "data/brierboard.sqlite3").write_bytes(
        gzip.decompress((RELEASED / "database-1-edges.sqlite3.gz").read_bytes())
    )
    instance = Instance(folder)
    instance.run("export", "edges", "new.zip")
    return instance


def test_its_bundle_and_receipts_still_verify(command):
    """It has a huge baseline, a stretched group, a disqualified person's ranked bot and a name given out twice."""
    status, out, err = command("verify", BUNDLE, "--receipt", RECEIPTS)
    assert (status, err, out.count("is in the bundle, unchanged")) == (0, "", 4)


def test_a_new_bundle_only_adds_to_it(upgraded):
    out = upgraded.run("verify", "new.zip", "--since", BUNDLE, "--receipt", RECEIPTS).stdout
    assert [line for line in out.splitlines() if line.startswith("- ")] == [
        "- For the forecaster 'cheats-bot', unranked was none, and is now 'disqualified'.",
        "- For the tournament, questions_at_start was none, and is now 4.",
    ]


def test_what_was_stored_is_brought_under_the_new_rules(upgraded):
    report = """import json; print(json.dumps([
        list(Participant.objects.filter(tournament__slug="edges").exclude(disqualification="")
            .order_by("id").values_list("disqualification", flat=True)),
        list(Note.objects.values_list("text", "is_private")),
        Source.objects.get().read_from.year,
    ]))"""
    reasons, notes, read_in = json.loads(upgraded.python(report))
    assert reasons == ["A puppet.", "A puppet.", "The reason was erased with the account."]
    assert notes == [["A sealed report.", True], ["A sealed remark.", False]]
    assert read_in == 2901


def test_a_copy_still_takes_later_bundles_and_the_original_takes_none(upgraded):
    assert "0 question(s), 0 forecast(s)" in upgraded.run("import", "new.zip", "--tournament", "copy").stdout
    assert "did not come from" in upgraded.run("import", "new.zip", "--tournament", "edges", check=False).stderr


def test_the_second_formats_open_whole(tmp_path, command):
    """A finished tournament with ordered questions and boards by tag, and a sheet that was imported twice."""
    stored = json.loads((RELEASED / "database-2.json").read_text())
    (tmp_path / "receipts.json").write_text(json.dumps(stored["receipts"]))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/brierboard.sqlite3").write_bytes(
        gzip.decompress((RELEASED / "database-2.sqlite3.gz").read_bytes())
    )
    with Instance(tmp_path) as site:
        site.start()
        for name, board in stored["boards"].items():
            found = site.client().current_board(*name.split("/"), f"version={board['version']}")
            assert {part: found[part] for part in board} == board
        site.run("export", "cup", "new.zip")
    receipts = ["--receipt", tmp_path / "receipts.json"]
    assert command("verify", RELEASED / "bundle-2.zip", *receipts).out.count("is in the bundle, unchanged") == 4
    assert command("verify", tmp_path / "new.zip", "--since", RELEASED / "bundle-2.zip", *receipts).status == 0


def test_a_stored_benchmark_opens_and_verifies(tmp_path, command):
    """Two drawn rounds, a hand-picked one and two models. Its rule is stopped, and it has no source to read."""
    bundle, database = RELEASED / "bundle-2-benchmark.zip", RELEASED / "database-2-benchmark.sqlite3.gz"
    (tmp_path / "data").mkdir()
    (tmp_path / "data/brierboard.sqlite3").write_bytes(gzip.decompress(database.read_bytes()))
    with Instance(tmp_path) as site:
        site.start()
        rounds = site.client().everything("tournaments/bench/rounds/")
        entries = site.client().current_board("bench")["entries"]
        site.run("export", "bench", "new.zip")
    assert [(each["name"], each["questions"]) for each in rounds] == [("hand-1", 1), ("2", 4), ("1", 4)]
    assert {each["forecaster"]: each["score"] for each in entries} == pytest.approx(
        {"edge": 1.56 / 9, "echo": 1.84 / 9}
    )
    for arguments in ([bundle], [tmp_path / "new.zip", "--since", bundle]):
        status, out, err = command("verify", *arguments)
        assert (status, "repeated from the recorded pool: 2. Hand-picked: 1." in out) == (0, True), err
