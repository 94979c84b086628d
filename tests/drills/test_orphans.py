"""One process is killed, with no chance to stop its children, or freezes."""

import os
import sqlite3
from contextlib import closing, suppress

import psutil
import psycopg
import pytest
import requests

from brierboard.serving.parts import WORKERS
from tests.harness.instance import instance_in, part_of
from tests.harness.samples import files_of
from tests.harness.services import wait_until

SPAWN_AS_ON_MACOS = """
import billiard.context, multiprocessing.context
for module in (billiard.context, multiprocessing.context):
    module._default_context._default_context = module._concrete_contexts["spawn"]
"""


def starting_with(code, folder):
    """Return the variables that make every Python process run this code first."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


@pytest.fixture(params=["as usual", "spawned as on macOS"])
def instance(request, tmp_path):
    environment = {"BRIERBOARD_SWEEP_SECONDS": "1"}
    if request.param == "spawned as on macOS":
        environment |= starting_with(SPAWN_AS_ON_MACOS, tmp_path)
    with instance_in(tmp_path, **environment) as running:
        yield running


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_and_see_the_descendants_end(parent):
    descendants = parent.children(recursive=True)
    assert descendants
    parent.kill()
    wait_until(lambda: not any(map(is_alive, descendants)), "the orphans to end", seconds=30)


def test_nothing_outlives_serve_and_the_next_one_starts(instance):
    serve = psutil.Process(instance.start().pid)
    if instance.environment["REDIS_URL"]:
        wait_until(part_of(serve, "scorer").children, "the pool of scoring processes")
    for name in ["brierboard web", "beat", *WORKERS]:
        part_of(serve, name)
    kill_and_see_the_descendants_end(serve)
    instance.start("serve", "--only", "web")


def test_the_web_workers_end_with_their_main_process_which_is_restarted(instance):
    serve = psutil.Process(instance.start("serve", "--only", "web").pid)
    wait_until(lambda: "Brierboard is at" in instance.log.read_text(), "the banner")
    kill_and_see_the_descendants_end(part_of(serve, "brierboard web"))
    health = f"{instance.url}/healthz"
    wait_until(lambda: instance.client().get(health).ok, "the new web server", ignoring=requests.ConnectionError)


def test_the_scoring_processes_end_with_their_main_process(instance):
    if not instance.environment["REDIS_URL"]:
        pytest.skip("Only on Redis does the worker have a pool: run this through tests.with_services")
    serve = psutil.Process(instance.start().pid)
    wait_until(lambda: instance.run("manage", "check_worker", check=False).returncode == 0, "the pool's first sweep")
    kill_and_see_the_descendants_end(part_of(serve, "scorer"))


def test_a_frozen_worker_is_replaced(tmp_path):
    impatient = "from brierboard.serving import supervisor; supervisor.LONGEST_STOP_SECONDS = 8"
    with instance_in(tmp_path, BRIERBOARD_SWEEP_SECONDS="1", **starting_with(impatient, tmp_path)) as instance:
        serve = psutil.Process(instance.start().pid)
        workers = [part_of(serve, name) for name in WORKERS]
        for worker in workers:
            worker.suspend()
        instance.prepare("import", *files_of("timeline"), "--tournament", "cup", "--public")
        assert instance.client().current_board("cup")["entries"]
        wait_until(lambda: not any(map(is_alive, workers)), "the frozen workers to end")
        assert instance.log.read_text().count("has frozen") == len(WORKERS)


def test_a_scoring_process_that_hangs_is_replaced(tmp_path):
    with instance_in(tmp_path, BRIERBOARD_SWEEP_SECONDS="1", BRIERBOARD_SCORING_SECONDS="5") as instance:
        worker = part_of(psutil.Process(instance.start().pid), "scorer")
        wait_until(lambda: instance.run("manage", "check_worker", check=False).returncode == 0, "the first sweep")
        scorers, url = worker.children() or [worker], instance.environment["DATABASE_URL"]
        with closing(psycopg.connect(url) if url else sqlite3.connect(tmp_path / "data/brierboard.sqlite3")) as holder:
            holder.execute("LOCK scoring_heartbeat" if url else "BEGIN IMMEDIATE")
            wait_until(lambda: not all(map(is_alive, scorers)), "the time limit")
        instance.prepare("import", *files_of("timeline"), "--tournament", "cup", "--public")
        assert instance.client().current_board("cup")["entries"]


def test_a_scheduled_question_waits_for_neither_a_sweep_nor_the_scoring_worker(tmp_path):
    with instance_in(tmp_path, BRIERBOARD_SWEEP_SECONDS="3600") as instance:
        part_of(psutil.Process(instance.start().pid), "scorer").suspend()
        admin = instance.client("admin", admin=True)
        admin.create("tournaments/", {"slug": "cup", "title": "The Cup"})
        terms = {"title": "Later?", "closes_at": "2900-01-01", "release_at": "2899-01-01"}
        question = admin.create("tournaments/cup/questions/", terms)
        instance.python("Question.objects.update(release_at='2020-01-01T00:00Z')")
        wait_until(lambda: admin.get(f"questions/{question['id']}/").json()["status"] == "open", "the release")
