import csv
import shlex
from pathlib import Path

import pytest

MODELS = "name,model,knowledge_cutoff\nAda,ada,2024-06\nBob,bob,2024-01\n"


@pytest.fixture
def lab(command, provider, tmp_path, monkeypatch):
    """A folder with two models and ten questions. Each has the price 90%, and resolved yes."""
    monkeypatch.chdir(tmp_path)
    return Lab(command, provider)


class Lab:
    def __init__(self, command, provider):
        self.command, self.provider = command, provider
        Path("models.csv").write_text(MODELS)
        self.write_questions(10)

    def write_questions(self, count):
        rows = [f"q{n},Will {n} happen?,2025-01-01,2025-02-01,0.9,A market's price,yes" for n in range(count)]
        header = "question,title,opens_at,closes_at,baseline,baseline_source,outcome"
        Path("questions.csv").write_text("\n".join([header, *rows]))

    def arguments(self, questions="questions.csv"):
        return ["ask", "models.csv", "--api-base", self.provider.api_base, "--questions", questions, "--out", "a.csv"]

    def ask(self, *options, questions="questions.csv"):
        return self.command(*self.arguments(questions), *options)

    def answers(self):
        with Path("a.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def run_printed(self, asked, name, *options):
        """Run the command of this name that `ask` printed."""
        [line] = [line for line in asked.out.splitlines() if line.startswith(f"brierboard {name} ")]
        return self.command(*shlex.split(line)[1:], *options)

    def board(self, asked, *options):
        return self.run_printed(asked, "score", "--format", "json", *options).json
