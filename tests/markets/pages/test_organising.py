import re

from django.test import Client

from markets.forecasts.notes import add_note
from markets.models import Forecast
from markets.tournaments.running import renew_invitation
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle


def test_hiding_abuse_keeps_the_forecast(client, cup, organiser):
    question = ask(cup)
    stored = forecast("rude-name", question, 0.1, rationale="rude words")
    add_note(stored, "rude note")
    settle(question)
    client.force_login(organiser)
    client.post(f"/t/cup/manage/forecasts/{stored.pk}/text/", {"reason": "Insults."})
    client.post(f"/t/cup/manage/people/{stored.participant_id}/", {"hide_name": "on", "disqualification": "Abuse."})
    client.logout()
    [entry] = rescored(cup)["entries"]
    assert (entry["rank"], entry["disqualification"]) == (None, "Abuse.")
    pages = ["/t/cup/", f"/t/cup/q/{question.pk}/", f"/t/cup/b/primary/f/{stored.participant_id}/"]
    for text in [
        *(client.get(page).text for page in pages),
        api().get(f"/api/v1/questions/{question.pk}/forecasts/").text,
    ]:
        assert not re.search("rude[ -]", text)
        assert entry["forecaster"] in text


def test_hiding_text_takes_a_public_reason_and_can_be_undone(client, cup, organiser):
    question = ask(cup)
    stored = forecast("alice", question, 0.1, rationale="Sharp words")
    settle(question)
    url, listed = f"/t/cup/manage/forecasts/{stored.pk}/text/", f"/api/v1/questions/{question.pk}/forecasts/"
    client.force_login(organiser)
    assert "required" in client.post(url, {"reason": " "}).text
    assert "Sharp words" in api().get(listed).text

    client.post(url, {"reason": "<b>Insults</b>"})
    assert "hidden by an organiser: &lt;b&gt;Insults" in Client().get(question.get_absolute_url()).text
    [shown] = api().get(listed).json()["results"]
    assert (shown["rationale"], shown["hidden_reason"]) == ("", "<b>Insults</b>")

    client.post(url, {"show": ""})
    [shown] = api().get(listed).json()["results"]
    assert (shown["rationale"], shown["hidden_reason"]) == ("Sharp words", "")


def test_a_new_tournament_can_be_read_by_all_and_entered_by_few(client, organiser):
    client.force_login(organiser)
    answers = {"public": "yes", "entry": "invited", "primary_horizon": "window", "organisers_compete": "no"}
    client.post("/new/", answers | {"title": "Class", "slug": "class", "timezone": "UTC"})
    assert api().get("/api/v1/tournaments/class/").json()["entry"] == "invited"
    client.post("/t/class/manage/entry/", {"open": ""})
    assert api().get("/api/v1/tournaments/class/").json()["entry"] == "open"


def test_a_replaced_invitation_stops_working(client, cup):
    renew_invitation(cup)
    old = f"/join/{cup.invitation_code}/"
    assert client.get(old).status_code == 200
    renew_invitation(cup)
    client.force_login(account("alice"))
    assert client.post(old).status_code == 404


def test_a_withdrawn_question_is_unanswered_again(client, cup):
    question = ask(cup)
    client.force_login(account("alice"))
    url = f"/t/cup/q/{question.pk}/"
    assert client.post(url, {"value0": "7", "next": "//elsewhere.example"}).url == url
    assert (Forecast.objects.get().stated, len(client.get("/forecast/").context["page"])) == ((0.07,), 0)
    client.post(url, {"withdraw": ""})
    assert len(client.get("/forecast/").context["page"]) == 1


def test_a_forecast_that_comes_too_late_keeps_what_was_typed(client, cup):
    client.force_login(account("alice"))
    page = client.post(
        f"/t/cup/q/{ask(cup, closes_at=days(-1)).pk}/", {"value0": "70", "rationale": "Long thoughts."}
    ).text
    assert "no longer takes forecasts" in page
    assert "Long thoughts." in page
