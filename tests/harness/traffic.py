"""Clients that submit, correct and read without pause, and what must be true when they stop."""

import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import requests

from tests.harness.services import wait_until

SETTLED = 6
STATED = {"alice": 0.8, "bob": 0.3}


class Traffic:
    """`tokens` are those of an admin, alice and bob, by name."""

    def __init__(self, instance, tokens):
        self.instance, self.slug = instance, f"drill-{uuid.uuid4().hex[:8]}"
        self.client = lambda name=None: instance.client_with(tokens.get(name))
        self.acknowledged, self.seen, self.failures = {name: [] for name in STATED}, [], []
        self.outcomes, self.done, self.stopping = {}, Counter(), threading.Event()
        # Every resolution takes the time of the first, so that the questions weigh the same.
        self.known_at = "now"

    def __enter__(self):
        admin = self.client("admin")
        admin.create("tournaments/", {"slug": self.slug, "public": True})
        drafts = [{"title": f"Question {number}?", "closes_at": "2900-01-01"} for number in range(SETTLED + 1)]
        self.live, *self.settled = [each["id"] for each in admin.create(f"tournaments/{self.slug}/questions/", drafts)]
        for name, stated in STATED.items():
            self.client(name).create("forecasts/", [{"question": pk, "forecast": stated} for pk in self.settled])
        for question in self.settled:
            self.resolve(question, "yes")
        admin.current_board(self.slug)
        self.pool = ThreadPoolExecutor(4)
        self.jobs = [self.pool.submit(self._repeat, "admin", self._correct, 0.4)]
        self.jobs += [self.pool.submit(self._repeat, name, self._submit, 0.02) for name in STATED]
        self.jobs += [self.pool.submit(self._repeat, None, self._read, 0.02)]
        self.carry_on()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self.pool.shutdown()

    def carry_on(self):
        """Returns once every client has got through three more times."""
        before = self.done.copy()

        def progressed():
            for job in self.jobs:
                if job.done():
                    job.result()
            return all(self.done[name] >= before[name] + 3 for name in ("admin", None, *STATED))

        wait_until(progressed, "every client to get through")

    def stop(self):
        self.__exit__()
        for job in self.jobs:
            job.result()

    def resolve(self, question, outcome):
        body = {"outcome": outcome, "known_at": self.known_at, "evidence": "Seen."}
        reply = self._insist(self.client("admin"), "POST", f"questions/{question}/resolutions/", json=body)
        self.outcomes[question], self.known_at = outcome, reply["known_at"]

    def check(self):
        """Nothing here changes the tournament, so the boards have to catch up by themselves."""
        self.stop()
        for name, acknowledged in self.acknowledged.items():
            stored = self.client(name).everything(f"forecasts/?question={self.live}")
            assert sorted((each["id"], each["forecast"]) for each in stored) == acknowledged

        numbers = [board["version"] for board in self.seen]
        assert numbers == sorted(numbers)
        entries_of = {}
        for board in self.seen:
            assert entries_of.setdefault(board["version"], board["entries"]) == board["entries"]
            assert scores(board) in [scores_after(yes) for yes in range(SETTLED + 1)]

        reader = self.client()
        for board in reader.everything(f"tournaments/{self.slug}/leaderboards/"):
            reader.current_board(self.slug, board["slug"])
        assert scores(reader.current_board(self.slug)) == scores_after(Counter(self.outcomes.values())["yes"])
        self.instance.run("export", self.slug, f"{self.slug}.zip")
        assert self.instance.run("verify", f"{self.slug}.zip").stdout.count("entries match") == 3

    def _repeat(self, name, step, pause):
        client = self.client(name)
        for turn in count():
            if self.stopping.wait(pause):
                return
            step(client, name, turn)
            self.done[name] += 1

    def _submit(self, client, name, turn):
        body, headers = {"question": self.live, "forecast": turn / 10**6}, {"Idempotency-Key": uuid.uuid4().hex}
        reply = self._insist(client, "POST", "forecasts/", json=body, headers=headers)
        self.acknowledged[name].append((reply["id"], body["forecast"]))

    def _correct(self, client, name, turn):
        question = self.settled[turn % SETTLED]
        self.resolve(question, "no" if self.outcomes[question] == "yes" else "yes")

    def _read(self, client, name, turn):
        self.seen.append(self._insist(client, "GET", f"tournaments/{self.slug}/leaderboards/primary/"))

    def _insist(self, client, method, path, **options):
        """Retries as the manual says to: after a broken connection or a 503, and after nothing else."""

        def attempt():
            try:
                response = client.request(method, path, timeout=20, **options)
            except requests.RequestException as error:
                return self.failures.append(error)
            if response.status_code == 503:
                return self.failures.append(response.text)
            assert response.ok, response.text
            return response.json()

        return wait_until(attempt, f"{method} {path}")


def scores(board):
    return {entry["forecaster"]: entry["own_score"] for entry in board["entries"]}


def scores_after(yes):
    return pytest.approx({name: (yes * (1 - p) ** 2 + (SETTLED - yes) * p**2) / SETTLED for name, p in STATED.items()})
