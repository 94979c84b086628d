import numpy as np
import pytest

from benchmarks.rolling import compare_with_own_means
from scoring.core.inputs import Roles
from scoring.core.rules import RuleError
from tests.scoring.core.builders import board, by_entrant, question


def rolling(count):
    return [question(str(n), n % 2, opens_at=n // 2, closes_at=100, weight=1 + n % 3) for n in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_it_is_the_weighted_least_squares_fit(seed):
    random, questions = np.random.default_rng(seed), rolling(16)
    stays = [(0, 7), (4, 11), (2, 15), (10, 15), (6, 9)]
    stated = {
        (entrant, n): random.random()
        for entrant, (first, last) in enumerate(stays)
        for n in range(first, last + 1)
        if n in (first + 1, last) or random.random() < 0.6
    }
    cells = [(entrant, n) for entrant, (first, last) in enumerate(stays) for n in range(first, last + 1)]
    root_weight = np.sqrt([questions[n].weight for _, n in cells])
    design = np.array([np.eye(21)[entrant] + np.eye(21)[5 + n] for entrant, n in cells])
    losses = np.array([(stated.get(cell, 0.5) - cell[1] % 2) ** 2 for cell in cells])
    fit = np.linalg.lstsq(design * root_weight[:, None], losses * root_weight)[0]
    expected = fit[:5] + np.average(fit[5:], weights=[each.weight for each in questions])
    rows = [(n, entrant, None, value) for (entrant, n), value in stated.items()]
    assert by_entrant(board(questions, rows, missing="adjusted"), "score") == pytest.approx(dict(enumerate(expected)))


def test_the_fit_converges_on_a_long_chain_of_uneven_weights():
    """Each entrant shares one question with the next, so the fit is exact, and the gaps add up along the chain."""
    weights = np.random.default_rng(0).choice([0.01, 1, 100], 101)
    questions = [question(str(n), opens_at=n, closes_at=200, weight=weight) for n, weight in enumerate(weights)]
    rows = [(who + step, who, None, stated) for who in range(100) for step, stated in enumerate([0.8, 0.9])]
    scores = by_entrant(board(questions, rows, missing="adjusted"), "score")
    assert np.diff([scores[who] for who in range(100)]) == pytest.approx([0.04 - 0.01] * 99)


def test_a_fit_that_has_not_converged_is_not_published(monkeypatch):
    monkeypatch.setattr("scoring.core.standings.adjusted.ITERATIONS_PER_ENTRANT", 0.25)
    rows = [(n, who, None, (1 + who * n % 7) / 10) for who in range(4) for n in range(2 * who, 2 * who + 6)]
    with pytest.raises(RuleError, match="did not converge"):
        board(rolling(12), rows, missing="adjusted")


def test_an_entrant_linked_only_through_the_unranked_is_unranked():
    rows = [(0, 1, None, 0.2), (0, 2, None, 0.4), (4, 3, None, 0.1), (0, 4, None, 0.5), (4, 4, None, 0.5)]
    standings = board(rolling(6), rows, Roles({4: "organiser"}), missing="adjusted")
    assert by_entrant(standings, "unranked") == {1: None, 2: None, 3: "not_linked", 4: "organiser"}
    assert by_entrant(standings, "rank") == {1: 1, 2: 2, 3: None, 4: None}


def test_entrants_are_separated_only_on_questions_they_shared():
    questions = rolling(120)
    stays = {1: (range(60), 0.05), 2: (range(120), 0.3), 3: (range(60, 120), 0.2)}
    rows = [(n, who, None, abs(n % 2 - miss)) for who, (stay, miss) in stays.items() for n in stay]
    standings = board(questions, rows, missing="adjusted")
    assert by_entrant(standings, "rank_range") == {1: [1, 2], 3: [1, 2], 2: [3, 3]}
    assert by_entrant(standings, "difference")[1] == pytest.approx(0.05**2 - 0.25)


def test_it_recovers_the_order_better_than_own_means_and_does_not_reward_cherry_picking():
    found = compare_with_own_means(40)
    (adjusted, picker_wins), (own, picker_wins_on_own_means) = found["score"], found["own_score"]
    assert adjusted > own + 0.3
    assert picker_wins <= 1 / 17 < 0.4 < picker_wins_on_own_means
