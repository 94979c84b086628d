"""A real instance: `brierboard serve` in a process group of its own, with its own data."""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import psycopg
import requests

from tests.harness.services import Redis, free_port, wait_until
from tests.harness.shell import Shell

# CI sets TEST_COMMAND to try the installed wheel.
COMMAND = [os.environ["TEST_COMMAND"]] if "TEST_COMMAND" in os.environ else [sys.executable, "-m", "brierboard"]
PASSWORD = "correct-horse-battery"


@contextmanager
def fresh_database(server_url, template="template1"):
    name = f"instance_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    yield f"{server_url.rpartition('/')[0]}/{name}"


@cache
def migrated_database(server_url):
    """Migrating takes longer than most tests do, so it is done once and copied. Its name or, on SQLite, its file."""
    folder = Path(tempfile.mkdtemp(prefix="brierboard-template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if server_url:
        with fresh_database(server_url) as url:
            Instance(folder, DATABASE_URL=url).run("manage", "migrate")
            return url.rpartition("/")[2]
    Instance(folder).run("manage", "migrate")
    return folder / "data/brierboard.sqlite3"


def start_migrated(folder):
    (folder / "data").mkdir(mode=0o700, parents=True)
    shutil.copy(migrated_database(None), folder / "data")


@contextmanager
def instance_in(folder, **environment):
    """On whichever set-up the suite is running on."""
    with ExitStack() as stack:
        server_url = os.environ.get("TEST_DATABASE_URL")
        if server_url:
            environment["DATABASE_URL"] = stack.enter_context(fresh_database(server_url, migrated_database(server_url)))
            environment["REDIS_URL"] = stack.enter_context(Redis()).url
        else:
            start_migrated(folder)
        yield stack.enter_context(Instance(folder, **environment))


def part_of(serve, title):
    """Wait for the child of `serve` whose title has these words, and return it."""

    def titled():
        return [child for child in serve.children() if title in " ".join(child.cmdline())]

    [part] = wait_until(titled, title, ignoring=psutil.Error)
    return part


class Instance:
    # A command that sets the scene and then becomes the server.
    launcher = ()
    command = COMMAND

    def __init__(self, folder, **environment):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"
        self._shell = None
        self.log = folder / "serve.log"
        folder.mkdir(exist_ok=True)
        self.environment = os.environ | {
            "BRIERBOARD_DATA_DIR": str(folder / "data"),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            **{f"BRIERBOARD_{venue}_API": "unset:" for venue in ("MANIFOLD", "POLYMARKET", "KALSHI")},
            **environment,
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        self._shell = None

    def run(self, *arguments, check=True):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def prepare(self, *arguments):
        """The output of a command that sets the scene. It is quicker than `run`, since its program is loaded once."""
        if not self._shell or self._shell.environment != self.environment:
            self._shell = Shell(self.environment, self.folder)
        return self._shell.run(arguments)

    def python(self, code):
        return self.prepare("manage", "shell", "--verbosity", "0", "--command", code)

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.launcher, *self.command, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.processes.append(process)
        return process

    def start(self, *arguments):
        process = self.spawn(*(arguments or ["serve"]), "--port", str(self.port))

        def answers():
            assert process.poll() is None, self.log.read_text()
            return requests.get(f"{self.url}/healthz", timeout=30).ok

        wait_until(answers, "the web server", ignoring=requests.ConnectionError)
        return process

    def kill(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.processes.clear()

    def client(self, username=None, admin=False):
        if username is None:
            return Client(self.url)
        return Client(self.url, self.prepare("token", username, "--create", *["--admin"] * admin).strip())

    def client_with(self, token):
        return Client(self.url, token)

    def set_password(self, username):
        self.python(f"user = User.objects.get(username={username!r}); user.set_password({PASSWORD!r}); user.save()")


class Client(requests.Session):
    def __init__(self, url, token=None):
        super().__init__()
        self.base, self.token, self.trust_env = f"{url}/api/v1/", token, False
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        return super().request(method, url if "://" in url else self.base + url, **{"timeout": 60} | options)

    def create(self, path, body):
        response = self.post(path, json=body)
        assert response.status_code == 201, response.text
        return response.json()

    def everything(self, path):
        page = self.get(path).json()
        return page["results"] + (self.everything(page["next"]) if page["next"] else [])

    def current_board(self, slug, board="primary", query="limit=1000"):
        def fetch():
            standings = self.get(f"tournaments/{slug}/leaderboards/{board}/?{query}").json()
            return None if standings["stale"] else standings

        return wait_until(fetch, f"the worker to score {slug}")
