"""A board straight from a dataset, with no database."""

from typing import Any

from markets.errors import Refused
from markets.files.dataset import Dataset
from markets.terms import check_units
from scoring.conversion import core_forecasts, core_question
from scoring.core.batch import Batch
from scoring.core.figures import Json
from scoring.core.inputs import Roster
from scoring.core.rules import Rules
from scoring.core.standings import build_standings
from scoring.naming import Person, with_names


def rules_for(dataset: Dataset, chosen: dict[str, Any]) -> Rules:
    return Rules(**chosen)


def find_forecaster(dataset: Dataset, name: str | None) -> int | None:
    if name is None:
        return None
    if name not in dataset.forecasters:
        raise Refused("reference", f"There is no forecaster '{name}' in the forecasts.")
    return dataset.forecasters.index(name)


def score_dataset(dataset: Dataset, rules: Rules, reference: str | None = None) -> Json:
    if rules.numeric:
        check_units(row.terms for row in dataset.questions)
    roster = Roster(reference=find_forecaster(dataset, reference))
    questions = [core_question(row.terms, row.outcome, row.known_at) for row in dataset.questions]
    batch = Batch(questions, core_forecasts(dataset.log))
    standings = build_standings(questions, batch.score(rules, roster), rules, roster)
    return with_names(standings, dict(enumerate(map(Person, dataset.forecasters))))
