import json

from django.apps import apps
from django.core.management import call_command

from accounts.models import User
from accounts.services.bots import create_bot
from accounts.services.tokens import issue_token
from markets.forecasts.notes import add_note, hide_text
from markets.journal.entries import add_entry, find_journal
from markets.people.entry import remove_member
from markets.people.naming import hide_name
from markets.people.participants import update_participant
from markets.personal_data.erasing import delete_account
from markets.questions.resolutions import resolve
from tests.harness.factories import account, ask, column, days, downloaded_data, forecast, rescored, settle


def everything_stored():
    return str([list(model._default_manager.values()) for model in apps.get_models()])


def test_download_then_delete(client, cup):
    user, question = account("zelda", email="zelda@example.org"), ask(cup, opens_at=days(-1))
    issue_token(user, "zelda's laptop")
    add_note(forecast(user, question, 0.9, rationale="zelda thinks so"), "zelda adds")
    forecast(create_bot(user, "zelda-one"), question, 0.7), forecast(create_bot(user, "zelda-two"), question, 0.1)
    forecast("bob", question, 0.4, rationale="Bob's own words")
    settle(question)
    resolve(add_entry(user, "zelda gets the job", [0.5], "tomorrow").question, user, "no", "now", "zelda did not")
    rescored(find_journal(user))
    before = rescored(cup)
    client.force_login(user)

    download = downloaded_data(client)
    for text in ["zelda@example.org", "zelda's laptop", "zelda thinks so", "zelda adds", "gets the job", "zelda-two"]:
        assert text in download
    assert "Bob" not in download

    assert "not your username" in client.post("/accounts/me/delete/", {"username": "oops"}).text
    client.post("/accounts/me/delete/", {"username": "zelda"})
    assert "zelda" not in everything_stored()
    assert "Bob's own words" in everything_stored()
    after = rescored(cup)
    assert after["crowd"] == before["crowd"]
    assert [entry | {"forecaster": ""} for entry in after["entries"]] == [
        entry | {"forecaster": ""} for entry in before["entries"]
    ]
    assert after["entries"][0]["forecaster"].startswith("Forecaster ")


def test_no_disqualification_names_someone_who_was_erased(client, cup):
    question = ask(cup)
    zelda, bob = (forecast(name, question, 0.9).participant for name in ("zelda", "bob"))
    update_participant(zelda, disqualification="Z. of class 4 saw the answers.")
    update_participant(bob, disqualification="Copied from Zelda, like zeldas before.")
    settle(question)
    assert "Zelda" in str(rescored(cup))
    delete_account(account("zelda"))
    assert column(rescored(cup), "disqualification") == {
        f"Forecaster {zelda.pk}": "The reason was erased with the account.",
        "bob": f"Copied from Forecaster {zelda.pk}, like zeldas before.",
    }


def test_the_last_organiser_is_asked_before_leaving_a_tournament_with_none(client, cup, organiser):
    client.force_login(organiser)
    assert "last organiser of" in client.get("/accounts/me/delete/").text
    assert "was not deleted" in client.post("/accounts/me/delete/", {"username": "organiser"}).text
    assert cup.is_organised_by(organiser)
    client.post("/accounts/me/delete/", {"username": "organiser", "abandon": "on"})
    assert not User.objects.exists()


def test_the_command_names_the_tournaments_that_it_leaves_with_no_organiser(cup, capsys):
    call_command("delete_account", "organiser")
    assert "/t/cup/ now has no organiser" in capsys.readouterr().err


def test_rosters_removals_and_hidden_names_are_handed_over_and_erased(client, cup):
    user, question = account("zelda"), ask(cup)
    user.emailaddress_set.create(email="zelda@example.org", verified=True)
    user.emailaddress_set.create(email="claimed@example.org", verified=False)
    place, bobs = forecast(user, question, 0.9).participant, forecast("bob", question, 0.4, rationale="Rude.")
    cup.roster.create(name="zelda Z.", external_id="007", participant=place)
    cup.roster.create(email="zelda@EXAMPLE.org", external_id="008")
    cup.roster.create(email="claimed@example.org", external_id="009")
    hide_text(bobs, "It insults zelda.")
    hide_name(place)
    remove_member(place, "Left class 4.")
    remove_member(bobs.participant, "Bullied zelda.")
    client.force_login(user)

    download = json.loads(downloaded_data(client))
    assert [entry["external_id"] for entry in download["rosters"]] == ["007", "008"]
    assert [change["reason"] for change in download["changes"]] == ["Left class 4."]
    delete_account(user)
    assert "zelda" not in everything_stored()
    assert "class 4" not in everything_stored()
    assert cup.roster.get().external_id == "009"
