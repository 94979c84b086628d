import json

import pytest

from tests.harness.factories import column

FORECASTS = "forecaster,question,forecast\nf,A,0.8\n"
QUESTIONS = "question,outcome\nA,yes\n"


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ("question,outcome\nA,maybe\n", "questions.csv, row 2, column 'outcome': 'maybe' is no outcome"),
        ("question\nA\nA\n", "row 3, column 'question': 'A' appears twice"),
        ("question,weight\nA,-1\n", "row 2, column 'weight'"),
        ("question,weight\nA,nan\n", "row 2, column 'weight'"),
        (
            "question,opens_at,closes_at\nA,2020-01-02,2020-01-01\n",
            "column 'closes_at': The question must close after",
        ),
        (
            "question,closes_at,outcome\nA,2999-01-01,yes\n",
            "column 'outcome': There is an outcome, but",
        ),
        (
            "question,known_at,outcome\nA,2999-01-01,yes\n",
            "column 'known_at': An outcome cannot become known in",
        ),
        (
            "question,type,options\nA,categorical,x|y|z\n",
            "forecasts.csv, row 2, column 'forecast': Expected 3",
        ),
        ("question\nB\n", "forecasts.csv, row 2, column 'question': There is no question 'A'"),
    ],
)
def test_bad_questions_name_file_row_column_and_cause(score, questions, message):
    status, out, err = score(FORECASTS, questions)
    assert (status, set(json.loads(out or "{}")) - {"readings"}) == (2, set())
    assert message in err


@pytest.mark.parametrize("text", ["inf", "-0.1", "likely", "0.5|0.5"])
def test_bad_probabilities(score, text):
    assert "forecasts.csv, row 3, column 'forecast'" in score(f"{FORECASTS}g,A,{text}\n", QUESTIONS).err


def test_errors_come_together(score):
    lines = score(FORECASTS + "g,A,oops\n" * 25 + "h,A,0.5\n" * 250, QUESTIONS).err.splitlines()
    assert "25 problems in all" in lines[20]
    assert lines[21].endswith("--skip-bad-rows")


def test_a_missing_file(command, tmp_path):
    status, _, err = command("score", tmp_path / "none.csv", "--questions", tmp_path / "none.csv")
    assert status == 2
    assert "No such file" in err


def test_a_date_alone_ends_the_day_for_a_deadline_and_starts_it_otherwise(score):
    questions = "question,opens_at,closes_at,known_at,outcome\nA,2020-01-01,2020-01-05,2020-01-05,yes\n"
    forecasts = (
        "forecaster,question,forecast,submitted_at\n"
        "evening,A,0.8,2020-01-06T09:00:00Z\nnext-day,A,0.8,2020-01-06T10:00:00Z\ndated,A,0.8,2020-01-06\n"
    )
    board = score(forecasts, questions, "--horizon", "close", "--timezone", "Pacific/Honolulu").json
    assert column(board, "score") == {"evening": pytest.approx(0.04)}


def test_thirds_typed_as_33_are_normalised(score):
    board = score(
        "forecaster,question,forecast\nf,A,0.33|0.33|0.33\n",
        "question,type,options,outcome\nA,categorical,x|y|z,x\n",
    ).json
    assert column(board, "score") == {"f": pytest.approx(1 / 3)}


def test_numeric_input_defaults_to_wis_and_needs_scales_for_mixed_units(score):
    forecasts, header = "forecaster,question,forecast\nf,A,1|3\n", "question,type,quantiles,unit,outcome\n"
    board = score(forecasts, f"{header}A,numeric,0.1|0.9,km,2\n").json
    assert (board["rules"]["metric"], board["rules"]["level"], column(board, "hit_rate")) == ("wis", 0.8, {"f": 1})
    assert "mix units (EUR, km)" in score(forecasts, f"{header}A,numeric,,km,2\nB,numeric,,EUR,2\n").err
    assert "must not decrease" in score(forecasts.replace("1|3", "3|1"), f"{header}A,numeric,,km,2\n").err
