"""`ask` against a real model. It is too small to forecast, or even to keep to a format without help."""

import json
import re
import shutil

import pytest

from tests.harness.factories import column
from tests.harness.instance import Instance
from tests.harness.small_model import llama_server, write_gguf

pytestmark = [
    pytest.mark.on_sqlite,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama.cpp's llama-server is not on PATH"),
]

KEY = "sk-for-the-small-model"
GRAMMAR = r'root ::= "{\"reasoning\": \"" [A-Za-z ,]{10,60} "\", \"forecast\": 0." [0-9]{2} "}"'
QUESTIONS = """question,title,opens_at,closes_at,baseline,outcome
rain,Will it rain in Bergen in March 2025?,2025-01-01,2025-02-01,0.99,yes
snow,Will it snow in Cairo in March 2025?,2025-01-01,2025-02-01,0.01,no
"""


def test_a_small_model_is_asked_and_scored_and_its_rambling_is_no_forecast(tmp_path):
    write_gguf(model := tmp_path / "model.gguf")
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    lab, usual = (
        Instance(tmp_path, OPENAI_API_KEY=KEY, WRONG="sk-not-this-one"),
        ["--api-key", KEY, "--ctx-size", "4096"],
    )
    with (
        llama_server(model, *usual, "--grammar", GRAMMAR) as guided,
        llama_server(model, *usual, "--predict", "8") as rambling,
    ):
        rows = [f"guided,2024,{guided},", f"rambling,2024,{rambling},", f"locked out,2024,{guided},WRONG"]
        (tmp_path / "models.csv").write_text("\n".join(["name,cutoff,api_base,api_key_env", *rows]))
        arguments = ["models.csv", "--questions", "questions.csv", "--out", "answers.csv", "--samples", "2"]
        asked = lab.run("ask", *arguments, check=False)

    assert re.search(r"guided: 2 answered, 0 gaps. 4 calls, [1-9][\d,]+ tokens in and [1-9]\d+ out", asked.stdout)
    assert "rambling: 0 answered, 2 gaps. 4 calls" in asked.stdout
    assert (asked.returncode, "locked out failed. Its provider refused the key" in asked.stderr) == (1, True)

    replies = map(json.loads, (tmp_path / "answers.replies").read_text().strip().splitlines())
    stated = {"rain": 0, "snow": 0}
    for reply in (each for each in replies if each["model"] == "guided"):
        stated[reply["question"]] += json.loads(reply["text"])["forecast"] / 2
    board = json.loads(lab.run("score", "answers.csv", "--reference", "Given baseline", "--format", "json").stdout)
    assert column(board, "score") == {"guided": pytest.approx(((1 - stated["rain"]) ** 2 + stated["snow"] ** 2) / 2)}
