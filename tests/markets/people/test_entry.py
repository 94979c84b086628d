"""Who may forecast: invitation-only tournaments, and members who were removed."""

import pytest
from django.contrib.auth.models import AnonymousUser
from django.test import Client
from django.utils import timezone

from accounts.services.bots import create_bot
from markets.domain.errors import Forbidden
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Forecast, Tournament
from markets.people.entry import readmit_member, remove_member
from markets.people.model_entrants import enter_models
from markets.people.participants import add_member
from markets.tournaments.running import renew_invitation, update_tournament
from tests.harness.factories import account, api, ask, errors, forecast, rescored, settle

MEMBERS = "/api/v1/tournaments/cup/participants/"


def statuses_at_each_api(user, question):
    bodies = {
        "/api/v1/forecasts/": {"question": question.pk, "forecast": 0.6},
        "/api/v1/tournaments/cup/forecasts/": {"key": question.key, "forecast": 0.6},
        "/api/metaculus/questions/forecast/": [{"question": question.pk, "probability_yes": 0.6}],
    }
    return {api(user).post(path, body).status_code for path, body in bodies.items()}


def test_an_uninvited_account_can_read_but_is_refused_at_every_door(client, cup, organiser):
    question, stranger = ask(cup), account("stranger")
    assert api(organiser).patch("/api/v1/tournaments/cup/", {"entry": "invited"}).json()["entry"] == "invited"
    for user in (stranger, create_bot(stranger, "strangers-bot")):
        assert statuses_at_each_api(user, question) == {403}
    client.force_login(stranger)
    page = client.get(question.get_absolute_url()).text
    assert "Only people who are invited" in page
    assert 'name="value0"' not in page
    refused = client.post(question.get_absolute_url(), {"value0": "60", "rationale": "Long thoughts."}).text
    assert "Only people who are invited" in refused
    assert "Long thoughts." in refused
    assert question.title not in client.get("/forecast/").text
    assert "Only people who are invited" in client.get("/t/cup/forecast/").text
    assert (Forecast.objects.count(), cup.participants.count()) == (0, 1)


def test_members_their_bots_models_and_earlier_entrants_get_in(cup, organiser):
    question, member = ask(cup), account("member")
    [(model, _)] = enter_models(cup, organiser, [{"name": "a model"}])
    forecast("early", question, 0.5)
    update_tournament(cup, entry="invited")
    add_member(cup, member)
    for user in (member, create_bot(member, "members-bot"), model.user, account("early"), organiser):
        assert statuses_at_each_api(user, question) == {201}
    assert not Tournament.objects.enterable_by(AnonymousUser())


def test_a_program_that_knows_nothing_of_entry_gets_what_it_did(organiser):
    client = api(organiser)
    created = client.post("/api/v1/tournaments/", {"slug": "cup"}).json()
    question = ask(Tournament.objects.get())
    assert statuses_at_each_api(account("stranger"), question) == {400, 404}
    client.put("/api/v1/tournaments/cup/", created | {"public": True})
    assert statuses_at_each_api(account("stranger"), question) == {201}
    assert "entry" in errors(client.patch("/api/v1/tournaments/cup/", {"entry": "anyone"}))


@pytest.mark.parametrize("named", ["alice", "early-bot"])
@pytest.mark.parametrize("public", [True, False])
def test_removal_shuts_out_the_person_and_all_their_bots(client, cup, organiser, named, public):
    question, alice = ask(cup), account("alice")
    early_bot = create_bot(alice, "early-bot")
    stored = forecast(early_bot, question, 0.9)
    if named == "alice":
        add_member(cup, alice, is_organiser=True)
    update_tournament(cup, public=public)
    renew_invitation(cup)
    assert api(organiser).post(MEMBERS, {"username": named, "removal": "Left."}).json()["removed_at"]

    for user in (alice, early_bot, create_bot(alice, "late-bot")):
        assert statuses_at_each_api(user, question) == ({403} if public else {400, 404})
        assert api(user).get("/api/v1/tournaments/cup/").status_code == (200 if public else 404)
        assert "was removed" in str(errors(api(organiser).post(MEMBERS, {"username": user.username}), 409))
    assert not cup.is_organised_by(alice)
    assert api(early_bot).post(f"/api/v1/forecasts/{stored.pk}/notes/", {"text": "Back."}).status_code == 403
    assert api(early_bot).get(f"/api/v1/forecasts/{stored.pk}/receipt/").status_code == 200
    client.force_login(alice)
    assert client.post(f"/join/{cup.invitation_code}/").status_code == 403

    assert api(organiser).post(MEMBERS, {"username": "alice", "removal": ""}).json()["removed_at"] is None
    assert statuses_at_each_api(early_bot, question) == {201}


def test_removal_moves_no_score_and_stays_public_after_it_is_undone(client, cup, organiser):
    question = ask(cup)
    leader, silent = forecast("leader", question, 0.9).participant, add_member(cup, account("silent"))
    forecast("friend", question, 0.6)
    settle(question)
    before = rescored(cup)
    client.force_login(organiser)
    assert "required" in client.post(f"/t/cup/manage/people/{leader.pk}/remove/", {"removal": ""}).text
    client.post(f"/t/cup/manage/people/{leader.pk}/remove/", {"removal": "Too good."})
    remove_member(silent, "Wrong class.")
    after = rescored(cup)
    assert [(each["rank"], each["score"], each["peer"]) for each in after["entries"]] == [
        (each["rank"], each["score"], each["peer"]) for each in before["entries"]
    ]

    readmit_member(leader)
    record = Client().get("/t/cup/changes/").text
    assert all(text in record for text in ("leader was removed", "Too good.", "leader was let back in"))
    assert "A member who has not forecast was removed" in record
    assert "silent" not in record and "Wrong class" not in record


@pytest.mark.parametrize("change", ["entry closed", "removed", "owner removed"])
def test_a_forecast_that_had_arrived_is_stored_and_a_later_one_is_not(cup, change):
    question, alice = ask(cup), account("alice")
    sender = create_bot(alice, "her-bot") if change == "owner removed" else alice
    place = add_member(cup, alice) if "removed" in change else None
    submissions, arrived_at = [Submission(question.pk, [0.7], "Because.")], timezone.now()
    if place:
        remove_member(place, "Left.")
    else:
        update_tournament(cup, entry="invited")
    with pytest.raises(Forbidden):
        submit_forecasts(sender, submissions)
    submit_forecasts(sender, submissions, arrived_at=arrived_at)
    assert Forecast.objects.get().submitted_at == arrived_at
    if place:
        with pytest.raises(Forbidden):
            submit_forecasts(sender, submissions)
