import pytest

from markets.domain.times import iso
from markets.models import Forecast
from markets.questions.amendments import amend
from markets.tournaments.running import create_tournament
from tests.harness.factories import account, api, ask, days, errors, forecast, settle

API = "/api/metaculus/"


def test_filters_and_the_seal(cup, organiser):
    binary, choice = ask(cup), ask(cup, type="categorical", options=["a", "b"], closes_at=days(1))
    closed, _ = ask(cup, closes_at=days(-1)), ask(cup, type="numeric", baseline=[0, 1])
    ask(create_tournament(organiser, slug="private", title="Private"))
    forecast("rival", binary, 0.7), forecast("bot", choice, 0.5, 0.5)

    def found(query):
        return [post["id"] for post in api(account("bot")).get(f"{API}posts/?{query}").json()["results"]]

    assert found("") == [closed.pk, choice.pk, binary.pk]
    assert found("tournaments=cup&statuses=open&order_by=scheduled_close_time") == [choice.pk, binary.pk]
    assert found("forecast_type=binary,numeric&statuses=closed&statuses=resolved") == [closed.pk]
    assert found("forecast_type=multiple_choice&forecast_type=date&open_time__gt=2020-01-01") == [choice.pk]
    assert found(f"forecaster_id={account('bot').pk}") == [choice.pk]
    assert found(f"not_forecaster_id={account('bot').pk}") == [closed.pk, binary.pk]
    assert found("statuses=upcoming") == found("forecast_type=conditional,group_of_questions") == []
    assert api().get(f"{API}posts/{binary.pk}/").json()["question"]["my_forecasts"]["history"] == []


@pytest.mark.parametrize("parameter", ["forecaster_id", "not_forecaster_id"])
def test_nobody_learns_what_another_has_answered(cup, organiser, parameter):
    forecast("rival", ask(cup), 0.7)
    for reader in account("bot"), organiser, None:
        assert list(errors(api(reader).get(f"{API}posts/?{parameter}={account('rival').pk}"), 403)) == [parameter]


def test_an_unknown_tournament_is_named_and_a_private_one_looks_the_same(cup, organiser):
    def refusal():
        return errors(api(account("bot")).get(f"{API}posts/?tournaments=cup&tournaments=minibench"))["tournaments"]

    unknown = refusal()
    assert "'minibench'" in unknown and "aliases" in unknown
    create_tournament(organiser, slug="private", title="Private", aliases=["minibench"])
    assert refusal() == unknown
    assert api(organiser).get(f"{API}posts/?tournaments=minibench").status_code == 200


@pytest.mark.parametrize(
    "query", ["statuses=open,opne", "forecast_type=categorical", "order_by=-closing", "open_time__gt=soon"]
)
def test_a_filter_that_means_nothing_is_refused(cup, query):
    assert list(errors(api().get(f"{API}posts/?{query}"))) == [query.partition("=")[0]]


def test_the_request_of_the_template_without_a_framework(cup):
    older, newer = ask(cup), ask(cup, type="ordered", edges=[10, 20, 30])
    query = {
        "limit": 50,
        "offset": 0,
        "order_by": "-hotness",
        "forecast_type": "binary,multiple_choice,numeric,discrete",
        "tournaments": "cup",
        "statuses": "open",
        "include_description": "true",
    }
    assert [post["id"] for post in api().get(f"{API}posts/", query).json()["results"]] == [newer.pk, older.pk]


def test_bad_forecasts_and_comments(cup):
    bot, question = api(account("bot")), ask(cup, type="categorical", options=["a", "b"])
    body = [{"question": question.pk, "probability_yes": None, "probability_yes_per_category": {"a": 1}}]
    assert list(errors(bot.post(f"{API}questions/forecast/", body))) == ["0.probability_yes_per_category"]
    assert list(errors(bot.post(f"{API}comments/create/", {"on_post": question.pk, "text": "Hi"}))) == ["on_post"]


def test_a_forecast_cannot_be_set_to_expire(cup):
    bot, body = api(account("bot")), {"question": ask(cup).pk, "probability_yes": 0.5}
    refused = errors(bot.post(f"{API}questions/forecast/", [body | {"end_time": days(1).isoformat()}]))
    assert "questions/withdraw/" in refused["0.end_time"]
    assert not Forecast.objects.exists()
    assert bot.post(f"{API}questions/forecast/", [body | {"end_time": None}]).status_code == 201


def test_withdrawing(cup):
    bot, answered, unanswered, settled = api(account("bot")), ask(cup), ask(cup), ask(cup)
    forecast("bot", answered, 0.7), forecast("bot", settled, 0.7), settle(settled)
    path, body = f"{API}questions/withdraw/", {"question": answered.pk}

    def latest():
        return bot.get(f"{API}posts/{answered.pk}/").json()["question"]["my_forecasts"]["latest"]

    assert list(errors(bot.post(path, [body | {"withdraw_at": days(1).isoformat()}]))) == ["0.withdraw_at"]
    assert list(errors(bot.post(path, [body, {"question": unanswered.pk}]))) == ["1.forecast"]
    assert list(errors(bot.post(path, [body, {"question": settled.pk}]), 409)) == ["1.question"]
    assert latest()["end_time"] is None
    reply = bot.post(path, [body])
    assert (reply.status_code, list(reply.json()[0])) == (201, ["receipt"])
    withdrawal = Forecast.objects.in_order().last()
    assert (withdrawal.question, list(withdrawal.stated)) == (answered, [])
    assert latest()["end_time"] == withdrawal.submitted_at.timestamp()


def test_an_alias_cannot_take_another_tournaments_name(cup, organiser):
    create_tournament(organiser, slug="other", title="Other", aliases=["32813"])
    for alias in ("32813", "other"):
        assert list(errors(api(organiser).patch("/api/v1/tournaments/cup/", {"aliases": [alias]}), 409)) == ["aliases"]


def test_a_private_comment_is_for_its_author_and_the_organisers(client, cup, organiser):
    question = ask(cup)
    forecast("bot", question, 0.7)
    for text, is_private in [("Secret prompt", True), ("Open reasoning", False)]:
        body = {"on_post": question.pk, "text": text, "is_private": is_private, "parent": None}
        assert api(account("bot")).post(f"{API}comments/create/", body).status_code == 201
    settle(question)
    for reader, may_read in [(None, False), (account("rival"), False), (account("bot"), True), (organiser, True)]:
        if reader:
            client.force_login(reader)
        listed = api(reader).get(f"/api/v1/questions/{question.pk}/forecasts/")
        for reply in listed, client.get(question.get_absolute_url()):
            assert ("Open reasoning" in reply.text, "Secret prompt" in reply.text) == (True, may_read)


def test_a_question_is_scheduled_to_resolve_when_its_answer_is_due(cup, organiser):
    late, plain = ask(cup, closes_at=days(1), due_at=days(30)), ask(cup, closes_at=days(2))
    extended = ask(cup, closes_at=days(3), due_at=days(4))
    deadline = amend(extended, organiser, "More time.", iso(days(20))).closes_at

    def found(query):
        posts = api().get(f"{API}posts/?{query}").json()["results"]
        assert all(post["scheduled_resolve_time"] == post["question"]["scheduled_resolve_time"] for post in posts)
        return [(post["id"], post["scheduled_resolve_time"]) for post in posts]

    expected = [(plain.pk, iso(plain.closes_at)), (extended.pk, iso(deadline)), (late.pk, iso(late.due_at))]
    assert found("order_by=scheduled_resolve_time") == expected
    assert found(f"order_by=scheduled_resolve_time&scheduled_resolve_time__gt={days(10).date()}") == expected[1:]
