"""`brierboard serve` as it comes, on SQLite and without Redis. Run as a module, since it needs its own settings."""

import os
import subprocess
import sys
import tempfile
from itertools import count
from time import perf_counter, sleep

import django
import psutil
import requests

from benchmarks.speed.data import synthetic
from benchmarks.speed.pairs import interleaved, row, seconds
from benchmarks.speed.rescoring import full_rescore, make_stale, tournament_id
from tests.harness.services import free_port, wait_until

PAIRS, LOOK_EVERY_SECONDS = 9, 0.01
IDLE_SECONDS, MOST_MEGABYTES = 30, 450


def report():
    with tempfile.TemporaryDirectory() as folder:
        defaults = {"DATABASE_URL": "", "REDIS_URL": "", "DJANGO_SETTINGS_MODULE": "brierboard.settings"}
        environment = os.environ | defaults | {"BRIERBOARD_DATA_DIR": folder}
        subprocess.run([sys.executable, "-m", __name__], env=environment, check=True)


def report_memory(serve):
    """Sum the proportional set sizes, once every periodic task has run."""
    sleep(IDLE_SECONDS)
    processes = [serve, *serve.children(recursive=True)]
    megabytes = sum(each.memory_full_info().pss for each in processes) / 10**6
    verdict = "" if megabytes <= MOST_MEGABYTES else ", **missed**"
    name = f"Memory of an idle default `serve`, in its {len(processes)} processes"
    print(f"| {name} | {megabytes:,.0f} MB | | | | ≤ {MOST_MEGABYTES} MB{verdict} |", flush=True)


def report_until_seen(client, api):
    from django.db.models import F

    from accounts.models import User
    from accounts.services.tokens import issue_token
    from markets.models import Question
    from scoring.pipeline.rescoring import rescore

    questions, pk = Question.objects.filter(tournament__slug="single"), tournament_id("single")
    token = issue_token(User.objects.create(username="resolver", is_superuser=True), "bench")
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
        make_stale(pk)
        return seconds(rescore, pk)

    pair = interleaved(resolve_and_watch, call_directly, PAIRS)
    name = "Resolving until a reader sees it, single, on the default install"
    row(name, "scoring and publishing called directly", pair, "s", 1.3)


def report_new_cards(client, site):
    """Time a card's page over HTTP and a worker, beside its view called in this process."""
    from django.contrib.auth.models import AnonymousUser
    from django.test import RequestFactory

    from markets.models import Participant
    from markets.web.context import IN_A_WORKER
    from scoring.views.reports import report as card_page

    entrants = list(Participant.objects.filter(tournament__slug="usual").values_list("pk", flat=True))
    asked, computed = count(), count()

    def ask():
        path = f"/t/usual/b/primary/f/{entrants[next(asked)]}/"
        return 1000 * seconds(lambda: client.get(site + path).raise_for_status())

    def compute():
        request = RequestFactory().get("/", **{IN_A_WORKER: True})
        request.user, entrant = AnonymousUser(), entrants[next(computed)]
        return 1000 * seconds(lambda: card_page(request, slug="usual", board="primary", entrant=entrant))

    name = "A report card that nobody has asked for yet, usual, on the default install"
    row(name, "the same card, computed directly", interleaved(ask, compute, PAIRS), "ms", 2)


def main():
    from django.core.management import call_command

    from brierboard.importing.running import ImportPlan, import_dataset

    call_command("migrate", verbosity=0)
    for size in ("single", "usual"):
        import_dataset(synthetic(size), ImportPlan(size, public=True))
        full_rescore(size)
    port, client = free_port(), requests.Session()
    site, client.trust_env = f"http://127.0.0.1:{port}", False
    command = [sys.executable, "-m", "brierboard", "serve", "--port", str(port)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as serve:
        try:
            wait_until(lambda: client.get(f"{site}/healthz").ok, "the server", ignoring=requests.ConnectionError)
            report_memory(serve)
            report_until_seen(client, f"{site}/api/v1/")
            report_new_cards(client, site)
        finally:
            serve.terminate()


if __name__ == "__main__":
    django.setup()
    main()
