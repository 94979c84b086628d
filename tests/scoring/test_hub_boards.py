"""A hub's board, wherever it is shown."""

import csv
import math
from statistics import mean

import polars as pl
import pytest
from django.urls import reverse

from markets.models import Tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import api, column, rescored
from tests.harness.hubs import LEVELS, WEEKS, losses, make_hub, output_path
from tests.harness.samples import real_data

RULES = ("--baseline-from", "hub-baseline", "--transform", "log1p")
FIGURES = ("score", "relative", "spread", "overprediction", "underprediction")
BOARDS = "/api/v1/tournaments/hub/leaderboards/"


@pytest.fixture
def hub(tmp_path):
    return make_hub(tmp_path / "hub")


def test_the_server_and_its_bundle_agree_with_score(db, client, command, verify, hub):
    output_path(hub, "hub-baseline", 1).unlink()
    offline = command("score", hub, *RULES, "--format", "json").json
    assert [each["reason"] for each in offline["questions"]["excluded"]] == ["no_baseline"] * 2
    assert command("import", hub, *RULES, "--tournament", "hub", "--public").status == 0
    bundle = bundle_of(Tournament.objects.get(slug="hub"))
    assert verify(bundle).status == 0
    # The import holds back the questions that `score` leaves out.
    stored = offline["questions"] | {"excluded": []}
    for board in (api().get(f"{BOARDS}primary/").json(), rescored(load(bundle, "copy")[0])):
        assert (board["rules"]["transform"], board["questions"]) == ("log1p", stored)
        for name in FIGURES:
            assert column(board, name) == pytest.approx(column(offline, name))

    report = api().get(f"{BOARDS}primary/report/?forecaster=a-arima").json()
    observed = [(each["level"], each["observed"]) for each in report["quantile_coverage"]]
    assert observed == list(zip(LEVELS, [0, 0, 0.5, 1, 1], strict=True))

    page = client.get(reverse("report", args=["hub", "wis-window", report["entrant"]])).text
    assert "Coverage chart of a-arima" in page
    assert "Overprediction" in page
    assert "log(1 + x)" in client.get("/t/hub/").text


def test_rounds_and_outcomes_are_imported_as_they_come_out(db, command, hub):
    def added(*given):
        result = command("import", *given, *RULES, "--tournament", "hub")
        return result.out + result.err

    assert "2 question(s), 4 forecast(s) and 2 outcome(s)" in added(hub, "--where", f"reference_date={WEEKS[0]}")
    assert "2 question(s), 2 forecast(s) and 0 outcome(s)" in added(hub / "model-output")
    assert "0 question(s), 0 forecast(s) and 2 outcome(s)" in added(hub / "target-data")
    score = column(rescored(Tournament.objects.get(slug="hub")), "score")["a-arima"]
    assert score == pytest.approx(mean(losses("a-arima", math.log1p).values()))


def test_the_real_hub_is_imported_whole(db, command, verify):
    flags = "--baseline-from", "Flusight-baseline", "--tournament", "flu"
    assert "96 question(s), 120 forecast(s) and 64 outcome(s)" in command("import", real_data("flu-hub"), *flags).out
    flu = Tournament.objects.get(slug="flu")
    assert column(rescored(flu, "wis-window"), "score")["PSI-DICE"] == pytest.approx(1919.36023098)
    assert verify(bundle_of(flu)).status == 0


def test_an_import_asks_for_the_baseline(db, command, hub):
    assert command("import", hub, "--tournament", "hub").err.endswith("add: --baseline-from hub-baseline\n")
    assert command("import", hub, *RULES, "--tournament", "hub").status == 0
    assert command("import", hub, "--tournament", "hub").err.endswith("add: --baseline-from hub-baseline\n")


def test_the_terminal_the_spreadsheet_and_the_page_show_the_figures(command, hub, tmp_path):
    shown = command("score", hub, *RULES, "--report", "a-arima", "--html", tmp_path / "page.html").out
    assert all(words in shown for words in ("on a log scale", "Relative skill", "Outcomes at or below"))
    assert (tmp_path / "page.html").read_text().count("Coverage chart of") == 2
    first, _ = csv.DictReader(command("score", hub, *RULES, "--format", "csv").out.splitlines())
    assert sum(float(first[part]) for part in FIGURES[2:]) == pytest.approx(float(first["own_score"]))
    assert 0 < float(first["relative"]) < 1


def test_an_organiser_sets_the_transform_through_the_api(cup, organiser):
    address = "/api/v1/tournaments/cup/leaderboards/"
    assert api(organiser).post(address, {"metric": "wis", "transform": "sqrt"}, format="json").status_code == 400
    made = api(organiser).post(address, {"metric": "wis", "transform": "log1p"}, format="json").json()
    assert made["title"] == "Weighted interval score on a log scale, whole window"


def test_probabilities_take_no_transform(command, tmp_path):
    (tmp_path / "f.csv").write_text("question,probability,outcome\nRain,0.8,yes\n")
    assert "is for numeric questions" in command("score", tmp_path / "f.csv", "--transform", "log1p").err


@pytest.mark.parametrize("named_in", ["target-data/time-series.csv", "auxiliary-data/locations.csv"])
def test_the_web_board_reads_as_a_hubs_does(db, client, command, hub, named_in):
    names = {"06": "California", "US": "United States"}
    table = pl.read_csv(hub / named_in, infer_schema=False)
    table.with_columns(location_name=pl.col("location").replace(names)).write_csv(hub / named_in)
    assert command("import", hub, *RULES, "--tournament", "hub", "--public").status == 0
    board = rescored(Tournament.objects.get(slug="hub"))
    # Of a-arima's four outcomes, all lie within a quarter of its median. Of b-seir's two, one lies within a half.
    assert column(board, "in_50_range") == {"a-arima": 1, "b-seir": 0}
    assert column(board, "in_90_range") == {"a-arima": 1, "b-seir": 0.5}
    page = client.get("/t/hub/").text
    assert all(words in page for words in ("Relative WIS", "In 50% range", "In 90% range", "Answered"))
    assert f">{column(board, 'relative')['a-arima']:.2f}<" in page
    assert ">Coverage<" not in page
    assert "In 50% range: 0%. In 90% range: 50%." in page
    assert "Brier score" not in page
    by_place = client.get("/t/hub/b/primary/topics/?by=location").text
    assert 'tag=location%3A06">California<' in by_place
    assert "location_name" not in by_place
    assert "cover" not in by_place
    assert "coverage" not in client.get("/t/hub/rules/").text
    by_horizon = client.get("/t/hub/b/primary/topics/?by=horizon").text
    assert "answered 50%" in by_place + by_horizon
    card = client.get(reverse("report", args=["hub", "wis-window", board["entries"][0]["entrant"]])).text
    assert ">Coverage<" not in card
    assert "<dt>Relative WIS</dt>" in card
    assert ">horizon:1, location:California (06), target:cases<" in card
    assert "California" in command("score", hub, *RULES, "--by", "location").out


def test_a_hubs_files_may_be_arrow(command, hub):
    expected = column(command("score", hub, *RULES, "--format", "json").json, "score")
    for path in [hub / "target-data/time-series.csv", *hub.glob("model-output/*/*.csv")]:
        typed = pl.read_csv(path, try_parse_dates=True, null_values="NA").cast({"location": pl.Categorical})
        typed.cast({pl.Float64: pl.Float32}).write_ipc(path.with_suffix(".arrow"), compression="lz4")
        path.unlink()
    assert column(command("score", hub, *RULES, "--format", "json").json, "score") == expected
    path.with_suffix(".arrow").write_bytes(b"ARROW1 and no more")
    assert "not a readable Arrow file" in command("score", hub, *RULES).err
