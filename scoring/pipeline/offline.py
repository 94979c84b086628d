"""A board straight from a dataset, with no database."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from markets.domain.errors import Refused
from markets.domain.length import Length
from markets.domain.log import Log
from markets.domain.teams import Membership
from markets.domain.terms import has_tags
from markets.domain.times import to_microseconds
from markets.domain.types import type_of
from markets.domain.validity import check_units
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import InputError
from markets.files.readings import choose_example, describe_forecast
from scoring.core.claims.season import Season
from scoring.core.figures import figure
from scoring.core.inputs import Ints, Question, Roles, core_question
from scoring.core.metrics.brier import brier_factor
from scoring.core.metrics.transforms import NO_TRANSFORM
from scoring.core.outputs import Calibration, Progress
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.periods import default_interval_level, fill_in_openings, first_forecast_times
from scoring.core.per_question.results import DROPPED, SUMMARY, Results
from scoring.core.rules import RuleError, Rules, add_implied_rules, is_decided_by_ranges
from scoring.core.standings.board import build_standings
from scoring.core.standings.calibration import Calibrator
from scoring.core.standings.cutoffs import knowledge_cutoffs
from scoring.core.standings.field import FieldResults
from scoring.core.standings.lead_times import read_lead_times, suitable_lead_times
from scoring.core.standings.ledger import Ledger
from scoring.core.standings.progress import season_progress
from scoring.core.standings.teams import team_standings
from scoring.presenting.formats import score_text
from scoring.presenting.lead_times import build_lead_times, known_early
from scoring.presenting.naming import name_entries, name_team_members
from scoring.presenting.shapes import LeadTimes, NamedTeams, OfflineStandings, TopicTable
from scoring.presenting.topics import build_topic_table

QUESTIONS_SEARCHED_FOR_AN_EXAMPLE = 10


def primary_rules(dataset: Dataset) -> dict[str, Any]:
    """Return the rules of the board that decides an audit bundle's tournament. Other input has none."""
    boards = dataset.tournament["boards"] if dataset.tournament else []
    fixed = [
        board for board in sorted(boards, key=lambda board: not board["is_primary"]) if not board["after_the_fact"]
    ]
    if fixed and _ranges_decide(dataset.questions):
        fixed = [board for board in fixed if Rules.from_json(board["rules"]).numeric] or fixed
    return fixed[0]["rules"] if fixed else {}


def _ranges_decide(rows: Iterable[QuestionRow]) -> bool:
    return is_decided_by_ranges((row.terms.type, row.terms.weight, row.outcome) for row in rows)


def rules_for(dataset: Dataset, chosen: dict[str, Any], reference: str | None = None) -> Rules:
    """Return the chosen rules, with a bundle's own as defaults, or else ones that suit the questions."""
    defaults = primary_rules(dataset) or _suitable_rules(dataset, chosen)
    reference = reference or defaults.get("reference")
    rules = Rules.from_json(defaults | add_implied_rules(chosen | {"reference": reference}, defaults))
    # A bundle's board keeps the rules that it froze.
    as_given = Rules.from_json(defaults | chosen)
    if dataset.tournament and is_fixed_in_advance(dataset, as_given, reference):
        return as_given
    if chosen.get("transform", NO_TRANSFORM) != NO_TRANSFORM and not rules.numeric:
        raise RuleError("transform", "A transform is for numeric questions, with the metric wis or interval.")
    if chosen.get("min_active_coverage") and rules.missing != "adjusted":
        raise RuleError("min_active_coverage", "Only an adjusted board has stays. On others, set the minimum coverage.")
    return rules


def _suitable_rules(dataset: Dataset, chosen: dict[str, Any]) -> dict[str, Any]:
    selected = [row for row in dataset.questions if has_tags(row.terms.tags, chosen.get("tag", ()))]
    numeric = [row.terms for row in selected if type_of(row.terms).takes_quantiles]
    wants_numeric = _ranges_decide(selected) or chosen.get("transform", NO_TRANSFORM) != NO_TRANSFORM
    if dataset.board_choices and numeric and not wants_numeric and not chosen.get("metric"):
        readings = [each._replace(summary=each.condition) for each in dataset.board_choices]
        raise InputError("Quantiles and probabilities cannot share a board.", choices=readings)
    metric = chosen.get("metric") or ("wis" if numeric and wants_numeric else "brier")
    defaults: dict[str, Any] = {"metric": metric}
    if metric == "wis":
        defaults["level"] = default_interval_level({terms.quantiles for terms in numeric})
    return defaults


def find_forecaster(dataset: Dataset, name: str | None) -> int | None:
    if name is None:
        return None
    names = [person.name for person in dataset.forecasters]
    if name not in names:
        raise Refused("reference", f"There is no forecaster '{name}' in the forecasts.")
    return names.index(name)


def is_fixed_in_advance(dataset: Dataset, rules: Rules, reference: str | None) -> bool:
    """Return whether a bundle has a board with these rules that was fixed in advance.

    Other files cannot say, so for them this is true.
    """
    return dataset.tournament is None or any(
        (Rules.from_json(board["rules"]), board["rules"]["reference"]) == (rules, reference)
        for board in dataset.tournament["boards"]
        if not board["after_the_fact"]
    )


class OfflineBoard:
    """A board scored from a dataset.

    Files are of a finished tournament unless `running`. A bundle says how its own stood.
    """

    def __init__(
        self,
        dataset: Dataset,
        rules: Rules,
        reference: str | None,
        crowd_bins: Sequence[str] = (),
        running: bool = False,
        is_exploration: bool = False,
    ) -> None:
        rules.check_reference(reference is not None)
        if rules.numeric and dataset.tournament is None:
            check_units(row.terms for row in dataset.questions if rules.selects(row.terms.tags))
        unranked = {position: person.unranked for position, person in enumerate(dataset.forecasters) if person.unranked}
        cutoffs = knowledge_cutoffs(
            {position: person.attributes for position, person in enumerate(dataset.forecasters)}
        )
        self.rules = rules
        self.roles = Roles(unranked, find_forecaster(dataset, reference), cutoffs)
        self._forecasts, self.people = dataset.log, dict(enumerate(dataset.forecasters))
        questions = [core_question(row.terms, row.outcome, row.known_at, row.extensions) for row in dataset.questions]
        self._questions = fill_in_openings(questions, self._forecasts)
        self._terms = [row.terms for row in dataset.questions]
        self._batch = Batch(self._questions, self._forecasts)
        self._results = self._batch.score(rules, self.roles)
        season = replace(_season_of(dataset, questions, running), is_exploration=is_exploration)
        self._unnamed = build_standings(self._questions, self._results, rules, self.roles, season, crowd_bins)
        self.standings: OfflineStandings = {**name_entries(self._unnamed, self.people)}

    @property
    def is_against_a_market(self) -> bool:
        return self.roles.reference is not None and self.people[self.roles.reference].kind == "market"

    @property
    def progress(self) -> Progress | None:
        return season_progress(self._unnamed, self._questions, self._results)

    def crowd_calibration(self) -> Calibration:
        weight, scored = np.zeros(len(self._questions)), self._scored_positions()
        weight[scored] = self._results.summaries["weight"][scored]
        calibrator = Calibrator(self._questions, weight, brier_factor(self.rules))
        return calibrator.calibration(self._results.crowd_statements, self.rules.bins)

    def describe_example(self, dataset: Dataset) -> str | None:
        """Put one scored forecast of this board's dataset into words, with its loss, so that a wrong side shows."""
        answered = np.bincount(self._forecasts.question, minlength=len(self._questions)) > 0
        positions = [each for each in self._scored_positions() if answered[each]][:QUESTIONS_SEARCHED_FOR_AN_EXAMPLE]
        rows = np.flatnonzero(np.isin(self._forecasts.question, positions))
        batch = Batch([self._questions[each] for each in positions], self._forecasts.take(rows).renumbered(positions))
        counted = batch.scored_forecasts(self.rules)
        losses = dict(zip(rows[counted["row"]].tolist(), counted["loss"].tolist(), strict=True))
        row = choose_example(dataset, np.array(sorted(losses), dtype=np.int64))
        return (
            None if row is None else f"{describe_forecast(dataset, row)} Its loss is {score_text(figure(losses[row]))}."
        )

    def teams(self, memberships: Mapping[int, Membership]) -> NamedTeams | None:
        """Return the teams' standings. `memberships` is keyed by position in the dataset's forecasters."""
        teams = team_standings(self._questions, self._results, self.rules, self.roles, memberships)
        return name_team_members(teams, self.people) if teams else None

    def topic_table(self, prefix: str) -> TopicTable:
        return build_topic_table(self.standings["entries"], self.field, prefix, lambda: self._terms)

    def lead_times(self, given: str | Sequence[str] | None = None) -> LeadTimes:
        """Score everyone at the given lead times, or else at some that suit the questions."""
        positions = self._scored_positions(but_also=known_early(self.standings))
        batch = (
            self._batch if len(positions) == len(self._questions) else Batch(*self._questions_and_forecasts(positions))
        )
        lead_times = (
            read_lead_times(given) if given else suitable_lead_times(batch.questions, self._first_forecasts[positions])
        )
        return build_lead_times(self.standings, [batch], self.roles, lead_times)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(*self._questions_and_forecasts(self._scored_positions()), self.rules, self.roles.reference)

    @cached_property
    def field(self) -> FieldResults:
        positions = self._scored_positions()
        places = np.full(len(self._questions), DROPPED)
        places[positions] = np.arange(len(positions))
        results = Results.assemble(np.zeros(len(positions), dtype=SUMMARY), [self._results.pack()], places)
        return FieldResults([self._questions[each] for each in positions], results, self.rules, self.roles)

    @property
    def _first_forecasts(self) -> Ints:
        """The time of each question's first forecast: the reference's, if there is one."""
        log, reference = self._forecasts, self.roles.reference
        return first_forecast_times(
            len(self._questions), log if reference is None else log.take(log.forecaster == reference)
        )

    def _scored_positions(self, but_also: Set[str] = frozenset()) -> list[int]:
        left_out = {item["question"] for item in self.standings["questions"]["excluded"]} - but_also
        return [position for position, question in enumerate(self._questions) if question.key not in left_out]

    def _questions_and_forecasts(self, positions: Sequence[int]) -> tuple[list[Question], Log]:
        forecasts = self._forecasts.take(np.isin(self._forecasts.question, positions)).renumbered(positions)
        return [self._questions[position] for position in positions], forecasts


def _season_of(dataset: Dataset, questions: Sequence[Question], running: bool) -> Season:
    now = dataset.made_at or datetime.now(UTC)
    length = dataset.length
    if running:
        versions = dataset.versions
        length = Length(revisions=versions.rule, newest_versions=versions.newest) if versions else Length()
    return Season(to_microseconds(now)) if length is None else Season.of(questions, now, length)
