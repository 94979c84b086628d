"""Rescoring through the broker and real workers."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from time import perf_counter, sleep

import redis

from benchmarks.speed.pairs import interleaved, row
from benchmarks.speed.rescoring import forget_scores
from benchmarks.speed.serving import supervisor_command
from tests.harness.services import wait_until

LOOK_EVERY_SECONDS = 0.1


@contextmanager
def running_workers(cores, names=("scorer",)):
    """Run these workers on each set of cores, with one scoring process each."""
    broker = redis.Redis.from_url(os.environ["REDIS_URL"])
    broker.flushall()
    with ExitStack() as stack:
        for own in cores:
            command = ["taskset", "--cpu-list", own, *supervisor_command(0, *names)]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            worker = stack.enter_context(
                subprocess.Popen(command, env=os.environ | {"BRIERBOARD_WORKERS": "1"}, **quiet)
            )
            stack.callback(worker.terminate)

        def all_listen():
            return sum(client["cmd"] == "brpop" for client in broker.client_list()) == len(cores) * len(names)

        wait_until(all_listen, "the workers")
        if "scorer" in names:
            _rescore_through_the_broker("usual")
        yield


def _rescore_through_the_broker(slug):
    from scoring.pipeline.rescoring import boards_behind
    from scoring.tasks import queue_rescore

    pk = forget_scores(slug)
    started = perf_counter()
    queue_rescore(pk)
    while boards_behind().filter(tournament=pk).exists():
        sleep(LOOK_EVERY_SECONDS)
    return perf_counter() - started


def report_spreading():
    first, second, *_ = map(str, sorted(os.sched_getaffinity(0)))

    def rescore_on(*cores):
        with running_workers(cores):
            return _rescore_through_the_broker("large")

    pair = interleaved(lambda: rescore_on(first, second), lambda: rescore_on(first), 2, warm_up=False)
    row("Full rescore, large, two workers with a core each", "one worker with one core", pair, "s")
