"""Timings on a shared machine drift, so each figure is a median over pairs that were run back to back."""

from statistics import median
from time import perf_counter
from typing import NamedTuple


class Pair(NamedTuple):
    work: float
    beside: float
    ratio: float


def interleaved(work, beside, pairs, warm_up=True):
    """Run two functions back to back, in pairs. Each returns its own measurement."""
    found = []
    for number in range(pairs + warm_up):
        order = (work, beside) if number % 2 else (beside, work)
        measured = {function: function() for function in order}
        found.append((measured[work], measured[beside]))
    return summarise(found[-pairs:])


def summarise(found):
    return Pair(*map(median, zip(*found, strict=True)), median(one / other for one, other in found))


def seconds(function, *arguments):
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def row(name, beside, pair, unit, target=None, at_least=False):
    is_met = target is None or (pair.ratio >= target if at_least else pair.ratio <= target)
    goal = "–" if target is None else f"{'≥' if at_least else '≤'} {target:g}{'' if is_met else ', **missed**'}"
    digits = {"s": 2, "ms": 1}.get(unit, 0)
    figures = [f"{each:,.{digits}f} {unit}" for each in (pair.work, pair.beside)]
    print(f"| {name} | {figures[0]} | {beside} | {figures[1]} | {pair.ratio:.2f} | {goal} |", flush=True)
