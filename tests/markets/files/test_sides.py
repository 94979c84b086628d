"""What was forecast, and what happened, are asked about wherever the headers or the cells leave them open."""

import json

import pytest

from tests.harness.factories import column


def offered_scores(score, rows, *options):
    """Return the own scores that each offered reading gives, the likeliest first."""
    refusal = score(rows, None, *options)
    assert refusal.status == 2, refusal.out
    boards = [score(rows, None, *options, *each["options"]).json for each in json.loads(refusal.out)["readings"]]
    return [column(board, "own_score") for board in boards]


def test_picks_that_are_given_meanings_are_compared_with_what_happened(score):
    rows = "question,bet,probability,outcome\na,under,0.9,0\nb,over,0.8,1\nc,under,0.7,0\nd,over,0.6,1\n"
    told = score(rows, None, "--column=pick=bet", "--outcome=under=no", "--outcome=over=yes")
    assert column(told.json, "score") == {"me": pytest.approx(0.075)}
    assert offered_scores(score, rows)[0] == {"me": pytest.approx(0.075)}


def test_won_and_lost_beside_a_pick_may_say_whether_it_was_right(score):
    rows = "question,pick,confidence,result\na,no,90%,won\nb,yes,80%,won\nc,no,70%,lost\n"
    assert offered_scores(score, rows)[:2] == [{"me": pytest.approx(0.18)}, {"me": pytest.approx(0.94 / 3)}]


@pytest.mark.parametrize("headers", ["p_away,home_win", "prob_under,over_result", "win_prob,lost", "prob2,team1_won"])
def test_headers_that_name_opposite_sides_are_asked_about(score, headers):
    [scores, *_] = offered_scores(score, f"game,{headers}\na,0.1,1\nb,0.8,0\nc,0.3,1\n")
    assert list(scores.values()) == [pytest.approx(0.14 / 3)]


@pytest.mark.parametrize(("side", "first"), [("no", "prob_no"), ("yes", "Ann")])
def test_a_saved_side_is_not_given_to_a_new_column_that_is_headed_otherwise(score, tmp_path, side, first):
    saved = tmp_path / "saved.toml"
    assert score(f"question,{first},outcome\nz,0.4,yes\n", None, "--side", side, "--save-mapping", saved).status == 0
    rows = "question,prob_no,Ann,outcome\na,0.1,0.7,yes\nb,0.8,0.4,no\n"
    assert offered_scores(score, rows, "--mapping", saved)[0] == pytest.approx({"prob_no": 0.025, "Ann": 0.125})


def test_a_clean_sheet_with_a_pick_for_each_forecaster_needs_no_question(score):
    rows = "question,Ann pick,Ann %,Bo pick,Bo %,outcome\na,yes,80,no,60,yes\nb,no,70,no,90,no\n"
    assert column(score(rows).json, "score") == pytest.approx({"Ann": 0.065, "Bo": 0.185})


def test_an_outcome_in_doubt_may_be_the_opposite_of_what_was_forecast(score):
    rows = "question,probability,upset\na,0.9,0\nb,0.8,0\nc,0.6,1\nd,0.7,0\n"
    assert {"me": pytest.approx(0.125)} in offered_scores(score, rows)


@pytest.mark.parametrize(("header", "done", "waiting"), [("resolved", "true", "false"), ("status", "settled", "open")])
def test_a_default_outcome_on_an_unresolved_row_is_asked_about(score, header, done, waiting):
    rows = f"question,probability,outcome,{header}\na,0.9,1,{done}\nb,0.2,0,{done}\nc,0.7,{{}},{waiting}\n"
    assert offered_scores(score, rows.format(0)) == [{"me": pytest.approx(0.025)}, {"me": pytest.approx(0.18)}]
    assert column(score(rows.format("")).json, "score") == {"me": pytest.approx(0.025)}


@pytest.mark.parametrize("name", ["Model", "Team", "N", "Day", "Key"])
def test_a_column_of_percentages_is_never_left_out_for_its_name(score, name):
    rows = f"question,Ann,Bo,{name},outcome\na,80,60,70,1\nb,30,10,35,0\nc,60,20,45,0\n"
    right = pytest.approx({"Ann": 0.49 / 3, "Bo": 0.07, name: 0.415 / 3})
    assert right in offered_scores(score, rows)
