from pathlib import Path
from zoneinfo import ZoneInfo

from markets.files.dataset import Dataset
from markets.files.forecasts import read_forecasts
from markets.files.problems import InputError, Problems
from markets.files.questions import read_questions
from markets.files.table import read_table


def read_dataset(forecasts: Path, questions: Path | None, zone: ZoneInfo) -> Dataset:
    if questions is None:
        raise InputError(f"{forecasts.name}: give the questions and their outcomes with --questions FILE.")
    problems = Problems()
    rows = read_questions(read_table(questions), zone, problems)
    dataset = read_forecasts(read_table(forecasts), rows, zone, problems)
    problems.raise_any()
    if endless := sum(question.terms.closes_at is None for question in dataset.questions):
        dataset.notes.append(
            f"{endless:,} question(s) have no closes_at, and so no horizon: each forecaster's last counted "
            "forecast stands throughout, at full weight."
        )
    return dataset
