"""What release 0.3.0 stored of a hub in mid-season, of a sheet's mapping, and of a model whose attributes changed.

`hub` was imported in weeks 1 and 2, under the rule `latest`. `sheet` was read with `--column`, and `models` has Ada.
"""

import gzip
from datetime import date, timedelta

import pytest

from tests.harness.instance import Instance
from tests.harness.samples import ROOT

pytestmark = pytest.mark.on_sqlite

RELEASED = ROOT / "tests/released"
BUNDLE = RELEASED / "bundle-0.3.0-hub.zip"
MEDIANS = {"flat": 10, "kite": 30}
SHEET = "a,b,c,d\nada,rain,0.7,yes\nbo,rain,0.4,yes\n"


def day(week):
    return date(2025, 1, 4) + timedelta(weeks=week)


def write_hub(folder, week):
    """Write the hub as it stands in a week. It has a round for each week before. Outcomes grow by 10 a week."""
    for model, median in MEDIANS.items():
        (folder / "model-output" / model).mkdir(parents=True, exist_ok=True)
        for earlier in range(week):
            header = "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value"
            task = f"{day(earlier)},cough,0,{day(earlier)},01,quantile"
            rows = [f"{task},{level},{median}" for level in (0.25, 0.5, 0.75)]
            (folder / "model-output" / model / f"{day(earlier)}-{model}.csv").write_text("\n".join([header, *rows]))
    rows = [f"{day(week)},cough,{day(earlier)},01,{10 * week}" for earlier in range(week)]
    (folder / "target-data").mkdir(exist_ok=True)
    header = "as_of,target,target_end_date,location,observation"
    (folder / "target-data/time-series.csv").write_text("\n".join([header, *rows]))
    return folder


def import_week(site, week):
    hub = write_hub(site.folder / f"week-{week}", week)
    return site.run("import", hub, "--tournament", "hub", "--baseline-from", "flat", "--public", check=False)


def score_of_kite(site):
    [entry] = [each for each in site.client().current_board("hub")["entries"] if each["forecaster"] == "kite"]
    return entry["score"]


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    (folder / "data").mkdir()
    stored = gzip.decompress((RELEASED / "database-0.3.0-hub.sqlite3.gz").read_bytes())
    (folder / "data/brierboard.sqlite3").write_bytes(stored)
    with Instance(folder) as site:
        site.start()
        yield site


def test_a_stored_hub_ignores_older_data_and_takes_the_next_weeks_revisions(upgraded):
    """With every quantile alike, the weighted interval score is the distance from the outcome."""
    import_week(upgraded, 1)
    assert score_of_kite(upgraded) == pytest.approx(30 - 20)
    assert import_week(upgraded, 3).returncode == 0
    assert score_of_kite(upgraded) == pytest.approx(30 - 30)
    upgraded.run("export", "hub", "new.zip")
    assert upgraded.run("verify", "new.zip", "--since", BUNDLE, check=False).returncode == 0


def test_its_bundle_verifies_and_scores_the_revised_outcomes(command):
    assert command("verify", BUNDLE).status == 0
    entries = command("score", BUNDLE, "--format", "json").json["entries"]
    assert {each["forecaster"]: each["score"] for each in entries}["kite"] == pytest.approx(30 - 20)


def test_a_stored_mapping_reads_a_later_copy(upgraded):
    (upgraded.folder / "later.csv").write_text(f"{SHEET}ada,snow,0.2,no\n")
    imported = upgraded.run("import", "later.csv", "--tournament", "sheet")
    assert "as in an earlier import" in imported.stdout + imported.stderr


def test_a_change_of_attributes_is_still_on_the_record(upgraded):
    summaries = [each["summary"] for each in upgraded.client().everything("tournaments/models/changes/")]
    assert "Ada had its attributes changed: samples from “1” to “3”." in summaries
