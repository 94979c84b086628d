"""From signing up to a confirmed address, which is what reminders wait for."""

import re

import pytest
from django.test import Client

from accounts.models import User
from brierboard.notifications.digests import send_due_digests
from markets.models import RosterEntry
from markets.people.participants import add_member
from tests.harness.factories import account, ask, days
from tests.harness.instance import PASSWORD
from tests.harness.mail_server import MailServer, finish_sending
from tests.harness.services import free_port

SHEET = "/t/cup/forecast/"
SWITCH = f"/accounts/me/reminders/?next={SHEET}"
OFFER = 'id="reminders"'


@pytest.fixture
def mail(settings, cup):
    settings.SITE_URL = "http://testserver"
    ask(cup, closes_at=days(1))
    with MailServer() as server:
        server.serve(settings)
        yield server
        finish_sending()


def sign_up(client, name, email=""):
    fields = {"username": name, "email": email, "password1": PASSWORD, "password2": PASSWORD}
    return client.post(f"/accounts/signup/?next={SHEET}", fields, follow=True).text


def send_link(client, email):
    return client.post(SWITCH, {"send_link": "1", "email": email}, follow=True).text


def delivered(mail):
    """Since the last call, digests included."""
    finish_sending()
    send_due_digests()
    messages, mail.inbox = mail.inbox, []
    return messages


def confirm_in_another_browser(message):
    Client().post(re.search(r"http://\S+", message.get_content())[0])


def test_signing_up_mails_the_link_and_reminders_wait_for_it(client, cup, mail):
    assert "once you confirm ann@example.org" in sign_up(client, "ann", "ann@example.org")
    add_member(cup, account("ann"))
    [link] = delivered(mail)
    assert (link["To"], link["Subject"]) == ("ann@example.org", "[Brierboard] Confirm your address")
    confirm_in_another_browser(link)
    [digest] = delivered(mail)
    assert "closing soon" in digest["Subject"]
    assert OFFER not in client.get(SHEET).text


def test_signing_up_does_not_wait_for_the_mail_server(client, mail):
    mail.hangs_at = "greeting"
    assert "Will it rain?" in sign_up(client, "ann", "ann@example.org")
    mail.hangs_at = None
    assert len(delivered(mail)) == 1


def test_someone_else_s_address_reads_the_same_and_gets_no_link(client, mail):
    account("dana").emailaddress_set.create(email="dana@example.org", verified=True)
    assert "To confirm dana@example.org, open the link" in sign_up(client, "eve", "dana@example.org")
    finish_sending()
    assert mail.inbox == []


def test_a_roster_s_address_is_suggested_but_not_trusted(client, cup, mail):
    entry = RosterEntry.objects.create(tournament=cup, email="ann@school.example")
    sign_up(client, "ann")
    assert 'value="ann@school.example"' in client.post(f"/join/{entry.code}/", follow=True).text
    assert delivered(mail) == []
    assert "We have mailed a link" in send_link(client, entry.email)
    assert "asked for just now" in send_link(client, entry.email)
    [link] = delivered(mail)
    confirm_in_another_browser(link)
    assert [digest["To"] for digest in delivered(mail)] == [entry.email]


def test_a_mistyped_address_is_replaced_and_its_link_dies(client, mail):
    sign_up(client, "ann", "ann@exmaple.org")
    [astray] = delivered(mail)
    assert "is not an email address" in send_link(client, "ann@")
    send_link(client, "Ann@example.org")
    confirm_in_another_browser(astray)
    ann = User.objects.get(username="ann")
    assert list(ann.emailaddress_set.values_list("email", "verified")) == [(ann.email, False)]
    assert [link["To"] for link in delivered(mail)] == [ann.email] == ["ann@example.org"]


def test_a_link_that_could_not_be_sent_says_so_and_can_be_asked_for_again(client, mail, settings):
    sign_up(client, "ann")
    settings.EMAIL_PORT = free_port()
    page = send_link(client, "ann@example.org")
    assert ("could not send email" in page, "We have mailed" in page) == (True, False)
    settings.EMAIL_PORT = mail.port
    assert "We have mailed" in send_link(client, "ann@example.org")


def test_the_offer_ends_when_declined_and_is_not_made_without_mail(client, mail, settings):
    assert OFFER in sign_up(client, "ann")
    assert client.post(SWITCH, {"off": "1"}).url == SHEET
    assert OFFER not in client.get(SHEET).text
    assert client.post("/accounts/me/reminders/?next=//elsewhere.example/", {"off": "1"}).url == "/accounts/me/"
    settings.SENDS_EMAIL = False
    page = sign_up(Client(), "bo", "bo@example.org")
    assert (OFFER in page, "bo@example.org" in page) == (False, False)
