import csv
from html.parser import HTMLParser

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from markets.forecasts.notes import add_note
from markets.forecasts.submitting import instance_signer
from markets.journal.entries import add_entry
from markets.models import Participant
from markets.people.participants import add_member, update_participant
from markets.questions.amendments import amend
from markets.tournaments.running import create_tournament, update_tournament
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle

BOARD = "/t/cup/b/brier-window/"
HOSTILE = "=\"'><script>x</script><img src=x onerror=y></svg>"


def tournament_pages(question, entrant, names=("p0", "p1")):
    board = [
        "",
        "embed/",
        "versions/",
        "board.csv",
        "board.json",
        "crowd/",
        f"f/{entrant}/",
        "compare/?a={}&b={}".format(*names),
    ]
    return [
        *(
            f"/t/cup/{rest}"
            for rest in ("", "rules/", "audit.zip", "resolutions.atom", "questions/", "forecast/", f"q/{question.pk}/")
        ),
        *(BOARD + rest for rest in board),
    ]


def grow(cup, questions, people):
    for number in range(questions):
        resolved = ask(cup, weight=2, weight_reason=f"Reason {number}.", tags=[f"tag {number}"])
        for person in range(people):
            add_note(forecast(f"p{person}", resolved, 0.1, rationale="Why."), "Later.")
        settle(resolved)
        amend(ask(cup), account("organiser"), "Clarified.")
        add_entry(account("organiser"), "Claim", [0.5], "tomorrow")
    rescored(cup)
    return resolved


def test_query_counts_do_not_grow(client, cup, organiser):
    client.force_login(organiser)

    def counts(question):
        pages = tournament_pages(question, cup.participants.get(name="p0").pk)
        pages += ["/", "/forecast/", "/journal/", "/t/cup/manage/", "/accounts/me/", "/accounts/me/data.json"]
        found = []
        # Once a second, a request also looks for questions to release.
        with time_machine.travel(days(0), tick=False):
            client.get("/")
            for page in pages:
                with CaptureQueriesContext(connection) as queries:
                    assert client.get(page).status_code == 200, page
                found.append(len(queries))
        return found

    instance_signer()
    small = counts(grow(cup, 1, 2))
    rescored(create_tournament(organiser, slug="another", title="Another"))
    assert counts(grow(cup, 5, 7)) == small


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.dangers = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        if tag in ("script", "img") and not values.get("src", "").startswith(("/static/", "/admin/jsi18n/")):
            self.dangers.append(tag)
        self.dangers += [
            name for name, value in attributes if name.startswith("on") or "javascript:" in (value or "")[:11]
        ]


def test_hostile_text_stays_text(client, cup, organiser):
    update_tournament(cup, title=HOSTILE, description=HOSTILE)
    texts = dict.fromkeys(["criteria", "source_name", "baseline_source", "weight_reason", "group"], HOSTILE)
    question = ask(cup, HOSTILE, type="categorical", options=[HOSTILE, "b"], weight=2, tags=[HOSTILE], **texts)
    stored = forecast("p0", question, 0.1, 0.9, rationale=HOSTILE)
    forecast("p1", question, 0.5, 0.5)
    add_note(stored, "javascript:alert(1)")
    amend(question, organiser, HOSTILE)
    settle(question, HOSTILE)
    Participant.objects.filter(name="p0").update(name=HOSTILE)
    update_participant(stored.participant, disqualification=HOSTILE)
    ask(cup, HOSTILE, type="numeric", baseline=[0, 1], unit=HOSTILE)
    add_entry(organiser, HOSTILE, [0.5], "tomorrow", reasoning=HOSTILE)
    rescored(cup)
    client.force_login(organiser)
    pages = tournament_pages(question, stored.participant_id, (HOSTILE, "p1"))
    pages += ["/", "/journal/", "/t/cup/manage/", f"/admin/scoring/queuedquestion/{question.pk}/change/"]
    for page in [*pages, f"/admin/markets/question/{question.pk}/change/", f"/t/cup/?q={HOSTILE}"]:
        response = client.get(page)
        if "html" in response["Content-Type"]:
            assert "&lt;script&gt;" in response.text, page
            assert Markup(response.text).dangers == [], page
    rows = list(csv.DictReader(client.get(f"{BOARD}board.csv").content.decode("utf-8-sig").splitlines()))
    assert rows[1]["forecaster"] == f"'{HOSTILE}"


def test_outsiders_get_404_everywhere(client, cup):
    question = grow(cup, 1, 2)
    rescored(update_tournament(cup, public=False))
    pages = tournament_pages(question, cup.participants.get(name="p0").pk)
    assert {client.get(page).status_code for page in pages} == {404}
    client.force_login(account("outsider"))
    assert {client.get(page).status_code for page in pages} == {404}
    add_member(cup, account("outsider"))
    assert {client.get(page).status_code for page in pages} == {200}


def test_only_the_embed_may_be_framed(client, cup):
    embed, page = client.get(f"{BOARD}embed/"), client.get(BOARD)
    assert ("frame-ancestors *" in embed["Content-Security-Policy"], "X-Frame-Options" in embed) == (True, False)
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]


def test_movement_outlasts_a_version_that_changes_no_score(client, cup):
    for first, second in [(0.9, 0.8), (0, 1)]:
        question = ask(cup, opens_at=days(-1))
        forecast("a", question, first), forecast("b", question, second)
        settle(question)
        rescored(cup)
    ask(cup)
    assert rescored(cup)["version"] == 3
    rows = client.get("/t/cup/").context["table"]
    assert {row["forecaster"]: row["moved"] for row in rows["above"] + rows["below"]} == {"b": 1, "a": -1}


@pytest.mark.parametrize(
    ("count", "rival", "expected"),
    [(3, 0.6, "too early to mean much"), (25, 0.88, "but it could be luck"), (25, 0.2, "and the lead is real")],
)
def test_the_headline_says_whether_the_lead_means_anything(client, cup, count, rival, expected):
    for _ in range(count):
        question = ask(cup, closes_at=days(1), opens_at=days(0.001))
        forecast("a", question, 0.9), forecast("b", question, rival)
    with time_machine.travel(days(2)):
        for question in cup.questions.all():
            settle(question)
        rescored(cup)
    assert f"a leads, {'but it is ' if count == 3 else ''}{expected}" in client.get("/t/cup/").text


def test_the_rules_page_owns_up(client, cup, organiser):
    grow(cup, 1, 1)
    api(organiser).post("/api/v1/tournaments/cup/leaderboards/", {"horizon": "open"})
    page = client.get("/t/cup/rules/?board=brier-open").text
    for text in [
        "added after forecasting began",
        "No stated criteria: 2 questions",
        "Clarified or extended: 1 question.",
    ]:
        assert text in page
