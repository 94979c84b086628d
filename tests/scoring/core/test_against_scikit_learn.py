import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, log_loss

from tests.scoring.core.builders import board, question

weights = st.floats(0.01, 100)
binary = st.lists(st.tuples(st.floats(0.001, 0.999), st.integers(0, 1), weights), min_size=1, max_size=30)
categorical = st.lists(
    st.tuples(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), st.integers(0, 3), weights),
    min_size=1,
    max_size=20,
)


def score(cases, terms, **rules):
    questions = [question(str(n), outcome, weight=weight, **terms) for n, (_, outcome, weight) in enumerate(cases)]
    rows = [(n, 7, 0, stated) for n, (stated, _, _) in enumerate(cases)]
    return board(questions, rows, **rules)["entries"][0]["score"]


@given(binary)
def test_binary(cases):
    stated, outcomes, weight = zip(*cases, strict=True)
    options = {"sample_weight": weight, "labels": [0, 1]}
    assert score(cases, {}) == pytest.approx(brier_score_loss(outcomes, stated, pos_label=1, **options))
    assert score(cases, {}, metric="log") == pytest.approx(log_loss(outcomes, stated, **options))


@given(categorical)
def test_categorical(cases):
    raw, outcomes, weight = zip(*cases, strict=True)
    stated = np.array(raw) / np.sum(raw, axis=1, keepdims=True)
    options, terms = {"sample_weight": weight, "labels": range(4)}, {"type": "categorical", "width": 4}
    full = brier_score_loss(outcomes, stated, scale_by_half=False, **options)
    assert score(cases, terms, brier_scale="full") == pytest.approx(full)
    assert score(cases, terms) == pytest.approx(full / 2)
    assert score(cases, terms, metric="log", log_base="2") == pytest.approx(
        log_loss(outcomes, stated, **options) / np.log(2)
    )
