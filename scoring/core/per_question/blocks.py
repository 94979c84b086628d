"""Questions of one shape with their counted forecasts, so that each step is one pass over a matrix."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markets.domain.later_options import to_plain_probabilities
from markets.domain.log import Log
from markets.domain.types.base import QuestionType
from scoring.core.arrays import order_by
from scoring.core.inputs import Bools, Floats, Ints, Question
from scoring.core.metrics.base import Cases

# A block of about this many forecasts stays in the processor's cache from one step to the next.
ROWS_PER_BLOCK = 20_000


@dataclass(frozen=True)
class Block:
    type: QuestionType
    levels: tuple[float, ...]
    # One row per question. `members` are their positions in the whole list.
    members: Ints
    outcome: Floats
    scale: Floats
    baseline: Floats
    # One row per counted submission, by question, entrant, time and arrival. `row` is its position in the input.
    row: Ints
    question: Ints
    entrant: Ints
    time: Ints
    withdrawn: Bools
    values: Floats

    def cases(self, question: Ints, values: Floats) -> Cases:
        """Pair each row of `values` with its question, which is numbered within the block."""
        return Cases(self.type, self.levels, self.baseline, self.outcome, self.scale, question, values)

    def baseline_cases(self) -> Cases:
        return self.cases(np.arange(len(self.members)), self.baseline)


def split_into_blocks(questions: Sequence[Question], forecasts: Log) -> list[Block]:
    groups = _group_questions(questions, np.bincount(forecasts.question, minlength=len(questions)).tolist())
    block_of = np.full(len(questions), -1)
    for number, members in enumerate(groups):
        block_of[members] = number
    counts_until = np.array([question.counts_until for question in questions], dtype=np.int64)
    counted = np.flatnonzero(forecasts.time <= counts_until[forecasts.question])
    question_of = forecasts.question[counted]
    # The sort is stable, so of two submissions at one time the later arrival stays later.
    order = order_by(block_of[question_of], question_of, forecasts.forecaster[counted], forecasts.time[counted])
    rows = counted[order]
    edges = np.searchsorted(block_of[forecasts.question[rows]], np.arange(len(groups) + 1))
    return [
        _block(questions, np.array(members), forecasts, rows[edges[number] : edges[number + 1]])
        for number, members in enumerate(groups)
    ]


def _group_questions(questions: Sequence[Question], forecast_counts: list[int]) -> list[list[int]]:
    """Return the positions of the resolved questions, in groups of one shape and about ROWS_PER_BLOCK forecasts."""
    groups, rows_so_far = defaultdict(list), Counter[tuple]()
    for position, question in enumerate(questions):
        if question.status == "resolved":
            shape = question.type, question.width, question.levels
            groups[shape, rows_so_far[shape] // ROWS_PER_BLOCK].append(position)
            rows_so_far[shape] += forecast_counts[position]
    return list(groups.values())


def _block(everything: Sequence[Question], members: Ints, forecasts: Log, rows: Ints) -> Block:
    questions = [everything[position] for position in members]
    kind, width = questions[0].type, questions[0].width
    start = forecasts.start[rows]
    withdrawn = forecasts.length[rows] == 0
    values = np.ones((len(withdrawn), width))
    values[~withdrawn] = forecasts.values[start[~withdrawn, None] + np.arange(width)]
    # Equal probabilities make a coin flip. Quantiles have no such default.
    unstated = (np.nan if kind.takes_quantiles else 0.5,) * width
    baseline = np.array([question.baseline or unstated for question in questions], dtype=float)
    outcome = np.array([question.outcome for question in questions], dtype=float)
    asked = np.searchsorted(members, forecasts.question[rows])
    return Block(
        type=kind,
        levels=questions[0].levels,
        members=members,
        outcome=outcome,
        scale=np.array([question.scale or 1.0 for question in questions]),
        baseline=baseline,
        row=rows,
        question=asked,
        entrant=forecasts.forecaster[rows],
        time=forecasts.time[rows],
        withdrawn=withdrawn,
        values=to_plain_probabilities(kind, values, outcome[asked]),
    )
