"""`score` and `import` as a user runs them, start-up included."""

import csv
import subprocess
import sys
from itertools import count

import psycopg

from benchmarks.speed.hub import BASELINE, write_hub
from benchmarks.speed.pairs import interleaved, row, seconds

COLUMNS = "question_id, participant_id, submitted_at, packed_values, is_imported"


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


def report_score(folder, pairs):
    forecasts, questions = folder / "forecasts.csv", folder / "questions.csv"
    ours = ["brierboard", "score", forecasts, "--questions", questions, "--format", "csv"]
    theirs = ["benchmarks.speed.pandas_scores", forecasts, questions]
    row("`score`, usual", "pandas, point scores only", _compared(ours, theirs, pairs), "s", 1.5)


def report_hub(folder):
    write_hub(folder)
    ours = ["brierboard", "score", folder, "--baseline-from", BASELINE, "--format", "csv"]
    row("`score`, hub", "the same", _compared(ours, ["benchmarks.speed.pandas_hub_scores", folder], 1), "s", 1)


def _compared(ours, theirs, pairs):
    """Time two commands in pairs. The check that they give the same scores is also their warm-up."""
    expected = {name: float(score) for name, score in list(csv.reader(run(*theirs).splitlines()))[1:]}
    for line in csv.DictReader(run(*ours).splitlines()):
        assert abs(float(line["score"]) - expected[line["forecaster"]]) < 1e-9
    return interleaved(lambda: seconds(run, *ours), lambda: seconds(run, *theirs), pairs, warm_up=False)


def report_import(folder, database_url):
    """Time `import` beside its yardstick. Both add to the same table, so this comes last."""
    numbers = count()
    usual = (
        "SELECT q.id FROM markets_question q JOIN markets_tournament t ON t.id = q.tournament_id WHERE t.slug = 'usual'"
    )
    with psycopg.connect(database_url, autocommit=True) as connection:
        query = f"SELECT {COLUMNS} FROM markets_forecast WHERE question_id IN ({usual}) ORDER BY id"
        with connection.cursor().copy(f"COPY ({query}) TO STDOUT") as copy:
            rows = b"".join(map(bytes, copy))

        def copy_in():
            with connection.cursor().copy(f"COPY markets_forecast ({COLUMNS}) FROM STDIN") as copy:
                copy.write(rows)

        def import_files():
            files = [folder / "forecasts.csv", "--questions", folder / "questions.csv"]
            run("brierboard", "import", *files, "--tournament", f"import-{next(numbers)}")

        pair = interleaved(lambda: seconds(import_files), lambda: seconds(copy_in), 2, warm_up=False)
    row("`import`, usual", "COPY of the same rows", pair, "s", 4)


def report_publishing(folder, size, pairs):
    """Time a page of a static site, and the one-page form, beside `score` on the files in this folder."""
    inputs, site = [folder / "forecasts.csv", "--questions", folder / "questions.csv"], folder / "site"

    def score():
        return seconds(run, "brierboard", "score", *inputs)

    def a_hundred_pages():
        whole = seconds(run, "brierboard", "publish", *inputs, "--out", site)
        return 100 * whole / len(list(site.rglob("*.html")))

    def one_page():
        return seconds(run, "brierboard", "score", *inputs, "--html", folder / "board.html")

    row(
        f"`publish`, {size}: each 100 pages", "plain `score`", interleaved(a_hundred_pages, score, pairs, False), "s", 1
    )
    row(f"`score --html`, {size}", "plain `score`", interleaved(one_page, score, pairs, False), "s")
