"""What one account can make a reader pay, under a cap on memory."""

import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import contextmanager

import numpy as np
import openpyxl
import pytest

from markets.domain.log import Log
from markets.domain.times import to_microseconds
from markets.domain.validity import LONGEST_RATIONALE
from markets.forecasts import notes
from markets.forecasts import submitting as forecasts
from markets.models import Note
from markets.models.forecasts import LONGEST_NOTE
from markets.storage import bulk
from markets.storage.bulk import append_imported
from tests.harness.factories import account, api, ask, days, errors, forecast, rescored, settle

# Leaves the libraries room to load, and is far below what either workbook would take.
CAPPED = """import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
runpy.run_module("brierboard", run_name="__main__")"""


@contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < megabytes * 10**6


def test_long_notes_from_before_the_limit_are_all_served_a_few_at_a_time(client, cup):
    question = ask(cup)
    for _ in range(25):
        own = forecast("ann", question, 0.5)
        Note.objects.bulk_create(Note(forecast=own, text="x" * LONGEST_NOTE) for _ in range(20))
    settle(question)
    with at_most(25):
        page = client.get(question.get_absolute_url()).text
    assert (page.count("Earlier notes"), page.count("<details><summary>xxx")) == (25, 250)
    assert f'href="/api/v1/questions/{question.pk}/forecasts/"' in page
    path, found = f"/api/v1/questions/{question.pk}/forecasts/?limit=1000", []
    while path:
        assert "limit=1000" in path
        with at_most(70):
            page = client.get(path).json()
        found += [(each["id"], [len(note["text"]) for note in each["notes"]]) for each in page["results"]]
        path = page["next"]
    assert found == [(each.pk, [LONGEST_NOTE] * 20) for each in question.forecasts.in_order()]


def test_a_persons_own_data_is_downloaded_without_being_held_in_memory(client, cup):
    question, ann = ask(cup), account("ann")
    forecasts.submit_forecasts(ann, [forecasts.Submission(question.pk, [0.5], "x" * LONGEST_RATIONALE)] * 2000)
    client.force_login(ann)
    # Its 40 MB of text would take four times that.
    with at_most(50):
        download = client.get("/accounts/me/data.json")
    stated = json.loads(download.getvalue())["forecasts"]
    assert [len(each["rationale"]) for each in stated] == [LONGEST_RATIONALE] * 2000


def test_nor_are_their_notes(client, cup):
    question = ask(cup)
    for _ in range(20):
        own = forecast("ann", question, 0.5)
        Note.objects.bulk_create(Note(forecast=own, text="x" * LONGEST_NOTE) for _ in range(20))
    client.force_login(account("ann"))
    # They are 80 MB.
    with at_most(50):
        download = client.get("/accounts/me/data.json")
    stated = json.loads(download.getvalue())["forecasts"]
    assert [[len(note["text"]) for note in each["notes"]] for each in stated] == [[LONGEST_NOTE] * 20] * 20


def test_one_persons_notes_on_a_question_have_a_limit_across_their_forecasts(cup, monkeypatch):
    monkeypatch.setattr(notes, "MOST_TEXT_ON_A_QUESTION", 10)
    question = ask(cup)

    def note(name, text):
        return api(account(name)).post(f"/api/v1/forecasts/{forecast(name, question, 0.5).pk}/notes/", {"text": text})

    assert [note(*each).status_code for each in [("ann", "123456"), ("bo", "123456"), ("ann", "1234")]] == [201] * 3
    assert "10 characters in all" in errors(note("ann", "1"))["text"]


def test_one_persons_forecasts_on_a_question_have_a_limit(cup, monkeypatch):
    monkeypatch.setattr(forecasts, "MOST_ON_A_QUESTION", 3)
    question, other = ask(cup), ask(cup)
    forecast("ann", question, 0.5)

    def send(name, *asked):
        return api(account(name)).post("/api/v1/forecasts/", [{"question": each.pk, "forecast": 0.6} for each in asked])

    assert "3 forecasts" in errors(send("ann", other, question, question, question))["3.forecast"]
    assert send("ann", other, question, question).status_code == send("bo", question).status_code == 201
    assert question.forecasts.count() == 4


def test_a_report_lists_only_the_first_and_costliest_of_very_many_updates(client, cup, eager_worker, monkeypatch):
    count, options = 20_000, [f"Option {number}" for number in range(100)]
    question = ask(cup, type="categorical", options=options, opens_at=days(-1))
    ann = forecast("ann", question, *[0.01] * 100).participant
    values = np.full((count, 100), 0.01)
    values[12_345] = np.eye(100)[1]
    times = to_microseconds(days(-1)) + 10**6 * np.arange(1, count + 1)
    times[-1] = to_microseconds(days(0))
    places = [np.full(count, pk) for pk in (question.pk, ann.pk)]
    append_imported(Log.end_to_end(*places, times, np.full(count, 100), values.ravel()))
    settle(question, options[0])
    rescored(cup)
    with at_most(200):
        report = client.get("/api/v1/tournaments/cup/leaderboards/primary/report/?forecaster=ann").json()
    [line] = report["lines"]
    # The page's own limit is on what it adds to working the report out.
    monkeypatch.setattr("scoring.views.reports.build_report", lambda *arguments: report)
    with at_most(25):
        assert "20001 in all" in client.get(f"/t/cup/b/primary/f/{ann.pk}/").text
    assert (line["forecast_count"], len(line["forecasts"])) == (count + 1, 1000)
    assert max(used["loss"] for used in line["forecasts"]) == 1


def workbook(cells, text="Short"):
    """With one shared text, as Excel stores it, in each of these cells."""
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = "Short"
    plain, packed = io.BytesIO(), io.BytesIO()
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            xml = source.read(name).replace(b't="inlineStr"><is><t>Short</t></is>', b't="s"><v>0</v>')
            if name != "xl/sharedStrings.xml":
                target.writestr(name, xml)
        target.writestr("xl/sharedStrings.xml", f"<sst><si><t>{text}</t></si></sst>")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("cells", "text", "message"),
    [
        ([f"A{row}" for row in range(1, 6001)], "x" * 10**6, "limit of 256,000,000 characters"),
        (["A1", "XFD12000"], "Short", "nearly empty"),
    ],
    ids=["one long text in every cell", "one far cell"],
)
def test_a_small_workbook_that_would_fill_memory_is_refused(tmp_path, cells, text, message):
    (tmp_path / "f.xlsx").write_bytes(workbook(cells, text))
    done = subprocess.run([sys.executable, "-c", CAPPED, "score", tmp_path / "f.xlsx"], capture_output=True, text=True)
    assert (done.returncode, message in " ".join(done.stderr.split())) == (2, True), done.stderr


def test_quiet_questions_do_not_let_a_batch_of_busy_ones_grow(cup, monkeypatch):
    monkeypatch.setattr(bulk, "FORECASTS_PER_BATCH", 50)
    ids = [ask(cup).pk for _ in range(12)]
    forecasts.submit_forecasts(account("ann"), [forecasts.Submission(pk, [0.5]) for pk in ids[8:]] * 40)
    assert [len(log) for _, log in bulk.read_in_batches(ids)] == [0, 40, 40, 40, 40]
