"""A worker's replies are those that the web process would have given, and are kept only while they are right."""

import io
import re
import zipfile
from contextlib import ExitStack, suppress
from datetime import timedelta

import pytest
import time_machine
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.cookie import CookieStorage
from django.test import Client
from django.utils import timezone

from brierboard.celery import app
from markets.domain.errors import Busy
from markets.forecasts.notes import hide_text, show_text
from markets.models import Forecast, Participant
from markets.personal_data.erasing import delete_account
from markets.storage import bulk
from markets.tournaments.running import update_tournament
from markets.web import large_downloads
from scoring.models import PreparedPiece, PreparedResult, ScoredPart
from scoring.services import crowds, ledgers, prepared_replies, prepared_results
from scoring.services.prepared_replies import prepare_report
from scoring.services.prepared_results import delete_old_results
from tests.harness.factories import account, api, ask, column, forecast, forget_cached, rescored, settle

API, PAGE = "/api/v1/tournaments/cup/leaderboards/primary/", "/t/cup/b/primary/"
FROM_EVERYONES_RESULTS = [f"{API}?tag=rain", f"{API}topics/?by=tag", f"{PAGE}?tag=rain", f"{PAGE}topics/"]
EXPENSIVE = [
    *FROM_EVERYONES_RESULTS,
    *(API + end for end in ["?calibration=true&limit=1", "?version=1", "teams/?version=1", "report/?forecaster=ann"]),
    *(base + end for base in (API, PAGE) for end in ["compare/?a=ann&b=bo", "compare/?a=ann&b=Crowd"]),
    *(PAGE + end for end in ["f/{ann}/", "f/{ann}/?tag=rain", "embed/?tag=rain", "board.json?tag=rain"]),
    *(f"{PAGE}{end}?version=1" for end in ["", "crowd/", "teams/", "versions/"]),
    *(f"{PAGE}{name}.csv" for name in ["board", "teams", "topics"]),
]
REFUSED = [f"{API}report/?forecaster=nobody", f"{API}topics/?by=what", f"{PAGE}f/999999/", f"{PAGE}?version=99"]


@pytest.fixture
def played(cup):
    question, other = ask(cup, tags=["rain"]), ask(cup, "Will it snow?", tags=["snow"])
    ann = forecast("ann", question, 0.8).participant
    forecast("bo", question, 0.3)
    forecast("bo", other, 0.6)
    settle(question)
    settle(other)
    rescored(cup)
    return {"ann": ann.pk, "question": question}


@pytest.fixture
def as_if_large(monkeypatch):
    """Send the expensive reads to a worker. It runs in this process, unless there is to be none."""

    def begin(has_worker=True):
        forget_cached()
        monkeypatch.setattr(prepared_results, "FEW_QUESTIONS", 0)
        monkeypatch.setitem(app.conf, "CELERY_TASK_ALWAYS_EAGER", has_worker)

    return begin


def reply_to(client, path):
    response = client.get(path)
    text = re.sub(r"\s+", " ", response.text)
    headers = {name: response.get(name) for name in ("Content-Type", "Content-Disposition", "X-Frame-Options")}
    return response.status_code, headers, text


@pytest.mark.parametrize("reader", [None, "ann", "organiser"])
def test_a_worker_gives_each_reader_the_same_replies(client, played, as_if_large, reader):
    if reader:
        client.force_login(account(reader))
    paths = [path.format(**played) for path in EXPENSIVE + REFUSED]
    direct = [reply_to(client, path) for path in paths]
    assert [status for status, _, _ in direct] == [200] * len(EXPENSIVE) + [400, 400, 404, 404]
    assert not PreparedResult.objects.exists()
    as_if_large()
    assert [reply_to(client, path) for path in paths] == direct
    assert PreparedResult.objects.count() == len(paths)


def test_a_reply_is_prepared_once_for_each_version(client, cup, played, as_if_large):
    path = f"{API}report/?forecaster=ann&tag=rain"
    as_if_large()
    scores = [api(reader).get(path).json()["score"] for reader in (None, account("ann"), None)]
    assert (scores, PreparedResult.objects.count()) == (pytest.approx([0.04] * 3), 1)
    settle(played["question"], "no")
    rescored(cup)
    assert client.get(path).json()["score"] == pytest.approx(0.64)


def test_a_kept_reply_still_says_when_its_board_falls_behind(played, as_if_large):
    as_if_large()
    assert api().get(f"{API}?tag=rain").json()["stale"] is False
    settle(played["question"], "no")
    board = api().get(f"{API}?tag=rain").json()
    assert (board["stale"], column(board, "score")["ann"]) == (True, pytest.approx(0.04))


def test_a_kept_reply_is_only_for_those_who_may_see_its_tournament(client, cup, organiser, played, as_if_large):
    update_tournament(cup, public=False)
    rescored(cup)
    as_if_large()
    paths = [f"{API}report/?forecaster=ann", f"{PAGE}board.csv", "/t/cup/audit.zip"]
    for reader, status in [(organiser, 200), (None, 404), (account("stranger"), 404)]:
        assert [api(reader).get(path).status_code for path in paths] == [status] * 3


def test_a_page_made_for_one_reader_is_not_given_to_another(cup, played, as_if_large):
    """That someone has joined, and has no score yet, is for them alone to see."""
    newcomer = forecast("cy", ask(cup), 0.5).participant
    rescored(cup)
    as_if_large()
    statuses = []
    for name in ("cy", "ann"):
        client = Client()
        client.force_login(account(name))
        statuses.append(client.get(f"{PAGE}f/{newcomer.pk}/").status_code)
    assert statuses == [200, 404]


def test_a_kept_page_has_its_readers_latest_messages_and_forms(rf, cup, played, as_if_large):
    client, path = Client(enforce_csrf_checks=True), f"{PAGE}f/{played['ann']}/"
    client.force_login(account("ann"))
    as_if_large()
    assert "Become an organiser" not in client.get(path).text
    Participant.objects.filter(pk=played["ann"]).update(is_asked_to_organise=True)
    client.cookies["messages"] = CookieStorage(rf.get("/"))._encode([Message(20, "Welcome back.")])
    page = client.get(path).text
    assert ("Welcome back." in page, PreparedResult.objects.count()) == (True, 1)
    action, token = re.search(r'action="([^"]+)" class="message warning"><input[^>]+value="([^"]+)"', page).groups()
    assert client.post(action, {"csrfmiddlewaretoken": token, "decline": ""}).status_code == 302


def test_a_kept_card_stops_quoting_text_as_soon_as_it_is_hidden(client, cup, as_if_large):
    question = ask(cup)
    rude = forecast("ann", question, 0.1, rationale="Bo is a fool.")
    settle(question)
    rescored(cup)
    as_if_large()
    quoted = []
    for change in (lambda: None, lambda: hide_text(rude, "Rude."), lambda: show_text(rude)):
        change()
        quoted.append("a fool" in client.get(f"{PAGE}f/{rude.participant_id}/").text)
    assert quoted == [True, False, True]


def test_without_a_worker_a_reader_is_told_when_to_try_again(client, played, as_if_large, monkeypatch):
    as_if_large(has_worker=False)
    for module, name in [(prepared_replies, "REPORT_WAIT_SECONDS"), (prepared_replies, "EXPORT_WAIT_SECONDS")]:
        monkeypatch.setattr(module, name, 0.05)
    monkeypatch.setattr(crowds, "FEW_VALUES", 0)
    replies = [client.get(path) for path in (f"{API}report/?forecaster=ann", f"{PAGE}topics/", "/t/cup/audit.zip")]
    assert [(each.status_code, each["Retry-After"]) for each in replies] == [(503, "2"), (503, "2"), (409, "5")]
    assert client.get(PAGE).status_code == client.get(API).status_code == 200
    question_page = client.get(played["question"].get_absolute_url())
    assert (question_page.status_code, "still being worked out" in question_page.text) == (200, True)


def test_a_large_crowd_comes_from_a_worker(client, played, as_if_large, monkeypatch):
    direct = client.get(played["question"].get_absolute_url()).context["crowd"]
    as_if_large()
    monkeypatch.setattr(crowds, "FEW_VALUES", 0)
    assert client.get(played["question"].get_absolute_url()).context["crowd"] == direct
    assert (direct.latest, PreparedResult.objects.count()) == (pytest.approx([0.55]), 1)


def test_a_refusal_goes_only_to_the_reader_that_it_was_made_for(client, organiser, played, as_if_large, monkeypatch):
    """The worker answers the organiser while a stranger is waiting for the same download."""
    as_if_large()
    queue = prepare_report.apply_async

    def answer_the_organiser(key, arguments, **options):
        return queue(key, arguments | {"user_id": organiser.pk}, **options)

    monkeypatch.setattr(prepare_report, "apply_async", answer_the_organiser)
    monkeypatch.setattr(prepared_replies, "REPORT_WAIT_SECONDS", 0.5)
    assert client.get(f"{PAGE}topics.csv?by=what").status_code == 503
    assert PreparedResult.objects.get().details["status"] == 400


def test_a_lost_message_is_sent_again(client, played, as_if_large, monkeypatch):
    as_if_large()
    senders = iter([lambda *arguments, **options: None, prepare_report.apply_async])
    monkeypatch.setattr(prepare_report, "apply_async", lambda *each, **options: next(senders)(*each, **options))
    monkeypatch.setattr(prepared_results, "QUEUE_AGAIN_SECONDS", 0.05)
    assert client.get(f"{API}report/?forecaster=ann").status_code == 200


def test_those_who_wait_for_a_bundle_keep_nobody_from_a_card(client, played, as_if_large):
    as_if_large()
    with ExitStack() as held:
        with suppress(Busy):
            while True:
                held.enter_context(prepared_results.WAITING_FOR_THE_EXPORTER.place())
        statuses = [client.get(path).status_code for path in ("/t/cup/audit.zip", f"{API}report/?forecaster=ann")]
    assert statuses == [409, 200]


def test_a_failure_is_not_kept(client, played, as_if_large, monkeypatch):
    as_if_large()
    client.raise_request_exception = False
    with monkeypatch.context() as broken:
        broken.setattr(ledgers, "read_log", None)
        assert client.get(f"{API}report/?forecaster=ann").status_code == 500
    assert client.get(f"{API}report/?forecaster=ann").status_code == 200


@pytest.mark.parametrize("path", FROM_EVERYONES_RESULTS)
def test_slices_and_topics_come_from_stored_results_or_else_from_the_forecasts(client, played, monkeypatch, path):
    with monkeypatch.context() as unreadable:
        for module in (ledgers, bulk):
            unreadable.setattr(module, "read_log", None)
        stored = reply_to(client, path)
    ScoredPart.objects.all().delete()
    forget_cached()
    assert (stored[0], reply_to(client, path)) == (200, stored)


def test_a_past_versions_slice_is_not_made_from_later_results(client, cup, played):
    version = client.get(API).json()["version"]
    settle(played["question"], "no")
    for step in (lambda: None, lambda: rescored(cup)):
        step()
        forget_cached()
        assert column(client.get(f"{API}?tag=rain&version={version}").json(), "score")["ann"] == pytest.approx(0.04)


def test_entrants_who_do_not_share_a_ledger_get_the_same_calibration(client, played, monkeypatch):
    together = client.get(f"{API}?calibration=true").json()
    forget_cached()
    monkeypatch.setattr(ledgers, "cut_into_batches", lambda sizes, _: [slice(n, n + 1) for n in range(len(sizes))])
    assert client.get(f"{API}?calibration=true").json() == together


def authors_in_the_bundle(client):
    with zipfile.ZipFile(io.BytesIO(client.get("/t/cup/audit.zip").getvalue())) as bundle:
        return [row.partition(",")[0] for row in bundle.read("forecasts.csv").decode().splitlines()[1:]]


def test_a_kept_bundle_follows_forecasts_deadlines_and_names(client, cup, as_if_large):
    question = ask(cup)
    ann = forecast("ann", question, 0.8).participant
    rescored(cup)
    as_if_large()
    assert authors_in_the_bundle(client) == []
    forecast("ann", question, 0.4)
    assert (authors_in_the_bundle(client), PreparedResult.objects.count()) == ([], 1)
    with time_machine.travel(question.closes_at + timedelta(seconds=1)):
        assert authors_in_the_bundle(client) == ["ann", "ann"]
        delete_account(ann.user)
        rescored(cup)
        assert authors_in_the_bundle(client) == [ann.pseudonym] * Forecast.objects.count()


def test_one_reader_cannot_take_every_place_for_downloads(client, played, as_if_large, monkeypatch):
    as_if_large()
    monkeypatch.setattr(prepared_replies, "PIECE_BYTES", 100)
    monkeypatch.setattr(prepared_results, "PIECE_BYTES", 100)
    unread = [client.get("/t/cup/audit.zip") for _ in range(large_downloads.MOST_FOR_ONE_READER)]
    assert client.get("/t/cup/audit.zip").status_code == 409
    assert authors_in_the_bundle(Client(REMOTE_ADDR="127.0.0.2")) == ["ann", "bo", "bo"]
    assert len({each.getvalue() for each in unread}) == 1
    assert authors_in_the_bundle(client) == ["ann", "bo", "bo"]


def test_results_are_deleted_once_outdated_old_or_too_many(client, cup, played, as_if_large, monkeypatch):
    def kept_after(**waited):
        with time_machine.travel(timezone.now() + timedelta(**waited)):
            delete_old_results()
        return PreparedResult.objects.count()

    as_if_large()
    client.get(f"{PAGE}board.csv")
    settle(played["question"], "no")
    rescored(cup)
    for name in ("board.csv", "topics.csv", "board.json"):
        client.get(PAGE + name)
    assert [kept_after(seconds=5), kept_after(minutes=2)] == [4, 3]
    monkeypatch.setattr(prepared_results, "MOST_BYTES", PreparedResult.objects.last().size)
    assert [kept_after(minutes=2), kept_after(hours=2), PreparedPiece.objects.count()] == [1, 0, 0]
