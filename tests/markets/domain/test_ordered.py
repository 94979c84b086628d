from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markets.domain.errors import Refused
from markets.domain.terms import Terms
from markets.domain.types import ORDERED
from markets.domain.types.ordered import even_edges, read_edges
from markets.domain.validity import check_forecast, check_terms, read_outcome
from markets.forecasts.guesses import from_guessed_count, from_guesses

PARIS = ZoneInfo("Europe/Paris")


def ordered(*edges, **terms):
    return Terms("q", type="ordered", edges=tuple(read_edges(edges, PARIS)), zone=PARIS, **terms)


def option(terms, text):
    return ORDERED.outcome_number(terms, read_outcome(terms, text))


def test_a_value_on_an_edge_belongs_to_the_option_below():
    terms = ordered(10, "20", 30, unit="kg")
    assert ORDERED.labels(terms) == ("up to 10 kg", "over 10 kg, up to 20 kg", "over 20 kg, up to 30 kg", "over 30 kg")
    texts = ["-5", "10", "10.0001", "30", "31", "lowest", "Highest", "over 30 kg"]
    assert [option(terms, text) for text in texts] == [0, 0, 1, 2, 3, 0, 3, 3]


def test_a_date_alone_is_the_end_of_that_day_in_the_tournaments_zone():
    terms = ordered("2027-03-01", "2027-04-01")
    assert terms.edges == ("2027-03-01T22:59:59.999999Z", "2027-04-01T21:59:59.999999Z")
    assert ORDERED.labels(terms) == ("by 1 Mar 2027", "after 1 Mar 2027, by 1 Apr 2027", "after 1 Apr 2027")
    texts = ["2027-03-01", "2027-03-01 23:30", "2027-03-01T23:30Z", "2027-04-02"]
    assert [option(terms, text) for text in texts] == [0, 0, 1, 2]


def test_a_date_that_an_edge_cuts_through_needs_its_time():
    with pytest.raises(Refused, match="Give the time too"):
        option(ordered("2027-03-01 12:00"), "2027-03-01")
    assert option(ordered("2027-03-01 00:00"), "2027-03-01") == 1


@pytest.mark.parametrize(
    ("edges", "terms", "message"),
    [
        ((20, 10), {}, "higher, or later"),
        ((10, 10), {}, "higher, or later"),
        ((10, "2027-03-01"), {}, "all numbers, or all dates"),
        (("nan",), {}, "finite"),
        (("soon",), {}, "neither a number"),
        (range(202), {}, "at most 201"),
        ((), {}, "needs options"),
        ((1,), {"options": ("a", "b")}, "one or the other"),
        (("2027-03-01",), {"unit": "days"}, "no unit"),
    ],
)
def test_bad_edges(edges, terms, message):
    with pytest.raises(Refused, match=message):
        check_terms(ordered(*edges, **terms))


def test_a_range_is_cut_into_round_edges_and_whole_days():
    assert even_edges("0", "0.3", 3, PARIS) == [0, 0.1, 0.2, 0.3]
    assert even_edges("2027-03-22", "2027-04-05", 2, PARIS) == read_edges(
        ["2027-03-22", "2027-03-29", "2027-04-05"], PARIS
    )
    assert even_edges("2027-03-01 08:00", "2027-03-01 09:00", 2, PARIS)[1] == "2027-03-01T07:30:00Z"


def test_three_guesses_are_the_10th_50th_and_90th_percentiles():
    at_or_below = np.cumsum(from_guesses(range(0, 101, 10), 20, 30, 80))
    assert at_or_below[[2, 3, 8, -1]] == pytest.approx([0.1, 0.5, 0.9, 1], abs=1e-5)


def test_guesses_far_outside_the_range_or_all_alike_make_a_valid_forecast():
    assert from_guesses([0, 1], 1e14, 1e14 + 1, 1e15) == [1e-6, 1e-6, 0.999998]
    assert from_guessed_count(range(8), 4, 4, 4)[4] == pytest.approx(80 / 82, abs=1e-6)
    with pytest.raises(Refused, match="between the low and the high"):
        from_guesses([0, 1], 3, 2, 1)


@given(st.lists(st.integers(0, 200), min_size=3, max_size=3).map(sorted), st.sampled_from([1, 10, 1000]))
def test_each_guess_lies_in_the_option_that_holds_its_percentile(guesses, per_unit):
    made = [from_guessed_count(range(201), *guesses)]
    if len(set(guesses)) == 3:
        made.append(from_guesses([edge / per_unit for edge in range(201)], *(each / per_unit for each in guesses)))
        assert sum(made[0][: guesses[1]]) == pytest.approx(sum(made[0][guesses[1] + 1 :]), abs=2e-6)
    for values in made:
        at_or_below = np.cumsum(values).round(9)
        assert (min(values) >= 1e-6, at_or_below[-1]) == (True, 1)
        assert np.searchsorted(at_or_below, [0.1, 0.5, 0.9]).tolist() == guesses


def test_equal_guesses_are_told_to_differ():
    with pytest.raises(Refused, match="must differ"):
        from_guesses([0.5, 1.5], 0, 0, 3)


@pytest.mark.parametrize(("low", "high"), [("100", "0"), ("5", "5"), ("2027-04-01", "2027-03-01")])
def test_a_range_that_runs_backwards(low, high):
    with pytest.raises(Refused, match="The range must end higher"):
        even_edges(low, high, 4, PARIS)


def test_a_forecast_of_the_wrong_length_is_shown_options_that_can_be_told_apart():
    with pytest.raises(Refused, match="3 probabilities, for up to 10; over 10, up to 20; over 20 in that order"):
        check_forecast(ordered(10, 20), [0.5, 0.5])
