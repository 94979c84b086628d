"""Several workers on one tournament."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count

import pytest
import time_machine
from celery.signals import after_task_publish
from django.db import connection

from markets.models import Tournament
from markets.storage import bulk
from markets.storage.signals import board_published
from markets.tournaments.running import create_tournament, update_tournament
from scoring.models import Board, BoardVersion, ScoredPart
from scoring.pipeline import locks, rescoring, snapshot
from scoring.tasks import rescore_tournament
from tests.harness.factories import ask, days, forecast, rescored, settle

on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has a single worker")


@pytest.fixture
def played(committing_db, cup, monkeypatch):
    """Six questions, each a share of its own. Returns what one worker makes of them in one piece."""
    for number in range(6):
        question = ask(cup)
        for place, name in enumerate(["ann", "bo", "cy"]):
            forecast(name, question, (1 + 7 * number + 13 * place) % 97 / 97)
        settle(question, "yes" if number % 2 else "no")
    rescored(cup)
    alone = published()
    ScoredPart.objects.all().delete()
    Board.objects.update(published=None)
    BoardVersion.objects.all().delete()
    update_tournament(cup, title="Renamed")
    monkeypatch.setattr(snapshot, "CELLS_PER_SHARE", 1)
    return alone


def published():
    return list(Board.objects.values_list("published__standings", flat=True))


def work_on(cup):
    with closing(connection):
        rescoring.rescore(cup.pk)


@contextmanager
def frozen_worker(cup, monkeypatch):
    """It stops as it reads its first share, and wakes on leaving."""
    has_stopped, may_go_on, read_log = threading.Event(), threading.Event(), bulk.read_log

    def stopping_once(*arguments):
        if not has_stopped.is_set():
            has_stopped.set()
            may_go_on.wait(90)
        return read_log(*arguments)

    monkeypatch.setattr(bulk, "read_log", stopping_once)
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(work_on, cup)
        assert has_stopped.wait(90)
        try:
            yield
        finally:
            may_go_on.set()
    job.result()


def test_shares_give_the_same_boards_bit_for_bit_and_call_for_help(cup, played):
    calls = []
    rescoring.rescore(cup.pk, call_for_help=lambda: calls.append(ScoredPart.objects.count()))
    assert published() == played
    assert len(json.loads(played[0])["entries"]) == 3
    # Once before scoring, and once before publishing.
    assert calls == [0, 3 * 6]


def test_a_rescore_that_is_cut_off_again_and_again_still_finishes(cup, played, monkeypatch):
    read_log, reads = bulk.read_log, count(1)

    def ending_at_every_fifth(*arguments):
        if next(reads) % 5 == 0:
            raise SystemExit
        return read_log(*arguments)

    monkeypatch.setattr(bulk, "read_log", ending_at_every_fifth)
    for _ in range(6):
        with suppress(SystemExit):
            rescoring.rescore(cup.pk)
    assert published() == played


@on_postgresql
def test_a_second_worker_takes_the_other_shares_and_the_last_to_finish_publishes(cup, played, monkeypatch):
    with time_machine.travel(days(0), tick=False), frozen_worker(cup, monkeypatch):
        rescoring.rescore(cup.pk)
        assert (ScoredPart.objects.count(), published()) == (3 * 5, [None] * 3)
    assert (ScoredPart.objects.count(), published()) == (3 * 6, played)


@on_postgresql
def test_a_frozen_workers_share_is_taken_over_and_its_waking_changes_nothing(cup, played, monkeypatch):
    with time_machine.travel(days(0), tick=False) as clock, frozen_worker(cup, monkeypatch):
        clock.shift(2 * locks.PERIOD_SECONDS)
        rescoring.rescore(cup.pk)
        assert published() == played
    assert (published(), BoardVersion.objects.count()) == (played, 3)


def test_only_a_change_on_the_heels_of_a_publication_waits(cup, monkeypatch):
    with time_machine.travel(days(0), tick=False) as clock:
        waits = []
        monkeypatch.setattr(rescoring.time, "sleep", lambda seconds: waits.append(seconds) or clock.shift(seconds))
        question = ask(cup)
        rescored(cup)
        clock.shift(60)
        settle(question)
        rescoring.wait_out_a_burst(cup.pk)
        assert not waits
        rescored(cup)
        settle(question, "no")
        rescoring.wait_out_a_burst(cup.pk)
        assert sum(waits) == pytest.approx(rescoring.LULL.total_seconds())


def test_a_tournament_that_changes_during_its_round_goes_to_the_back_of_the_queue(cup):
    settle(ask(cup))
    revision, titles, queued = Tournament.objects.get().revision, ["One", "Two", "Three", "Four"], []

    def change(**kwargs):
        if titles:
            update_tournament(cup, title=titles.pop())

    def note(sender, body, **kwargs):
        queued.append((sender, *body[0]))

    board_published.connect(change)
    after_task_publish.connect(note)
    try:
        rescore_tournament(cup.pk)
        assert set(Board.objects.values_list("scored_revision", flat=True)) == {revision}
        assert queued == [("rescore", cup.pk)]
        titles.clear()
        rescore_tournament(cup.pk)
        assert (rescoring.tournaments_behind(), len(queued)) == ([], 1)
    finally:
        board_published.disconnect(change)
        after_task_publish.disconnect(note)


def test_the_only_worker_waits_for_no_lull_while_another_tournament_is_behind(cup, organiser, monkeypatch):
    with time_machine.travel(days(0), tick=False) as clock:
        waits = []
        monkeypatch.setattr(rescoring.time, "sleep", lambda seconds: waits.append(seconds) or clock.shift(seconds))
        question = ask(cup)
        rescored(cup)
        settle(question)
        ask(create_tournament(organiser, slug="other", title="Other"))
        rescoring.wait_out_a_burst(cup.pk)
        assert bool(waits) == (connection.vendor == "postgresql")
