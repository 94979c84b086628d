"""The question types. To add one, write its file and list it here: docs/architecture.md has the steps."""

from markets.domain.errors import Refused
from markets.domain.terms import Terms
from markets.domain.types.base import QuestionType
from markets.domain.types.binary import Binary
from markets.domain.types.categorical import Categorical
from markets.domain.types.numeric import Numeric
from markets.domain.types.ordered import Ordered

BINARY, CATEGORICAL, ORDERED, NUMERIC = Binary(), Categorical(), Ordered(), Numeric()
TYPES: dict[str, QuestionType] = {kind.name: kind for kind in (BINARY, CATEGORICAL, ORDERED, NUMERIC)}
QUANTILE_TYPES = tuple(name for name, kind in TYPES.items() if kind.takes_quantiles)


def type_named(name: str) -> QuestionType:
    if name not in TYPES:
        raise Refused("type", f"'{name}' is not one of {', '.join(TYPES)}.")
    return TYPES[name]


def type_of(terms: Terms) -> QuestionType:
    """Return the type of terms that have been checked. `type_named` is for unchecked names."""
    return TYPES[terms.type]
