"""Small tournaments for the core, written as tuples."""

import numpy as np

from markets.domain.history import last_moment_in_time
from markets.domain.log import NO_TIME, Log
from markets.domain.times import from_microseconds, to_microseconds
from markets.domain.types import TYPES
from markets.files.dataset import Forecaster
from scoring.core.claims.head_to_head import head_to_head
from scoring.core.claims.season import Season
from scoring.core.inputs import Question, Roles
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.periods import fill_in_openings
from scoring.core.rules import Rules
from scoring.core.standings.board import build_standings
from scoring.core.standings.ledger import Ledger
from scoring.presenting.naming import name_entries

DAY = 86_400_000_000


def question(key="q", outcome=1, **terms):
    """Open from day 0 to day 10 unless told otherwise. Times are in days."""
    terms = {"opens_at": 0, "closes_at": 10} | terms
    terms.setdefault("due_at", terms["closes_at"])
    for name in ("opens_at", "closes_at", "due_at", "known_at"):
        if terms.get(name) is not None:
            terms[name] = round(terms[name] * DAY)
    closes_at, known_at = (terms.get(name) for name in ("closes_at", "known_at"))
    moments = [None if time is None else from_microseconds(time) for time in (closes_at, known_at)]
    if last_moment := last_moment_in_time(*moments):
        terms["counts_until"] = to_microseconds(last_moment)
    terms["type"] = TYPES[terms.get("type", "binary")]
    return Question(key, **{"status": "resolved", "outcome": outcome} | terms)


def forecasts(rows):
    """Rows are (question, entrant, day or None, a value, a list of values or None for a withdrawal)."""
    stated = [[] if values is None else np.atleast_1d(values) for *_, values in rows]
    return Log.end_to_end(
        question=[number for number, *_ in rows],
        forecaster=[entrant for _, entrant, *_ in rows],
        time=[NO_TIME if day is None else round(day * DAY) for _, _, day, _ in rows],
        length=list(map(len, stated)),
        values=np.concatenate([[], *stated]),
    )


def board(questions, rows, roles=None, season=None, **rules):
    rules, roles = Rules(**rules), roles or Roles()
    stated = forecasts(rows)
    results = Batch(fill_in_openings(questions, stated), stated).score(rules, roles)
    return build_standings(questions, results, rules, roles, season or Season(), [rules.bins])


def ledger(questions, rows, reference=None, **rules):
    return Ledger(questions, forecasts(rows), Rules(**rules), reference)


def by_entrant(standings, name):
    return {entry["entrant"]: entry[name] for entry in standings["entries"]}


def head_to_head_of(questions, rows, first=1, second=2, season=None, **rules):
    claims = board(questions, rows, season=season, **rules)["claims"]
    return head_to_head(ledger(questions, rows, **rules), first, second, claims)


def named(standings):
    """Entrant 1 is called e1, and so on."""
    return name_entries(standings, {number: Forecaster(f"e{number}") for number in range(100)})
