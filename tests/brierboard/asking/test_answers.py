"""Reading a reply, and the median of several."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brierboard.asking.answers import Answer, median_answer, read_reply
from markets.domain.terms import Terms
from markets.domain.validity import check_forecast

BINARY = Terms("b")
CATEGORICAL = Terms("c", type="categorical", options=("x", "y", "z"))
ORDERED = Terms("o", type="ordered", edges=(1.0, 2.0))
NUMERIC = Terms("n", type="numeric", quantiles=(0.1, 0.5, 0.9))
GOOD = '{"reasoning": "Dry {so far}.", "forecast": 0.3}'


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Sure! I estimate 60% at first {{roughly}}, but: {GOOD} Hope that helps.",
        f'<think>Perhaps {{"forecast": 0.9}}</think>{GOOD}',
        f'Perhaps {{"forecast": 0.9}}</think>{GOOD}',
        f'{{"forecast": 0.3}} In full: {GOOD}',
        GOOD.replace("0.3", "[0.3]"),
    ],
)
def test_the_one_forecast_in_a_reply_is_found(reply):
    assert read_reply(reply, BINARY) == Answer((0.3,), "Dry {so far}.")


@pytest.mark.parametrize(
    ("reasoning", "kept"),
    [
        (["Dry.", "Cold."], "Dry.\nCold."),
        ({"base rate": 0.2, "news": "None."}, "base rate: 0.2\nnews: None."),
        (None, ""),
    ],
)
def test_reasoning_in_any_shape_is_kept(reasoning, kept):
    assert read_reply(json.dumps({"reasoning": reasoning, "forecast": 0.3}), BINARY) == Answer((0.3,), kept)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would say 30%.",
        "0.3",
        GOOD[:-1],
        f'{GOOD} or {{"forecast": 0.6}}',
        f"<think>{GOOD}",
        '{"a": ' * 100_000,
        *(GOOD.replace("0.3", bad) for bad in ("30", "-0.1", "NaN", "1e999", "9" * 5000, "true", "null", '"30%"')),
        *(GOOD.replace("0.3", bad) for bad in ("[]", "[0.3, 0.7]", "[[0.3]]", '{"yes": 0.3}')),
    ],
    ids=lambda reply: reply[-20:],
)
def test_any_other_reply_is_no_forecast(reply):
    assert read_reply(reply, BINARY) is None


def test_reasoning_is_made_fit_to_store():
    reply = json.dumps({"reasoning": "a\0b\ud800" + "c" * 30_000, "forecast": 1})
    assert read_reply(reply, BINARY) == Answer((1.0,), "ab?" + "c" * 19_996)


@pytest.mark.parametrize(
    ("terms", "samples", "median", "nearest"),
    [
        (BINARY, [[0.9], [0.1], [0.2]], [0.2], "2"),
        (BINARY, [[0.1], [0.2], [0.4], [0.9]], [0.3], None),
        (CATEGORICAL, [[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.4, 0.5, 0.1]], [0.5, 0.375, 0.125], "0"),
        (CATEGORICAL, np.eye(3).tolist(), [1 / 3] * 3, None),
        (ORDERED, np.eye(3).tolist(), [0, 1, 0], "1"),
        (NUMERIC, [[1, 5, 9], [2, 3, 4], [0, 6, 7]], [1, 5, 7], "0"),
    ],
)
def test_the_median_comes_with_the_nearest_samples_reasoning(terms, samples, median, nearest):
    answer = median_answer([Answer(tuple(each), str(place)) for place, each in enumerate(samples)], terms)
    assert answer.values == pytest.approx(median)
    assert nearest in (None, answer.reasoning)


@given(st.lists(st.tuples(*[st.integers(0, 100)] * 3).filter(any), min_size=1, max_size=6))
def test_the_median_of_valid_forecasts_is_valid(samples):
    rounded_shares = [tuple(round(each / sum(sample), 2) for each in sample) for sample in samples]
    for terms in (CATEGORICAL, ORDERED, NUMERIC):
        stated = [tuple(sorted(each)) for each in samples] if terms is NUMERIC else rounded_shares
        check_forecast(terms, median_answer([Answer(each, "") for each in stated], terms).values)
