import pytest

from accounts.services.bots import create_bot
from markets.models import Participant
from markets.people.naming import TakenNames, hide_name, name_to_restore, restore_name
from markets.people.participants import add_member, update_participant
from markets.personal_data.erasing import delete_account
from tests.harness.factories import account, api, ask, column, errors, forecast, rescored, settle
from tests.harness.forms import form_in


@pytest.mark.parametrize("accused", ["cheat", "early-bot"])
def test_a_disqualification_covers_the_person_and_all_their_bots(cup, accused):
    question, cheat = ask(cup), account("cheat")
    for user in (cheat, create_bot(cheat, "early-bot"), account("honest")):
        forecast(user, question, 0.9)
    update_participant(cup.participants.get(name=accused), disqualification="A puppet.")
    forecast(create_bot(cheat, "late-bot"), question, 1)
    settle(question)
    covered = dict.fromkeys(["cheat", "early-bot", "late-bot"], "disqualified")
    assert column(rescored(cup), "unranked") == covered | {"honest": None}
    assert column(rescored(cup), "peer")["honest"] is None

    update_participant(cup.participants.get(name="late-bot"), disqualification="")
    assert "disqualified" not in column(rescored(cup), "unranked").values()


def test_the_disqualified_post_no_text(client, cup):
    question, cheat = ask(cup), account("cheat")
    stored = forecast(cheat, question, 0.9)
    update_participant(stored.participant, disqualification="Abuse.")
    reasoned = {"question": question.pk, "forecast": 0.5, "rationale": "Rude."}
    for user, path, body in [
        (cheat, "/api/v1/forecasts/", reasoned),
        (create_bot(cheat, "new-bot"), "/api/v1/forecasts/", reasoned),
        (cheat, f"/api/v1/forecasts/{stored.pk}/notes/", {"text": "Rude."}),
        (cheat, "/api/metaculus/comments/create/", {"on_post": question.pk, "text": "Rude."}),
    ]:
        assert "disqualified" in str(errors(api(user).post(path, body), 403))
    client.force_login(cheat)
    assert "disqualified" in client.post(question.get_absolute_url(), {"value0": "50", "rationale": "Rude."}).text
    settle(question)
    assert "Rude" not in api().get(f"/api/v1/questions/{question.pk}/forecasts/").text


def test_a_second_organisers_save_does_not_undo_the_first(client, cup, organiser):
    person = forecast("alice", ask(cup), 0.9).participant
    url = f"/t/cup/manage/people/{person.pk}/"
    client.force_login(organiser)
    opened = {"seen": client.get(url).context["form"]["seen"].value()}
    client.post(url, opened | {"disqualification": "A puppet."})

    conflict = client.post(url, opened | {"hide_name": "on"})
    assert (form_in(conflict)["disqualification"], form_in(conflict)["hide_name"]) == ("A puppet.", ["on"])
    person.refresh_from_db()
    assert (person.name, person.disqualification) == ("alice", "A puppet.")

    caught_up = {"seen": conflict.context["form"]["seen"].value()}
    assert "Say why they are ranked again" in client.post(url, caught_up).text
    client.post(url, caught_up | {"reason": "Not a puppet after all."})
    person.refresh_from_db()
    assert person.disqualification == ""


def test_a_pseudonym_can_be_undone_and_neither_name_goes_to_anyone_else(client, cup, organiser):
    question = ask(cup)
    person = forecast("alice", question, 0.9).participant
    settle(question)
    url = f"/t/cup/manage/people/{person.pk}/"
    client.force_login(organiser)
    for _ in range(2):
        client.post(url, {"hide_name": "on"})
        assert list(column(rescored(cup), "rank")) == [person.pseudonym]
        assert "Give back the name “alice”" in client.get(url).text
        client.post(url, {"restore_name": "on"})
        assert list(column(rescored(cup), "rank")) == ["alice"]
    assert person.pseudonym in TakenNames(cup.pk)

    delete_account(person.user)
    person.refresh_from_db()
    assert (person.name, name_to_restore(person)) == (person.pseudonym, "")


def test_a_pseudonym_that_kept_only_a_hash_can_be_undone(cup):
    person = add_member(cup, account("alice"))
    hide_name(person)
    Participant.objects.update(hidden_name="")
    restore_name(person)
    assert cup.participants.get(user__username="alice").name == "alice"


def test_the_last_organiser_stays_at_every_door(client, cup, organiser):
    place, members = cup.participants.get(), "/api/v1/tournaments/cup/participants/"
    add_member(cup, create_bot(organiser, "own-bot"), is_organiser=True)
    add_member(cup, account("gone", is_active=False), is_organiser=True)
    client.force_login(organiser)
    page, admin = f"/t/cup/manage/people/{place.pk}/", f"/admin/markets/participant/{place.pk}/change/"
    for url, fields in [
        (page, {"seen": form_in(client.get(page))["seen"]}),
        (page + "remove/", {"removal": "Leaving."}),
        (admin, {"seen": client.get(admin).context["adminform"].form["seen"].value()}),
    ]:
        assert "organiser is the last organiser" in client.post(url, fields).text
    for change in ({"is_organiser": False}, {"removal": "Leaving."}):
        assert "last organiser" in str(errors(api(organiser).post(members, {"username": "organiser"} | change), 409))
    assert cup.is_organised_by(organiser)

    add_member(cup, account("heir"), is_organiser=True)
    assert client.post(page, {"seen": form_in(client.get(page))["seen"]}, follow=True).status_code == 200
    assert not cup.is_organised_by(organiser)
