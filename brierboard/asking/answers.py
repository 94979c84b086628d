"""Reads a model's replies, and makes one answer of several samples."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from markets.domain.errors import Refused
from markets.domain.terms import Terms
from markets.domain.types import CATEGORICAL, type_of
from markets.domain.validity import LONGEST_RATIONALE, check_forecast

# Some servers pass on a model's thinking, in which it may try out forecasts that it then drops.
THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
OBJECT_START = re.compile(r'\{\s*"')
MOST_OBJECTS = 1000
# Models break lines inside strings.
DECODER = json.JSONDecoder(strict=False, parse_int=float)


class Answer(NamedTuple):
    values: tuple[float, ...]
    reasoning: str


def read_reply(reply: str, terms: Terms) -> Answer | None:
    """Return the answer in a reply, or None unless it states exactly one forecast, and a valid one.

    Words or a code fence may surround the JSON. Nothing is repaired: 70 is not taken for 70%.
    """
    objects = [each for each in _json_objects(THINKING.sub("", reply)) if "forecast" in each]
    if not objects or any(each["forecast"] != objects[0]["forecast"] for each in objects):
        return None
    forecast, reasoning = objects[-1]["forecast"], objects[-1].get("reasoning")
    values = tuple(forecast) if isinstance(forecast, list) else (forecast,)
    if not all(isinstance(value, float) for value in values):
        return None
    try:
        check_forecast(terms, values)
    except Refused:
        return None
    return Answer(values, _storable(_as_text(reasoning)))


def median_answer(samples: Sequence[Answer], terms: Terms) -> Answer:
    """Return the samples' median, with the reasoning of the sample that is nearest to it."""
    if len({sample.values for sample in samples}) == 1:
        return samples[0]
    kind, stated = type_of(terms), np.array([sample.values for sample in samples])
    if kind.has_order:
        # The median of each chance of "at or below". Option by option, samples that barely overlap would give zeros.
        at_or_below = stated.cumsum(axis=1) / stated.sum(axis=1, keepdims=True)
        median = np.diff(np.median(at_or_below, axis=0), prepend=0)
    else:
        median = np.median(stated, axis=0)
    if kind is CATEGORICAL:
        # The medians need not add up to 1, and are all 0 if most samples rule out each option.
        median = median if median.any() else stated.mean(axis=0)
        median /= median.sum()
    nearest = samples[int(np.abs(stated - median).sum(axis=1).argmin())]
    return Answer(tuple(float(f"{value:.12g}") for value in median), nearest.reasoning)


def _json_objects(text: str) -> Iterator[dict[str, Any]]:
    starts = [found.start() for found in OBJECT_START.finditer(text)]
    for start in starts if len(starts) <= MOST_OBJECTS else ():
        with suppress(ValueError, RecursionError):
            yield DECODER.raw_decode(text, start)[0]


def _as_text(reasoning: Any) -> str:
    """Keep reasoning that came as a list of steps, or as an object, a line for each part."""
    if isinstance(reasoning, dict):
        reasoning = [f"{name}: {part}" for name, part in reasoning.items()]
    return "\n".join(map(str, reasoning)) if isinstance(reasoning, list) else str(reasoning or "")


def _storable(text: str) -> str:
    """Cut the text to the limit, without the characters that JSON can spell but no database can hold."""
    return text[:LONGEST_RATIONALE].encode(errors="replace").decode().replace("\x00", "").strip()
