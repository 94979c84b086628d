"""What every entry in the table of types must do."""

from dataclasses import replace

import numpy as np
import pytest

from markets.domain.errors import Refused
from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.terms import TERM_NAMES, Terms
from markets.domain.types import TYPES, type_of
from markets.domain.types.base import ProbabilityType, QuestionType
from markets.domain.validity import check_forecast, check_terms, read_outcome

DATES = ("2027-03-01T23:59:59.999999Z", "2027-03-08T23:59:59.999999Z")
# Terms whose baseline is a valid forecast, and an outcome.
SAMPLES = [
    (Terms("q", type="binary", baseline=(0.3,)), "yes"),
    (Terms("q", type="categorical", options=("a", "b", "c"), baseline=(0.33, 0.33, 0.33)), "b"),
    (Terms("q", type="ordered", options=("low", "mid", "high"), baseline=(0.2, 0.3, 0.5)), "mid"),
    (Terms("q", type="ordered", edges=(10.0, 20.0), unit="kg", baseline=(0.2, 0.3, 0.5)), "20"),
    (Terms("q", type="ordered", edges=DATES, baseline=(0.2, 0.3, 0.5)), "2027-03-04T12:00:00Z"),
    (Terms("q", type="numeric", quantiles=(0.05, 0.95), baseline=(1, 9)), "2.5"),
]
samples = pytest.mark.parametrize(("terms", "outcome"), SAMPLES)


def test_every_type_has_a_sample_and_says_how_it_is_scored():
    assert {terms.type for terms, _ in SAMPLES} == TYPES.keys()
    for kind in TYPES.values():
        assert isinstance(kind, ProbabilityType) != kind.takes_quantiles
        assert {*kind.own_terms, *kind.defaults} <= set(TERM_NAMES)


def test_a_type_with_a_part_missing_cannot_be_made():
    class Unfinished(QuestionType):
        name = "unfinished"

    with pytest.raises(TypeError, match="outcome_number"):
        Unfinished()


@samples
def test_forecasts(terms, outcome):
    check_terms(terms)
    kind = type_of(terms)
    assert len(set(kind.labels(terms))) == kind.width(terms) == len(terms.baseline)
    assert forecast_phrase(terms, terms.baseline)
    for bad in [(*terms.baseline, 0), (float("nan"), *terms.baseline[1:]), (1e16, *terms.baseline[1:])]:
        with pytest.raises(Refused):
            check_forecast(terms, bad)


@samples
def test_outcomes_read_back_as_they_are_stored(terms, outcome):
    for stored in (outcome, *type_of(terms).named_outcomes(terms)):
        assert read_outcome(terms, f" {stored.upper()} ") == stored
        assert np.isfinite(type_of(terms).outcome_number(terms, stored))
        assert outcome_phrase(terms, stored)
    with pytest.raises(Refused, match="no outcome of this question"):
        read_outcome(terms, "perhaps")


@pytest.mark.parametrize("terms", [terms for terms, _ in SAMPLES if not type_of(terms).takes_quantiles])
def test_events_are_linear_and_the_worst_brier_score_is_1(terms):
    kind = type_of(terms)
    distribution = kind.distribution(np.array([terms.baseline]))
    outcomes = distribution.shape[1]
    happened = kind.events(np.eye(outcomes))
    assert kind.events(distribution) == pytest.approx(distribution @ happened)
    assert max(((one - other) ** 2).sum() for one in happened for other in happened) * kind.brier_weight(outcomes) == 1


@samples
def test_another_types_terms_are_refused(terms, outcome):
    foreign = {"options": ("x", "y"), "edges": (1.0,), "quantiles": (0.5,), "unit": "kg", "scale": 2.0}
    for name in foreign.keys() - set(type_of(terms).own_terms):
        with pytest.raises(Refused, match=f"has no {name}"):
            check_terms(replace(terms, **{name: foreign[name]}))
