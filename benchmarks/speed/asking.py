"""`ask` as a user runs it, against a provider on loopback, beside the time that its latency alone would take."""

from benchmarks.speed.files import run
from benchmarks.speed.pairs import row, seconds, summarise
from tests.harness.instance import instance_in
from tests.harness.providers import Provider

LATENCY = 0.1


def report_backtest(folder, models=10, questions=500, concurrency=16):
    folder = folder / f"ask-{models}-{questions}-{concurrency}"
    folder.mkdir()
    (folder / "models.csv").write_text("name,cutoff\n" + "".join(f"m{each},2024\n" for each in range(models)))
    rows = "".join(f"q{each},Will {each} happen?,2025-01-01,2025-02-01,0.4,yes\n" for each in range(questions))
    (folder / "questions.csv").write_text(f"question,title,opens_at,closes_at,baseline,outcome\n{rows}")
    arguments = [folder / "models.csv", "--questions", folder / "questions.csv", "--out", folder / "answers.csv"]
    _report("`ask`", arguments, models, questions, concurrency)


def report_live(folder, models=10, questions=500, concurrency=16):
    """Time it against a default `serve`, which shares the machine."""
    folder = folder / f"ask-live-{models}-{questions}-{concurrency}"
    with instance_in(folder, DJANGO_SETTINGS_MODULE="brierboard.settings") as site:
        site.start()
        admin = site.client("admin", admin=True)
        admin.create("tournaments/", {"slug": "live"})
        entered = admin.create("tournaments/live/models/", [{"name": f"m{each}"} for each in range(models)])
        tokens = "".join(f"{each['name']},{each['token']}\n" for each in entered)
        (folder / "models.csv").write_text(f"name,token\n{tokens}")
        posed = [{"key": f"q{each}", "closes_at": "2900-01-01"} for each in range(questions)]
        admin.create("tournaments/live/questions/", posed)
        arguments = [folder / "models.csv", "--site", site.url, "--tournament", "live", "--receipts", folder]
        _report("`ask --site`", arguments, models, questions, concurrency)
        assert len(list(folder.glob("live/*/*.json"))) == models * questions


def _report(name, arguments, models, questions, concurrency):
    calls = models * questions
    with Provider(LATENCY) as provider:
        limits = ["--max-calls", calls, "--concurrency", concurrency]
        taken = seconds(run, "brierboard", "ask", *arguments, "--api-base", provider.api_base, *limits)
        assert len(provider.calls) == calls
        assert provider.most_in_flight <= concurrency
    pair = summarise([(taken, calls * LATENCY / concurrency)])
    row(f"{name}, {models} models on {questions:,} questions, {concurrency} at once", "the ideal", pair, "s", 1.5)
