import numpy as np
import pytest

from benchmarks.blends import HORIZONS, MARKETS, false_adds, informed_field, replay_blends, signal_is_found
from scoring.core.claims.season import Season
from scoring.core.inputs import Roles
from scoring.core.rules import Rules
from tests.harness.factories import column
from tests.harness.samples import real_data
from tests.scoring.core.builders import board, by_entrant, question

MARKET = 9
ROLES = Roles(reference=MARKET)


def test_the_documented_example():
    questions = [question(str(n), outcome) for n, outcome in enumerate([1, 1, 0, 0])]
    said = {MARKET: [0.5] * 4, 1: [0.8, 0.8, 0.8, 0.2], 2: [0.5] * 4}
    rows = [(n, who, 0, value) for who, values in said.items() for n, value in enumerate(values)]
    assert by_entrant(board(questions, rows, ROLES), "blend") == {
        1: {"weight": pytest.approx(0.3 / 0.36), "verdict": "too_few"},
        2: {"weight": None, "verdict": "unclear"},
    }
    explored = board(questions, rows, ROLES, Season(is_exploration=True))
    assert by_entrant(explored, "blend")[1] == {"weight": pytest.approx(0.3 / 0.36), "verdict": None}
    assert "blend" not in board(questions, rows, ROLES, metric="log")["entries"][0]
    assert "blend" not in board(questions, rows)["entries"][0]


@pytest.mark.parametrize("seed", range(12))
def test_the_weight_is_the_best_blend_over_the_days_that_both_covered(seed):
    random = np.random.default_rng(seed)
    shapes = [("binary", 2), ("categorical", 3), ("ordered", 5)] * 4
    questions = [
        question(str(n), random.integers(size), type=kind, width=size if size > 2 else 1, weight=1 + n % 4)
        for n, (kind, size) in enumerate(shapes)
    ]
    said = {
        (n, who, day): None if random.random() < 0.2 else random.dirichlet(np.ones(size))
        for n, (_, size) in enumerate(shapes)
        for who in (1, MARKET)
        for day in range(10)
        if random.random() < 0.3
    }

    def standing(n, who, day):
        return [None, *(chances for key, chances in said.items() if key[:2] == (n, who) and key[2] <= day)][-1]

    def loss(share):
        total = 0
        for n, (kind, size) in enumerate(shapes):
            for own, price in ((standing(n, 1, day), standing(n, MARKET, day)) for day in range(10)):
                if own is not None and price is not None:
                    error = price + share * (own - price) - np.eye(size)[questions[n].outcome]
                    squares = error.cumsum() ** 2 / (size - 1) if kind == "ordered" else error**2 / 2
                    total += questions[n].weight * squares.sum()
        return total

    curvature, slope, _ = np.polyfit([0, 1, 2], [loss(0), loss(1), loss(2)], 2)
    rows = [(*key, p if p is None or len(p) > 2 else p[1]) for key, p in said.items()]
    scored = board(questions, rows, ROLES, brier_scale=["half", "full"][seed % 2], needs_price=seed % 3 > 0)
    assert by_entrant(scored, "blend")[1]["weight"] == pytest.approx(-slope / curvature / 2)


@pytest.mark.parametrize(
    ("name", "reference", "adding"),
    [("niamey", "EPC", {"ENS": 0.372207, "Logistic": 1.111758}), ("solar-flares", "NOAA", {"NICT": 0.632456})],
)
def test_real_forecasts_that_add(command, name, reference, adding):
    files = [real_data(name) / "forecasts.csv", "--questions", real_data(name) / "questions.csv"]
    blends = column(command("score", *files, "--reference", reference, "--format", "json").json, "blend")
    found = {who: blend["weight"] for who, blend in blends.items() if blend["verdict"] == "adds"}
    assert {who: found[who] for who in adding} == pytest.approx(adding, abs=1e-6)
    assert name == "niamey" or len(found) == 1


@pytest.mark.parametrize("name", MARKETS)
def test_nobody_adds_to_the_true_chance(name):
    """So few runs can only bound the rate over both horizons and methods."""
    assert np.mean([list(false_adds(name, horizon, 3, 40).values()) for horizon in HORIZONS]) <= 0.07


def test_a_private_signal_is_found():
    found = signal_is_found(200, 1, 200)
    assert found["running"] >= 0.6
    assert found["finished"] >= 0.8


@pytest.mark.parametrize("method", ["running", "finished"])
def test_the_simulation_claims_what_the_boards_do(method):
    random, roles, claimed = np.random.default_rng(0), Roles(reference=3), set()
    for _ in range(20):
        draw = informed_field(random, 200, 3)
        [sides] = replay_blends(draw.questions, draw.results(Rules(), roles), 3).read_at([200], method).verdicts()
        blends = by_entrant(draw.board(Rules(), Season(method=method), roles), "blend")
        assert [blends[who]["verdict"] == "adds" for who in range(3)] == (sides == -1).tolist()
        claimed.add(blends[0]["verdict"])
    assert claimed == {"adds", "unclear"}
