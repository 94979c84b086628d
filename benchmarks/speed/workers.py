"""Rescoring through the broker and real workers."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from time import perf_counter, sleep

import redis
import requests

from benchmarks.speed.pairs import interleaved, row, seconds
from benchmarks.speed.rescoring import forget_scores, full_rescore, put_behind, tournament_id
from brierboard.serving.supervisor import command_for
from tests.harness.services import wait_until

LOOK_EVERY_SECONDS = 0.01


@contextmanager
def running_workers(cores):
    """One for each set of cores, and warmed up."""
    broker = redis.Redis.from_url(os.environ["REDIS_URL"])
    broker.flushall()
    with ExitStack() as stack:
        for number, own in enumerate(cores):
            command = [*command_for("worker", "", 0), "--concurrency", "1", "--hostname", f"worker{number}"]
            worker = stack.enter_context(subprocess.Popen(["taskset", "--cpu-list", own, *command]))
            stack.callback(worker.terminate)

        def all_listen():
            return sum(client["cmd"] == "brpop" for client in broker.client_list()) == len(cores)

        wait_until(all_listen, "the workers")
        _rescore_through_the_broker("usual")
        yield


def _rescore_through_the_broker(slug):
    from scoring.pipeline.rescoring import boards_behind
    from scoring.tasks import nudge

    pk = forget_scores(slug)
    started = perf_counter()
    nudge(pk)
    while boards_behind().filter(tournament=pk).exists():
        sleep(10 * LOOK_EVERY_SECONDS)
    return perf_counter() - started


def report_spreading():
    first, second, *_ = map(str, sorted(os.sched_getaffinity(0)))

    def rescore_on(*cores):
        with running_workers(cores):
            return _rescore_through_the_broker("large")

    pair = interleaved(lambda: rescore_on(first, second), lambda: rescore_on(first), 2, warm_up=False)
    row("Full rescore, large, two workers with a core each", "one worker with one core", pair, "s", 0.7)


def report_until_seen(port, pairs):
    from django.db.models import F

    from accounts.models import User
    from accounts.services.tokens import issue_token
    from markets.models import Question
    from scoring.pipeline.rescoring import rescore

    questions, pk = Question.objects.filter(tournament__slug="single"), tournament_id("single")
    token = issue_token(User.objects.create(username="resolver", is_superuser=True), "bench")
    api, client = f"http://127.0.0.1:{port}/api/v1/", requests.Session()
    client.trust_env = False
    board = f"{api}tournaments/single/leaderboards/primary/?limit=10"

    def resolve_and_watch():
        question, version = questions.get(), client.get(board).json()["version"]
        body = {"outcome": "no" if question.outcome == "yes" else "yes", "known_at": "deadline", "evidence": "Seen."}
        sleep(1.5)
        started = perf_counter()
        reply = client.post(
            f"{api}questions/{question.pk}/resolutions/", json=body, headers={"Authorization": f"Bearer {token}"}
        )
        reply.raise_for_status()
        while client.get(board).json()["version"] == version:
            sleep(LOOK_EVERY_SECONDS)
        return perf_counter() - started

    def call_directly():
        sleep(1.5)
        questions.update(revision=F("revision") + 1)
        put_behind(pk)
        return seconds(rescore, pk)

    full_rescore("single")
    with running_workers([",".join(map(str, os.sched_getaffinity(0)))]):
        pair = interleaved(resolve_and_watch, call_directly, pairs)
    row("Resolving until a reader sees it, single", "scoring and publishing called directly", pair, "s", 2)
