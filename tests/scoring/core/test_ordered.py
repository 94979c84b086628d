import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.inputs import Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import Rules
from tests.scoring.core.builders import board, by_entrant, forecasts, ledger, question


def ordered(key="q", outcome=0, width=3, **terms):
    return question(key, outcome, type="ordered", width=width, **terms)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=202), st.integers(0, 201))
def test_against_scoringrules(weights, outcome):
    stated, outcome = np.array(weights) / sum(weights), outcome % len(weights)

    def score(**rules):
        return board([ordered("q", outcome, len(stated))], [(0, 1, 0, stated)], **rules)["entries"][0]["score"]

    # It counts options from 1, and sums over the cuts.
    expected = scoringrules.rps_score(outcome + 1, stated) / (len(stated) - 1)
    assert (score(), score(brier_scale="full")) == pytest.approx((expected, 2 * expected))
    assert score(metric="log") == pytest.approx(-np.log(stated[outcome]))


def test_a_near_miss_beats_a_far_one():
    rows = [(0, off, 0, np.eye(4)[off]) for off in range(4)]
    assert by_entrant(board([ordered(width=4)], rows), "score") == pytest.approx({0: 0, 1: 1 / 3, 2: 2 / 3, 3: 1})


def test_two_options_score_as_yes_or_no():
    assert by_entrant(board([ordered("q", 1, 2)], [(0, 1, 0, [0.2, 0.8])]), "score") == {1: pytest.approx(0.04)}


def test_the_crowd_is_the_mean_of_those_who_stand():
    rows = [(0, 1, 0, [1, 0, 0]), (0, 2, 0, [0, 1, 0]), (0, 3, 0, [0.33, 0.33, 0.33]), (0, 2, 5, None)]
    crowd = board([ordered()], [*rows, (0, 4, 0, [0, 0, 1])], Roles({4: "organiser"}), metric="log")["crowd"]
    assert crowd["score"] == pytest.approx(-(np.log(4 / 9) + np.log(2 / 3)) / 2)


@pytest.mark.parametrize(("chance", "loss"), [(0, "Infinity"), (1e-200, pytest.approx(200 * np.log(10) / 2, rel=0.01))])
def test_those_who_left_leave_nothing_in_the_crowd(chance, loss):
    rows = [(0, who, 0, [p, 1 - p, 0]) for who, p in enumerate([0.1, 0.7, 0.2])]
    rows += [(0, who, 5, [chance, 1, 0]) for who in range(3)]
    assert board([ordered()], rows, metric="log", clip=None)["crowd"]["score"] == loss


def busy_question(place, updates):
    random = np.random.default_rng(place)
    return [(place, n % 40, 10 * n / updates, random.dirichlet(np.ones(202))) for n in range(updates)]


def test_a_busy_question_is_stored_small_and_the_same_in_any_batch():
    questions = [ordered("a", 77, 202), ordered("b", 3, 202)]
    rows = busy_question(0, 100) + busy_question(1, 1000)
    together = Batch(questions, forecasts(rows)).score(Rules(), Roles())
    alone = Batch(questions[1:], forecasts([(0, *row[1:]) for row in rows[100:]])).score(Rules(), Roles())
    assert len(alone.crowd_statements) <= 42
    for name in ("cells", "crowd_statements"):
        table = getattr(together, name)
        table = table[table["question"] == 1]
        table["question"] = 0
        assert table.tolist() == getattr(alone, name).tolist()


@pytest.mark.parametrize("scheme", ["deciles", "confidence"])
@given(st.lists(st.lists(st.integers(0, 20), min_size=3, max_size=3).map(sorted), min_size=1, max_size=10))
def test_calibration_is_that_of_a_yes_or_no_question_at_each_cut(scheme, updates):
    rows = [(0, 1, day, np.diff([0, *cuts, 20]) / 20) for day, cuts in enumerate(updates)]
    found = ledger([ordered("q", 1, 4)], rows).calibration(1, scheme)
    cut_rows = [(n, 1, day, cut / 20) for day, cuts in enumerate(updates) for n, cut in enumerate(cuts)]
    expected = ledger([question(str(n), n >= 1, group="q") for n in range(3)], cut_rows).calibration(1, scheme)
    assert (found["bins"], found["categorical_bins"], found["decomposition"]) == ([], [], None)
    for one, other in zip(found["ordered_bins"], expected["bins"], strict=True):
        assert one["count"] == min(other["count"], 1)
        for name in ("mean_stated", "hit_rate", "interval"):
            assert one[name] == pytest.approx(other[name], abs=1e-7)
