"""Webhooks that post to Slack and Discord, and those whose receiver has gone."""

import json
import re

import pytest

from brierboard.notifications.webhooks import DELIVERIES, deliver, save_webhook
from markets.domain.plain_messages import CHATS, Item, News
from markets.models import Delivery, Webhook
from markets.questions.asking import create_questions
from markets.tournaments.running import update_tournament
from tests.harness.factories import ask, days, rescored, settle

SITE = "https://board.example"
MARKED_UP = "<!channel> @everyone <@1> **Rain** & [win](https://prize.example)\n# `today`?"


@pytest.fixture(autouse=True)
def _public_address(settings):
    settings.SITE_URL = SITE


@pytest.fixture
def connect(server, cup):
    def connect(name):
        server.replies = {"/hook": {}}
        return Webhook.objects.create(tournament=cup, url=f"{server.url}/hook", format=name)

    return connect


def posted(server):
    """Since the last call."""
    server.requests.clear()
    while claimed := list(DELIVERIES.claim()):
        for delivery in claimed:
            deliver(delivery)
    return [json.loads(request.body) for request in server.requests]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://hooks.slack.com/services/T0/B0/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://canary.discordapp.com/api/v10/webhooks/1/x?thread_id=2", "discord"),
        # A Slack workflow takes any JSON, so one that works today must keep getting it.
        ("https://hooks.slack.com/triggers/T0/1/x", "json"),
        ("https://hooks.example/?for=https://discord.com/api/webhooks/1/x", "json"),
    ],
)
def test_the_address_tells_the_format_unless_one_is_chosen(url, expected):
    assert (Webhook(url=url).sent_as, Webhook(url=url, format="json").sent_as) == (expected, "json")


def test_slack_hears_of_questions_but_not_of_every_board(server, cup, connect):
    connect("slack")
    question = ask(update_tournament(cup, timezone="America/New_York"), closes_at="2999-02-02T17:00Z")
    link = f"{SITE}/t/cup/q/{question.pk}/"
    [opened] = posted(server)
    assert opened["text"].splitlines() == [
        "Now open in The Cup:",
        f"• Will it rain? — closes Sat 2 Feb 2999, 12:00 EST {link}",
        f"Forecast: {SITE}/t/cup/forecast/",
    ]
    settle(question), rescored(cup)
    [resolved] = posted(server)
    assert resolved["text"] == f"Resolved in The Cup:\n• Will it rain? — yes {link}\nLeaderboard: {SITE}/t/cup/"
    ask(cup, "A draft?", published=False)
    assert posted(server) == []


def test_users_text_stays_text_in_slack(server, cup, connect):
    connect("slack")
    update_tournament(cup, title=MARKED_UP)
    settle(ask(cup, MARKED_UP, type="categorical", options=["<!here>", "b"]), "<!here>")
    opened, resolved = posted(server)
    for body in (opened, resolved):
        assert (body["mrkdwn"], len(body["text"].splitlines())) == (False, 3)
        assert not re.search(r"[<>]|@\w|https://prize", body["text"])
        assert body["text"].count("&lt;!channel&gt;") == body["text"].count("**Rain** &amp; [win]") == 2


def test_users_text_stays_text_in_discord(server, cup, connect):
    connect("discord")
    question = ask(cup, MARKED_UP)
    [body] = posted(server)
    _, line, _ = body["content"].splitlines()
    title = line.removeprefix("• ").partition(" — ")[0]
    assert body["allowed_mentions"] == {"parse": []}
    assert not re.search(r"[<>*`\[\]#]|@\w|://", re.sub(r"\\.", "", title))
    assert re.sub(r"\\(.)|\u200b", r"\1", title) == " ".join(MARKED_UP.split())
    assert line.endswith(f"<{SITE}/t/cup/q/{question.pk}/>")


@pytest.mark.parametrize("filler", ["a", "*", "🌧", "@"])
def test_a_message_fits_discord_and_counts_what_it_leaves_out(filler):
    long, link = filler * 5000, f"{SITE}/t/{'s' * 80}/q/1/"
    content = CHATS["discord"].body(News(long, [Item(long, long, link)] * 10, 40, "Forecast:", link))["content"]
    shown = content.count("•")
    assert len(content.encode("utf-16-le")) <= 2 * 2000
    assert (shown > 0, content.count(f"<{link}>")) == (True, shown + 1)
    assert f"…and {40 - shown} more." in content


def test_questions_that_open_together_are_one_message_but_an_event_each(server, cup, connect):
    connect("discord"), connect("")
    create_questions(cup, [{"title": f"Rain on day {day}?", "closes_at": days(3)} for day in range(14)])
    bodies = posted(server)
    [message] = [body["content"] for body in bodies if "content" in body]
    assert (message.count("•"), "…and 4 more." in message) == (10, True)
    events = [body for body in bodies if "type" in body]
    assert [list(event["data"]) for event in events] == [["id", "key", "title", "url", "closes_at"]] * 14
    assert all(event["data"]["url"].startswith(f"{SITE}/t/cup/q/") for event in events)


def test_without_the_site_s_address_everyone_is_told_why_there_are_no_links(server, cup, connect, settings, client):
    settings.SITE_URL = ""
    connect("slack"), connect("json")
    question = ask(cup)
    message, event = sorted(posted(server), key=lambda body: "type" in body)
    assert ("/t/cup" in message["text"], "BRIERBOARD_URL" in message["text"]) == (False, True)
    assert event["data"]["url"] == f"/t/cup/q/{question.pk}/"
    assert "BRIERBOARD_URL" in event["data"]["url_note"]
    client.force_login(cup.participants.get().user)
    assert "BRIERBOARD_URL" in client.get("/admin/markets/webhook/add/").text


@pytest.mark.parametrize(
    ("name", "status", "stays_on"),
    [("json", 410, False), ("slack", 410, False), ("discord", 404, False), ("json", 404, True), ("slack", 500, True)],
)
def test_only_a_receiver_that_is_gone_turns_it_off(server, cup, connect, name, status, stays_on):
    webhook = connect(name)
    server.replies = {"/hook": (status, {}, b"")}
    ask(cup), ask(cup, "Snow?")
    tries = len(posted(server))
    webhook.refresh_from_db()
    waiting = Delivery.objects.exclude(next_attempt_at=None).count()
    assert (webhook.is_active, tries, waiting) == ((True, 2, 2) if stays_on else (False, 1, 0))


def test_its_organiser_sees_that_it_is_off_and_turns_it_on_again(server, cup, connect, organiser, client):
    webhook = connect("slack")
    page = f"/admin/markets/webhook/{webhook.pk}/change/"
    server.replies = {"/hook": (410, {}, b"channel_is_archived")}
    ask(cup), posted(server), ask(cup, "While it is off?")
    client.force_login(organiser)
    assert "Off: gone" in client.get("/admin/markets/webhook/").text
    for path in ("/t/cup/manage/", page):
        assert "that it is gone (HTTP 410)" in client.get(path).text

    server.replies = {"/hook": {}}
    seen = client.get(page).context["adminform"].form["seen"].value()
    client.post(page, {"url": webhook.url, "format": "slack", "is_active": "on", "seen": seen})
    [greeting] = posted(server)
    assert greeting["text"].startswith("This channel will be told")
    assert "HTTP 410" not in client.get("/t/cup/manage/").text
    ask(cup, "Snow?")
    assert "Snow?" in posted(server)[0]["text"]


def test_changing_the_format_drops_what_waits_in_the_old_one_and_greets_once(server, cup, connect):
    webhook = connect("json")
    ask(cup)
    save_webhook(save_webhook(webhook, format="discord"))
    assert ["content" in body for body in posted(server)] == [True]


def test_a_correction_cannot_overtake_what_it_corrects(server, cup, connect):
    question = ask(cup)
    connect("slack")
    settle(question, "yes"), settle(question, "no")
    [first] = list(DELIVERIES.claim())
    assert list(DELIVERIES.claim()) == []
    deliver(first)
    assert b"yes" in server.requests[0].body
    [correction] = posted(server)
    assert "— no" in correction["text"]
