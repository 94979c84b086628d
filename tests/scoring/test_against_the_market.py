"""A board against a market whose prices are read from its history, from the database to pages, files and `verify`."""

from datetime import timedelta

import pytest

from markets.models import Forecast, Participant
from markets.models.forecasts import pack
from markets.storage.changes import record_change
from scoring.services.boards import update_board
from tests.harness.bundles import bundle_of
from tests.harness.factories import api, ask, column, days, errors, forecast, rescored, settle

BOARDS = "/api/v1/tournaments/cup/leaderboards/"
RULES = {"horizon": "close", "missing": "adjusted", "needs_price": True, "min_active_coverage": 0.9}


@pytest.fixture
def market(cup):
    market = Participant.objects.create(tournament=cup, name="Market", kind=Participant.Kind.MARKET)
    update_board(cup.boards.get(is_primary=True), reference=market, **RULES)
    return market


def record_price(market, question, price):
    at = question.opens_at - timedelta(hours=1)
    Forecast.objects.create(
        question=question, participant=market, submitted_at=at, packed_values=pack([price]), is_imported=True
    )
    record_change(question.tournament_id, [question])


@pytest.fixture
def played(cup, market, time_machine):
    """Three questions have resolved yes, and the last has no price yet."""
    opens_at = days(0)
    questions = [ask(cup, key, key=key, opens_at=opens_at, baseline=[0.6], tags=["round:1"]) for key in "abc"]
    for question, said in zip(questions, (0.9, 0.4, 0.8), strict=True):
        forecast("alice", question, said)
    forecast("skipper", questions[0], 0.7)
    time_machine.move_to(days(11))
    for question in questions:
        settle(question)
    record_price(market, questions[0], 0.7)
    record_price(market, questions[1], 0.8)
    return questions


def test_a_question_is_left_out_everywhere_until_its_price_arrives(cup, market, played, client):
    board = rescored(cup)
    assert board["questions"] == {"scored": 2, "excluded": [{"question": "c", "reason": "no_price"}]}
    assert column(board, "score")["alice"] == pytest.approx((0.01 + 0.36) / 2)
    assert api().get(f"{BOARDS}primary/?tag=round:1").json()["questions"] == board["questions"]
    report = api().get(f"{BOARDS}primary/report/?forecaster=alice").json()
    assert [line["question"] for line in report["lines"]] == ["a", "b"]
    assert api().get(f"{BOARDS}primary/compare/?a=alice&b=Market").json()["overlap"] == 2
    assert "The reference had no price" in client.get("/t/cup/").text

    record_price(market, played[2], 0.5)
    board = rescored(cup)
    assert board["questions"] == {"scored": 3, "excluded": []}
    assert board["baseline"]["score"] == pytest.approx((0.09 + 0.04 + 0.25) / 3)


def test_prices_from_history_are_said_to_be_claimed_without_calling_the_board_imported(cup, played, client, verify):
    assert not rescored(cup)["imported"]
    for page in ("/t/cup/", "/t/cup/rules/"):
        assert "read afterwards from the venue" in client.get(page).text
    assert verify(bundle_of(cup))[::2] == (0, "")


def test_the_rules_are_set_through_the_api_and_need_a_reference(cup, market, organiser):
    assert list(errors(api(organiser).post(BOARDS, RULES))) == ["needs_price"]
    made = api(organiser).post(BOARDS, RULES | {"reference": "Market"}).json()
    assert {name: made[name] for name in RULES} == RULES
    without = {"reference": None, "needs_price": True}
    assert list(errors(api(organiser).patch(f"{BOARDS}{made['slug']}/", without))) == ["needs_price"]


def test_files_take_the_same_rules(tmp_path, command):
    path = tmp_path / "forecasts.csv"
    path.write_text("forecaster,question,forecast,outcome\nM,a,0.7,yes\nM,b,0.2,no\nann,a,0.9,yes\nann,c,0.9,no\n")
    rules = ["--needs-price", "--missing", "adjusted", "--min-active-coverage", "0.9"]
    board = command("score", path, "--reference", "M", *rules, "--format", "json").json
    assert board["questions"]["excluded"] == [{"question": "c", "reason": "no_price"}]
    assert (column(board, "unranked"), column(board, "active_coverage")) == ({"ann": "low_coverage"}, {"ann": 0.5})
    assert "needs a reference" in command("score", path, *rules).err
    assert "Only an adjusted board" in command("score", path, *rules[3:]).err


def test_the_page_says_how_much_a_skipper_lacks(cup, played, client):
    rescored(cup)
    assert "Answered 50% of the questions while taking part; a rank takes 90%" in client.get("/t/cup/").text
