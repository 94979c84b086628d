"""Synthetic tournaments of the benchmark sizes: binary questions, with forecasts to three decimals."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import expit

from markets.domain.log import Log
from markets.domain.terms import Terms
from markets.domain.times import iso, to_microseconds
from markets.files.dataset import Dataset, Forecaster, QuestionRow

# Questions, forecasters, forecasts.
SIZES = {
    "usual": (200, 1000, 500_000),
    "large": (500, 4000, 5_000_000),
    "sparse": (20_000, 2000, 60_000),
    "quarter-sparse": (5000, 500, 15_000),
    "single": (1, 1000, 5000),
}
# Every question of large has them all, so each choice among them is a slice as expensive as the whole board.
TAGS = tuple(f"topic:{number}" for number in range(10))
MODELS, ROUNDS, QUESTIONS_PER_ROUND, ROUNDS_PER_MODEL = 500, 60, 1000, 10
START, WINDOW, SEASON = datetime(2024, 1, 1, tzinfo=UTC), timedelta(days=30), timedelta(days=300)


def synthetic(size):
    """Return a synthetic dataset of this size.

    Forecasts are in order of time, so each question's rows lie scattered through the table, as in
    real use.
    """
    questions, forecasters, forecasts = SIZES[size]
    random = np.random.default_rng(7)
    odds = random.normal(0, 1.2, questions)
    happened = random.random(questions) < expit(odds)
    opens = [START + SEASON * number / questions for number in range(questions)]
    rows = [
        QuestionRow(
            Terms(
                f"q{number}",
                f"Question {number}?",
                opens_at=opens_at,
                closes_at=opens_at + WINDOW,
                baseline=(0.5,),
                tags=TAGS if size == "large" else (),
            ),
            "yes" if happened[number] else "no",
            opens_at + WINDOW * (0.6 if happened[number] and number % 4 == 0 else 1.01),
        )
        for number, opens_at in enumerate(opens)
    ]
    question, forecaster = random.integers(0, questions, forecasts), random.integers(0, forecasters, forecasts)
    time = np.array(list(map(to_microseconds, opens)))[question] + random.integers(0, 30 * 86_400 * 10**6, forecasts)
    noise = random.uniform(0.2, 1.5, forecasters)[forecaster] * random.normal(size=forecasts)
    stated, order = np.round(expit(odds[question] + noise), 3), np.argsort(time)
    log = Log.end_to_end(question[order], forecaster[order], time[order], np.ones(forecasts), stated[order])
    return Dataset(rows, [Forecaster(f"f{number}") for number in range(forecasters)], log)


def rolling():
    """Return a dataset in which each model answers a run of rounds in full, once, at the deadline."""
    random, questions = np.random.default_rng(7), ROUNDS * QUESTIONS_PER_ROUND
    odds = random.normal(0, 1.2, questions)
    happened = random.random(questions) < expit(odds)
    rows = []
    for number in range(questions):
        opens_at = START + timedelta(weeks=number // QUESTIONS_PER_ROUND)
        closes_at = opens_at + timedelta(days=1)
        terms = Terms(f"q{number}", f"Question {number}?", opens_at=opens_at, closes_at=closes_at, baseline=(0.5,))
        rows.append(QuestionRow(terms, "yes" if happened[number] else "no", opens_at + WINDOW))
    first_round = np.arange(MODELS) % (ROUNDS - ROUNDS_PER_MODEL + 1)
    answers = ROUNDS_PER_MODEL * QUESTIONS_PER_ROUND
    model = np.repeat(np.arange(MODELS), answers)
    question = first_round[model] * QUESTIONS_PER_ROUND + np.tile(np.arange(answers), MODELS)
    time = np.array([to_microseconds(row.terms.opens_at) for row in rows])[question] + 10**6 * model
    noise = random.uniform(0.2, 1.5, MODELS)[model] * random.normal(size=len(model))
    stated, order = np.round(expit(odds[question] + noise), 3), np.argsort(time, kind="stable")
    log = Log.end_to_end(question[order], model[order], time[order], np.ones(len(model)), stated[order])
    return Dataset(rows, [Forecaster(f"m{number}") for number in range(MODELS)], log)


def write_files(dataset, folder):
    questions = [
        (row.terms.key, iso(row.terms.opens_at), iso(row.terms.closes_at), 0.5, row.outcome, iso(row.known_at))
        for row in dataset.questions
    ]
    header = ["question", "opens_at", "closes_at", "baseline", "outcome", "known_at"]
    pl.DataFrame(questions, header, orient="row").write_csv(folder / "questions.csv")
    log = dataset.log
    pl.DataFrame(
        {"forecaster": log.forecaster, "question": log.question, "submitted_at": log.time, "forecast": log.values}
    ).with_columns(
        forecaster=pl.format("f{}", "forecaster"),
        question=pl.format("q{}", "question"),
        submitted_at=pl.col("submitted_at").cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ"),
    ).write_csv(folder / "forecasts.csv")
