import math

import numpy as np
import pytest

from scoring.core.inputs import Roles
from tests.scoring.core.builders import board, by_entrant, ledger, question

MARKET = 9
ROSTER = Roles({}, MARKET)


def test_distance_is_weighted_over_only_what_both_covered():
    questions = [question("a", weight=3), question("b", 2, type="categorical", width=3), question("c"), question("d")]
    rows = [(0, MARKET, 0, 0.5), (0, MARKET, 8, 0.9), (1, MARKET, 0, [0.2, 0.3, 0.5]), (2, MARKET, 0, 0.1)]
    rows += [(0, 1, 5, 0.7), (1, 1, 0, [0.5, 0.3, 0.2]), (3, 1, 0, 0.9), (3, 2, 0, 0.9), (0, 3, 0, 0.5), (0, 3, 8, 0.9)]
    expected = (3 * 0.5 * 0.2 + 0.3) / (3 * 0.5 + 1)
    assert by_entrant(board(questions, rows, ROSTER), "distance") == {1: pytest.approx(expected), 2: None, 3: 0}
    lines = ledger(questions, rows, MARKET).lines(1)
    assert [[line[name] for name in ("stated", "price", "distance")] for line in lines[:2]] == [
        pytest.approx([0.7, (3 * 0.5 + 2 * 0.9) / 5, 0.2]),
        pytest.approx([0.2, 0.5, 0.3]),
    ]
    assert ["price" in line for line in lines[2:]] == [False, False]


@pytest.mark.parametrize("at_once", [7, 10**6])
def test_distance_matches_a_count_day_by_day(monkeypatch, at_once):
    monkeypatch.setattr("scoring.core.per_question.reference.NUMBERS_AT_ONCE", at_once)
    random = np.random.default_rng(0)
    questions = [question(str(n), n % 2, weight=1 + n % 3) for n in range(12)]
    rows = [
        (n, who, day, None if random.random() < 0.25 else random.random())
        for n in range(12)
        for who in (1, MARKET, 12)
        for day in range(-1, 10)
        if random.random() < 0.3
    ]

    def standing(n, who, day):
        return [None, *(said for *key, at, said in rows if key == [n, who] and at <= day)][-1]

    def counted(who):
        days = [(n, standing(n, who, day), standing(n, MARKET, day)) for n in range(12) for day in range(10)]
        shared = [(abs(own - price), questions[n].weight) for n, own, price in days if None not in (own, price)]
        return sum(gap * weight for gap, weight in shared) / sum(weight for _, weight in shared)

    assert by_entrant(board(questions, rows, ROSTER), "distance") == pytest.approx({1: counted(1), 12: counted(12)})


@pytest.mark.parametrize("log_base", ["e", "2"])
def test_growth_is_what_a_kelly_bettor_would_have_made(log_base):
    bets = [(0.8, 0.5, 1), (0.3, 0.6, 1), (0.1, 0.25, 0), (0.4, 0.4, 0)]
    wealth = 1.0
    for belief, price, happened in bets:
        if belief < price:
            belief, price, happened = 1 - belief, 1 - price, 1 - happened
        stake = wealth * (belief - price) / (1 - price)
        wealth += happened * stake / price - stake
    questions = [question(str(n), happened) for n, (*_, happened) in enumerate(bets)]
    rows = [(n, who, 0, bet[place]) for n, bet in enumerate(bets) for who, place in ((1, 0), (MARKET, 1), (2, 1))]
    growth = by_entrant(board(questions, rows, ROSTER, metric="log", log_base=log_base), "growth")
    assert growth == {1: pytest.approx(wealth ** (1 / 4) - 1), 2: 0}
    assert math.copysign(1, growth[2]) == 1


@pytest.mark.parametrize(("said", "price", "growth"), [(0, 0.5, -1), (0.5, 0, "Infinity"), (0, 0, None)])
def test_growth_where_someone_was_certain_and_wrong(said, price, growth):
    standings = board([question()], [(0, 1, 0, said), (0, MARKET, 0, price)], ROSTER, metric="log", clip=None)
    assert by_entrant(standings, "growth") == {1: growth}


def test_each_figure_is_only_where_it_applies():
    def figures(asked, said, roles, **rules):
        [entry, *_] = board([asked], [(0, 1, 0, said), (0, MARKET, 0, said)], roles, **rules)["entries"]
        return entry.keys() & {"distance", "growth"}

    assert figures(question(), 0.6, ROSTER) == {"distance"}
    assert figures(question(), 0.6, Roles(), metric="log") == set()
    numeric = question(type="numeric", width=2, levels=(0.05, 0.95), baseline=(0, 9))
    assert figures(numeric, [0, 2], ROSTER, metric="wis") == set()
