"""A tournament reads a later copy of a file as it read the first, with no question asked again."""

import pytest

from markets.models import Tournament
from tests.harness.factories import column, rescored

pytestmark = pytest.mark.django_db


@pytest.fixture
def load(command, tmp_path):
    def run(text, *options):
        (tmp_path / "sheet.csv").write_text(text)
        return command("import", tmp_path / "sheet.csv", "--tournament", "office", *options)

    return run


def scores():
    return column(rescored(Tournament.objects.get(slug="office")), "own_score")


def test_the_side_and_the_key_are_remembered(load):
    first = "forecaster,race,prob_no,outcome\nann,north,0.2,yes\n"
    assert (load(first).status, load(first, "--side=no").status) == (2, 0)
    assert "as in an earlier import" in load(first + "ann,south,0.9,no\n").out
    assert scores() == {"ann": pytest.approx(0.025)}


def test_a_sheet_gains_and_loses_people(load):
    first = "question,Alpha,Delta,humidity,outcome\na,0.6,0.9,0.31,1\nb,0.4,0.2,0.77,\n"
    assert load(first, "--column=forecast=Alpha", "--column=forecast=Delta").status == 0
    later = load("question,Delta,Bo,humidity,outcome\na,0.9,,0.31,1\nb,0.2,0.5,0.77,0\n")
    assert (later.status, scores()) == (0, pytest.approx({"Delta": 0.025, "Alpha": 0.16, "Bo": 0.25})), later.err


def test_a_scale_answers_the_same_doubt_but_never_overrides_the_cells(load):
    assert load("question,p,outcome\na,2,no\n", "--probabilities=percent").status == 0
    assert load("question,p,outcome\nb,4,no\n").status == 0
    assert load("question,p,outcome\nc,0.8,yes\n").status == 0
    assert scores() == {"me": pytest.approx((0.02**2 + 0.04**2 + 0.2**2) / 3)}


def test_a_file_with_other_columns_is_read_afresh(load):
    assert load("forecaster,question,prob_no\nann,a,0.2\n", "--side=no").status == 0
    assert load("forecaster,question,probability\nbo,a,0.6\n").status == 0
    assert load("question,outcome\na,yes\n").status == 0
    assert scores() == pytest.approx({"ann": 0.04, "bo": 0.16})
