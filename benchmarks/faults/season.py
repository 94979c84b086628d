"""Clients that ask, forecast, resolve, correct and read without pause, and retry as the manual says to."""

import random
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count

import requests

from tests.harness.services import wait_until

SLUG = "season"
FORECASTERS = ("alice", "bob", "carol")
# Enough that workers cut a rescore into shares.
PAST_QUESTIONS, PAST_FORECASTERS, PAST_FORECASTS = 340, 300, 3000
OPEN_FOR = timedelta(seconds=10)
PATIENCE_SECONDS = 300


class Season:
    def __init__(self, instance, seed):
        self.instance, self.seed = instance, seed
        self.acknowledged, self.retries, self.version = [], 0, 0
        self._asked, self._done, self._stopping = [], Counter(), threading.Event()
        self._organising = threading.Lock()

    def __enter__(self):
        self._import_the_past(random.Random(self.seed))
        steps = {"admin": (self._organise, 1), None: (self._read, 0.3)}
        steps |= dict.fromkeys(FORECASTERS, (self._forecast, 0.1))
        clients = {name: self.instance.client(name, admin=name == "admin") for name in steps}
        self._ask(clients["admin"])
        self._pool = ThreadPoolExecutor(len(steps))
        self._jobs = [self._pool.submit(self._repeat, name, clients[name], *step) for name, step in steps.items()]
        return self

    def __exit__(self, *error):
        self._stopping.set()
        self._pool.shutdown()
        for job in self._jobs:
            job.result()

    def carry_on(self):
        """Wait until every client has got through again, and a new version has been published."""
        before, version = self._done.copy(), self.version

        def has_progressed():
            for job in self._jobs:
                if job.done():
                    job.result()
            return self.version > version and all(self._done[name] > before[name] for name in ("admin", *FORECASTERS))

        wait_until(has_progressed, "the season to carry on", PATIENCE_SECONDS)

    def download_bundle(self, name):
        """Download a bundle, pausing the organiser, since a bundle needs boards that are up to date."""
        reader, path = self.instance.client(), self.instance.folder / name

        def download():
            response = self._send(reader, "GET", f"{self.instance.url}/t/{SLUG}/audit.zip")
            return response.ok and path.write_bytes(response.content)

        with self._organising:
            wait_until(download, "a bundle", PATIENCE_SECONDS)
        return path

    def _import_the_past(self, chance):
        questions = [f"p{number},2024-01-01,2024-02-01,yes,2024-02-02" for number in range(PAST_QUESTIONS)]
        forecasts = [
            f"f{number % PAST_FORECASTERS},p{chance.randrange(PAST_QUESTIONS)},"
            f"2024-01-{chance.randint(2, 28):02}T00:{number % 60:02}Z,{chance.randint(1, 99) / 100}"
            for number in range(PAST_FORECASTS)
        ]
        folder = self.instance.folder
        (folder / "q.csv").write_text("\n".join(["question,opens_at,closes_at,outcome,known_at", *questions]))
        (folder / "f.csv").write_text("\n".join(["forecaster,question,submitted_at,forecast", *forecasts]))
        self.instance.run("import", "f.csv", "--questions", "q.csv", "--tournament", SLUG, "--public")

    def _repeat(self, name, client, step, pause):
        chance = random.Random(f"{self.seed} {name}")
        for turn in count():
            if self._stopping.wait(pause):
                return
            step(client, name, chance, turn)
            self._done[name] += 1

    def _ask(self, client):
        now = datetime.now(UTC)
        draft = {"title": "Rain?", "opens_at": now.isoformat(), "closes_at": (now + OPEN_FOR).isoformat()}
        self._asked.append(self._expect(201, client, "POST", f"tournaments/{SLUG}/questions/", json=draft)["id"])

    def _organise(self, client, name, chance, turn):
        """Resolve the question that is being forecast, and correct old ones that lie in several shares."""
        with self._organising:
            if turn % 3:
                keys = [f"p{number}" for number in chance.sample(range(PAST_QUESTIONS), 10)]
                corrections = [{"key": key, **_resolution(chance, "2024-02-02")} for key in keys]
                response = self._send(client, "POST", f"tournaments/{SLUG}/resolutions/", json=corrections)
                assert response.ok, response.text
            else:
                path = f"questions/{self._asked[-1]}/resolutions/"
                self._expect(201, client, "POST", path, json=_resolution(chance, "now"))
                self._ask(client)

    def _forecast(self, client, name, chance, turn):
        body = {"question": self._asked[-1], "forecast": chance.random()}
        response = self._send(client, "POST", "forecasts/", json=body, headers={"Idempotency-Key": uuid.uuid4().hex})
        if response.status_code == 201:
            self.acknowledged.append((response.json()["id"], name, body["question"], body["forecast"]))
        else:
            assert response.json()["errors"][0]["code"] == "closed", response.text

    def _read(self, client, name, chance, turn):
        version = self._expect(200, client, "GET", f"tournaments/{SLUG}/leaderboards/primary/?limit=5")["version"] or 0
        assert version >= self.version
        self.version = version

    def _expect(self, status, client, method, path, **options):
        response = self._send(client, method, path, **options)
        assert response.status_code == status, response.text
        return response.json()

    def _send(self, client, method, path, **options):
        """Send a request, retrying only after a broken connection or a 503."""

        def attempt():
            try:
                response = client.request(method, path, **options)
            except requests.RequestException:
                response = None
            if response is None or response.status_code == 503:
                self.retries += 1
                return None
            assert response.status_code < 500, f"{method} {path}: {response.text}"
            return [response]

        return wait_until(attempt, f"{method} {path}", PATIENCE_SECONDS)[0]


def _resolution(chance, known_at):
    return {"outcome": chance.choice(["yes", "no"]), "known_at": known_at, "evidence": "Seen."}
