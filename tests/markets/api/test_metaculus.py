from markets.services.tournaments import create_tournament
from tests.harness.factories import account, api, ask, days, errors, forecast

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
    assert found(f"forecaster_id={account('rival').pk}") == found("tournaments=private") == []
    assert api().get(f"{API}posts/{binary.pk}/").json()["question"]["my_forecasts"]["history"] == []


def test_bad_forecasts_and_comments(cup):
    bot, question = api(account("bot")), ask(cup, type="categorical", options=["a", "b"])
    body = [{"question": question.pk, "probability_yes": None, "probability_yes_per_category": {"a": 1}}]
    assert list(errors(bot.post(f"{API}questions/forecast/", body))) == ["0.probability_yes_per_category"]
    assert list(errors(bot.post(f"{API}comments/create/", {"on_post": question.pk, "text": "Hi"}))) == ["on_post"]


def test_an_alias_cannot_take_another_tournaments_name(cup, organiser):
    create_tournament(organiser, slug="other", title="Other", aliases=["32813"])
    for alias in ("32813", "other"):
        assert list(errors(api(organiser).patch("/api/v1/tournaments/cup/", {"aliases": [alias]}), 409)) == ["aliases"]
