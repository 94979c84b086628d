import pytest
import time_machine

from markets.models import Question
from tests.harness.factories import account, api, ask, days, errors, forecast, settle

QUESTIONS = "/api/v1/tournaments/cup/questions/"


@pytest.fixture
def boss(organiser):
    return api(organiser)


def test_a_tournament_is_private_by_default_and_starts_with_three_boards(boss):
    assert boss.post("/api/v1/tournaments/", {"slug": "class", "early_counts": False}).status_code == 201
    boards = boss.get("/api/v1/tournaments/class/leaderboards/").json()["results"]
    assert [(board["slug"], board["is_primary"]) for board in boards] == [
        ("brier-close", True),
        ("brier-window", False),
        ("log-window", False),
    ]
    alice = api(account("alice"))
    assert alice.get("/api/v1/tournaments/").json()["results"] == []
    assert alice.get("/api/v1/tournaments/class/questions/").status_code == 404
    boss.post("/api/v1/tournaments/class/participants/", {"username": "alice"})
    assert alice.get("/api/v1/tournaments/class/questions/").status_code == 200
    assert list(errors(boss.post("/api/v1/tournaments/", {"slug": "class"}), 409)) == ["slug"]


def test_only_organisers_write(cup):
    alice, question = api(account("alice")), ask(cup)
    assert alice.post("/api/v1/tournaments/", {"slug": "mine"}).status_code == 403
    assert alice.post(QUESTIONS, {"title": "?", "closes_at": "tomorrow"}).status_code == 403
    assert alice.post(f"/api/v1/questions/{question.pk}/resolutions/", {}).status_code == 403
    assert api().patch("/api/v1/tournaments/cup/", {"title": "Mine"}).status_code == 401


@pytest.mark.parametrize(
    ("terms", "field"),
    [
        ({"weight": 2}, "weight_reason"),
        ({"outcome": "yes"}, "outcome"),
        ({"weight": True}, "weight"),
        ({"baseline": 1.5}, "baseline"),
        ({"type": "categorical", "options": ["a", "A"]}, "options"),
        ({"type": "categorical", "options": ["a", "annulled"]}, "options"),
        ({"opens_at": "2999-01-01"}, "closes_at"),
        ({"closes_at": "soon"}, "closes_at"),
        ({"closes_at": None}, "closes_at"),
        ({"source_url": "javascript:alert(1)"}, "source_url"),
    ],
)
def test_a_bad_question_names_its_item_and_none_is_stored(cup, boss, terms, field):
    good = {"title": "Good?", "closes_at": "tomorrow"}
    assert list(errors(boss.post(QUESTIONS, [good, good | terms]))) == [f"1.{field}"]
    assert not Question.objects.exists()


@time_machine.travel("2030-03-02 03:00+00:00")
def test_tomorrow_is_the_tournaments_own_day_and_the_instant_is_echoed(cup, boss):
    boss.patch("/api/v1/tournaments/cup/", {"timezone": "Pacific/Honolulu"})
    created = boss.post(QUESTIONS, {"question": "rain", "closes_at": "tomorrow"}).json()
    assert (created["key"], created["closes_at"]) == ("rain", "2030-03-03T09:59:59.999999Z")


def test_filter_by_status(cup, boss):
    ask(cup, "open"), ask(cup, "closed", closes_at=days(-1)), ask(cup, "draft", published=False)
    for title, outcome in [("resolved", "no"), ("annulled", "annulled"), ("disputed", "disputed")]:
        settle(ask(cup, title), outcome)
    for status in ("draft", "open", "closed", "resolved", "annulled", "disputed"):
        found = boss.get(f"{QUESTIONS}?status={status}").json()["results"]
        assert [(each["title"], each["status"]) for each in found] == [(status, status)]
    assert api().get(f"{QUESTIONS}?status=draft").json()["results"] == []


def test_the_first_forecast_freezes_the_rules(cup, boss):
    question = ask(cup)
    url, board = f"/api/v1/questions/{question.pk}/", "/api/v1/tournaments/cup/leaderboards/"
    assert boss.patch(url, {"baseline": 0.3}).json()["baseline"] == 0.3
    assert boss.patch(f"{board}primary/", {"min_coverage": 0.5}).status_code == 200
    forecast("alice", question, 0.7)
    for path, change in [
        (url, {"baseline": 0.4}),
        (url, {"title": "Other?"}),
        (url, {"closes_at": "2999-01-01"}),
        (url, {"published": False}),
        ("/api/v1/tournaments/cup/", {"open_crowd": True}),
        ("/api/v1/tournaments/cup/", {"organisers_compete": True}),
        (f"{board}primary/", {"horizon": "close"}),
        (f"{board}log-window/", {"is_primary": True}),
    ]:
        assert list(errors(boss.patch(path, change), 409)) == list(change)
    assert boss.delete(url).status_code == boss.delete(f"{board}log-window/").status_code == 409
    assert list(errors(boss.post(board, {"horizon": "open", "is_primary": True}), 409)) == ["is_primary"]
    assert boss.post(board, {"horizon": "open"}).json()["after_the_fact"] is True


def test_a_practice_question_freezes_no_board(cup, boss):
    forecast("alice", ask(cup, weight=0, weight_reason="Practice."), 0.7)
    assert boss.patch("/api/v1/tournaments/cup/leaderboards/log-window/", {"is_primary": True}).status_code == 200


def test_amendments_are_public_and_only_an_open_question_is_extended(cup, boss):
    question = ask(cup)
    url = f"/api/v1/questions/{question.pk}/amendments/"
    assert boss.post(url, {"text": "Drizzle counts."}).status_code == 201
    assert list(errors(boss.post(url, {"text": "Sooner.", "closes_at": "tomorrow"}))) == ["closes_at"]
    assert boss.post(url, {"text": "Late data.", "closes_at": "2900-01-01T00:00Z"}).status_code == 201
    shown = api().get(f"/api/v1/questions/{question.pk}/").json()
    assert shown["closes_at"] == "2900-01-01T00:00:00Z"
    assert [each["text"] for each in shown["amendments"]] == ["Drizzle counts.", "Late data."]
    settle(question)
    assert errors(boss.post(url, {"text": "Again.", "closes_at": "2901-01-01"}), 409)


def test_resolutions_are_a_history(cup, boss):
    url = f"/api/v1/questions/{ask(cup).pk}/resolutions/"
    body = {"outcome": "yes", "known_at": "now", "evidence": "The gauge."}
    for change in [
        {"known_at": days(1)},
        {"known_at": None},
        {"outcome": "right"},
        {"outcome": True},
        {"evidence": ""},
    ]:
        assert list(errors(boss.post(url, body | change))) == list(change)
    for outcome in ("yes", "disputed", "no", None):
        assert boss.post(url, body | {"outcome": outcome}).status_code == 201
    assert list(errors(boss.post(url, body | {"replaces": 0}), 409)) == ["replaces"]
    history = api().get(url).json()["results"]
    assert [(each["outcome"], each["author"]) for each in history] == [
        (outcome, "organiser") for outcome in ("yes", "disputed", "no", None)
    ]
