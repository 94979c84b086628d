import json
import math
import shlex
import shutil
from statistics import mean

import polars as pl
import pytest

from markets.files.decoding.sources import InputFile
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from tests.harness.factories import column
from tests.harness.hubs import HEADER, LEVELS, WEEKS, append, losses, make_hub, output_path, rows, write
from tests.harness.samples import real_data

BASELINE = ("--baseline-from", "hub-baseline")


@pytest.fixture
def hub(tmp_path):
    return make_hub(tmp_path / "hub")


@pytest.fixture
def score(command):
    return lambda *arguments: command("score", *arguments, "--format", "json")


def assert_is_right(board, transform=float):
    baseline = losses("hub-baseline", transform)
    expected = {model: mean((baseline | losses(model, transform)).values()) for model in ("a-arima", "b-seir")}
    assert column(board, "score") == pytest.approx(expected)
    assert (board["baseline"]["score"], board["questions"]["scored"]) == pytest.approx((mean(baseline.values()), 4))


def suggestions(refusal):
    assert refusal.status == 2
    return [shlex.split(line.partition(", add: ")[2]) for line in refusal.err.splitlines() if ", add: " in line]


def rewrite(path, change):
    change(pl.read_csv(path, infer_schema=False)).write_csv(path)


def test_a_hub_scores_as_it_is(score, hub):
    board = score(hub, *BASELINE).json
    assert_is_right(board)
    assert "Skipped 10 mean row(s), which no metric here scores." in board["notes"]
    assert_is_right(score(hub, *BASELINE, "--transform", "log1p").json, math.log1p)


def test_its_questions_have_tags_groups_units_and_dates(hub):
    progress = []
    dataset = read_dataset(InputFile.at(hub), options=ReadOptions(on_progress=lambda *step: progress.append(step)))
    terms = dataset.questions[0].terms
    assert (terms.group, terms.unit, terms.quantiles) == (WEEKS[0], "cases", LEVELS)
    assert {"location:06", "horizon:1", "target:cases", f"reference_date:{WEEKS[0]}"} < set(terms.tags)
    assert (str(terms.closes_at.date()), str(terms.due_at.date())) == WEEKS[:2]
    assert progress == [(done, 5) for done in range(1, 6)]


def test_it_can_be_given_in_many_ways(score, hub, tmp_path_factory):
    elsewhere, targets = tmp_path_factory.mktemp("zips"), hub / "target-data"
    outputs = shutil.make_archive(elsewhere / "model-output", "zip", hub, "model-output")
    for given in [
        [hub.parent],
        [shutil.make_archive(elsewhere / "flat", "zip", hub)],
        [shutil.make_archive(elsewhere / "nested", "zip", hub.parent)],
        [hub / "model-output", "--questions", targets],
        [outputs, "--questions", hub],
        [*hub.glob("model-output/*/"), targets],
        [*hub.glob("model-output/*/*.csv"), "--questions", targets / "time-series.csv"],
    ]:
        assert_is_right(score(*given, *BASELINE).json)


WAYS_OF_WRITING = {
    "another order": lambda frame: frame.select(reversed(frame.columns)).reverse(),
    "sorted by level": lambda frame: frame.sort("output_type_id"),
    "codes without zeros": lambda frame: frame.with_columns(pl.col("location").replace("06", "6")),
    "floats for integers": lambda frame: frame.with_columns(horizon=pl.lit("1.0")),
    "noisy levels": lambda frame: frame.with_columns(
        pl.col("output_type_id").replace({"0.25": "0.250", "0.75": "0.7500000000000001", "0.05": "5e-02"})
    ),
    "timestamps": lambda frame: frame.with_columns(pl.col("reference_date") + " 00:00:00"),
    "a spreadsheet's dates": lambda frame: frame.with_columns(target_end_date=pl.lit("1/13/2024")),
    "row numbers": lambda frame: frame.with_row_index(""),
    "a column of its own": lambda frame: frame.with_columns(location_name=pl.lit("Somewhere")),
    "capitals": lambda frame: frame.rename(str.upper),
    "repeated rows": lambda frame: pl.concat([frame, frame]),
}


@pytest.mark.parametrize("way", WAYS_OF_WRITING)
def test_teams_write_csv_in_their_own_ways(score, hub, way):
    rewrite(output_path(hub, "a-arima"), WAYS_OF_WRITING[way])
    assert_is_right(score(hub, *BASELINE).json)


def test_parquet_quotes_and_semicolons(score, hub):
    for path in (output_path(hub, "a-arima"), hub / "target-data/time-series.csv"):
        frame = pl.read_csv(path, try_parse_dates=True, null_values="NA")
        frame.with_columns(pl.col(pl.Float64).cast(pl.Float32)).write_parquet(path.with_suffix(".parquet"))
        path.unlink()
    path = output_path(hub, "b-seir")
    pl.read_csv(path, infer_schema=False).write_csv(
        path, quote_style="always", include_bom=True, line_terminator="\r\n"
    )
    path = output_path(hub, "a-arima", 1)
    write(path, path.read_text().replace(",", ";").replace(".", ","))
    assert_is_right(score(hub, *BASELINE).json)


def test_the_latest_version_of_an_observation_counts(score, hub):
    path = hub / "target-data/time-series.csv"
    latest = pl.read_csv(path).rename({"target_end_date": "date"})
    path.unlink()
    write(hub / "target-data/time-series/as_of=2024-03-01/part.csv", latest.write_csv())
    write(hub / "target-data/time-series/as_of=2024-02-01/part.csv", latest.with_columns(observation=1).write_csv())
    assert_is_right(score(hub, *BASELINE).json)
    earlier = read_dataset(InputFile.at(hub), options=ReadOptions(where=("as_of=2024-02-01",)))
    assert {row.outcome for row in earlier.questions} == {"1"}


def test_without_an_end_date_the_horizon_gives_it(score, hub):
    for path in hub.glob("model-output/*/*.csv"):
        rewrite(path, lambda frame: frame.drop("target_end_date"))
    assert_is_right(score(hub, *BASELINE).json)
    (hub / "hub-config/tasks.json").unlink()
    assert "tasks.json" in score(hub, *BASELINE).err


@pytest.fixture
def hub_of_three_targets(hub):
    trend = rows(0, "trend", "pmf", {"06": [("up", 0.7), ("down", 0.1), ("flat", 0.2)]})
    append(output_path(hub, "a-arima"), trend + rows(0, "rate", "cdf", {"06": [(2, 0.9), ("1.0", 0.3)]}))
    certain = ["trend,pmf,down,0", "trend,pmf,flat,1", "trend,pmf,up,0", "rate,cdf,1,0", "rate,cdf,2,1"]
    oracle = "".join(f"06,{WEEKS[1]},{row}\n" for row in certain)
    header = "location,target_end_date,target,output_type,output_type_id,oracle_value"
    write(hub / "target-data/oracle-output.csv", f"{header}\n{oracle}")
    return hub


def test_pmf_and_cdf_rows_make_ordered_questions(score, hub_of_three_targets):
    refusal = score(hub_of_three_targets)
    cases, rate, trend = (column(score(hub_of_three_targets, *each).json, "own_score") for each in suggestions(refusal))
    assert cases["a-arima"] == pytest.approx(mean(losses("a-arima").values()))
    assert rate == {"a-arima": pytest.approx((0.3**2 + 0.1**2) / 2)}
    assert trend == {"a-arima": pytest.approx((0.1**2 + 0.7**2) / 2)}
    assert_is_right(score(hub_of_three_targets, *BASELINE, "--metric", "wis").json)
    assert_is_right(score(hub_of_three_targets, *BASELINE, "--tag", "target:cases").json)


def test_the_order_of_named_options_is_never_guessed(score, hub_of_three_targets):
    (hub_of_three_targets / "hub-config/tasks.json").unlink()
    assert "tasks.json" in score(hub_of_three_targets, "--where", "target=trend").err


def test_targets_in_two_units_share_no_board(score, hub):
    path = output_path(hub, "hub-baseline")
    append(path, rows(0, "deaths", "quantile", {"06": [(level, 3) for level in LEVELS]}))
    assert_is_right(score(hub, *BASELINE).json)
    append(hub / "target-data/time-series.csv", f"{WEEKS[1]},deaths,06,5\n")
    cases, deaths = suggestions(score(hub, *BASELINE))
    assert_is_right(score(hub, *BASELINE, *cases).json)
    assert score(hub, *BASELINE, *deaths).json["baseline"]["score"] == pytest.approx(2)

    rewrite(hub / "target-data/time-series.csv", lambda frame: frame.filter(target="cases").drop("target"))
    # Only the baseline forecast deaths, so that reading has nobody to score.
    [cases] = suggestions(score(hub, *BASELINE))
    assert_is_right(score(hub, *BASELINE, *cases).json)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.75,50.0", "0.75,5", "row 2, column 'value': Quantiles must not decrease"),
        ("0.75,50.0", "0.75,lots", "row 5, column 'value': 'lots' is not a number"),
        ("0.75,50.0", "0.75,NA", "values are blank"),
        ("0.75,50.0", "0.5,50.0", "two different values for '0.5'"),
        ("0.75,50.0", "0.7,50.0", "no row for '0.75'"),
    ],
)
def test_a_bad_forecast_is_refused_or_skipped(score, hub, old, new, message):
    path = output_path(hub, "b-seir")
    write(path, path.read_text().replace(old, new))
    refusal = score(hub, *BASELINE)
    assert message in refusal.err
    assert path.name in refusal.err
    [skipping] = suggestions(refusal)
    board = score(hub, *BASELINE, *skipping).json
    assert column(board, "answered") == {"a-arima": 4, "b-seir": 1}
    assert any(note.startswith("Skipped 1 with a fault") for note in board["notes"])


@pytest.mark.parametrize(
    "text",
    ["", "just,words\n1,2\n", f"{HEADER.replace('location,', '')}\n{WEEKS[0]},cases,1,{WEEKS[1]},quantile,0.5,1\n"],
)
def test_a_bad_file_is_refused_or_skipped(score, hub, text):
    write(output_path(hub, "a-aaa"), text)
    refusal = score(hub, *BASELINE)
    assert "a-aaa" in refusal.err
    assert_is_right(score(hub, *BASELINE, *suggestions(refusal)[0]).json)


def test_two_observations_of_one_thing_are_refused(score, hub):
    append(hub / "target-data/time-series.csv", f"{WEEKS[1]},cases,06,101\n")
    assert "two values for this: '100'" in score(hub, *BASELINE).err
    assert score(hub, *BASELINE, "--skip-bad-rows").json["questions"]["scored"] == 3


@pytest.fixture
def cough_hub(tmp_path):
    task = "2026-01-07,cough rate,2026-01-11,1,NL,quantile"
    header = "origin_date,target,target_end_date,horizon,location,output_type,output_type_id,value"
    write(
        tmp_path / "model-output/kite-ar/2026-01-07-kite-ar.csv",
        f"{header}\n{task},0.25,10\n{task},0.5,14\n{task},0.75,20\n",
    )
    return tmp_path


COUGH_WIS = {"kite-ar": pytest.approx(2.666667)}


@pytest.mark.parametrize(
    "text",
    [
        "location,truth_date,year_week,value\nNL,2026-01-04,2026-W01,12\nNL,2026-01-11,2026-W02,17\n",
        "location,week,coughs\nNL,2026-01-04,12\nNL,2026-01-11,17\nNL,2026-01-18,NA\n",
        "location,Woche,Wert\nNL,11.01.2026,17\nNL,18.01.2026,12\n",
    ],
)
def test_target_data_may_have_any_headers(score, cough_hub, text):
    path = cough_hub / "target-data/latest-cough_rate.csv"
    write(path, text)
    for given in (path, path.parent):
        board = score(cough_hub, "--questions", given).json
        assert column(board, "own_score") == COUGH_WIS
        assert any("as the dates in 1 file(s)" in note for note in board["notes"])


def test_target_data_with_several_dates_and_numbers_gets_a_question(score, cough_hub):
    text = "location,week,issued,coughs,tests\nNL,2026-01-04,2026-01-11,12,90\nNL,2026-01-11,2026-01-18,17,80\n"
    write(cough_hub / "target-data/time-series.csv", text)
    scores = {tuple(each): column(score(cough_hub, *each).json, "own_score") for each in suggestions(score(cough_hub))}
    assert len(scores) == 4
    assert scores["--column", "outcome=coughs", "--column", "due_at=week"] == COUGH_WIS
    assert "no column 'day'" in score(cough_hub, "--column", "due_at=day").err

    write(cough_hub / "hub-config/target-data.json", '{"date_col": "week"}')
    assert column(score(cough_hub, "--column", "outcome=coughs").json, "own_score") == COUGH_WIS


@pytest.mark.parametrize("flags", [(), BASELINE, ("--baseline-from", "a-arima")])
@pytest.mark.parametrize("trouble", ["nothing else", "a bad row", "two columns of numbers"])
def test_every_choice_gives_a_board(score, hub_of_three_targets, trouble, flags):
    hub, series = hub_of_three_targets, hub_of_three_targets / "target-data/time-series.csv"
    append(output_path(hub, "hub-baseline"), rows(0, "deaths", "quantile", {"06": [(level, 3) for level in LEVELS]}))
    append(output_path(hub, "hub-baseline"), rows(0, "cases", "cdf", {"06": [(50, 0.1), (200, 0.8)]}))
    append(series, f"{WEEKS[1]},deaths,06,5\n")
    if trouble == "a bad row":
        append(output_path(hub, "b-seir"), rows(0, "cases", "guess", {"06": [(1, 1)]}))
    if trouble == "two columns of numbers":
        rewrite(series, lambda frame: frame.rename({"observation": "count"}).with_columns(rate=0.5))
    refusal = score(hub, *flags)
    # Some series have only one model, so as the baseline it leaves nobody to score there.
    assert len(json.loads(refusal.out)["readings"]) >= (1 if flags else 4)
    for choice in suggestions(refusal):
        assert score(hub, *flags, *choice).json["questions"]["scored"]


def test_every_choice_gives_an_import(db, command, hub):
    for model in ("hub-baseline", "a-arima"):
        append(output_path(hub, model), rows(0, "deaths", "quantile", {"06": [(level, 3) for level in LEVELS]}))
    choices = suggestions(command("import", hub, "--tournament", "flu"))
    results = [command("import", hub, "--tournament", f"flu-{place}", *each) for place, each in enumerate(choices)]
    assert [result.status for result in results] == [0, 0]


def test_a_fault_is_placed_in_its_own_file_whatever_the_batches(score, hub, monkeypatch):
    path = output_path(hub, "b-seir")
    write(path, path.read_text().replace("0.75,50.0", "0.75,lots"))
    together = score(hub, *BASELINE).err
    monkeypatch.setattr("markets.files.layouts.hubverse.model_output.ROWS_PER_BATCH", 1)
    assert score(hub, *BASELINE).err == together
    assert f"{path.name}, row 5" in together


def test_a_forecast_in_two_files_counts_once_unless_they_differ(score, hub):
    path = output_path(hub, "b-seir")
    copy = path.with_name("z-copy.csv")
    write(copy, path.read_text())
    board = score(hub, *BASELINE).json
    assert_is_right(board)
    assert "Skipped 2 forecast(s) that another file has too." in board["notes"]
    write(copy, path.read_text().replace("0.75,50.0", "0.75,51"))
    assert f"another forecast on it in model-output/b-seir/{path.name}, row 2" in score(hub, *BASELINE).err


@pytest.mark.parametrize("text", ["", rows(0, "cases", "mean", {"06": [("NA", 1)]})])
def test_a_hub_may_have_nothing_to_score(score, hub, text):
    for path in hub.glob("model-output/*/*.csv"):
        write(path, f"{HEADER}\n{text}")
    assert "no quantile, pmf or cdf rows" in score(hub).err


def test_where_says_what_there_is(score, hub):
    assert score(hub, *BASELINE, "--where", "location=06").json["questions"]["scored"] == 2
    assert "'06', 'US'" in score(hub, "--where", "location=CA").err
    assert "there is no column 'state'" in score(hub, "--where", "state=06").err


def test_without_a_baseline_there_are_hit_rates_and_a_suggestion(score, hub):
    board = score(hub).json
    assert column(board, "hit_rate") == {"a-arima": 1, "hub-baseline": 0.75, "b-seir": 0.5}
    assert board["notes"][-1].endswith("add: --baseline-from hub-baseline")


def test_an_ordinary_folder_may_be_called_model_output(score, tmp_path):
    write(tmp_path / "model-output/a.csv", "forecaster,question,forecast,outcome\nann,Rain,0.8,yes\n")
    assert column(score(tmp_path / "model-output").json, "score") == {"ann": pytest.approx(0.04)}


def test_the_real_hub(score):
    hub = real_data("flu-hub")
    for run in json.loads((hub / "expected.json").read_text()):
        board = score(hub, *run["flags"]).json
        assert (board["questions"]["scored"], board["baseline"]["score"]) == pytest.approx(
            (run["questions"], run["baseline"])
        )
        assert column(board, "rank").keys() == run["entries"].keys()
        for entry in board["entries"]:
            expected = run["entries"][entry["forecaster"]]
            assert {name: entry[name] for name in expected} == pytest.approx(expected, rel=1e-9)
