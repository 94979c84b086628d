import pytest

from tests.harness.bundles import bundle_of, load
from tests.harness.factories import api, ask, column, errors, forecast, rescored, settle

QUESTIONS = "/api/v1/tournaments/cup/questions/"
HEAT = {"title": "How warm?", "type": "numeric", "unit": "°C", "baseline": [10, 20], "closes_at": "tomorrow"}


def test_a_frozen_question_without_a_scale_does_not_block_another_unit(cup, organiser):
    guests = ask(cup, type="numeric", unit="guests", baseline=[0, 100])
    forecast("alice", guests, 40, 60)
    assert "A scale of 0.1 makes it count" in errors(api(organiser).post(QUESTIONS, HEAT))["scale"]
    heat = cup.questions.get(pk=api(organiser).post(QUESTIONS, HEAT | {"scale": 0.1}).json()["id"])
    forecast("alice", heat, 14, 16)
    settle(guests, "50"), settle(heat, "15")
    for tournament in (cup, load(bundle_of(cup), "copy")[0]):
        board = rescored(tournament, "wis-window")
        assert (board["baseline"]["score"], *column(board, "score").values()) == pytest.approx((5, 1))
