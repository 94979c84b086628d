import math
from itertools import combinations

import numpy as np

from scoring.presenting.price_chart import echo_sentence, price_chart


def line(key, stated, price, outcome, weight=1):
    losses = {"loss": (stated - outcome) ** 2, "baseline_loss": (price - outcome) ** 2}
    return {
        "question": key,
        "stated": stated,
        "price": price,
        "distance": abs(stated - price),
        "weight": weight,
    } | losses


def test_it_marks_the_disagreements_that_won_and_lost_most():
    lines = [line("small", 0.6, 0.5, 1), line("heavy", 0.6, 0.5, 1, 9), line("bold", 0.1, 0.7, 0)]
    lines += [line("wrong", 1, 0, 0), line("copied", 0.301, 0.3, 0), {"question": "skipped"}]
    chart = price_chart(lines, 0.2, "Market")
    assert [(each["mark"], each["line"]["question"]) for each in chart["won"] + chart["lost"]] == [
        *(("1", "heavy"), ("2", "bold"), ("3", "small"), ("A", "wrong")),
    ]
    assert (chart["lost"][0]["x"], chart["lost"][0]["y"]) == (chart["frame"]["left"], chart["frame"]["top"])
    assert "on 4 of 5 questions, and did better on 3 of those" in chart["sentences"]


def test_it_says_who_echoes():
    said = [echo_sentence(distance, "Market").split(":")[0] for distance in (0.004, 0.03, 0.2)]
    assert said == [f"These forecasts {manner} Market" for manner in ("echo", "stay close to", "do not echo")]


def test_its_size_is_bounded():
    drawn = np.random.default_rng(0).random((60_000, 2)).tolist()
    chart = price_chart([line(str(n), *pair, n % 2) for n, pair in enumerate(drawn)], 0.33, "Market")
    assert sum(len(dots["path"]) for dots in chart["dots"]) < 30_000
    assert len(chart["won"]) == len(chart["lost"]) == 5


def test_marks_on_one_spot_do_not_hide_each_other():
    chart = price_chart([line(str(n), 1, 0, n % 2) for n in range(10)], 1, "Market")
    labels = [(each["label_x"], each["label_y"]) for each in chart["won"] + chart["lost"]]
    assert min(math.dist(*pair) for pair in combinations(labels, 2)) >= 16
