"""How long one forecast takes while the instance is busy with something else."""

import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import combinations, count, cycle, islice, product
from multiprocessing import get_context
from time import sleep
from urllib.parse import urlencode

import numpy as np
import psutil
import requests

from benchmarks.speed.data import TAGS
from benchmarks.speed.pairs import interleaved, row, seconds
from benchmarks.speed.rescoring import forget_scores
from benchmarks.speed.serving import request, send_all
from benchmarks.speed.workers import running_workers
from tests.harness.services import wait_until

FORECASTS, PAUSE_SECONDS, READERS = 300, 0.02, 15
ALL_CORES = f"0-{psutil.cpu_count() - 1}"


def slowest_hundredth(timer, port, forecasts, busy):
    """Return the 99th percentile of a forecast's time, in milliseconds.

    `timer` is another process, so that the readers' threads do not slow it.
    """
    with busy():
        times = timer.submit(time_each, port, list(islice(forecasts, FORECASTS))).result()
    return 1000 * np.percentile(times, 99)


def time_each(port, forecasts):
    times = []
    for forecast in forecasts:
        sleep(PAUSE_SECONDS)
        times.append(seconds(send_all, port, [forecast]))
    return times


def expensive_paths():
    """Return each kind of reader's addresses. They ask for what nobody has, but for one page and the bundle."""
    from markets.models import Participant

    board = "/api/v1/tournaments/large/leaderboards/"
    slices = (f"{board}primary/?{urlencode({'tag': tags}, doseq=True)}" for tags in combinations(TAGS, 5))
    pages = product(range(0, 4000, 1000), ["primary", "log-window", "brier-close"], ["deciles", "confidence"])
    calibrations = (f"{board}{name}/?calibration=true&limit=1000&offset={at}&bins={bins}" for at, name, bins in pages)
    entrants = Participant.objects.filter(tournament__slug="large").values_list("pk", flat=True)
    cards = (f"/t/large/b/primary/f/{pk}/" for pk in entrants)
    kept = [f"{board}primary/?calibration=true&limit=1000"]
    return [cycle(list(paths)) for paths in (slices, calibrations, cards, kept, ["/t/large/audit.zip"])]


@contextmanager
def strangers_reading(port, kinds):
    stopping = threading.Event()

    def read(paths):
        with requests.Session() as client:
            client.trust_env = False
            while not stopping.is_set():
                reply = client.get(f"http://127.0.0.1:{port}{next(paths)}", timeout=600, stream=True)
                assert reply.status_code in (200, 409, 503), reply.text
                # Gathering the body would take the server's cores, which real readers do not share.
                deque(reply.iter_content(2**20), maxlen=0)

    with running_workers([ALL_CORES], ["reporter", "exporter"]), ThreadPoolExecutor(READERS) as pool:
        # The readers who ask for what is kept must find it, and not be waiting for it.
        for paths in kinds[-2:]:
            wait_until(lambda paths=paths: requests.get(f"http://127.0.0.1:{port}{next(paths)}").ok, "a reply", 600)
        jobs = [pool.submit(read, paths) for paths in islice(cycle(kinds), READERS)]
        sleep(1)
        try:
            yield
        finally:
            stopping.set()
    for job in jobs:
        job.result()


@contextmanager
def importing(folder, numbers):
    files = [folder / "forecasts.csv", "--questions", folder / "questions.csv"]
    command = [sys.executable, "-m", "brierboard", "import", *files, "--tournament", f"beside-{next(numbers)}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        sleep(1)
        yield
    assert process.returncode == 0


@contextmanager
def rescoring():
    from scoring.pipeline.rescoring import boards_behind
    from scoring.tasks import queue_rescore

    with running_workers([ALL_CORES] * 2):
        pk = forget_scores("large")
        queue_rescore(pk)
        yield
        while boards_behind().filter(tournament=pk).exists():
            sleep(0.1)


def report(port, live, folder):
    _, questions, [(token, _), *_] = live
    forecasts = cycle(request("/api/v1/forecasts/", token, {"question": pk, "forecast": 0.5}) for pk in questions)
    kinds = expensive_paths()
    cases = [
        ("the most expensive anonymous reads", partial(strangers_reading, port, kinds), 3),
        ("an import", partial(importing, folder, count()), 5),
        ("a full rescore", rescoring, None),
    ]
    with ProcessPoolExecutor(1, get_context("spawn")) as timer:
        p99 = partial(slowest_hundredth, timer, port, forecasts)
        # A warm-up, in which the timer starts.
        p99(nullcontext)
        for name, busy, target in cases:
            pair = interleaved(partial(p99, busy), partial(p99, nullcontext), 3, warm_up=False)
            row(f"One forecast's p99, during {name}", "the same when idle", pair, "ms", target)
