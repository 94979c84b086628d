"""The export's numeric, discrete and date questions, and options that were added later."""

import csv
import io
import math
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markets.domain.errors import Conflict, Refused
from markets.domain.later_options import NOT_OFFERED
from markets.domain.types import ORDERED
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from scoring.core.rules import Rules
from scoring.pipeline.offline import OfflineBoard
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import ask, column, forecast, rescored, settle

X = np.linspace(0, 1, 201)
OPENED = "2024-01-01 00:00:00+00:00"
NEW_YEAR = datetime(2024, 1, 1, tzinfo=UTC)


def export(question, *forecasts):
    asked = {"Question ID": 1, "Question Title": "Q", "Open Time": OPENED, "Question Weight": 1.0}
    asked |= {"Scheduled Close Time": "2024-01-11 00:00:00+00:00", "Resolution Known Time": "", **question}
    by_ann = {"Question ID": 1, "Forecaster ID": 7, "Forecaster Username": "ann", "Start Time": OPENED}
    by_ann |= {"End Time": None, "Probability Yes": None, "Probability Yes Per Category": None, "Continuous CDF": None}
    files = {"question_data.csv": (asked, [asked]), "forecast_data.csv": (by_ann, [by_ann | row for row in forecasts])}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, (header, rows) in files.items():
            text = io.StringIO()
            writer = csv.DictWriter(text, list(header))
            writer.writeheader()
            writer.writerows(rows)
            archive.writestr(name, text.getvalue())
    return packed.getvalue()


def continuous(kind, listed, resolution, cdf, below=False, above=False):
    question = {"Question Type": kind, "Continuous Range": listed, "Resolution": resolution}
    question |= {"Open Lower Bound": below, "Open Upper Bound": above}
    return export(question, *([{"Continuous CDF": cdf}] if cdf else []))


def read(data):
    dataset = read_dataset(InputFile("m.zip", data), options=ReadOptions(zone=ZoneInfo("Asia/Tokyo")))
    [row], log = dataset.questions, dataset.log
    return row, log.values[log.start[0] :][: log.length[0]]


def given_to_outcome(data):
    row, forecast = read(data)
    assert forecast.sum() == pytest.approx(1)
    return forecast[int(ORDERED.outcome_number(row.terms, row.outcome))]


def rising(below, above):
    """Every step has another probability, so one step off shows."""
    low, high = (0.1 if below else 0), (0.8 if above else 1)
    return (low + (high - low) * X**2).tolist()


@pytest.mark.parametrize("below", [False, True])
@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("lower_bound", [0, -50, 10])
@pytest.mark.parametrize(("distance", "step"), [(0, 1), (0.5, 1), (0.51, 2), (28.5, 57), (99.9, 200), (100, 200)])
def test_an_outcome_gets_the_probability_of_its_step(below, above, lower_bound, distance, step):
    cdf = rising(below, above)
    data = continuous("numeric", (lower_bound + 100 * X).tolist(), lower_bound + distance, cdf, below, above)
    assert len(read(data)[0].terms.edges) == 199 + below + above
    assert given_to_outcome(data) == pytest.approx(cdf[step] - cdf[step - 1])


@pytest.mark.parametrize(("resolution", "tail"), [("below_lower_bound", 0.1), ("above_upper_bound", 0.2), (1e6, 0.2)])
def test_beyond_an_open_bound(resolution, tail):
    data = continuous("numeric", (100 * X).tolist(), resolution, rising(True, True), True, True)
    assert given_to_outcome(data) == pytest.approx(tail)


@pytest.mark.parametrize(("resolution", "outcome"), [("", ""), ("ambiguous", "annulled"), ("annulled", "annulled")])
def test_no_outcome(resolution, outcome):
    assert read(continuous("numeric", X.tolist(), resolution, X.tolist()))[0].outcome == outcome


def test_a_log_grid_as_numpy_prints_it():
    listed = [1 + 9999 * (10_000**x - 1) / 9999 for x in X]
    assert "np.float64" in str(listed)
    cdf = rising(False, False)
    data = continuous("numeric", listed, 1000, cdf)
    assert read(data)[0].terms.edges[49::50] == (10, 100, 1000)
    assert given_to_outcome(data) == pytest.approx(cdf[150] - cdf[149])


def test_a_discrete_question_has_the_points_of_its_forecasts():
    listed = (-0.5 + 4 * X).tolist()
    data = continuous("discrete", listed, "2.0", [0.0, 0.1, 0.3, 0.6, 0.95], above=True)
    row, forecast = read(data)
    assert (row.terms.edges, forecast.tolist()) == ((0.5, 1.5, 2.5, 3.5), [0.1, 0.2, 0.3, 0.35, 0.05])
    assert given_to_outcome(data) == 0.3


@pytest.mark.parametrize(
    ("start", "days", "power", "slack"),
    [(0, 10, 1, 0), (0, 731, 1, 0), (0.7, 10.1, 1, 1), (0.5, 731, 1, 1), (0, 3650, 3, 1), (0.2, 0.5, 1, 1)],
)
def test_dates_are_rebuilt_from_the_days_that_the_export_keeps(start, days, power, slack):
    points = [NEW_YEAR + timedelta(days=start + days * x**power) for x in X]
    listed = [f"{point:%Y-%m-%d}" for point in points]
    row, _ = read(continuous("date", listed, "2024-01-05", rising(True, True), True, True))
    errors = [abs(datetime.fromisoformat(edge) - point) for edge, point in zip(row.terms.edges, points, strict=True)]
    assert max(errors) <= timedelta(days=slack, microseconds=1)
    assert row.outcome == "2024-01-05T00:00:00Z"


@pytest.mark.parametrize(("resolution", "step"), [(OPENED, 1), ("2024-01-03T12:00:00Z", 3), ("2024-07-19", 200)])
def test_a_date_gets_the_probability_of_its_step(resolution, step):
    listed, cdf = [f"{NEW_YEAR + timedelta(days=day):%Y-%m-%d}" for day in range(201)], rising(True, False)
    data = continuous("date", listed, resolution, cdf, below=True)
    assert given_to_outcome(data) == pytest.approx(cdf[step] - cdf[step - 1])


@pytest.mark.parametrize(
    ("listed", "cdf", "below", "message"),
    [
        (X.tolist(), [0, 0.5, 1], False, "forecast_data.csv, row 2, column 'Continuous CDF'.* 3 values"),
        ([0, 1, 2], [0, None, 1], False, "column 'Continuous CDF'"),
        ([0, 1, 2, 3], [0, 0.6, 0.5, 1], False, "forecast_data.csv, row 2.*-0.1"),
        ([0, 1, 1], [0, 0.5, 1], False, "question_data.csv, row 2, column 'Continuous Range'.*do not rise"),
        ("[0, 1", [0, 0.5, 1], False, "not a list"),
        ([0, 1, 2], [0, 0.5, 1], "", "column 'Open Lower Bound'"),
    ],
)
def test_a_damaged_export(listed, cdf, below, message):
    with pytest.raises(InputError, match=message):
        read(continuous("numeric", listed, 1, cdf, below))


def with_later_options(outcome, stated=(0.2, None, None, 0.8)):
    question = {"Question Type": "multiple_choice", "MC Options (All)": ["A", "C", "D", "Other"], "Resolution": outcome}
    return export(question, {"Probability Yes Per Category": list(stated)})


@pytest.mark.parametrize(("outcome", "given"), [("A", 0.2), ("C", 0.8), ("D", 0.8), ("Other", 0.8)])
def test_an_option_added_later_was_part_of_other(command, tmp_path, outcome, given):
    (tmp_path / "m.zip").write_bytes(with_later_options(outcome))
    for metric, loss in [("log", -math.log(given)), ("brier", (1 - given) ** 2)]:
        board = command("score", tmp_path / "m.zip", "--format", "json", "--metric", metric).json
        assert column(board, "score") == {"ann": pytest.approx(loss)}


def test_a_later_export_brings_the_later_option_its_probability(db):
    load(with_later_options(""), "copy")
    copy, _ = load(with_later_options("C"), "copy")
    assert column(rescored(copy), "score") == {"ann": pytest.approx(0.04)}
    assert "0 question(s), 0 forecast(s) and 0 outcome(s)" in load(with_later_options("C"), "copy")[1]


def score_in(tournament):
    return column(rescored(tournament), "score")["ann"]


@pytest.mark.parametrize("exported", ["", "A", "C", "Other"])
def test_it_is_scored_alike_however_the_outcome_arrives(client, db, command, tmp_path, exported):
    original, _ = load(with_later_options(exported), "original", public=True)
    copy, _ = load(bundle_of(original), "copy")
    for outcome, loss in [("D", 0.04), ("A", 0.64), ("Other", 0.04), ("C", 0.04)]:
        for tournament in original, copy:
            settle(tournament.questions.get(), outcome)
            assert score_in(tournament) == pytest.approx(loss)
    assert "0 question(s), 0 forecast(s) and 0 outcome(s)" in load(with_later_options("C"), "original")[1]
    (tmp_path / "b.zip").write_bytes(bundle_of(original))
    assert command("verify", tmp_path / "b.zip").status == 0
    question, shown = original.questions.get(), "A 20%, C 80%, D 0%, Other 0%"
    for path in question.get_absolute_url(), f"/t/original/b/primary/f/{question.forecasts.get().participant_id}/":
        assert shown in client.get(path).text
    [served] = client.get(f"/api/v1/questions/{question.pk}/forecasts/").json()["results"]
    assert served["forecast"] == [0.2, 0.8, 0, 0]


@given(st.lists(st.none() | st.integers(1, 99), min_size=3, max_size=3), st.integers(1, 99), st.integers(0, 3))
def test_its_loss_is_that_on_the_options_that_its_maker_saw(weights, other, happened):
    total = sum(filter(None, weights)) + other
    stated = [weight and weight / total for weight in (*weights, other)]
    dataset = read_dataset(InputFile("m.zip", with_later_options(["A", "C", "D", "Other"][happened], stated)))
    seen = 3 if stated[happened] is None else happened
    loss = sum((chance - (place == seen)) ** 2 for place, chance in enumerate(stated) if chance) / 2
    assert column(OfflineBoard(dataset, Rules(), None).standings, "score")["ann"] == pytest.approx(loss)


@pytest.mark.parametrize(("stored", "outcome"), [([0.2, 0, 0, 0.8], "C"), ([0.2, 0.8, 0, 0], "D")])
def test_the_export_mends_what_an_earlier_release_imported(db, stored, outcome):
    original, _ = load(with_later_options("", stored), "original")
    settle(original.questions.get(), outcome)
    copy, _ = load(bundle_of(original), "copy")
    assert score_in(original) == pytest.approx(0.84)
    with pytest.raises(Conflict, match="History cannot be rewritten"):
        load(with_later_options(outcome, [0.1, None, None, 0.9]), "original")
    load(with_later_options(outcome), "original")
    load(bundle_of(original), "copy")
    assert [score_in(original), score_in(copy)] == pytest.approx([0.04, 0.04])


def test_nobody_can_claim_that_an_option_was_not_offered(cup):
    with pytest.raises(Refused, match="from 0 to 1"):
        forecast("ann", ask(cup, type="categorical", options=["A", "Other"]), NOT_OFFERED, 1.0)
    with pytest.raises(InputError, match="from 0 to 1"):
        load(f"question,options,forecaster,forecast,outcome\nQ,A|Other,ann,{NOT_OFFERED}|1,A".encode(), "sheet")


def test_a_baseline_from_such_a_forecast_is_plain_probabilities():
    dataset = read_dataset(InputFile("m.zip", with_later_options("C")), options=ReadOptions(baseline_from="ann"))
    assert dataset.questions[0].terms.baseline == (0.2, 0.8, 0, 0)
