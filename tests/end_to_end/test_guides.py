"""The guides' commands and the docs' scripts, run as a reader would run them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
import requests
import yaml
from django.utils import timezone

from tests.harness.benchmarks import stock
from tests.harness.clock import later
from tests.harness.hubs import make_hub
from tests.harness.instance import COMMAND, PASSWORD, Instance, start_migrated
from tests.harness.mock_server import MockServer
from tests.harness.providers import saying
from tests.harness.samples import ROOT, real_data
from tests.harness.services import wait_until
from tests.harness.sites import checked_pages, files_of_site
from tests.harness.venues import Venues

# The guides describe the default install.
pytestmark = pytest.mark.on_sqlite

ADDRESS = "http://127.0.0.1:8000"
OPENAI = "https://api.openai.com/v1"
FORECASTBENCH = "https://raw.githubusercontent.com/forecastingresearch/forecastbench-datasets"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
QUICK = {"BRIERBOARD_POLL_SECONDS": "0.5", "BRIERBOARD_SWEEP_SECONDS": "0.5"}


class Reader:
    """Follows a guide's blocks in order, in the site's folder.

    An `sh` block is run, and a `text` block holds lines that it must have printed, with `...` for anything.
    Any other block is saved under the name that the sentence before it gives.
    """

    def __init__(self, name, site, token="bb_...", stand_ins=None):
        self.site, self.place, self.output = site, 0, ""
        self.text = (ROOT / f"docs/guides/{name}.md").read_text().replace(ADDRESS, site.url)
        self.text = self.text.replace("TOKEN=bb_...", f"TOKEN={token}")
        for address, stand_in in (stand_ins or {}).items():
            self.text = self.text.replace(address, stand_in)
        assert not any("https://" in content for kind, content in BLOCK.findall(self.text) if kind in ("sh", "csv"))
        programs = site.folder / ".venv/bin"
        programs.mkdir(parents=True)
        for program, command in {"brierboard": COMMAND, "python3": [sys.executable]}.items():
            (programs / program).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (programs / program).chmod(0o700)
        site.environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"

    def follow(self, until=None):
        """Follow the guide up to these words, or to its end."""
        end = self.text.index(until, self.place) if until else len(self.text)
        for block in BLOCK.finditer(self.text, self.place, end):
            language, content = block.groups()
            if language == "sh":
                self.run(content)
            elif language == "text":
                self.check_output(content)
            elif language == "crontab":
                self.run(content.split(maxsplit=5)[-1].replace("~/brierboard", str(self.site.folder)))
            else:
                name = re.findall(r"Save this as `(.+?)`", self.text[self.place : block.start()])[-1]
                (self.site.folder / name).write_text(content)
            self.place = block.end()

    def run(self, script):
        # The tests run on an install, and the `demo` fixture has started the demo.
        script = re.sub("python3 -m venv .*\n.*pip install .*\n", "", script).replace("make demo\n", "")
        if script == "brierboard serve\n":
            self.site.start()
            return
        # Everything is exported and read back, so that variables and functions last into the next block.
        command = ["bash", "-aeu", "-o", "pipefail", "-c", f"{script}env -0 > .environment"]
        done = subprocess.run(
            command,
            env=self.site.environment,
            cwd=self.site.folder,
            # With no terminal, a password is read from standard input.
            start_new_session=True,
            input=f"{PASSWORD}\n" * 2,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        variables = (self.site.folder / ".environment").read_text().split("\0")[:-1]
        self.site.environment, self.output = dict(each.split("=", 1) for each in variables), done.stdout

    def check_output(self, stated):
        for line in filter(None, map(str.strip, stated.splitlines())):
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(rf"^ *{pattern}$", self.output, re.MULTILINE), f"{line!r} is not in:\n{self.output}"

    def figures(self):
        """Return the values in the guide's table of results."""
        return re.findall(r"^\| [^|]+ \| ([-+\d.%]+) \|", self.text, re.MULTILINE)

    def check_addresses(self):
        """Check that each page that the guide sends the reader to is there."""
        for address in re.findall(r"<(http.*?)>", self.text):
            assert requests.get(address, timeout=60).ok, address


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("demo")) as site:
        site.start("demo")
        site.environment["BRIERBOARD_DATA_DIR"] += "/demo"
        yield site


@pytest.fixture
def unstarted(tmp_path):
    start_migrated(tmp_path)
    with Instance(tmp_path) as site:
        yield site


def test_make_a_forecast(demo):
    dana = demo.client("dana")
    reader = Reader("forecast", demo, dana.token)
    reader.follow()
    reader.check_addresses()

    assert "signature" in (demo.folder / "receipt.json").read_text()
    board = dana.current_board(dana.everything("journal/")[0]["tournament"])
    [entry] = board["entries"]
    assert reader.figures() == [f"{entry['score']:.4f}", f"{board['baseline']['score']:.4f}", f"{entry['skill']:+.1%}"]


def test_run_a_tournament(unstarted):
    reader = Reader("organise", unstarted)
    reader.follow()
    reader.check_addresses()

    ann, bo = unstarted.client().current_board("cup")["entries"]
    assert (ann["forecaster"], ann["rank"], ann["verdict"]) == ("ann", 1, "too_few")
    assert re.findall(r"\*\*([\d.]+)\*\*", reader.text) == [f"{ann['score']:.3f}", f"{bo['own_score']:.3f}"]
    assert bo["own_score"] < bo["score"] < 0.25
    assert "ann wins" in requests.get(f"{unstarted.url}/t/cup/results/", timeout=60).text


def test_benchmark_models(tmp_path, provider):
    provider.behaviours["gpt-4o-mini"] = lambda call: saying(0.2)
    with MockServer() as github:
        for path in real_data("forecastbench").iterdir():
            folder = "resolution_sets" if "resolution" in path.name else "question_sets"
            github.replies[f"/main/datasets/{folder}/{path.name}"] = (200, {}, path.read_bytes())
        stand_ins = {FORECASTBENCH: github.url, OPENAI: provider.api_base}
        reader = Reader("benchmark", Instance(tmp_path, OPENAI_API_KEY="sk-my-own-key"), stand_ins=stand_ins)
        reader.follow()

    scripts = "".join(content for kind, content in BLOCK.findall(reader.text) if kind == "sh").replace("\\\n", "")
    assert len(scripts.splitlines()) == 5
    short_form = (ROOT / "README.md").read_text().partition("## Benchmark models")[2]
    assert all(line in scripts for line in BLOCK.search(short_form)[2].splitlines())
    assert {call.key for call in provider.calls} == {"sk-my-own-key"}
    front_page = checked_pages(tmp_path / "site")["index.html"].lines
    assert "Market price the reference 0.0435" in front_page
    assert all(any(line.startswith(each) for line in front_page) for each in ("1 GPT-4o mini", "2 GPT-4.1 mini"))


def test_run_a_live_benchmark(unstarted, provider):
    site, anyone = unstarted, unstarted.client()
    provider.behaviours["gpt-4.1-mini"] = lambda call: saying(0.4)
    (site.folder / "keys.sh").write_text("export OPENAI_API_KEY=sk-my-own-key\n")
    with Venues(minute=60) as venues:
        site.environment |= venues.environment | QUICK
        markets = stock(venues, 1, price=0.4, settles_at=timezone.now() + timedelta(days=5))
        reader = Reader("live-benchmark", site, stand_ins={OPENAI: provider.api_base})
        reader.follow(until="Look for it")
        wait_until(lambda: anyone.everything("tournaments/bench/questions/"), "the first round")
        reader.follow()
        reader.check_addresses()
        assert "0 calls." in (site.folder / "ask.log").read_text()

        for market in markets:
            venues.set_price(market.venue, market.id, 0.6)
        with later(site, timedelta(days=2)):
            for market in markets:
                venues.settle(market.venue, market.id, "yes")
            site.start()
            wait_until(lambda: anyone.current_board("bench")["questions"]["scored"] == 3, "prices and settlements")
            board = anyone.current_board("bench")

    [entry] = board["entries"]
    assert (entry["forecaster"], entry["rank"]) == ("my-model", 1)
    scores = [f"{board['baseline']['score']:.4f}", f"{entry['score']:.4f}", f"{entry['difference']:+.4f}"]
    assert reader.figures() == scores


def test_score_a_file(tmp_path):
    Reader("score-files", Instance(tmp_path)).follow()

    assert "Priya" in (tmp_path / "board.html").read_text()
    assert not list(tmp_path.glob("data/*"))


def test_publish_a_board(tmp_path):
    reader = Reader("publish", Instance(tmp_path))
    reader.follow(until="## For a forecast hub")
    by_hand = files_of_site(tmp_path / "site")
    shutil.rmtree(tmp_path / "site")

    steps = yaml.safe_load((tmp_path / ".github/workflows/board.yml").read_text())["jobs"]["board"]["steps"]
    # The tests run on an install.
    _install, publish = (step["run"] for step in steps if "run" in step)
    reader.run(f"{publish}\n")
    [uploaded] = (step["with"]["path"] for step in steps if "upload" in step.get("uses", ""))
    assert files_of_site(tmp_path / uploaded) == by_hand
    assert any(line.startswith("priya leads") for line in checked_pages(tmp_path / uploaded)["index.html"].lines)

    [for_a_hub] = yaml.safe_load(BLOCK.findall(reader.text)[-1][1])
    make_hub(tmp_path / "hub")
    reader.run(f"(cd hub && {for_a_hub['run']})\n")
    assert "Our hub" in checked_pages(tmp_path / "hub/site")["index.html"].lines


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_for_github_pages_passes_actionlint():
    workflow = next(
        text for kind, text in BLOCK.findall((ROOT / "docs/guides/publish.md").read_text()) if kind == "yaml"
    )
    linted = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_operate_a_site(unstarted):
    reader = Reader("operate", unstarted)
    reader.follow()
    reader.check_addresses()

    assert 'name="password1"' not in requests.get(f"{unstarted.url}/accounts/signup/", timeout=60).text


# Wraps a script's `predict`. While it thinks about the first question, the organiser resolves that question.
SLOW_MODEL = """
def slow(predict):
    def predict_too_late(question):
        if question["key"] == "closing":
            url = f"{os.environ['BRIERBOARD_API']}/questions/{question['id']}/resolutions/"
            body = {"outcome": "yes", "known_at": "now", "evidence": "Seen."}
            requests.post(url, json=body, headers={"Authorization": os.environ["ORGANISER"]}).raise_for_status()
        return 70 if question["key"] == "faulty" else predict(question)

    return predict_too_late
"""


def test_the_docs_bot_skips_a_question_that_closes_meanwhile_and_stops_at_any_other_refusal(demo, tmp_path):
    admin, model = demo.client("admin", admin=True), demo.client("cup-model")
    admin.create("tournaments/", {"slug": "cup", "public": True})
    keys = ["before", "closing", "next-page", "after", "faulty", "last"]
    terms = {"closes_at": "2900-01-01", "baseline": 0.4}
    asked = admin.create("tournaments/cup/questions/", [{"key": key, **terms} for key in keys])
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/bots.md").read_text(), re.DOTALL)[1]
    script = SLOW_MODEL + script.replace("def predict(", "@slow\ndef predict(")
    # With two questions to a page, a question that closes moves the start of the next page.
    script = script.replace("limit=1000", "limit=2")
    environment = os.environ | {"ORGANISER": f"Bearer {admin.token}"}
    environment |= {"BRIERBOARD_API": model.base[:-1], "BRIERBOARD_TOKEN": model.token, "TOURNAMENT": "cup"}

    done = subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, capture_output=True, text=True)

    answered = {forecast["question"] for forecast in model.everything("forecasts/")}
    assert [each["key"] for each in asked if each["id"] in answered] == ["before", "next-page", "after"], done.stderr
    assert (done.returncode, "A probability lies from 0 to 1" in done.stderr) == (1, True)
