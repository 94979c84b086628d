"""Which answers a model may have known, because the outcome came before its knowledge cut-off."""

from collections.abc import Mapping, Sequence

import numpy as np

from markets.domain.attributes import knowledge_cutoff_instant
from markets.domain.times import to_microseconds
from scoring.core.inputs import NEVER, NO_OPENING, Ints, Question
from scoring.core.standings.grid import Grid


def knowledge_cutoffs(attributes: Mapping[int, Mapping[str, object]]) -> dict[int, int]:
    """Return the knowledge cut-off of each entrant whose attributes give one."""
    moments = {entrant: knowledge_cutoff_instant(own) for entrant, own in attributes.items()}
    return {entrant: to_microseconds(moment) for entrant, moment in moments.items() if moment}


def outcome_times(questions: Sequence[Question]) -> Ints:
    """Return the time of each outcome. An undated one gets NEVER, and so precedes no cut-off."""
    return np.array([NEVER if each.outcome_at is None else each.outcome_at for each in questions], dtype=np.int64)


def answers_before_cutoff(grid: Grid, questions: Sequence[Question], cutoffs: Mapping[int, int]) -> tuple[Ints, Ints]:
    """Count each row's answered questions whose outcomes came by that entrant's cut-off.

    The second count is of those among them that are dated only by their scheduled end.
    """
    cutoff = np.array([cutoffs.get(entrant, NO_OPENING) for entrant in grid.ids.tolist()], dtype=np.int64)
    is_before = outcome_times(questions)[grid.question] <= cutoff[grid.row]
    is_undated = np.array([each.known_at is None for each in questions], dtype=bool)[grid.question]
    return grid.total(is_before).astype(np.int64), grid.total(is_before & is_undated).astype(np.int64)
