"""A saved mapping says how a file is read, and options edit it."""

import json
import tomllib

import pytest

from tests.harness.factories import column

GAMES = "day,home,away,ours,theirs,home_goals,away_goals\n1,A,B,80,60,3,1\n2,C,D,10,50,0,2\n"
READING = ["outcome=home_goals", "outcome=away_goals", "forecast=ours"]
MEANINGS = ["--outcome=home=yes", "--outcome=away=no"]


@pytest.fixture
def saved(score, tmp_path):
    path = tmp_path / "games.toml"
    assert score(GAMES, None, *(f"--column={each}" for each in READING), *MEANINGS, "--save-mapping", path).status == 0
    return path


def test_it_says_the_shape_the_roles_the_scale_and_the_meanings(saved):
    document = tomllib.loads(saved.read_text())
    assert (document["shape"], document["probabilities"]) == ("a personal journal", "percent")
    assert document["outcomes"] == ["home=yes", "away=no"]
    assert document["columns"] == {
        "outcome": ["home_goals", "away_goals"],
        "forecast": ["ours"],
        "question": ["home"],
        "ignore": ["theirs"],
    }


def test_options_edit_it(score, saved):
    assert column(score(GAMES, None, "--mapping", saved).json, "score") == {"me": pytest.approx(0.025)}
    theirs = score(GAMES, None, "--mapping", saved, "--column=forecast=theirs", "--column=ignore=ours")
    assert column(theirs.json, "score") == {"me": pytest.approx(0.205)}


def test_a_new_column_that_could_change_the_result_is_asked_about(score, saved):
    later = "day,home,away,ours,theirs,home_goals,away_goals,mood,v2\n1,A,B,80,60,3,1,calm,0.7\n2,C,D,10,50,0,2,,0.2\n"
    refusal = score(later, None, "--mapping", saved)
    assert (refusal.status, "says nothing of 'v2'" in refusal.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("columns = [", "is not valid TOML"),
        ("colums = 1", "there is no setting 'colums'"),
        ("side = 3", "'side' is not written as"),
        ('side = "both"', "'both' is not yes or no"),
        ("[columns]\nforecast = [1]", "'columns' is not written as"),
        ('[columns]\nforecast = "mine"', "--mapping: there is no column 'mine'"),
        ('[columns]\nguess = "ours"', "write ROLE=HEADER"),
    ],
)
def test_a_bad_mapping_is_refused_by_its_cause(score, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    refusal = score(GAMES, None, "--mapping", tmp_path / "bad.toml")
    assert (refusal.status, message in refusal.err) == (2, True), refusal.err


def test_it_is_never_written_over_a_file_of_forecasts(score, tmp_path):
    rows = "question,p,outcome\na,0.8,1\n"
    assert "ends in .toml" in score(rows, None, "--save-mapping", tmp_path / "forecasts.csv").err
    assert (tmp_path / "forecasts.csv").read_text() == rows


def test_files_may_give_the_chance_of_different_sides(command, tmp_path):
    (tmp_path / "ann.csv").write_text("question,probability,outcome\na,0.8,1\nb,0.1,0\n")
    (tmp_path / "bo.csv").write_text("question,prob_no,outcome\na,0.4,1\nb,0.5,0\n")
    readings = command("score", tmp_path, "--format=json")
    assert readings.status == 2
    boards = [
        command("score", tmp_path, "--format=json", *each["options"]).json
        for each in json.loads(readings.out)["readings"]
    ]
    assert pytest.approx({"ann": 0.025, "bo": 0.205}) in [column(board, "own_score") for board in boards]


@pytest.mark.parametrize("role", ["forecast", "outcome", "option:home"])
def test_the_row_number_is_only_a_key(score, role):
    refusal = score(GAMES, None, f"--column={role}=(row)")
    assert (refusal.status, "(row) can only be the question or the forecaster" in refusal.err) == (2, True)
