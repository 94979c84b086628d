"""How quantile, pmf and cdf rows become a question's terms, its forecasts and its outcome."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from markets.domain.answers import read_outcome
from markets.domain.errors import Refused
from markets.domain.numbers import number_text
from markets.domain.terms import Terms
from markets.domain.types.ordered import HIGHEST, LOWEST
from markets.files.errors import InputError, quoted
from markets.files.layouts.hubverse.cells import as_number
from markets.files.layouts.hubverse.config import ModelTask
from markets.files.layouts.hubverse.target_data import Observations
from markets.files.layouts.hubverse.tasks import CDF, PMF, QUANTILE, parse_day

Ids = tuple[str, ...]
# What a cdf over named options leaves for after the last of them.
BEYOND = "beyond those"
# How far a cdf may dip, or pass 1, through the rounding of whoever wrote it.
ROUNDING = 1e-6


def _family_terms(output_type: str, used: Counter[Ids], model_task: ModelTask | None, target: str) -> dict[str, Any]:
    """Return the type, and the levels, edges or options, of a family of questions.

    `used` counts the forecasts, on this target and in this round, that have each list of ids.
    """
    if output_type == QUANTILE:
        return {"type": "numeric", "quantiles": _numbers(_commonest(used)), "unit": target}
    if output_type == CDF and all(as_number(name) is not None for name in _commonest(used)):
        return {"type": "ordered", "edges": _numbers(_commonest(used)), "unit": target}
    listed = model_task.ids[output_type] if model_task else ()
    if output_type == PMF and model_task and model_task.is_unordered:
        return {"type": "categorical", "options": listed}
    options = _in_order(listed or tuple({name for ids in used for name in ids}), bool(listed), target)
    return {"type": "ordered", "options": options if output_type == PMF else (*options, BEYOND)}


def _output_ids(output_type: str, terms: Terms) -> Ids:
    """Return the output_type_id of each number in a forecast on this question."""
    if terms.options:
        return terms.options if output_type == PMF else terms.options[:-1]
    return _as_ids(terms.quantiles or terms.edges)


@lru_cache(maxsize=1024)
def _as_ids(numbers: tuple) -> Ids:
    return tuple(number_text(float(each)) for each in numbers)


def _to_forecast(output_type: str, asked: Ids, ids: Ids, values: list[float]) -> list[float]:
    """Convert a file's values to a forecast's numbers. An option that a pmf omits has 0."""
    stated = [0.0 if place is None else values[place] for place in _positions(output_type, asked, ids)]
    if output_type != CDF:
        return stated
    masses = [high - low for low, high in pairwise([0.0, *stated, 1.0])]
    if min(masses) < -ROUNDING:
        raise Refused("value", "A cdf's values rise from 0 to 1, and these do not.")
    # 0.3 - 0.1 is not quite 0.2 in floating point.
    return [0.0 if mass < 0 else min(float(f"{mass:.15g}"), 1.0) for mass in masses]


def _to_outcome(output_type: str, terms: Terms, observed: Observations) -> str:
    asked = _output_ids(output_type, terms)
    certain = [name for name, value in observed.by_id.items() if as_number(value) == 1]
    if output_type == PMF and observed.by_id:
        if len(certain) != 1:
            raise Refused(None, f"The oracle gives the value 1 to {len(certain)} of this question's options.")
        return read_outcome(terms, certain[0])
    if terms.options and output_type == PMF:
        # A time series of counts says nothing about a category whose bounds the hub keeps elsewhere.
        return observed.itself if observed.itself in terms.options else ""
    if observed.by_id and observed.by_id.keys() >= set(asked):
        return _cdf_outcome(
            terms, next((place for place, name in enumerate(asked) if name in certain), len(asked)), observed
        )
    return (
        read_outcome(terms, observed.itself)
        if observed.itself and (not terms.options or observed.itself in asked)
        else ""
    )


def _cdf_outcome(terms: Terms, option: int, observed: Observations) -> str:
    """Return the outcome of a cdf question, of which the oracle gives only the option.

    Unless the value itself is known and lies in that option, its upper edge stands in.
    """
    if terms.options:
        return terms.options[option]
    edges, value = list(map(float, terms.edges)), as_number(observed.itself or "")
    if value is not None and bisect_left(edges, value) == option:
        return number_text(value)
    return LOWEST if option == 0 else HIGHEST if option == len(edges) else number_text(edges[option])


@lru_cache(maxsize=1024)
def _positions(output_type: str, asked: Ids, ids: Ids) -> list[int | None]:
    places = {name: place for place, name in enumerate(ids)}
    if len(places) < len(ids):
        [(repeated, _)] = Counter(ids).most_common(1)
        raise Refused("output_type_id", f"This forecast has two different values for '{repeated}'.")
    if output_type == PMF and (unknown := [name for name in ids if name not in asked]):
        raise Refused("output_type_id", f"'{unknown[0]}' is not one of the options, which are {quoted(asked)}.")
    if output_type != PMF and (missing := [name for name in asked if name not in places]):
        raise Refused("output_type_id", f"This forecast has no row for {quoted(missing)}, which the others have.")
    return [places.get(name) for name in asked]


def _commonest(used: Counter[Ids]) -> frozenset[str]:
    sets: Counter[frozenset[str]] = Counter()
    for ids, count in used.items():
        sets[frozenset(ids)] += count
    return max(sets, key=lambda ids: (sets[ids], len(ids), sorted(ids)))


def _numbers(ids: frozenset[str]) -> tuple[float, ...]:
    if wrong := sorted(name for name in ids if as_number(name) is None):
        raise Refused("output_type_id", f"'{wrong[0]}' is not a quantile's level.")
    return tuple(sorted(map(float, ids)))


def _in_order(options: Sequence[str], are_as_configured: bool, target: str) -> Ids:
    if all(as_number(name) is not None for name in options):
        return tuple(sorted(options, key=float))
    if all(map(parse_day, options)):
        return tuple(sorted(options))
    if not are_as_configured:
        raise InputError(
            f"The order of the options of '{target}' is in hub-config/tasks.json. Give that file with --questions, "
            "or keep to another target with --where."
        )
    return tuple(options)
