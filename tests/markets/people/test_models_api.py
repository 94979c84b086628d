import pytest
from rest_framework.test import APIClient

from markets.models import Tournament
from markets.tournaments.running import create_tournament
from tests.harness.factories import api, ask, errors, forecast

MODELS = "/api/v1/tournaments/cup/models/"


def holding(token):
    return APIClient(HTTP_AUTHORIZATION=f"Bearer {token}")


@pytest.fixture
def model(cup, organiser):
    entry = {"name": "Claude 3.5/Sonnet", "attributes": {"organization": "Anthropic", "cutoff": "2024-04"}}
    return api(organiser).post(MODELS, entry, format="json").json()


def test_a_token_is_shown_once_and_a_lost_one_is_replaced(cup, organiser, model):
    token, boss = model.pop("token"), api(organiser)
    assert model["attributes"] == {"organisation": "Anthropic", "knowledge_cutoff": "2024-04"}
    assert model["unranked"] is None
    assert boss.get(MODELS).json()["results"] == [model]
    assert boss.get("/api/v1/tournaments/cup/").json()["models_compete"] is True
    fresh = boss.post(f"{MODELS}{model['id']}/token/").json()["token"]
    assert [holding(each).get("/api/v1/forecasts/").status_code for each in (token, fresh)] == [401, 200]


def test_a_list_is_entered_whole_or_not_at_all(cup, organiser):
    boss, good = api(organiser), {"name": "a"}
    bad = {"name": "b", "attributes": {"cost": "dear"}}
    assert list(errors(boss.post(MODELS, [good, bad], format="json"))) == ["1.attributes"]
    assert list(errors(boss.post(MODELS, [good, {"name": "A"}], format="json"), 409)) == ["1.name"]
    assert not cup.model_entrants.exists()
    forecast("ann", ask(cup), 0.5)
    entered = boss.post(MODELS, [good, {"name": "b"}], format="json").json()
    assert [each["unranked"] for each in entered] == ["late_model", "late_model"]


def test_attributes_can_be_corrected_but_not_the_name(organiser, model):
    boss, path = api(organiser), f"{MODELS}{model['id']}/"
    corrected = boss.patch(path, {"attributes": {"cost": 3, "cutoff": None}}, format="json").json()
    assert corrected["attributes"] == {"organisation": "Anthropic", "cost": 3}
    assert boss.patch(path, corrected, format="json").json() == corrected
    assert list(errors(boss.patch(path, {"name": "other"}, format="json"))) == ["name"]


def test_a_models_token_has_none_of_the_organisers_sight_or_rights(cup, organiser, model):
    client, question = holding(model["token"]), ask(cup, key="rain")
    draft, elsewhere = (
        ask(cup, "Snow?", published=False),
        create_tournament(organiser, slug="b", title="B", public=True),
    )
    assert [each["slug"] for each in client.get("/api/v1/tournaments/").json()["results"]] == ["cup"]
    assert client.get(f"/api/v1/questions/{draft.pk}/").status_code == 404
    for path in (MODELS, f"/api/v1/questions/{question.pk}/forecasts/"):
        assert client.get(path).status_code == 403
    refused = {
        "tournaments/cup/resolutions/": {"key": "rain", "outcome": "yes", "known_at": "now", "evidence": "I say."},
        "tournaments/": {"slug": "mine"},
        "journal/": {"claim": "Rain", "forecast": 0.5, "due": "tomorrow"},
    }
    for path, body in refused.items():
        assert client.post(f"/api/v1/{path}", body, format="json").status_code == 403, path
    assert errors(client.post("/api/v1/forecasts/", {"question": ask(elsewhere).pk, "forecast": 0.5}, format="json"))
    assert Tournament.objects.count() == 2


def test_a_metaculus_bot_can_run_a_model(cup, model):
    client, question = holding(model["token"]), ask(cup)
    me = client.get("/api/metaculus/users/me").json()
    assert (me["username"], me["is_bot"]) == ("Claude 3.5/Sonnet", True)
    assert [post["id"] for post in client.get("/api/metaculus/posts/?tournaments=cup").json()["results"]] == [
        question.pk
    ]
    sent = [{"question": question.pk, "probability_yes": 0.7}]
    [reply] = client.post("/api/metaculus/questions/forecast/", sent, format="json").json()
    assert (reply["receipt"]["forecaster"], reply["receipt"]["context"]["kind"]) == ("Claude 3.5/Sonnet", "model")


def test_a_model_states_how_it_was_asked_and_nothing_else(cup, model):
    client, path = holding(model.pop("token")), f"{MODELS}me/"
    assert client.get(path).json() == model
    stated = client.patch(path, {"attributes": {"samples": 3, "price_shown": "no"}}, format="json").json()
    assert stated["attributes"] == model["attributes"] | {"samples": "3", "price_shown": "no"}
    assert client.patch(path, stated, format="json").json() == stated
    for change in ({"cutoff": "2020"}, {"organisation": None}):
        assert list(errors(client.patch(path, {"attributes": change}, format="json"), 403)) == ["attributes"]
