"""`ask` as a user runs it, against a provider on loopback, beside the time that its latency alone would take."""

from benchmarks.speed.files import run
from benchmarks.speed.pairs import row, seconds, summarise
from tests.harness.providers import Provider

LATENCY = 0.1


def report(folder, models=10, questions=500, concurrency=16):
    folder = folder / f"ask-{models}-{questions}-{concurrency}"
    folder.mkdir()
    (folder / "models.csv").write_text("name,cutoff\n" + "".join(f"m{each},2024\n" for each in range(models)))
    rows = "".join(f"q{each},Will {each} happen?,2025-01-01,2025-02-01,0.4,yes\n" for each in range(questions))
    (folder / "questions.csv").write_text(f"question,title,opens_at,closes_at,baseline,outcome\n{rows}")
    calls = models * questions
    with Provider(LATENCY) as provider:
        command = ["brierboard", "ask", folder / "models.csv", "--questions", folder / "questions.csv"]
        command += ["--api-base", provider.api_base, "--max-calls", calls, "--concurrency", concurrency]
        taken = seconds(run, *command, "--out", folder / "answers.csv")
        assert len(provider.calls) == calls
        assert provider.most_in_flight <= concurrency
    pair = summarise([(taken, calls * LATENCY / concurrency)])
    row(f"`ask`, {models} models on {questions:,} questions, {concurrency} at once", "the ideal", pair, "s", 1.5)
