import numpy as np
import pytest

from markets.domain.errors import Refused
from scoring.core.inputs import Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import Rules
from scoring.core.standings.lead_times import read_lead_times, score_lead_times, suitable_lead_times
from tests.scoring.core.builders import DAY, board, by_entrant, forecasts, question

MARKET = 9


def curve(questions, rows, lead_times, reference=None, **rules):
    entrants = sorted({who for _, who, *_ in rows} - {reference})
    batch = Batch(questions, forecasts(rows))
    return score_lead_times([batch], Rules(**rules), Roles(reference=reference), entrants, lead_times)


def test_the_documented_example():
    questions = [question("a"), question("b", known_at=6), question("c", opens_at=5)]
    rows = [(0, 1, 0, 0.4), (0, 1, 8, 0.9), (1, 1, 0, 0.3), (2, 1, 5, 0.1)]
    count, (week, day) = curve(questions, rows, ["7d", "1d"])
    assert (count, week.known, day.known) == (2, 0, 1)
    assert (week.scores[1], day.scores[1], week.baseline, day.baseline) == pytest.approx((0.425, 0.005, 0.25, 0.125))
    assert day.estimates[1] == {"difference": pytest.approx(-0.12), "interval": None}


@pytest.mark.parametrize("seed", range(24))
def test_a_curve_matches_a_count_question_by_question(seed):
    random = np.random.default_rng(seed)
    reference, missing = [None, MARKET][seed % 2], ["baseline", "adjusted"][seed % 4 == 3]
    terms = [
        {"opens_at": random.integers(5), "known_at": random.integers(2, 18) + 0.25, "weight": 1 + n % 3}
        for n in range(30)
    ]
    questions = [question(str(n), n % 2, baseline=(0.4,), **each) for n, each in enumerate(terms)]
    rows = [
        (n, who, day + 0.5, random.random())
        for n, each in enumerate(terms)
        for who in (1, 2, MARKET)
        for day in range(each["opens_at"], 10)
        if random.random() < 0.5 and (who != 2 or each["opens_at"] in (1, 2))
    ]

    def said(n, who, day):
        return [None, *(value for *key, at, value in rows if key == [n, who] and at <= day)][-1]

    def mean_loss(who, day, among):
        losses = [0 if terms[n]["known_at"] < day else ((said(n, who, day) or 0.4) - n % 2) ** 2 for n in among]
        return np.average(losses, weights=[terms[n]["weight"] for n in among])

    chosen = [n for n, each in enumerate(terms) if each["opens_at"] <= 3 <= each["known_at"]]
    chosen = [n for n in chosen if reference is None or said(n, MARKET, 3) is not None]
    count, points = curve(questions, rows, ["7d", "3d", "0h"], reference, missing=missing, needs_price=bool(reference))
    assert count == len(chosen)
    for point, day in zip(points, (3, 7, 10), strict=True):
        assert point.known == sum(terms[n]["known_at"] < day for n in chosen)
        assert point.baseline == pytest.approx(mean_loss(reference, day, chosen))
        for who in (1, 2):
            own = [n for n in chosen if missing != "adjusted" or who == 1 or terms[n]["opens_at"] in (1, 2)]
            difference = mean_loss(who, day, own) - mean_loss(reference, day, own)
            assert point.estimates[who]["difference"] == pytest.approx(difference)
            assert point.scores[who] == pytest.approx(point.baseline + difference)


def test_with_nothing_known_a_point_is_the_board_at_that_horizon():
    random = np.random.default_rng(0)
    questions = [question(str(n), n % 2, group=str(n // 2)) for n in range(40)]
    rows = [(n, who, day, random.random()) for n in range(40) for who in (1, 2, MARKET) for day in (0, 6)]
    for missing in ("baseline", "adjusted"):
        _, (_, point) = curve(questions, rows, ["9d", "2d"], MARKET, missing=missing)
        fixed = board(questions, rows, Roles(reference=MARKET), horizon="close-2d", missing=missing)
        assert {who: point.scores[who] for who in (1, 2)} == by_entrant(fixed, "score")
        assert {who: point.estimates[who]["interval"] for who in (1, 2)} == by_entrant(fixed, "interval")


def test_an_extension_moves_no_instant_that_has_passed():
    extended = question(closes_at=20, extensions=((5 * DAY, 10 * DAY),))
    rows = [(0, 1, 0, 0.4), (0, 1, 4, 0.7), (0, 1, 15, 0.9)]
    assert [point.scores[1] for point in curve([extended], rows, ["7d", "1d"])[1]] == pytest.approx([0.36, 0.01])


@pytest.mark.parametrize("missing", ["baseline", "adjusted"])
def test_with_no_question_open_that_early_there_are_no_scores(missing):
    questions = [question("a"), question("b", opens_at=None, closes_at=None)]
    count, [point] = curve(questions, [(0, 1, 0, 0.4), (1, 1, None, 0.4)], ["30d"], missing=missing)
    assert (count, point.baseline, point.scores, point.estimates) == (0, None, {1: None}, {})


def test_lead_times_are_read_as_typed_and_chosen_to_suit():
    assert read_lead_times(" 1d, 30D 24h,12h,") == ["30d", "24h", "12h"]
    with pytest.raises(Refused, match="'7' is not a lead time"):
        read_lead_times("30d,7")
    for days, first, expected in [
        (100, 0, ["90d", "30d", "7d", "3d", "0h"]),
        (10, 0, ["7d", "3d", "1d", "6h", "0h"]),
        (100, 98, ["1d", "6h", "1h", "0h"]),
        (10, 10, []),
    ]:
        assert suitable_lead_times([question(closes_at=days)], np.array([first * DAY])) == expected
