import os
import re
import signal
import stat
import subprocess

import pytest

from tests.harness.instance import Client, Instance, instance_in
from tests.harness.samples import ROOT, files_of
from tests.harness.services import free_port, wait_until


def group_is_gone(process):
    try:
        os.killpg(process.pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_serve_stops_everything_and_keeps_its_secrets_private(tmp_path, how):
    with instance_in(tmp_path) as instance:
        process = instance.start()
        second = instance.run("serve", "--port", instance.port, check=False)
        assert (second.returncode, "Try another --port" in second.stderr) == (2, True)
        process.send_signal(how)
        assert process.wait(60) == 0
        wait_until(lambda: group_is_gone(process), "the children to stop")
        files = [path for path in (tmp_path / "data").iterdir() if path.is_file()]
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_the_sweep_finds_a_change_whose_message_was_lost(tmp_path):
    with instance_in(tmp_path, BRIERBOARD_SWEEP_SECONDS="1") as instance:
        instance.start()
        no_broker = Instance(tmp_path)
        no_broker.environment = instance.environment | {"REDIS_URL": f"redis://127.0.0.1:{free_port()}/0"}
        done = no_broker.run("import", *files_of("three-events"), "--tournament", "lost", "--public")
        assert "the sweep will find it" in done.stderr
        assert instance.client().current_board("lost")["entries"][0]["forecaster"] == "f"
        assert instance.run("manage", "check_worker", check=False).returncode == 0


def test_token_prints_only_a_token_and_promotes_nobody(tmp_path):
    with instance_in(tmp_path) as instance:
        assert instance.run("token", "alice", check=False).returncode == 2
        assert instance.run("manage", "check_worker", check=False).returncode == 1
        done = instance.run("token", "alice", "--create")
        assert re.fullmatch(r"bb_\w+\n", done.stdout + done.stderr)
        assert instance.run("token", "alice", "--create", "--admin", check=False).returncode == 2


def test_the_demo_is_populated_and_the_readmes_first_forecast_works_on_it(tmp_path):
    with Instance(tmp_path, DATABASE_URL="sqlite:///must-not-be-used") as instance:
        instance.start("demo")
        token = wait_until(lambda: re.search(r"bb_\w+", instance.log.read_text()), "the banner")[0]
        client = Client(instance.url, token)
        scores = {entry["forecaster"]: entry["score"] for entry in client.current_board("brierton")["entries"]}
        assert len(scores) == 36
        assert scores["careful-heron"] < scores["noisy-heron"]
        for status in ("open", "closed", "annulled"):
            assert client.get(f"tournaments/brierton/questions/?status={status}").json()["results"]

        script = re.search(r"## Your first.*?```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        script = script.replace("bb_...", token).replace("http://127.0.0.1:8000", instance.url)
        subprocess.run(["sh", "-e", "-c", script], check=True, capture_output=True)
        [entry] = client.current_board("first")["entries"]
        assert (entry["rank"], entry["score"], entry["skill"]) == (
            1,
            pytest.approx(0.04),
            pytest.approx(0.84),
        )


def test_serve_says_plainly_that_its_database_is_damaged(tmp_path):
    instance = Instance(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/brierboard.sqlite3").write_text("Not a database. " * 100)
    done = instance.run("serve", "--port", instance.port, check=False)
    assert (done.returncode, done.stderr) == (2, "Cannot use the database: file is not a database\n")
