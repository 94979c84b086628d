"""Options that were added to a question after a forecast was made, as Metaculus allows.

To that forecast's maker, such an option was part of the last one, "Other". So if it is what happened, it takes Other's
probability. The sum stays 1, and the loss is exactly that on the options that they saw. The forecast is stored with
those options marked, and the probability moves only when it is scored or shown, so the outcome may come at any time.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from markets.domain.log import Log
from markets.domain.terms import Terms
from markets.domain.types import CATEGORICAL, type_of
from markets.domain.types.base import Floats, QuestionType

# The stored probability of an option that did not exist yet. In a sum it is 0. It is negative so
# that no entrant can submit it: with it, they could be right whatever happened.
NOT_OFFERED = -1e-300


def to_plain_probabilities(kind: QuestionType, forecasts: Floats, happened: ArrayLike) -> Floats:
    """Turn each row of forecasts into plain probabilities, given the column that happened."""
    if kind is not CATEGORICAL or not (is_marked := forecasts == NOT_OFFERED).any():
        return forecasts
    plain, columns = np.where(is_marked, 0.0, forecasts), np.asarray(happened, dtype=np.int64)
    rows = np.flatnonzero(is_marked[np.arange(len(columns)), columns])
    plain[rows, columns[rows]], plain[rows, -1] = plain[rows, -1], 0.0
    return plain


def to_plain_forecast(terms: Terms, values: Sequence[float], outcome: str = "") -> tuple[float, ...]:
    """Turn one forecast into plain probabilities.

    Until an option has happened, Other keeps its own.
    """
    if NOT_OFFERED not in values[:-1]:
        return tuple(values)
    happened = terms.options.index(outcome) if outcome in terms.options else -1
    return tuple(to_plain_probabilities(type_of(terms), np.array([values]), [happened])[0].tolist())


def only_marks_later_options(new: Log, stored: Log) -> np.ndarray:
    """Mark each new row that is the stored forecast again, but for its NOT_OFFERED marks.

    Releases up to 0.2 stored plain probabilities, and only importing the export again can bring the marks.
    """

    def slot(log: Log, row: int) -> tuple:
        return log.question[row], log.forecaster[row], log.time[row]

    found = np.zeros(len(new), dtype=bool)
    if NOT_OFFERED not in new.values:
        return found
    standing = {slot(stored, row): row for row in range(len(stored))}
    for row in range(len(new)):
        values = new.values_of(row)
        if NOT_OFFERED in values and slot(new, row) in standing:
            plain_forms = to_plain_probabilities(CATEGORICAL, np.tile(values, (len(values), 1)), np.arange(len(values)))
            found[row] = stored.values_of(standing[slot(new, row)]) in plain_forms.tolist()
    return found
