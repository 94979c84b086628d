import pytest
import time_machine

from markets.forecasts.notes import add_note
from markets.tournaments.running import update_tournament
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle


def others_forecasts(user, question):
    response = api(user).get(f"/api/v1/questions/{question.pk}/forecasts/")
    return [row["forecast"] for row in response.json()["results"]] if response.status_code == 200 else "sealed"


def test_a_rivals_forecast_changes_no_reply_while_sealed(cup):
    question, bob, rival = ask(cup), api(account("bob")), account("rival")
    paths = [
        "forecasts/",
        f"questions/{question.pk}/",
        f"questions/{question.pk}/forecasts/",
        "tournaments/cup/",
        "tournaments/cup/questions/",
        "tournaments/cup/participants/",
        "tournaments/cup/leaderboards/primary/",
        "tournaments/cup/leaderboards/primary/report/",
    ]
    queries = [
        "",
        f"question={question.pk}",
        f"user={rival.pk}&forecaster=rival",
        "ordering=-forecasts&limit=1",
    ]

    def replies():
        rescored(cup)
        pages = ["/", "/t/cup/", "/t/cup/questions/", "/t/cup/rules/", f"/t/cup/q/{question.pk}/"]
        pages += [f"/t/cup/b/primary/{name}" for name in ("board.csv", "board.json", "compare/")]
        pages += [f"/t/cup/b/primary/f/{cup.participants.first().pk + 1}/"]
        urls = [*(f"/api/v1/{path}" for path in paths), *pages]
        return [bob.get(f"{url}?{query}").content for url in urls for query in queries]

    before = replies()
    forecast(rival, question, 0.123, rationale="Secret.")
    assert replies() == before


def test_closing_or_resolving_unseals(cup):
    closing, resolving = ask(cup), ask(cup, closes_at=days(20))
    for question in (closing, resolving):
        forecast("alice", question, 0.7)
    with time_machine.travel(days(11)):
        assert (others_forecasts(None, closing), others_forecasts(None, resolving)) == ([0.7], "sealed")
    settle(resolving, "annulled")
    assert others_forecasts(None, resolving) == [0.7]


@pytest.mark.parametrize(
    ("choice", "for_organiser", "for_public"),
    [
        ({}, [0.7], "sealed"),
        ({"organisers_compete": True}, "sealed", "sealed"),
        ({"open_crowd": True}, [0.7], [0.7]),
    ],
)
def test_who_sees_an_open_question(cup, organiser, choice, for_organiser, for_public):
    update_tournament(cup, **choice)
    question = ask(cup)
    forecast("alice", question, 0.7)
    assert others_forecasts(organiser, question) == for_organiser
    assert others_forecasts(account("root", is_superuser=True), question) == for_organiser
    assert others_forecasts(None, question) == for_public


def test_my_ids_do_not_count_rivals_forecasts_or_notes(cup):
    question = ask(cup)

    def post(name):
        stored = forecast(name, question, 0.5)
        return stored.pk, add_note(stored, "Why.").pk

    posted = [post(name) for name in ("me", "rival", "rival", "me")]
    for ids in zip(*posted, strict=True):
        assert list(ids) == sorted(set(ids))
        assert ids[-1] - ids[0] > len(ids)
        assert ids[-1] < 2**53
