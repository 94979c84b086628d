import math
from itertools import combinations

import numpy as np
import pytest

from scoring.presenting.blends import echo_sentence
from scoring.presenting.charts.prices import disagreements, price_figure, record_sentence
from tests.harness.drawings import Drawing


def line(key, stated, price, outcome, weight=1):
    losses = {"loss": (stated - outcome) ** 2, "baseline_loss": (price - outcome) ** 2}
    return {
        "question": key,
        "stated": stated,
        "price": price,
        "distance": abs(stated - price),
        "weight": weight,
    } | losses


def drawn(lines):
    return Drawing(price_figure({"forecaster": "ann", "lines": lines, "distance": 0.2}, "Market").svg)


def test_it_marks_the_disagreements_that_won_and_lost_most():
    lines = [line("small", 0.6, 0.5, 1), line("heavy", 0.6, 0.5, 1, 9), line("bold", 0.1, 0.7, 0)]
    lines += [line("wrong", 1, 0, 0), line("copied", 0.301, 0.3, 0), {"question": "skipped"}]
    marked = {
        result: {mark: each["question"] for mark, each in own.items()} for result, own in disagreements(lines).items()
    }
    assert marked == {"won": {"1": "heavy", "2": "bold", "3": "small"}, "lost": {"A": "wrong"}}
    drawing = drawn(lines)
    [dot, _] = drawing.markers("lost")[:2]
    assert drawing.read(dot) == pytest.approx((0, 100), abs=0.1)
    assert "on 4 of 5 questions, and did better on 3 of those" in record_sentence(lines)


def test_it_says_who_echoes():
    said = [echo_sentence(distance, "Market").split(":")[0] for distance in (0.004, 0.03, 0.2)]
    assert said == [f"These forecasts {manner} Market" for manner in ("echo", "stay close to", "do not echo")]


def test_its_size_is_bounded():
    pairs = np.random.default_rng(0).random((60_000, 2)).tolist()
    drawing = drawn([line(str(n), *pair, n % 2) for n, pair in enumerate(pairs)])
    assert sum(len(path.get("d")) for path in drawing.find("path")) < 30_000
    assert set("12345ABCDE") <= set(drawing.texts)


def test_marks_on_one_spot_do_not_hide_each_other():
    drawing = drawn([line(str(n), 1, 0, n % 2) for n in range(10)])
    labels = [drawing.place_of(mark) for mark in "12345ABCDE"]
    assert min(math.dist(*pair) for pair in combinations(labels, 2)) >= 16
