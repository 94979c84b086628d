"""Reminders by mail, against a real SMTP server on loopback."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
import time_machine
from allauth.account.models import EmailAddress
from django.db import connection
from django.test import Client

from accounts.services.bots import create_bot
from brierboard.notifications.digests import send_digest, send_due_digests
from markets.journal.entries import add_entry
from markets.models import Participant, Proposal, Reminder, Subscription
from markets.people.model_entrants import enter_models
from markets.people.participants import add_member
from markets.personal_data.download import personal_data_json
from markets.personal_data.erasing import delete_account
from markets.questions.amendments import amend
from markets.questions.asking import create_questions
from markets.tournaments.running import create_tournament
from tests.harness.factories import account, ask, days, forecast, imported, rescored, settle
from tests.harness.mail_server import MailServer
from tests.harness.services import free_port

SITE = "https://board.example"


@pytest.fixture
def mail(settings):
    settings.SITE_URL = SITE
    with MailServer() as server:
        server.serve(settings)
        yield server


@pytest.fixture
def clock():
    with time_machine.travel(days(0).replace(microsecond=0), tick=False) as traveller:
        yield traveller


@pytest.fixture
def sent(mail, clock):
    """Lets some hours pass, and gives the mail that then goes out."""

    def sent(hours=0):
        clock.shift(timedelta(hours=hours))
        mail.inbox.clear()
        send_due_digests()
        return list(mail.inbox)

    return sent


@pytest.fixture
def ann(cup, sent):
    """A member whose reminders are running."""
    user = confirmed(account("ann"))
    add_member(cup, user)
    assert sent() == []
    return user


def confirmed(user):
    EmailAddress.objects.create(user=user, email=f"user{user.pk}@example.org", verified=True, primary=True)
    return user


def text_of(messages):
    [message] = messages
    return message.get_content().replace("\r\n", "\n")


def titles(messages):
    return re.findall(r"^\* (.*)", text_of(messages), re.MULTILINE)


def test_one_digest_has_every_topic(cup, organiser, sent, clock):
    ann = confirmed(account("ann"))
    club = create_tournament(ann, slug="club", title="The Club")
    sent()
    rain, soon = ask(cup, closes_at=days(0.01)), ask(cup, "Snow?", closes_at=days(1.5))
    ask(club, "Hail?", closes_at=days(0.5))
    forecast(ann, rain, 0.8), forecast("bo", rain, 0.9)
    add_entry(ann, "I will run", [0.7], days(0.5).isoformat())
    clock.shift(timedelta(hours=1))
    settle(rain), rescored(cup)
    [message] = sent(hours=23)
    text = text_of([message])
    assert message["To"] == f"user{ann.pk}@example.org"
    assert message["Subject"] == (
        "[Brierboard] 1 question closing soon, 1 result in, 1 journal forecast due, 1 question to resolve"
    )
    assert titles([message]) == ["Snow?", "Will it rain?", "I will run", "Hail?"]
    assert "Outcome: yes. Your last forecast: 80%.\n  Your loss: 0.0400, against 0.2500 for the baseline.\n" in text
    assert "you are ranked 2 of 2, with a score of 0.0400" in text
    client, links = Client(), re.findall(r"\S*/\S*", text)
    client.force_login(ann)
    assert f"{SITE}/t/cup/q/{soon.pk}/" in links
    assert {(link.startswith(SITE), client.get(link.removeprefix(SITE)).status_code) for link in links} == {(True, 200)}


def test_it_lists_only_open_questions_that_close_soon_without_a_standing_forecast(cup, ann, sent):
    ask(cup, "Later?", closes_at=days(9)), ask(cup, "A draft?", closes_at=days(1), published=False)
    ask(cup, "Closed?", closes_at=days(0.01))
    forecast(ann, ask(cup, "Answered?", closes_at=days(1)), 0.6)
    withdrawn = ask(cup, "Withdrawn?", closes_at=days(1.5))
    forecast(ann, withdrawn, 0.6), forecast(ann, withdrawn)
    ask(cup, "Unanswered?", closes_at=days(1))
    ask(create_tournament(None, slug="other", title="Other", public=True), "Not joined?", closes_at=days(1))
    assert titles(sent(hours=1)) == ["Unanswered?", "Withdrawn?"]


def test_each_thing_is_told_once_and_a_day_has_one_digest(cup, ann, organiser, sent):
    question = ask(cup, closes_at=days(2))
    assert titles(sent(hours=1)) == ["Will it rain?"]
    ask(cup, "Snow?", closes_at=days(1.5))
    assert sent() == sent(hours=23) == []
    assert titles(sent(hours=1)) == ["Snow?"]
    amend(question, organiser, "The station is down.", days(5).isoformat())
    assert sent(hours=25) == []
    assert titles(sent(hours=50)) == ["Will it rain?"]
    assert (sent(hours=24 * 11), Reminder.objects.count()) == ([], 0)


def test_a_result_waits_for_its_score_and_a_correction_is_told(cup, ann, sent, clock):
    question = ask(cup)
    forecast(ann, question, 0.8)
    clock.shift(timedelta(hours=1))
    settle(question)
    assert sent(hours=1) == []
    rescored(cup)
    assert "Outcome: yes." in text_of(sent(hours=1))
    settle(question, "disputed"), rescored(cup)
    assert sent(hours=25) == []
    settle(question, "annulled"), rescored(cup)
    assert "Corrected outcome: annulled. Your last forecast: 80%.\n  It is not in your score." in text_of(sent(hours=1))


def test_a_run_of_resolutions_makes_one_digest(cup, ann, sent):
    first, second = ask(cup), ask(cup, "Snow?")
    forecast(ann, first, 0.8), forecast(ann, second, 0.8)
    sent(hours=1)
    Subscription.objects.update(next_look_at=days(0))
    settle(first), rescored(cup)
    assert sent(hours=0.1) == []
    settle(second), rescored(cup)
    assert titles(sent(hours=0.25)) == ["Will it rain?", "Snow?"]


def test_a_range_is_scored_on_its_own_board(cup, ann, sent, clock):
    ask(cup)
    question = ask(
        cup, "How warm?", type="numeric", quantiles=[0.05, 0.95], baseline=[0, 30], scale=1, closes_at=days(0.01)
    )
    forecast(ann, question, 10, 20)
    clock.shift(timedelta(hours=1))
    settle(question, "15"), rescored(cup)
    # With the outcome inside a 90% range, the weighted interval score is a twentieth of its width.
    assert "Your loss: 0.5000, against 1.5000 for the baseline." in text_of(sent(hours=1))


def test_nothing_sealed_is_in_it(cup, ann, organiser, sent):
    confirmed(organiser)
    still_open, closing = ask(cup, closes_at=days(1)), ask(cup, "Snow?", closes_at=days(0.01))
    for question in (still_open, closing):
        forecast("rival", question, 0.73, rationale="A secret")
    add_entry(ann, "I will run", [0.73], days(0.01).isoformat(), reasoning="A secret")
    messages = sent(hours=1)
    assert sorted(titles([message]) for message in messages) == [["Snow?"], ["Will it rain?", "I will run"]]
    assert not any(re.search(r"%|0\.73|secret|rival", message.get_content()) for message in messages)


def test_an_organiser_is_told_when_the_answer_is_due_or_a_source_has_one(cup, organiser, sent):
    confirmed(organiser)
    ask(cup, "In a month?", closes_at=days(1), due_at=days(30))
    early = ask(cup, "Early?", closes_at=days(90))
    assert sent(hours=48) == []
    Proposal.objects.create(question=early, outcome="yes", summary="It settled.")
    assert titles(sent(hours=1)) == ["Early?"]
    assert titles(sent(hours=24 * 29)) == ["In a month?"]
    assert sent(hours=25) == []


def test_it_is_short_however_much_there_is_and_a_title_stays_on_its_line(cup, ann, sent):
    title = "Rain?\r\nBcc: bo@example.org\n\nTo stop them:\u202e " + "ü" * 240
    create_questions(cup, [{"title": title, "key": f"q{number}", "closes_at": days(1)} for number in range(150)])
    [message] = sent(hours=1)
    assert titles([message]) == [("Rain? Bcc: bo@example.org To stop them: " + "ü" * 240)[:199] + "…"] * 10
    assert f"And 140 more: {SITE}/forecast/" in text_of([message])
    assert (message["Subject"], message["Bcc"]) == ("[Brierboard] 150 questions closing soon", None)
    ask(cup, "Snow?", closes_at=days(2))
    assert titles(sent(hours=24)) == ["Snow?"]


def test_only_confirmed_people_who_are_still_in_get_one(cup, ann, organiser, sent):
    unconfirmed, removed, closed = (
        account("bo", email="bo@example.org"),
        confirmed(account("cy")),
        confirmed(account("di", is_active=False)),
    )
    EmailAddress.objects.create(user=unconfirmed, email="bo@example.org", primary=True)
    [(model, _)] = enter_models(cup, organiser, [{"name": "a model"}])
    confirmed(model.user)
    for user in (unconfirmed, removed, closed, confirmed(create_bot(ann, "anns-bot"))):
        add_member(cup, user)
    Participant.objects.filter(user=removed).update(removed_at=days(0))
    simulated = create_tournament(organiser, slug="demo", title="Demo", is_simulated=True)
    add_member(simulated, ann)
    ask(cup, closes_at=days(1)), ask(simulated, "Simulated?", closes_at=days(1))
    messages = sent(hours=1)
    assert ([message["To"] for message in messages], titles(messages)) == (
        [f"user{ann.pk}@example.org"],
        ["Will it rain?"],
    )


def test_what_happened_before_reminders_began_is_not_news(cup, organiser, sent, clock):
    ann = confirmed(account("ann"))
    confirmed(organiser)
    ask(cup, "Long closed?", closes_at=days(1)), add_entry(ann, "Long due", [0.7], "tomorrow")
    question = ask(cup, closes_at=days(40))
    forecast(ann, question, 0.8)
    clock.shift(timedelta(days=30))
    settle(question), rescored(cup)
    assert sent(hours=1) == sent(hours=1) == []


def test_an_imported_history_is_not_news(ann, sent):
    history = imported("three-events", slug="history")
    own = history.participants.filter(forecasts__isnull=False).first()
    Participant.objects.filter(pk=own.pk).update(user=ann, is_organiser=True)
    assert rescored(history)["questions"]["scored"] > 0
    assert sent(hours=1) == []


@pytest.mark.parametrize("fault", ["down", "hangs", "greeting", "recipient", "message"])
def test_a_digest_that_the_server_did_not_take_is_sent_once_it_recovers(cup, ann, mail, sent, settings, caplog, fault):
    ask(cup, closes_at=days(2))
    mail.refuses = fault
    if fault == "down":
        settings.EMAIL_PORT = free_port()
    if fault == "hangs":
        mail.hangs_at, settings.EMAIL_TIMEOUT = "greeting", 0.2
    assert sent(hours=1) == []
    assert "Mail could not be sent" in caplog.text
    client = Client()
    client.force_login(ann)
    assert "could not be sent" in client.get("/accounts/me/").text
    mail.refuses, mail.hangs_at, settings.EMAIL_PORT, settings.EMAIL_TIMEOUT = None, None, mail.port, 60
    assert sent() == []
    assert titles(sent(hours=1)) == ["Will it rain?"]
    assert (sent(hours=25), "could not be sent" in client.get("/accounts/me/").text) == ([], False)


def test_one_that_the_server_may_have_is_not_sent_again(cup, ann, mail, sent, caplog):
    ask(cup, closes_at=days(2))
    mail.refuses = "receipt"
    assert titles(sent(hours=1)) == ["Will it rain?"]
    assert "will not be tried again" in caplog.text
    mail.refuses = None
    assert sent(hours=1) == sent(hours=25) == []


def test_workers_that_hold_the_same_claim_send_one(committing_db, cup, mail):
    """As when one has stalled for longer than its claim lasts."""
    ann = confirmed(account("ann"))
    add_member(cup, ann), ask(cup, closes_at=days(1))
    Subscription.objects.create(user=ann)
    together = Barrier(3)

    def work(_):
        claimed = Subscription.objects.get()
        together.wait()
        send_digest(claimed)
        connection.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert len(mail.inbox) == 1


def test_opening_the_link_only_asks_and_one_post_unsubscribes(cup, ann, sent, settings):
    # Too long for a header's line. A link that is split or encoded there is no use to a mail program.
    settings.SITE_URL = "https://forecasting.statistics.a-university.example"
    ask(cup, closes_at=days(1))
    [message] = sent(hours=1)
    link = re.fullmatch("<(.*)>", dict(message.raw_items())["List-Unsubscribe"].strip())[1]
    assert (link in message.get_content(), message["List-Unsubscribe-Post"]) == (True, "List-Unsubscribe=One-Click")
    provider, path = Client(enforce_csrf_checks=True), link.removeprefix(settings.SITE_URL)
    assert "Stop reminders?" in provider.get(path).text
    assert provider.post(path[:-2] + "/", {"List-Unsubscribe": "One-Click"}).status_code == 404
    assert Subscription.objects.get().is_wanted
    assert [provider.post(path, {"List-Unsubscribe": "One-Click"}).status_code for _ in range(2)] == [200, 200]
    ask(cup, "Snow?", closes_at=days(2))
    assert sent(hours=25) == []


def test_the_switch_turns_them_off_and_on_without_a_backlog(cup, ann, sent, client, clock):
    client.force_login(ann)
    assert "They are <strong>off" in client.post("/accounts/me/reminders/", {"off": ""}, follow=True).text
    question = ask(cup)
    forecast(ann, question, 0.8), clock.shift(timedelta(hours=1))
    settle(question), rescored(cup), ask(cup, "Snow?", closes_at=days(1))
    assert sent(hours=1) == []
    assert "They are <strong>on" in client.post("/accounts/me/reminders/", {"on": ""}, follow=True).text
    assert titles(sent(hours=1)) == ["Snow?"]


def test_without_the_site_s_address_none_is_sent_and_the_operator_is_told(cup, ann, sent, settings, caplog, client):
    settings.SITE_URL = ""
    ask(cup, closes_at=days(1))
    assert sent(hours=1) == sent(hours=1) == []
    assert caplog.text.count("has not set BRIERBOARD_URL") == 1
    client.force_login(ann)
    assert "has not set BRIERBOARD_URL" in client.get("/accounts/me/").text


def test_what_is_kept_is_in_the_download_and_goes_with_the_account(cup, ann, sent):
    question = ask(cup, closes_at=days(1))
    sent(hours=1)
    assert json.loads("".join(personal_data_json(ann)))["reminders"]["recently_told"] == [
        {"question": question.pk, "topic": "closing", "sent_at": days(0).strftime("%Y-%m-%dT%H:%M:%SZ")}
    ]
    delete_account(ann)
    assert (Subscription.objects.count(), Reminder.objects.count()) == (0, 0)
