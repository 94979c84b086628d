import base64
import hashlib
import hmac
import json
from xml.etree import ElementTree

import time_machine

from brierboard.notifications.webhooks import DELIVERIES, MOST_ATTEMPTS, deliver
from markets.models import Delivery, Webhook
from markets.questions.asking import update_question
from tests.harness.factories import ask, days, rescored, settle
from tests.harness.mock_server import MockServer


def send_due():
    for delivery in DELIVERIES.claim():
        deliver(delivery)


def test_the_three_events_arrive_signed(server, cup):
    server.replies = {"/hook": {}}
    webhook = Webhook.objects.create(tournament=cup, url=f"{server.url}/hook")
    question = ask(cup, published=False)
    assert not Delivery.objects.exists()
    settle(update_question(question, published=True))
    rescored(cup)
    send_due(), send_due()
    events = [json.loads(request.body) for request in server.requests]
    assert [event["type"] for event in events] == ["question.opened", "question.resolved", *["board.published"] * 3]
    assert events[1]["data"]["outcome"] == "yes"
    for request in server.requests:
        signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
        expected = hmac.new(base64.b64decode(webhook.secret[6:]), signed, hashlib.sha256).digest()
        assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(expected).decode()}"


def test_retries_back_off_keep_their_id_and_end(server, cup):
    Webhook.objects.create(tournament=cup, url=f"{server.url}/hook")
    ask(cup)
    waits = []
    with time_machine.travel(days(0), tick=False) as clock:
        while due := Delivery.objects.get().next_attempt_at:
            waits.append(round((due - days(0)).total_seconds()))
            clock.move_to(due)
            send_due()
    assert (waits[1:4], len(server.requests)) == ([30, 60, 120], MOST_ATTEMPTS)
    assert len({request.headers["webhook-id"] for request in server.requests}) == 1


def test_webhooks_meet_the_guard(server, cup):
    with MockServer() as hidden:
        Webhook.objects.create(tournament=cup, url=hidden.url)
        ask(cup)
        send_due()
        assert (hidden.requests, "private" in Delivery.objects.get().error) == ([], True)


def test_the_feed_lists_resolutions_as_text(client, cup):
    question = ask(cup, "<b>Rain\x07?</b>")
    settle(question), settle(question, "")
    titles = ElementTree.fromstring(client.get("/t/cup/resolutions.atom").content).findall("{*}entry/{*}title")
    assert [title.text for title in titles] == ["<b>Rain ?</b> – taken back", "<b>Rain ?</b> – yes"]
