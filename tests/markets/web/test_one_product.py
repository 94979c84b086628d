"""The admin keeps to the tournament that the organiser came from, and to its time zone."""

import re
from datetime import UTC, datetime

import pytest

from markets.models import Delivery, Proposal, Question, Source, Webhook
from markets.tournaments.running import create_tournament, update_tournament
from tests.harness.factories import ask, days, forecast, settle

# The evening before, in New York.
NIGHT = datetime(2020, 2, 3, 3, tzinfo=UTC)


@pytest.fixture
def admin(client, cup, organiser):
    update_tournament(cup, timezone="America/New_York")
    create_tournament(organiser, slug="newer", title="Newer", timezone="Asia/Tokyo")
    client.force_login(organiser)
    return client


def test_every_time_is_in_the_tournaments_zone(admin, cup):
    question, closed = ask(cup), ask(cup, "Closed?", closes_at=NIGHT)
    given = forecast("alice", question, 0.5)
    settle(question)
    source = Source.objects.create(question=closed, kind="json", url="https://data.example/", polled_at=NIGHT)
    Proposal.objects.create(question=closed, outcome="yes", known_at=NIGHT, pinned_at=NIGHT, summary="Settled.")
    webhook = Webhook.objects.create(tournament=cup, url="https://hooks.example/")
    Delivery.objects.create(webhook=webhook, body="{}")
    lists = ["markets/question/", "markets/source/", "scoring/queuedquestion/"]
    pages = [*lists, "markets/forecast/", f"markets/forecast/{given.pk}/change/"]
    pages += [f"markets/question/{question.pk}/{end}/" for end in ("change", "amend")]
    pages += [f"scoring/queuedquestion/{each.pk}/change/" for each in (question, closed)]
    pages.append(f"markets/webhook/{webhook.pk}/change/")
    texts = {page: admin.get(f"/admin/{page}").text for page in pages}
    review = {"action": "review", "_selected_action": closed.pk}
    texts["review"] = admin.post("/admin/scoring/queuedquestion/", review).text
    for page, text in texts.items():
        zones = re.findall(r"\d{4}, \d\d:\d\d(?::\d\d)? (\w+)", text)
        assert zones, page
        assert set(zones) <= {"EST", "EDT"}, page
        assert not re.search(r"UTC|[ap]\.m\.", text), page
    assert all("2 Feb 2020, 22:00 EST" in texts[page] for page in [*lists, "review"])
    assert "Times are in America/New_York" in admin.get(f"/admin/markets/source/{source.pk}/change/").text
    form = admin.get(f"/admin/markets/question/{closed.pk}/change/").context["adminform"].form
    assert form["closes_at"].value() == "2020-02-02 22:00"


def test_pages_keep_the_tournament_that_you_came_from(admin, cup):
    manage = admin.get("/t/cup/manage/").text
    market, files = "/admin/scoring/marketquestion/", "/admin/markets/upload/"
    assert f"{market}?of=cup" in manage
    assert admin.get(f"{market}?of=cup").context["form"]["tournament"].value() == cup.pk
    assert f"{files}?of=cup" in admin.get(f"{market}?of=cup").text
    assert admin.get(f"{files}?of=cup").context["form"]["slug"].value() == "cup"
    adding = admin.get("/admin/markets/question/add/?_changelist_filters=of%3Dcup")
    assert adding.context["adminform"].form["tournament"].value() == cup.pk
    for query in ("", "?of=unknown", "?of=%00"):
        assert admin.get(market + query).context["form"]["tournament"].value() is None


def test_publishing_in_bulk_is_all_or_none(admin, cup):
    questions = [ask(cup, published=False), ask(cup, release_at=days(1)), ask(cup), ask(cup, release_at=days(1))]
    Question.objects.filter(pk=questions[-1].pk).update(release_at=days(-2), closes_at=days(-1))

    def publish(chosen):
        action = {"action": "publish", "_selected_action": [question.pk for question in chosen]}
        return admin.post("/admin/markets/question/", action, follow=True).text

    assert "Nothing was published" in publish(questions)
    assert [each.status for each in Question.objects.all()] == ["draft", "scheduled", "open", "scheduled"]
    assert "Published 2 questions." in publish(questions[:3])
    assert [each.status for each in Question.objects.all()] == ["open", "open", "open", "scheduled"]


def test_only_an_empty_cell_goes_without_its_heading(admin, cup):
    ask(cup)
    page = admin.get("/admin/markets/question/").text
    assert re.findall('data-heading="(.*?)"', page) == ["Tournament", "Status", "Deadline", "", "Actions"]


def test_a_title_stays_text_in_a_list(admin, cup):
    ask(cup, '<b onclick="x">Bold?</b>')
    assert "<b onclick" not in admin.get("/admin/markets/question/").text
