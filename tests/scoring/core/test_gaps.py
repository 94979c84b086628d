"""Nobody is proven better through an opponent's gaps: neither the reference's, nor a rival's."""

import numpy as np
import pytest

from scoring.core.claims.head_to_head import head_to_head
from scoring.core.claims.season import Season
from scoring.core.inputs import Roles
from scoring.presenting.claims import headline
from tests.scoring.core.builders import DAY, board, by_entrant, head_to_head_of, ledger, named, question

REFERENCE = 9
ROSTER = Roles(reference=REFERENCE)


def alternating(count):
    return [question(str(n), n % 2) for n in range(count)]


def says(entrant, positions, miss, day=0):
    return [(n, entrant, day, abs(n % 2 - miss)) for n in positions]


def judgements(standings):
    rows = [*sorted(standings["entries"], key=lambda entry: entry["entrant"]), standings["crowd"]]
    return [each for row in rows for each in (row["difference"], *row["interval"], row["verdict"])]


def random_board(seed, numeric):
    """Three entrants who update and withdraw on whole days, and a reference with a forecast for each question."""
    random = np.random.default_rng(seed)
    terms = {"type": "numeric", "width": 2, "levels": (0.05, 0.95), "baseline": (-2, 3)} if numeric else {}
    questions = [question(str(n), n % 2, weight=1 + n % 3, group=str(n // 2), **terms) for n in range(90)]

    def stated(n, most):
        miss = random.uniform(0, most)
        return [n % 2 - miss, n % 2 + miss] if numeric else abs(n % 2 - miss)

    rows = [
        (n, who, day, stated(n, who / 3) if random.random() < 0.9 else None)
        for n in range(90)
        for who in (1, 2, 3)
        for day in random.choice(10, 3, replace=False).tolist()
    ]
    return questions, rows, [stated(n, 0.6) for n in range(90)]


@pytest.mark.parametrize("missing", ["baseline", "common", "adjusted"])
@pytest.mark.parametrize("metric", ["brier", "log", "wis"])
@pytest.mark.parametrize("seed", range(3))
def test_a_reference_with_gaps_is_judged_as_if_nothing_else_had_been_asked(seed, metric, missing):
    questions, rows, prices = random_board(seed, metric == "wis")
    starts = np.random.default_rng(seed).integers(0, 12, 90).clip(max=10).tolist()
    rows += [(n, REFERENCE, start, prices[n]) for n, start in enumerate(starts) if start < 10]
    rules = {"metric": metric, "missing": missing}
    gappy = board(questions, rows, ROSTER, **rules)

    left_out = {item["question"] for item in gappy["questions"]["excluded"]}
    shortened = [
        question(
            each.key,
            each.outcome,
            opens_at=min(start, 9),
            weight=each.weight * (10 - start) / 10 * (each.key not in left_out),
            **{name: getattr(each, name) for name in ("group", "width", "levels", "baseline")},
            type="numeric" if metric == "wis" else "binary",
        )
        for each, start in zip(questions, starts, strict=True)
    ]
    whole = board(shortened, rows, ROSTER, Season(method=gappy["claims"]["method"]), metric=metric)
    assert (gappy["reference_coverage"] < 0.6, whole["reference_coverage"]) == (True, 1)
    assert judgements(gappy) == pytest.approx(judgements(whole))
    assert gappy["claims"]["questions"] == whole["claims"]["questions"]


@pytest.mark.parametrize("needs_price", [True, False])
def test_a_reference_that_withdraws_and_returns_is_compared_only_while_it_stood(needs_price):
    rows = [(0, REFERENCE, 1, 0.9), (0, REFERENCE, 3, None), (0, REFERENCE, 7, 0.8), (0, 1, 2, 0.6), (0, 1, 8, 0.7)]
    standings = board([question()], rows, ROSTER, needs_price=needs_price)
    expected = (0.25 + 2 * 0.16 + 2 * 0.09) / 5 - (2 * 0.01 + 3 * 0.04) / 5
    assert by_entrant(standings, "difference") == {1: pytest.approx(expected)}
    compared = head_to_head(ledger([question()], rows, REFERENCE), 1, REFERENCE, standings["claims"])
    assert compared["difference"] == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("missing", ["baseline", "adjusted"])
@pytest.mark.parametrize("priced", [[], [30]])
def test_nobody_beats_a_reference_that_they_never_met(priced, missing):
    rows = says(1, range(30), 0.1) + says(REFERENCE, priced, 0.4)
    [entry] = board(alternating(31), rows, ROSTER, missing=missing)["entries"]
    assert (entry["interval"], entry["verdict"]) == (None, "too_few")


def test_an_infinite_loss_where_the_reference_was_silent_proves_nothing_against_it():
    rows = says(1, range(60), 0.1) + says(1, [60], 1) + says(REFERENCE, range(60), 0.4)
    [entry] = board(alternating(61), rows, ROSTER, metric="log", clip=None)["entries"]
    assert (entry["score"], entry["verdict"]) == ("Infinity", "better")


def ahead_of_leader(standings):
    return {entry["entrant"] for entry in standings["entries"] if entry.get("ahead_of_leader")}


def test_a_lead_is_not_real_if_a_rival_is_proven_ahead_where_both_answered():
    rows = says(1, range(300), 0.3) + says(2, range(100), 0.1) + says(3, range(100), 0.4)
    standings = board(alternating(300), rows)
    assert (standings["lead"], by_entrant(standings, "rank")) == ("unclear", {1: 1, 2: 2, 3: 3})
    assert ahead_of_leader(standings) == {2}
    assert headline(named(standings)).title == "e1 leads, but e2 is proven ahead on the questions that both answered"
    assert board(alternating(300), rows, Roles({2: "organiser"}))["lead"] == "real"
    for season in (Season(is_exploration=True), Season(9 * DAY, False, "running")):
        assert not ahead_of_leader(board(alternating(300), rows, season=season))


def test_being_ahead_of_the_leader_allows_for_the_number_of_rivals():
    rows = says(1, range(300), 0.3) + says(2, range(25), 0.2)
    assert ahead_of_leader(board(alternating(300), rows)) == {2}
    rest = [row for who in range(3, 60) for row in says(who, range(25), 0.4)]
    assert not ahead_of_leader(board(alternating(300), rows + rest))


def test_a_rival_with_an_infinite_loss_is_not_ahead():
    rows = says(1, range(300), 0.3) + says(2, range(100), 0.1) + says(2, [100], 1)
    assert not ahead_of_leader(board(alternating(300), rows, metric="log", clip=None))


@pytest.mark.parametrize("season", [Season(), Season(method="running")], ids=["finished", "running"])
def test_whoever_is_ahead_of_the_leader_wins_their_head_to_head(season):
    found = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        questions = [question(str(n), n % 2, weight=1 + n % 3, group=str(n // 2)) for n in range(300)]
        rows = [
            (n, who, 0, abs(n % 2 - random.uniform(0, most)))
            for who, most in enumerate([0.6, *random.uniform(0.05, 0.7, 3)])
            for n in random.choice(300, random.integers(20, 120) if who else 280, replace=False).tolist()
        ]
        standings = board(questions, rows, season=season)
        for rival in ahead_of_leader(standings):
            found += 1
            assert head_to_head_of(questions, rows, rival, 0, season)["verdict"] == "better"
            assert standings["lead"] == "unclear"
    assert found >= 10
