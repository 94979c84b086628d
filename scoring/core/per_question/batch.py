"""Scoring many questions for many boards, with their forecasts sorted only once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from markets.domain.log import Log
from scoring.core.inputs import NO_OPENING, Question, Records, Roles
from scoring.core.per_question.blocks import Block, split_into_blocks
from scoring.core.per_question.cells import score_cells, score_ranges
from scoring.core.per_question.crowd import crowd_spans
from scoring.core.per_question.periods import REASONS, ScoredPeriod, scored_period
from scoring.core.per_question.reference import ReferenceClock, measure_gaps
from scoring.core.per_question.results import (
    CELL,
    GAP,
    RANGE,
    SCORED_FORECAST,
    STATEMENT,
    SUMMARY,
    Results,
    by_question,
    records,
)
from scoring.core.per_question.spans import Spans, standing_spans
from scoring.core.per_question.statements import collect_statements
from scoring.core.per_question.timeline import Timeline
from scoring.core.rules import Rules


class Batch:
    """Questions and their forecasts, sorted and ready to be scored under any rules.

    The questions' opening times must be filled in first: see `periods.fill_in_openings`.
    """

    def __init__(self, questions: Sequence[Question], forecasts: Log) -> None:
        self.questions = questions
        self._blocks = split_into_blocks(self.questions, forecasts)
        # Boards that differ only in their metric share the costliest step, the crowd's forecasts.
        self._crowds: dict[tuple, tuple[Timeline, Spans]] = {}

    def score(self, rules: Rules, roles: Roles | None = None) -> Results:
        """Score every entrant on every question.

        Without `roles`, each is scored alone: no peer score and no crowd.
        """
        reference = roles.reference if roles else None
        periods = self.periods(rules, reference)
        summaries = records(
            SUMMARY,
            reason=np.array([REASONS.index(period.reason) for period in periods]),
            opens_at=np.array([NO_OPENING if q.opens_at is None else q.opens_at for q in self.questions]),
            weight=np.array([period.weight for period in periods]),
        )
        cells, ranges, statements, gaps, retimed = [], [], [], [], []
        for block, spans in self._spans(periods):
            summaries["baseline"][block.members] = rules.scoring_rule.loss(block.baseline_cases(), rules)
            timeline, crowd = self._crowd(rules, roles, block, spans) if roles else (None, None)
            cells.append(score_cells(rules, block, spans, timeline))
            ranges.append(score_ranges(rules, block, spans))
            if reference is not None:
                gaps.append(measure_gaps(rules, block, spans, reference))
                clock = ReferenceClock(spans, reference)
                retimed += [score_cells(rules, block, clock.retimed(each)) for each in (spans, crowd) if each]
            if crowd:
                cells.append(score_cells(rules, block, crowd))
                ranges.append(score_ranges(rules, block, crowd))
                statements.append(collect_statements(block, crowd))
        return Results(
            summaries,
            by_question(CELL, cells),
            by_question(RANGE, ranges),
            by_question(STATEMENT, statements),
            by_question(GAP, gaps),
            by_question(CELL, retimed),
        )

    def periods(self, rules: Rules, reference: int | None = None) -> list[ScoredPeriod]:
        """Return each question's scored period.

        Without a reference, no question is left out for lacking its price.
        """
        periods = [scored_period(question, rules) for question in self.questions]
        if not rules.needs_price or reference is None:
            return periods
        has_price = np.zeros(len(periods), dtype=bool)
        for block, spans in self._spans(periods):
            has_price[block.members[spans.question[spans.entrant == reference]]] = True
        return [
            period if period.reason or is_priced else ScoredPeriod("no_price")
            for period, is_priced in zip(periods, has_price.tolist(), strict=True)
        ]

    def statements(self, rules: Rules) -> Records:
        """Return every entrant's stated probabilities, for calibration."""
        periods = self.periods(rules)
        return by_question(STATEMENT, [collect_statements(block, spans) for block, spans in self._spans(periods)])

    def gaps(self, rules: Rules, reference: int) -> Records:
        return by_question(
            GAP, [measure_gaps(rules, block, spans, reference) for block, spans in self._spans(self.periods(rules))]
        )

    def retimed_cells(self, rules: Rules, reference: int) -> Records:
        parts = [
            score_cells(rules, block, ReferenceClock(spans, reference).retimed(spans))
            for block, spans in self._spans(self.periods(rules))
        ]
        return by_question(CELL, parts)

    def scored_forecasts(self, rules: Rules) -> Records:
        periods = self.periods(rules)
        parts = [
            records(
                SCORED_FORECAST,
                question=block.members[spans.question],
                row=spans.row,
                share=spans.share,
                loss=rules.scoring_rule.loss(block.cases(spans.question, spans.values), rules),
            )
            for block, spans in self._spans(periods)
        ]
        return by_question(SCORED_FORECAST, parts)

    def withdrawals(self, rules: Rules) -> set[tuple[int, int]]:
        """Find each (question, entrant) for which a withdrawal stood during some of the scored time."""
        periods, found = self.periods(rules), set[tuple[int, int]]()
        for block in self._blocks:
            if block.withdrawn.any():
                own_periods = [periods[position] for position in block.members]
                spans = standing_spans(replace(block, withdrawn=~block.withdrawn), own_periods)
                found.update(zip(block.members[spans.question].tolist(), spans.entrant.tolist(), strict=True))
        return found

    def _spans(self, periods: Sequence[ScoredPeriod]) -> Iterator[tuple[Block, Spans]]:
        for block in self._blocks:
            own_periods = [periods[position] for position in block.members]
            if not all(period.reason for period in own_periods):
                yield block, standing_spans(block, own_periods)

    def _crowd(self, rules: Rules, roles: Roles, block: Block, spans: Spans) -> tuple[Timeline, Spans]:
        priced_by = roles.reference if rules.needs_price else None
        key = (id(block), rules.horizon, rules.tag, priced_by, roles.outsiders)
        if key not in self._crowds:
            timeline = Timeline(spans, roles.outsiders)
            self._crowds[key] = timeline, crowd_spans(block.type, timeline)
        return self._crowds[key]
