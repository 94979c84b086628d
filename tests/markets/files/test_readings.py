"""A file in doubt gets a few complete readings, of which one is right, and every board shows a row of its file."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import brierboard
from markets.files.layouts import mapped
from tests.harness.factories import column

DOUBTFUL = Path(__file__).parent / "doubtful"
DEADLINE = ["--closes-at", "2026-05-02", "--horizon", "close"]
# A file, more options, its number of questions, and each entrant's own score.
RIGHT = [
    ("chance-of-no", [], 3, [0.02]),
    ("class-binary", [], 6, [0.123717]),
    ("greek-names", [], 3, [0.02, 0.136667, 0.143333, 0.22]),
    ("price-history", [], 2, [0.289755]),
    ("price-history", ["--horizon", "close-7d"], 2, [0.305]),
    ("newest-first", [], 2, [0.025]),
    ("daily-snapshots", DEADLINE, 2, [0.025, 0.1]),
    ("pick-with-scores", [], 4, [0.045]),
    ("two-conditions", [], 2, [0.025, 0.16]),
    ("point-rows", [], 1, [2.5, 8.666667]),
    ("class-numbers", [], 7, [0.090014]),
    ("price-pair", [], 5, [0.1405]),
    ("win-draw-loss", [], 6, [0.294733]),
    ("home-as-key", [], 6, [0.225, 0.265]),
    ("feature-columns", [], 6, [0.070833]),
    ("favourite", [], 3, [0.163333]),
    ("candidate-rows", [], 3, [0.153333]),
    ("units-column", [], 4, [0.17495]),
    ("survey", [], 2, [0.01, 0.125]),
    ("repeated-headers", [], 4, [0.075, 0.115]),
    ("dutch-journal", [], 4, [0.225]),
    ("just-over-one", [], 3, [0.074167]),
    ("spaces", [], 3, [0.22]),
]
CHANCE_OF_NO = (DOUBTFUL / "chance-of-no.csv").read_text()


def readings_in(refusal):
    assert refusal.status == 2, refusal.out
    return json.loads(refusal.out)["readings"]


@pytest.mark.parametrize(("name", "options", "questions", "scores"), RIGHT)
def test_it_is_right_at_once_or_every_reading_gives_a_board_and_one_is_right(command, name, options, questions, scores):
    [path] = [each for each in DOUBTFUL.glob(f"{name}.*") if each.stem == name]
    second = [f"--questions={each}" for each in DOUBTFUL.glob(f"{name}.questions.csv")]
    arguments = ["score", path, *second, "--format", "json", *options]
    first = command(*arguments)
    readings = readings_in(first) if first.status else [{"options": []}]
    boards = [command(*arguments, *reading["options"]).json for reading in readings]
    results = [(board["questions"]["scored"], sorted(column(board, "own_score").values())) for board in boards]
    assert 1 <= len(readings) <= 4
    assert (questions, pytest.approx(scores, abs=1e-6)) in results[:2]


def test_a_reading_has_a_summary_and_a_row_that_shows_its_side(score):
    assert readings_in(score(CHANCE_OF_NO))[0] == {
        "summary": "One forecaster, 3 questions, 3 forecasts.",
        "example": "Row 2: 10% that 'q1' does not happen. It happened.",
        "options": ["--side", "no"],
    }


def test_a_later_doubt_is_named_too(command):
    assert "They differ in 'method'" in command("score", DOUBTFUL / "daily-snapshots.csv").err


def test_the_library_has_the_same_readings(score, tmp_path):
    readings = readings_in(score(CHANCE_OF_NO))
    with pytest.raises(brierboard.InputError, match="10% that 'q1' does not happen") as refused:
        brierboard.score(tmp_path / "forecasts.csv")
    assert refused.value.readings == readings


@pytest.mark.parametrize(("answer", "status", "shown"), [("1", 0, "Its loss is 0.0100"), ("none", 2, "")])
def test_a_terminal_offers_the_readings_and_carries_on(answer, status, shown):
    keyboard, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "brierboard", "score", "--", DOUBTFUL / "chance-of-no.csv"]
    with subprocess.Popen(arguments, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.write(keyboard, f"9\n{answer}\n".encode())
        assert process.wait(60) == status
    screen = os.read(keyboard, 2**16).decode()
    for each in (keyboard, terminal):
        os.close(each)
    assert ("2. If they are the chance that it happens" in screen, shown in screen) == (True, True)


def test_a_long_files_readings_hold_for_all_of_it(score, monkeypatch):
    monkeypatch.setattr(mapped, "TRIAL_ROWS", 2)
    [first, *_] = readings_in(score(CHANCE_OF_NO + "ann,q4,0.3,0.5\n"))
    assert (first["summary"], first["options"][-1]) == ("One forecaster, 4 questions, 4 forecasts.", "0.5=annulled")


@pytest.mark.parametrize(
    ("forecasts", "options", "note"),
    [
        (
            "question,p,outcome\na,0.5,1\nb,0.8,0\n",
            [],
            "Row 3: 80% that 'b' happens. It did not happen. Its loss is 0.6400.",
        ),
        (
            "question,pick,p,outcome\nfinal,Otters,0.7,Herons\n",
            [],
            "Row 2: 70% for 'Otters' in 'final'. It did not happen. Its loss is 0.4900.",
        ),
        (
            "forecaster,question,p,outcome\nmarket,a,0.6,1\nann,a,0.9,1\n",
            ["--baseline-from", "market"],
            "Row 3: 90% that 'a' happens. It happened. Its loss is 0.0100.",
        ),
        (
            "question,submitted_at,p,outcome\na,2020-01-01,0.1,1\na,2020-01-02,0.9,1\n",
            [],
            "Row 3: 90% that 'a' happens. It happened. Its loss is 0.0100.",
        ),
    ],
)
def test_a_board_shows_a_scored_row_with_its_loss(score, forecasts, options, note):
    assert score(forecasts, None, *options).json["notes"][0] == note


@given(
    st.lists(st.tuples(st.integers(1, 99), st.booleans()), min_size=1, max_size=12),
    st.sampled_from(
        ["prob_no", "p(no)", "P_not", "chance of failure", "probability_false", "prob_0", "no_price", "P(no) 0-1"]
    ),
    st.sampled_from(["forecaster,", ""]),
)
def test_a_chance_of_no_is_never_scored_as_a_chance_of_yes(tmp_path_factory, rows, header, who):
    path = tmp_path_factory.mktemp("sides") / "forecasts.csv"
    lines = [f"{who and 'ann,'}q{n},{(100 - yes) / 100},{happened}" for n, (yes, happened) in enumerate(rows)]
    path.write_text("\n".join([f"{who}question,{header},outcome", *lines]))
    with pytest.raises(brierboard.InputError) as refused:
        brierboard.score(path)
    assert ["--side", "no"] in [reading["options"][-2:] for reading in refused.value.readings]
    expected = sum((yes / 100 - happened) ** 2 for yes, happened in rows) / len(rows)
    assert brierboard.score(path, side="no", column={"forecast": header}).entries["score"][0] == pytest.approx(expected)


@pytest.mark.parametrize("header", ["Probability (0-1)", "P(yes)", "Probability (0 = no, 1 = yes)", "prob_no_show"])
def test_a_header_that_only_mentions_no_needs_no_question(score, header):
    board = score(f'question,"{header}",no_show outcome\na,0.8,1\nb,0.1,0\n').json
    assert list(column(board, "score").values()) == pytest.approx([0.025])


def test_forecasts_that_run_against_their_outcomes_are_asked_about_unless_plainly_headed(score):
    rows = "".join(f"q{n},{0.8 if n % 2 else 0.3},{1 - n % 2}\n" for n in range(8))
    assert readings_in(score(f"question,kans_prob,outcome\n{rows}"))[0]["options"] == ["--side", "no"]
    assert column(score(f"question,probability,outcome\n{rows}").json, "score") == {"me": pytest.approx(0.565)}


def test_a_side_is_refused_where_it_means_nothing(score):
    refused = score("question,options,forecast,outcome\na,x|y|z,0.2|0.3|0.5,x\n", None, "--side", "no")
    assert (refused.status, "yes-or-no questions" in refused.err) == (2, True)


def test_dates_that_are_kept_apart_are_one_group(command):
    path = DOUBTFUL / "price-history.csv"
    [_, apart] = readings_in(command("score", path, "--format", "json"))
    board = brierboard.score(path, column=apart["options"][1::2])
    assert [row.terms.group for row in board.dataset.questions] == ["lido-opens"] * 2 + ["tram-strike"] * 2


def test_a_deadline_is_given_only_to_questions_without_one(score):
    rows = "question,submitted_at,closes_at,p,outcome\na,2020-01-05,2020-01-02,0.1,1\nb,2020-01-05,,0.9,1\n"
    assert "1 too late" in " ".join(score(rows, None, "--closes-at", "2020-02-01").json["notes"])
    assert "--closes-at: " in score(rows, None, "--closes-at", "soon").err


@pytest.mark.parametrize(("bad", "good", "is_offered"), [(3, 1, True), (4, 35, False), (4, 36, True)])
def test_skipping_is_offered_only_for_a_few_bad_rows(score, bad, good, is_offered):
    rows = "".join(f"ann,q{n},{'oops' if n < bad else 0.8},yes\n" for n in range(bad + good))
    refused = score(f"forecaster,question,forecast,outcome\n{rows}")
    assert (refused.status, "--skip-bad-rows" in refused.err) == (2, is_offered)


@pytest.mark.parametrize("twice", [["--horizon", "close", "--horizon=open"], ["--report", "a", "--report", "b"]])
def test_an_option_that_takes_one_value_is_refused_twice(score, twice):
    refused = score("question,p,outcome\na,0.8,1\n", None, *twice)
    assert (refused.status, refused.err) == (2, f"{twice[0]}: this takes one value, and was given 2 times.\n")


HISTORY = "date,race,probability,outcome\n" + "".join(
    f"2026-01-0{day},A,0.8,1\n2026-01-0{day},B,0.3,0\n" for day in "123"
)


@pytest.mark.parametrize(
    ("forecasts", "questions", "needed"),
    [
        ("question,prob_no,outcome\na,0.1,1\nb,0.8,0\nc,0.5,0.5\n", None, "--side"),
        ("question,prob_no,outcome,options\na,0.1,yes,\nb,0.8,no,\n", None, "--side"),
        ("question,prob_no\na,0.1\nb,0.8\n", "question,options,outcome\na,,yes\nb,,no\nc,x|y,x\n", "--side"),
        (HISTORY + "2026-01-04,A,0.5,yse\n", None, "question=race"),
    ],
)
def test_an_odd_cell_does_not_hide_a_doubt(score, forecasts, questions, needed):
    readings = readings_in(score(forecasts, questions))
    assert readings
    assert all(needed in reading["options"] for reading in readings)
    assert needed != "--side" or "no" in readings[0]["options"]


@pytest.mark.parametrize(
    ("forecasts", "scores"),
    [
        ("home,away,home_prob,winner\nA,B,0.7,B\nC,D,0.4,D\n", [0.325]),
        ("question,outcome,pred_0,pred_1\na,1,0.9,0.8\nb,0,0.1,0.4\nc,1,0.9,0.8\n", [0.01, 0.08]),
        ("question,my guess,outcome,score\na,0.9,1,0.99\nb,0.3,0,0.91\n", [0.05]),
    ],
)
def test_these_need_no_question(score, forecasts, scores):
    assert list(column(score(forecasts).json, "score").values()) == pytest.approx(scores)


@pytest.mark.parametrize(
    ("forecasts", "first"),
    [
        ("question,no_vig_prob,outcome\na,0.9,1\nb,0.2,0\n", ["--side", "yes"]),
        ("question,probability,outcome,starred\na,0.6,1,yes\nb,0.9,1,no\n", ["--side", "yes"]),
    ],
)
def test_the_likeliest_reading_comes_first_and_the_examples_differ(score, forecasts, first):
    one, other, *_ = readings_in(score(forecasts))
    assert (one["options"], one["example"] != other["example"]) == (first, True)


def test_a_baseline_is_not_left_on_the_other_side(score):
    refused = score("question,prob_no,baseline,outcome\na,0.1,0.2,yes\n", None, "--side", "no")
    assert [each["options"] for each in readings_in(refused)] == [["--column", "ignore=baseline"]]


def test_a_clean_file_with_a_column_per_quantile_needs_no_question(score):
    rows = "question,q10,q50,q90,outcome\na,1,5,9,4\nb,10,20,30,35\nc,3,4,8,5\n"
    # Twice the pinball losses add up to 2.6, 29 and 2, over three levels and three questions.
    assert column(score(rows).json, "own_score") == {"me": pytest.approx(33.6 / 9)}


def test_an_outcome_cannot_be_given_two_meanings(score):
    refused = score("question,p,outcome\na,0.8,1\n", None, "--outcome", "1=no", "--outcome", "1=yes")
    assert (refused.status, refused.err) == (2, "--outcome: '1' cannot mean both 'no' and 'yes'.\n")


@pytest.mark.parametrize("header", ["*", "^.*$", "questions:x"])
def test_a_header_that_is_special_to_the_reader_still_heads_a_forecaster(score, header):
    board = score(f"question,Ann,{header},outcome\na,0.8,0.6,yes\nb,0.3,0.1,no\n").json
    assert sorted(entry["score"] for entry in board["entries"]) == pytest.approx([0.065, 0.085])


def test_many_rows_with_one_id_and_one_outcome_are_never_split_unasked(score):
    rows = [f"{1000 + n},{n % 2},{0.3 + step / 100},{9.5 - step}" for n in range(12) for step in range(8)]
    text = "\n".join(["#id,result,probability,days left", *rows])
    [first, *_] = json.loads(score(text).out)["readings"]
    assert score(text, None, *first["options"]).json["questions"]["scored"] == 12
