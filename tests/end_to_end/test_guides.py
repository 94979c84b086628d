"""The commands and scripts in the docs, run as a reader would run them."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

from tests.harness.samples import ROOT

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


@pytest.mark.parametrize(("page", "slug"), [("rounds.md", "bench"), ("bots.md", "cup")])
def test_a_script_skips_a_question_that_closes_meanwhile_and_stops_at_any_other_refusal(site, tmp_path, page, slug):
    admin, model = site.client("admin", admin=True), site.client(f"{slug}-model")
    admin.create("tournaments/", {"slug": slug, "public": True})
    keys = ["before", "closing", "next-page", "after", "faulty", "last"]
    terms = {"closes_at": "2900-01-01", "baseline": 0.4}
    asked = admin.create(f"tournaments/{slug}/questions/", [{"key": key, **terms} for key in keys])
    script = textwrap.dedent(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1])
    script = SLOW_MODEL + script.replace("def predict(", "@slow\ndef predict(")
    # With two questions to a page, a question that closes moves the start of the next page.
    script = re.sub(r"status=open[^\"]*", "status=open&limit=2", script)
    environment = os.environ | {"SITE": site.url, "TOKEN": model.token, "ORGANISER": f"Bearer {admin.token}"}
    environment |= {"BRIERBOARD_API": model.base[:-1], "BRIERBOARD_TOKEN": model.token, "TOURNAMENT": slug}

    done = subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, capture_output=True, text=True)

    answered = {forecast["question"] for forecast in model.everything("forecasts/")}
    assert [each["key"] for each in asked if each["id"] in answered] == ["before", "next-page", "after"], done.stderr
    assert (done.returncode, "A probability lies from 0 to 1" in done.stderr) == (1, True)
