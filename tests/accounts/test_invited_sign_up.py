"""Signing up from an invitation is joining, wherever the mail's link is then opened."""

import re

import pytest
from django.test import Client

from markets.files.rosters import Invitee
from markets.people.roster import add_to_roster
from markets.tournaments.running import update_tournament
from tests.harness.factories import ask
from tests.harness.instance import PASSWORD
from tests.harness.mail_server import MailServer, finish_sending

ANN = {"username": "ann", "email": "ann@example.org", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(params=["shared", "personal"])
def link(request, cup):
    update_tournament(cup, entry="invited")
    cup.refresh_from_db()
    cup.invitation_code = "abc"
    cup.save()
    add_to_roster(cup, [Invitee("row 1", "", "Ann", "", "")])
    return f"/join/{'abc' if request.param == 'shared' else cup.roster.get().code}/"


@pytest.mark.parametrize("signup", ["open", "invited"])
@pytest.mark.parametrize("is_same_browser", [True, False])
def test_the_mails_link_leads_to_a_member(client, settings, cup, link, signup, is_same_browser):
    settings.SIGNUP, question = signup, ask(cup)
    with MailServer() as mail:
        mail.serve(settings)
        sign_up = re.search('href="([^"]*)">Sign up to join', client.get(link).text)[1]
        arrival = client.post(sign_up, ANN, follow=True)
        finish_sending()
    reader = client if is_same_browser else Client()
    assert (
        "You have confirmed" in reader.post(re.search(r"http://\S+", mail.inbox[0].get_content())[0], follow=True).text
    )
    reader.post("/accounts/login/", {"login": "ann", "password": PASSWORD})
    reader.post(question.get_absolute_url(), {"value0": "70"})
    assert [each.participant.name for each in question.forecasts.all()] == ["ann"]
    assert ("You have joined The Cup" in arrival.text, "Will it rain?" in arrival.text) == (True, True)


def test_an_invitation_left_in_the_browser_is_not_used_by_the_next_to_sign_up(client, cup, link):
    client.get(link)
    client.post("/accounts/signup/", ANN)
    assert not cup.participants.filter(name="ann").exists()


def test_an_invitation_withdrawn_meanwhile_says_so(client, cup, link):
    client.get(link)
    cup.roster.all().delete()
    cup.invitation_code = ""
    cup.save()
    assert "You cannot join with this link" in client.post(f"/accounts/signup/?next={link}", ANN, follow=True).text
