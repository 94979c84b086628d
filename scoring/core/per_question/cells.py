"""A block's spans, summed into one row per entrant and question."""

import numpy as np

from scoring.core.inputs import Floats, Records
from scoring.core.metrics import INTERVAL
from scoring.core.metrics.interval import interval_columns
from scoring.core.metrics.pinball import PinballMetric
from scoring.core.metrics.transforms import TRANSFORMS
from scoring.core.per_question.blocks import Block
from scoring.core.per_question.results import CELL, HUB_LEVELS, RANGE, records
from scoring.core.per_question.spans import Spans, run_starts
from scoring.core.per_question.timeline import Timeline
from scoring.core.rules import Rules


def score_cells(rules: Rules, block: Block, spans: Spans, timeline: Timeline | None = None) -> Records:
    """Return one CELL row per entrant and question.

    A cell's integrals over time are sums over its spans, each weighted by its share of the scored
    period.

    Without a timeline there are no rivals, and so no peer score.
    """
    firsts = np.flatnonzero(run_starts(spans.question, spans.entrant))
    share, question = spans.share, spans.question[firsts]
    metric, cases = rules.scoring_rule, block.cases(spans.question, spans.values)
    loss = metric.loss(cases, rules)
    counterfactual = metric.counterfactual_loss(cases, rules)
    counterfactual -= metric.counterfactual_loss(block.baseline_cases(), rules)[spans.question]
    cells = records(
        CELL,
        question=block.members[question],
        entrant=spans.entrant[firsts],
        coverage=np.add.reduceat(spans.end - spans.begin, firsts) / spans.lengths[question],
        own=np.add.reduceat(share * loss, firsts),
        counterfactual=np.add.reduceat(share * counterfactual, firsts),
        clipped=np.add.reduceat(metric.is_clipped(cases, rules), firsts, dtype=int),
    )
    if timeline is not None:
        peer, compared = timeline.peer(loss)
        with np.errstate(invalid="ignore"):
            cells["peer"] = np.add.reduceat(peer, firsts)
        cells["compared"] = np.logical_or.reduceat(compared, firsts)
    return cells


def score_ranges(rules: Rules, block: Block, spans: Spans) -> Records:
    metric = rules.scoring_rule
    if not isinstance(metric, PinballMetric):
        return np.zeros(0, dtype=RANGE)
    firsts = np.flatnonzero(run_starts(spans.question, spans.entrant))
    cases = block.cases(spans.question, spans.values)
    ranges = records(RANGE, question=block.members[spans.question[firsts]], entrant=spans.entrant[firsts])
    for name, part in metric.split(cases, rules)._asdict().items():
        ranges[name] = np.add.reduceat(spans.share * part, firsts)
    duration = (spans.end - spans.begin).astype(float)

    def mean(column: np.ndarray) -> Floats:
        return np.add.reduceat(duration * column, firsts) / np.add.reduceat(duration, firsts)

    def hits(columns: tuple[int, int]) -> Floats:
        return mean((spans.values[:, columns[0]] <= cases.outcome) & (cases.outcome <= spans.values[:, columns[1]]))

    for name, level in HUB_LEVELS.items():
        ends = interval_columns(block.levels, level)
        ranges[name] = np.nan if ends is None else hits(ends)
    columns = interval_columns(block.levels, rules.level)
    if columns is None:
        return ranges
    low, high = spans.values[:, columns[0]], spans.values[:, columns[1]]
    transform = TRANSFORMS[rules.transform]
    ranges["has_interval"] = True
    ranges["hit"] = hits(columns)
    ranges["width"] = mean((transform(high) - transform(low)) / cases.scale)
    ranges["interval_score"] = mean(INTERVAL.loss(cases, rules))
    return ranges
