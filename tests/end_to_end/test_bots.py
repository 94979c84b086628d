import json
import os
import re
import subprocess
import sys

import pytest

from tests.harness.samples import ROOT

CLIENT_PYTHON = ROOT / ".venv/bots/bin/python"
KINDS = [
    {"title": "Rain?"},
    {"title": "Match?", "type": "categorical", "options": ["home", "draw", "away"]},
    {"title": "Guests?", "type": "numeric", "baseline": [0, 100]},
]


def tournament(admin, slug, **settings):
    admin.create("tournaments/", {"slug": slug, "public": True, **settings})
    return admin.create(f"tournaments/{slug}/questions/", [kind | {"closes_at": "2900-01-01"} for kind in KINDS])


def test_the_twenty_line_bot_in_the_docs(site, tmp_path):
    tournament(site.client("admin", admin=True), "native")
    bot, code = (
        site.client("native-bot"),
        re.search(r"```python\n(.*?)```", (ROOT / "docs/bots.md").read_text(), re.S)[1],
    )
    assert len(code.splitlines()) <= 20
    environment = os.environ | {"BRIERBOARD_API": bot.base[:-1], "BRIERBOARD_TOKEN": bot.token, "TOURNAMENT": "native"}
    for _ in range(2):
        subprocess.run([sys.executable, "-c", code], env=environment, cwd=tmp_path, check=True)
    assert [each["forecast"] for each in bot.get("forecasts/").json()["results"]] == [0.5, [1 / 3] * 3, [0, 100]]
    assert len(list(tmp_path.glob("receipt-*.json"))) == 3


@pytest.mark.skipif(not CLIENT_PYTHON.exists(), reason="Run `make bots` to install the real Metaculus client")
def test_the_real_metaculus_client_lists_forecasts_and_comments(site, tmp_path):
    rain, *_ = tournament(site.client("admin", admin=True), "benchmark", aliases=["32813"])
    bot = site.client("metaculus-bot")
    environment = {
        "METACULUS_API_BASE_URL": f"{site.url}/api/metaculus/",
        "METACULUS_TOKEN": bot.token,
        # One of the client's dependencies would otherwise download a price list on import.
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "HOME": str(tmp_path),
    }
    command = [CLIENT_PYTHON, ROOT / "tests/bots/metaculus_bot.py"]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    report = json.loads(done.stdout.splitlines()[-1])
    assert (report["rounds"], report["known"]) == ([2, 0], True)
    stored = sorted(bot.get("forecasts/").json()["results"], key=lambda each: each["question"])
    assert [stored[0]["forecast"], *stored[1]["forecast"]] == pytest.approx([0.8, 0.7, 0.2, 0.1])
    assert "Dark clouds." in stored[0]["notes"][0]["text"]
    assert site.client().get(f"questions/{rain['id']}/forecasts/").status_code == 403
