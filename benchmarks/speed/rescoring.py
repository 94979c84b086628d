"""The worker's share. Run as a module, it does one full rescore in a fresh process and reports its cost."""

import json
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from time import sleep

import django
import numpy as np

from benchmarks.speed.pairs import interleaved, row, seconds, summarise

PACKED_READ = """SELECT string_agg(int8send(participant_id) || timestamptz_send(submitted_at) || packed_values, '')
    FROM markets_forecast WHERE question_id = ANY(%s) GROUP BY question_id"""


def tournament_id(slug):
    from markets.models import Tournament

    return Tournament.objects.get(slug=slug).pk


def make_stale(pk):
    """Make a tournament's boards stale without queueing a task, so that no worker starts on it."""
    from django.db.models import F

    from markets.models import Tournament

    Tournament.objects.filter(pk=pk).update(revision=F("revision") + 1)


def forget_scores(slug):
    from scoring.models import Board, BoardVersion, ScoredPart

    pk = tournament_id(slug)
    ScoredPart.objects.filter(board__tournament=pk).delete()
    Board.objects.filter(tournament=pk).update(published=None)
    BoardVersion.objects.filter(board__tournament=pk).only("pk").delete()
    make_stale(pk)
    return pk


def full_rescore(slug):
    from scoring.models import Board
    from scoring.pipeline.rescoring import rescore

    pk = forget_scores(slug)
    taken = seconds(rescore, pk)
    assert not Board.objects.filter(tournament=pk, published=None).exists()
    return taken


def packed_read(slug):
    from markets.models import Question
    from markets.storage.bulk import fetch_binary

    ids = list(Question.objects.filter(tournament__slug=slug).values_list("pk", flat=True))

    def read():
        rows = fetch_binary(PACKED_READ, [ids])
        return [np.frombuffer(packed, dtype=">i8,>i8,<f8") for (packed,) in rows]

    return seconds(read)


def one_resolution(slug):
    from markets.models import Question
    from markets.questions.resolutions import resolve
    from scoring.tasks import rescore_tournament

    question = Question.objects.filter(tournament__slug=slug).last()

    def correct():
        resolve(question, None, "no" if question.outcome == "yes" else "yes", question.known_at, "Corrected.")
        rescore_tournament(question.tournament_id)

    # Any sooner, and it would be part of a burst.
    sleep(1.1)
    return seconds(correct)


def in_fresh_process(slug):
    return json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, slug]))


def report(pairs):
    for size, count, target in (("usual", pairs, None), ("large", 2, 5), ("rolling", 2, 5)):
        pair = interleaved(partial(full_rescore, size), partial(packed_read, size), count, warm_up=size == "usual")
        row(f"Full rescore, {size}", "reading its forecasts, packed", pair, "s", target)
    pair = interleaved(lambda: one_resolution("large"), lambda: packed_read("large"), 3, warm_up=False)
    row("One resolution until published, large", "the same", pair, "s", 0.4)
    # Growth is linear if ten times the size costs at most twelve times as much, and four times five.
    for size, smaller, target in (("large", "usual", 12), ("sparse", "quarter-sparse", 5)):
        runs = [(in_fresh_process(size), in_fresh_process(smaller)) for _ in range(2)]
        for place, (what, unit) in enumerate([("time", "s"), ("peak memory", "MB")]):
            pair = summarise([(one[place], other[place]) for one, other in runs])
            row(f"Full rescore, {size}: {what}", smaller, pair, unit, target)


if __name__ == "__main__":
    django.setup()
    # A running worker has these loaded already.
    for module in ("scipy.optimize", "scipy.sparse"):
        import_module(module)
    taken = full_rescore(sys.argv[1])
    [peak] = [
        line.split()[1] for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    ]
    print(json.dumps([taken, int(peak) / 1000]))
