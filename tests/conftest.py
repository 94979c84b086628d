import gc
import json
import os
import shutil
import sys
from typing import NamedTuple

import pytest
import time_machine
from django.utils import timezone
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from brierboard.celery import app
from brierboard.cli import main
from markets.forecasts.submitting import instance_signer
from markets.models import triggers
from markets.tournaments.running import create_tournament
from tests.harness.factories import account, forget_cached
from tests.harness.instance import instance_in
from tests.harness.providers import Provider
from tests.harness.samples import NO_DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The limit only ends a hung test; nothing here measures speed.
expect.set_options(timeout=30_000)

pytest_plugins = ["tests.harness.outside", "tests.harness.verifying"]

# What these test has no database, unless a test asks for one.
PURE_FOLDERS = ("tests/scoring/core", "tests/markets/domain", "tests/markets/files")
CHROMIUM_NAMES = ["chromium", "chromium-browser", "google-chrome"]


def pytest_collection_modifyitems(items):
    """Mark the tests that run on one database, and start the slow files first so that none is left for the end."""
    for item in items:
        is_pure = item.nodeid.startswith(PURE_FOLDERS) and not {"db", "transactional_db"} & set(item.fixturenames)
        is_pure &= not item.get_closest_marker("django_db")
        if is_pure or ("browser" in item.fixturenames and not item.get_closest_marker("on_postgresql")):
            item.add_marker("on_sqlite")
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/drills", "tests/end_to_end")))
    # Everything is loaded by now, and searching it for cycles would slow every test.
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The rest may skip on SQLite, since they run again on PostgreSQL.
    must_run = os.environ.get("TEST_DATABASE_URL") or item.get_closest_marker("on_sqlite")
    if report.skipped and must_run and os.environ.get("FORBID_SKIPS") and NO_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"No test may skip in this run: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _fresh_memory():
    forget_cached()
    instance_signer.cache_clear()


@pytest.fixture
def committing_db(transactional_db):
    """For tests with real commits. The logs' triggers would refuse the flush that follows them."""
    yield
    triggers.remove()


@pytest.fixture
def stopped_clock():
    with time_machine.travel(timezone.now(), tick=False):
        yield


@pytest.fixture
def eager_worker(monkeypatch):
    """Run tasks in this process as they are queued, for tests that have a large tournament but no instance."""
    monkeypatch.setitem(app.conf, "CELERY_TASK_ALWAYS_EAGER", True)


@pytest.fixture
def organiser(db):
    return account("organiser", is_staff=True)


@pytest.fixture
def cup(organiser):
    return create_tournament(organiser, slug="cup", title="The Cup", public=True)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def command(monkeypatch, capsys):
    """The command line, in process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brierboard", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def provider(monkeypatch):
    """A stand-in for a provider of language models. No real key is in reach."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with Provider() as server:
        yield server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with instance_in(tmp_path_factory.mktemp("site")) as instance:
        instance.start()
        yield instance


@pytest.fixture(scope="module")
def chromium():
    """One browser for a module. It cannot last longer, since Django refuses queries while Playwright's loop runs."""
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()
