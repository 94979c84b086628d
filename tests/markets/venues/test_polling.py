from datetime import timedelta
from itertools import count

import pytest
import time_machine
from django.utils import timezone

from markets.models import Proposal, Source
from markets.questions.amendments import amend
from markets.questions.asking import update_question
from markets.venues.polling import POLLS, poll
from markets.venues.sources import save_source
from tests.harness.factories import ask, days, forecast, settle
from tests.harness.venue_replies import manifold

QUEUE = "/admin/scoring/queuedquestion/"


@pytest.fixture
def connect(server, cup):
    ids = (f"m{number}" for number in count(1))
    return lambda **fields: save_source(Source(question=ask(cup)), **{"kind": "manifold", "market": next(ids)} | fields)


@pytest.fixture
def says(server):
    def run(source, *price, **state):
        server.replies = {f"/market/{source.market}": manifold(*price, **state)["/market/m1"]}
        poll(source.pk)
        source.refresh_from_db()
        source.question.refresh_from_db()
        return source.question.proposals.filter(is_pending=True).last()

    return run


def test_prices_are_recorded_when_they_change_and_freeze_nothing(connect, says, cup):
    source = connect()
    for price in (0.4, 0.4, 0.5, None):
        says(source, price)
    assert [each.stated for each in source.question.forecasts.order_by("id")] == [(0.4,), (0.5,)]
    assert (source.failures, "price" in source.last_report) == (1, True)
    cup.refresh_from_db()
    assert (update_question(source.question, baseline=[0.2]).is_frozen, cup.boards_frozen_at) == (False, None)


def test_a_proposal_waits_for_an_admin_and_points_out_the_pinned_time(connect, says, client, organiser):
    source, other = connect(), connect()
    says(source, 0.98), says(source, 0.5), says(source, 0.97), says(source, 0.99)
    pinned = source.question.forecasts.order_by("id")[2].submitted_at
    proposal, doubtful = says(source, settled_at=days(0)), says(other, settled_at=days(0), resolution="MKT")
    assert says(source, settled_at=days(0)) == proposal
    assert (proposal.pinned_at, source.question.status, '"resolution": "YES"' in proposal.raw_reply) == (
        pinned,
        "open",
        True,
    )
    client.force_login(organiser)
    assert "had already pinned" in client.get(QUEUE).text
    assert client.get(f"{QUEUE}{source.question_id}/change/").context["form"]["outcome"].value() == "yes"
    chosen = {"action": "review", "_selected_action": [source.question_id, other.question_id]}
    assert "Use that earlier time" in client.post(QUEUE, chosen).text
    client.post(QUEUE, chosen | {"proposal": [proposal.pk, doubtful.pk], "pinned": proposal.pk, "confirm": "1"})
    assert (source.question.resolutions.get().known_at, other.question.resolutions.count()) == (pinned, 0)


def test_a_proposal_that_was_overtaken_is_not_confirmed(connect, says, client, organiser):
    source = connect()
    shown = says(source, settled_at=days(0))
    says(source, settled_at=days(0), resolution="NO")
    client.force_login(organiser)
    client.post(
        QUEUE, {"action": "review", "_selected_action": source.question_id, "proposal": shown.pk, "confirm": "1"}
    )
    assert not source.question.resolutions.exists()


def test_automatic_confirmation_is_only_for_the_plain_case(connect, says):
    plain, cancelled, lagging = (connect(auto_confirm=True) for _ in range(3))
    says(lagging, 0.99)
    forecast("late", lagging.question, 1)
    for source, resolution in [(plain, "NO"), (cancelled, "CANCEL"), (lagging, "YES")]:
        says(source, settled_at=days(0), resolution=resolution)
    assert [source.question.outcome for source in (plain, cancelled, lagging)] == ["no", "", ""]


@pytest.mark.parametrize("change", [{"resolution": "CANCEL"}, {"resolution": "NO"}, {"isResolved": False}])
def test_a_changed_answer_alerts_the_admin_once_and_changes_nothing(connect, says, client, organiser, change):
    source = connect(auto_confirm=True)
    says(source, settled_at=days(0))
    alert = says(source, settled_at=days(0), **change)
    assert says(source, settled_at=days(0), **change) == alert
    assert (alert.is_alert, source.question.outcome, Proposal.objects.count()) == (True, "yes", 2)
    client.force_login(organiser)
    assert "1 source alert" in client.get("/admin/").text
    client.post(
        QUEUE, {"action": "review", "_selected_action": source.question_id, "proposal": alert.pk, "dismiss": "1"}
    )
    assert "source alert" not in client.get("/admin/").text


def test_a_resolved_question_is_watched_for_a_month(connect, says):
    source = connect()
    settle(source.question)
    assert says(source, settled_at=days(0)) is None
    assert source.next_poll_at > days(0.04)
    with time_machine.travel(days(31)):
        says(source, settled_at=days(-31))
    assert source.next_poll_at is None


def test_failures_back_off_and_retry_after_pauses_the_host(connect, server):
    failing, neighbour = connect(), connect()
    with time_machine.travel(timezone.now(), tick=False):
        assert (list(POLLS.claim()), list(POLLS.claim())) == ([[failing.pk, neighbour.pk]], [])
        waits = []
        for reply in [(500, {}, b""), (200, {}, b"<html>"), (429, {"Retry-After": "7200"}, b"")]:
            server.replies = {"/market/m1": reply}
            poll(failing.pk)
            waits.append(Source.objects.get(pk=failing.pk).next_poll_at - timezone.now())
        assert waits == [timedelta(minutes=minutes) for minutes in (5, 10, 120)]
        poll(neighbour.pk)
        assert (len(server.requests), Source.objects.get(pk=neighbour.pk).next_poll_at) == (
            3,
            timezone.now() + waits[-1],
        )


def test_a_json_source_is_read_from_its_time_and_keeps_its_first_answer(connect, server):
    source = connect(kind="json", url=server.url, expression="rain", comparison=">", threshold="1", read_from=days(1))
    assert list(POLLS.claim()) == []
    with time_machine.travel(days(1.01)):
        assert list(POLLS.claim()) == [source.pk]
        for rain in (5, 6, 0):
            server.replies = {"/": {"rain": rain}}
            poll(source.pk)
    found = source.question.proposals.filter(is_pending=True).values_list("outcome", "is_alert", "known_at")
    assert list(found) == [("yes", False, source.read_from), ("no", True, source.read_from)]


def test_the_admin_tries_a_source_before_saving_it_and_sees_its_health(server, cup, client, organiser):
    client.force_login(organiser)
    server.replies = {"/": {"rain": 5}}
    fields = {"question": ask(cup).pk, "kind": "json", "url": server.url, "expression": "rain"}
    fields |= {"comparison": ">", "threshold": "1", "read_from": "now"}
    assert "<b>yes</b>" in client.post("/admin/markets/source/try/", fields).text
    assert not Source.objects.exists()
    assert client.post("/admin/markets/source/add/", fields).status_code == 302
    server.replies = {}
    poll(Source.objects.get().pk)
    for page in ("", f"{Source.objects.get().pk}/change/"):
        assert (
            "Failed 1 time(s) in a row. It answered with HTTP 404." in client.get(f"/admin/markets/source/{page}").text
        )


@pytest.fixture
def automatic(connect, server):
    server.replies = {"/": {"rain": 5}}
    fields = {"kind": "json", "url": server.url, "expression": "rain", "comparison": ">", "threshold": "1"}
    return lambda read_from: connect(read_from=read_from, auto_confirm=True, **fields).question


def status_after(question, later):
    with time_machine.travel(days(later)):
        for source_id in POLLS.claim():
            poll(source_id)
        question.refresh_from_db()
        return question.status


@pytest.mark.parametrize("is_extension", [True, False])
def test_a_source_read_at_the_deadline_moves_with_it(automatic, organiser, is_extension):
    question, later = automatic("deadline"), days(20)
    if is_extension:
        amend(question, organiser, "Postponed.", later.isoformat())
    else:
        update_question(question, closes_at=later)
    assert [status_after(question, later) for later in (11, 21)] == ["open", "resolved"]
    assert question.known_at == later


def test_a_reading_that_an_extension_overtook_waits_for_a_person(automatic, organiser):
    question = automatic(days(11))
    amend(question, organiser, "Postponed.", days(20).isoformat())
    assert (status_after(question, 12), question.proposals.get().is_pending) == ("open", True)


@pytest.mark.parametrize(
    ("edges", "value", "outcome"),
    [
        ([10, 20], 12.5, "12.5"),
        (["2027-03-01"], "2027-02-27T08:00:00+01:00", "2027-02-27T07:00:00Z"),
        (["2027-03-01"], 1_800_000_000_000, "2027-01-15T08:00:00Z"),
        (["2027-03-01"], 12.5, ""),
    ],
)
def test_a_json_source_settles_an_ordered_question(server, cup, edges, value, outcome):
    server.replies = {"/": {"value": value}}
    question = ask(cup, type="ordered", edges=edges)
    poll(save_source(Source(question=question), kind="json", url=server.url, expression="value", read_from="now").pk)
    assert question.proposals.get().outcome == outcome
