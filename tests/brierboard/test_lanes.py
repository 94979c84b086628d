"""Heavy reads queue among themselves, and nothing queues in front of a forecast."""

import io
import zipfile
from contextlib import ExitStack
from threading import BoundedSemaphore, Semaphore, Timer

import pytest
from django.test.signals import template_rendered
from rest_framework.renderers import JSONRenderer

from brierboard.lanes import lane_for
from markets.personal_data.erasing import delete_account
from markets.storage import log_batches
from markets.tournaments.running import update_tournament
from markets.web import lanes, large_downloads
from markets.web.api.protocol import StepwiseJsonRenderer
from scoring.services import crowds, ledgers
from tests.harness.factories import account, api, ask, column, forecast, forget_cached, rescored, settle

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"
READ_FORECASTS = [
    f"{BOARD}?calibration=true",
    f"{BOARD}?tag=rain",
    f"{BOARD}report/?forecaster=ann",
    f"{BOARD}compare/?a=ann&b=bo",
    f"{BOARD}topics/?by=tag",
    "/t/cup/b/primary/compare/?a=ann&b=bo",
    "/t/cup/b/primary/topics/",
    "/t/cup/b/primary/f/{ann}/",
]


@pytest.fixture
def played(cup):
    question = ask(cup, tags=["rain"])
    ann = forecast("ann", question, 0.8).participant
    forecast("bo", question, 0.3)
    settle(question)
    rescored(cup)
    return {"ann": ann.pk, "question": question}


@pytest.fixture
def crowd_out(monkeypatch):
    """Fills lanes and their queues."""
    with ExitStack() as stack:

        def fill(*filled):
            for lane in filled:
                monkeypatch.setattr(lane, "_places_in_queue", Semaphore(0))
                while lane.enter_if_free():
                    stack.callback(lane.leave)

        yield fill


@pytest.mark.parametrize("path", [*READ_FORECASTS, f"{BOARD}?limit=1000", "/api/v1/schema/"])
def test_a_heavy_read_is_turned_away_from_a_full_queue_while_the_board_is_served(client, played, crowd_out, path):
    crowd_out(lanes.HEAVY_READS)
    refused = client.get(path.format(**played))
    assert (refused.status_code, refused["Retry-After"], "busy" in refused.text) == (503, "2", True)
    assert [client.get(each).status_code for each in ("/t/cup/", BOARD, "/t/cup/audit.zip")] == [200] * 3


@pytest.mark.parametrize("path", READ_FORECASTS)
def test_a_heavy_result_is_worked_out_once_for_each_version(client, cup, organiser, played, monkeypatch, path):
    reads, read_log = [], ledgers.read_log

    def counting(*arguments):
        log = read_log(*arguments)
        reads.append(len(log) > 0)
        return log

    for module in (ledgers, log_batches):
        monkeypatch.setattr(module, "read_log", counting)
    # An organiser's pages are never kept whole.
    client.force_login(organiser)
    first, again = (client.get(path.format(**played), headers={"Authorization": ""}) for _ in range(2))
    assert (first.status_code, first.content, sum(reads)) == (200, again.content, 1)
    settle(played["question"], "no")
    rescored(cup)
    reads.clear()
    assert client.get(path.format(**played)).content != first.content
    assert sum(reads) == 1


@pytest.mark.parametrize(("query", "part"), [("?calibration=true", "entries"), ("topics/?by=tag", "rows")])
def test_an_entrants_figures_are_worked_out_once_however_the_pages_are_cut(client, played, monkeypatch, query, part):
    whole = client.get(f"{BOARD}{query}").json()[part]
    forget_cached()
    asked, read_log = [], ledgers.read_log
    monkeypatch.setattr(ledgers, "read_log", lambda ids, who, last: asked.append(who) or read_log(ids, who, last))
    pages = [client.get(f"{BOARD}{query}&{cut}").json()[part] for cut in ("offset=1", "limit=2", "limit=1")]
    assert pages == [whole[1:], whole, whole[:1]]
    assert [who for who in asked if who] == [[each["entrant"]] for each in reversed(whole)]


def test_kept_calibration_still_says_when_its_board_falls_behind(played):
    assert api().get(READ_FORECASTS[0]).json()["stale"] is False
    settle(played["question"], "no")
    board = api().get(READ_FORECASTS[0]).json()
    assert (board["stale"], column(board, "score")["ann"]) == (True, pytest.approx(0.04))


def test_forecasts_get_through_when_every_other_lane_is_full(client, cup, crowd_out):
    question = ask(cup)
    client.force_login(account("bo"))
    crowd_out(lanes.READS, lanes.HEAVY_READS, lanes.BUNDLES, lanes.WRITES)
    assert client.get("/t/cup/").status_code == client.post("/accounts/logout/").status_code == 503
    assert client.get("/healthz").status_code == 200
    assert api(account("ann")).post("/api/v1/forecasts/", {"question": question.pk, "forecast": 0.8}).status_code == 201
    assert client.post(question.get_absolute_url(), {"value0": "30"}).status_code == 302
    assert question.forecasts.count() == 2


@pytest.mark.parametrize(
    "path",
    ["/api/v1/tournaments/cup/forecasts/", "/api/metaculus/questions/forecast/", "/forecast/", "/t/cup/forecast/"],
)
def test_every_door_for_forecasts_is_in_their_lane(rf, client, cup, path):
    assert client.post(path).status_code != 404
    assert lane_for(rf.post(path)) is lanes.FORECASTS


def test_entrants_who_do_not_share_a_ledger_get_the_same_figures(client, cup, played, monkeypatch):
    question = ask(cup, tags=["rain"])
    for number in range(9):
        forecast(f"other{number}", question, number / 10)
    settle(question)
    rescored(cup)
    paths = [f"{BOARD}?calibration=true", f"{BOARD}topics/?by=tag"]
    together = [client.get(path).json() for path in paths]
    forget_cached()
    asked, read_log = [], ledgers.read_log
    monkeypatch.setattr(ledgers, "read_log", lambda ids, who, last: asked.append(who) or read_log(ids, who, last))
    monkeypatch.setattr(ledgers, "ANSWERS_PER_LEDGER", 1)
    assert [client.get(path).json() for path in paths] == together
    assert max(map(len, asked)) < len(together[0]["entries"])


@pytest.mark.parametrize("length", [0, 25, 26, 75])
def test_a_long_page_is_written_in_steps_to_the_same_bytes(length):
    page = {"next": None, "résumé": {"a": [1]}, "results": [None, *({"n": n / 7} for n in range(length))], "z": []}
    assert StepwiseJsonRenderer().render(page) == JSONRenderer().render(page)


def test_a_heavy_read_pauses_for_a_forecast_but_not_for_ever(monkeypatch):
    events = []

    def finish_the_forecast():
        events.append("stored")
        lanes.FORECASTS.leave()

    lanes.FORECASTS.enter()
    lanes.HEAVY_READS.enter()
    with lanes.occupying(lanes.HEAVY_READS):
        assert list(lanes.giving_way("ab")) == ["a", "b"]
        monkeypatch.setattr(lanes, "LONGEST_GIVING_WAY_SECONDS", 90)
        Timer(0.05, finish_the_forecast).start()
        for step in lanes.giving_way("ab"):
            events.append(step)
    assert events == ["stored", "a", "b"]


def test_a_bundles_forecasts_are_read_again_only_when_they_or_their_names_change(client, cup, monkeypatch):
    update_tournament(cup, open_crowd=True)
    settled, still_open = ask(cup), ask(cup)
    ann = forecast("ann", settled, 0.8).participant
    settle(settled)
    reads, read_log = [], log_batches.read_log
    monkeypatch.setattr(log_batches, "read_log", lambda *arguments: reads.append(1) or read_log(*arguments))

    def download():
        rescored(cup)
        reads.clear()
        with zipfile.ZipFile(io.BytesIO(client.get("/t/cup/audit.zip").content)) as bundle:
            rows = bundle.read("forecasts.csv").decode().splitlines()[1:]
        return [row.partition(",")[0] for row in rows], bool(reads)

    assert [download(), download()] == [(["ann"], True), (["ann"], False)]
    forecast("ann", still_open, 0.4)
    assert download() == (["ann", "ann"], True)
    forecast("ann", still_open, 0.5)
    assert download() == (["ann"] * 3, True)
    delete_account(ann.user)
    assert download() == ([ann.pseudonym] * 3, True)


def test_only_so_many_large_downloads_are_sent_at_once(client, played, monkeypatch):
    monkeypatch.setattr(large_downloads, "LARGEST_SENT_WHOLE", 10)
    monkeypatch.setattr(large_downloads, "_places", BoundedSemaphore(1))
    unread = client.get("/t/cup/audit.zip")
    assert client.get("/t/cup/audit.zip").status_code == 409
    assert zipfile.ZipFile(io.BytesIO(unread.getvalue())).testzip() is None
    assert client.get("/t/cup/audit.zip").getvalue().startswith(b"PK")


def test_a_question_is_shown_without_its_crowd_and_in_its_own_lane(client, played, crowd_out, monkeypatch):
    monkeypatch.setattr(crowds, "FEW_VALUES", 0)
    crowd_out(lanes.HEAVY_READS)
    occupied = []

    def note_the_lane(**signal):
        occupied.extend(lanes._occupied.get())

    template_rendered.connect(note_the_lane)
    page = client.get(played["question"].get_absolute_url())
    template_rendered.disconnect(note_the_lane)
    assert (page.status_code, "crowd" in page.context, set(occupied)) == (200, False, {lanes.READS})


def test_a_prefix_is_checked_and_respelled_without_queueing(client, played, crowd_out):
    table = client.get(f"{BOARD}topics/?by=tag").json()
    crowd_out(lanes.HEAVY_READS)
    assert client.get(f"{BOARD}topics/?by=TAG:").json() == table
    assert client.get(f"{BOARD}topics/?by=other").status_code == 400


def test_past_versions_and_long_downloads_are_heavy_reads(client, cup, organiser, played, crowd_out, monkeypatch):
    past = client.get(BOARD).json()["version"]
    settle(played["question"], "no")
    rescored(cup)
    monkeypatch.setattr(lanes, "MANY_ROWS", 1)
    client.force_login(organiser)
    crowd_out(lanes.HEAVY_READS)
    paths = [f"{BOARD}?version={past}", "/t/cup/b/primary/board.csv", "/t/cup/manage/results.xlsx"]
    assert [client.get(path).status_code for path in [BOARD, *paths]] == [200, 503, 503, 503]


def test_a_forecast_that_is_stuck_makes_a_heavy_read_at_most_five_times_as_long(monkeypatch):
    clock = [0.0]

    def spend(seconds):
        clock[0] += seconds

    monkeypatch.setattr(lanes, "monotonic", lambda: clock[0])
    monkeypatch.setattr(lanes.FORECASTS, "wait_until_empty", spend)
    lanes.HEAVY_READS.enter()
    with lanes.occupying(lanes.HEAVY_READS):
        for _ in lanes.giving_way(range(10_000)):
            spend(0.0001)
    assert clock[0] == pytest.approx(5, abs=0.05)
