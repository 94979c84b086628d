from datetime import date, datetime, timedelta

import pytest

from markets.metaculus.types import METACULUS_TYPES
from markets.models import Forecast
from markets.tournaments.running import create_tournament
from tests.harness.factories import account, api, ask, errors, forecast, settle

API = "/api/metaculus/"
PREDICTIONS = f"{API}questions/forecast/"


def dates(first, days_apart, count):
    return [str(date.fromisoformat(first) + timedelta(days=days_apart * step)) for step in range(count)]


def offered(question):
    return api(account("bot")).get(f"{API}posts/{question.pk}/").json()["question"]


def bots_points(scaling):
    """Metaculus's formula, as its bots apply it."""
    low, high, zero, steps = (
        scaling[name] for name in ("range_min", "range_max", "zero_point", "inbound_outcome_count")
    )
    places = [step / steps for step in range(steps + 1)]
    if zero is None:
        return [low + (high - low) * x for x in places]
    assert zero < low
    ratio = (high - zero) / (low - zero)
    return [low + (high - low) * (ratio**x - 1) / (ratio - 1) for x in places]


@pytest.fixture
def paris(db, organiser):
    """Its clocks change on 30 March and 26 October 2031."""
    return create_tournament(organiser, slug="paris", title="Paris", public=True, timezone="Europe/Paris")


@pytest.mark.parametrize(
    ("edges", "seen_as"),
    [
        ([step / 10 for step in range(-100, 101)], "numeric"),
        ([1.05**step - 7 for step in range(201)], "numeric"),
        ([10, 20, 30], "discrete"),
        ([0, 1, 2, 3, 4], "discrete"),
        ([0, 33.3333, 66.6667, 100], "discrete"),
        ([1, 10, 100], "discrete"),
        ([0, 1, 3, 7], "discrete"),
    ],
)
def test_a_bots_points_are_the_edges(cup, edges, seen_as):
    question = offered(ask(cup, type="ordered", edges=edges, unit="kg"))
    assert (question["type"], question["unit"], question["options"]) == (seen_as, "kg", None)
    assert question["open_lower_bound"] is question["open_upper_bound"] is True
    assert bots_points(question["scaling"]) == pytest.approx(edges, rel=1e-5)
    assert question["scaling"]["continuous_range"] == edges


def test_a_bot_is_told_the_options(cup):
    description = offered(ask(cup, type="ordered", edges=list(range(201))))["description"]
    assert description.endswith("202 options: up to 0; over 0, up to 1; over 1, up to 2; and so on; over 200.")


def test_a_count_is_named_by_its_whole_numbers(cup):
    scaling = offered(ask(cup, type="ordered", edges=[0.5, 1.5, 2.5, 3.5]))["scaling"]
    assert (scaling["nominal_min"], scaling["nominal_max"]) == (1, 3)


@pytest.mark.parametrize(
    ("edges", "seconds_off"),
    [(dates("2031-01-01", 1, 30), 0.001), (dates("2031-03-07", 7, 8), 3600), (dates("2031-01-03", 7, 52), 3600.001)],
)
def test_a_bots_points_are_the_ends_of_the_days(paris, edges, seconds_off):
    asked = ask(paris, type="ordered", edges=edges)
    question = offered(asked)
    assert question["type"] == "date"
    ends = [datetime.fromisoformat(edge).timestamp() for edge in asked.edges]
    assert bots_points(question["scaling"]) == pytest.approx(ends, rel=0, abs=seconds_off)


@pytest.mark.parametrize(
    "terms",
    [
        {"options": ["low", "middling", "high"]},
        {"edges": [10]},
        {"edges": [10, 20]},
        {"edges": [10, 20, 50]},
        {"edges": [100, 200, 301, 400]},
        {"edges": [-1000, -100, -10, -1]},
        {"edges": [*range(200), 201]},
        {"edges": ["2031-01-31", "2031-02-28", "2031-03-31"]},
        {"edges": ["2031-12-31", "2032-12-31", "2033-12-31"]},
        {"edges": dates("2031-03-27", 1, 7)},
    ],
)
def test_without_a_grid_it_is_multiple_choice(paris, terms):
    asked, bot = ask(paris, type="ordered", **terms), api(account("bot"))
    question = offered(asked)
    options = bot.get(f"/api/v1/questions/{asked.pk}/").json()["options"]
    assert (question["type"], question["options"]) == ("multiple_choice", options)
    chances = dict.fromkeys(reversed(options), 0) | {options[0]: 0.25, options[1]: 0.75}
    assert bot.post(PREDICTIONS, [{"question": asked.pk, "probability_yes_per_category": chances}]).status_code == 201
    assert list(Forecast.objects.get().stated) == [0.25, 0.75] + [0] * (len(options) - 2)


def test_cumulative_probabilities_are_stored_by_option_and_read_back(cup):
    asked = ask(cup, type="ordered", edges=[10, 20, 30])
    body = {"question": asked.pk, "continuous_cdf": [0.05, 0.4, 0.7], "probability_yes": None}
    assert api(account("bot")).post(PREDICTIONS, [body]).status_code == 201
    assert list(Forecast.objects.get().stated) == [0.05, 0.35, 0.3, 0.3]
    assert offered(asked)["my_forecasts"]["latest"]["forecast_values"] == [0.05, 0.4, 0.7]


def test_a_history_rises_even_past_an_option_with_no_chance(cup):
    asked = ask(cup, type="ordered", edges=[10, 20, 30])
    forecast("bot", asked, 0.33, 0.66, 0, 0)
    low, middle, high = offered(asked)["my_forecasts"]["latest"]["forecast_values"]
    assert low < middle < high <= 1
    assert [low, middle, high] == pytest.approx([1 / 3, 1, 1], abs=1e-8)


@pytest.mark.parametrize(
    ("fields", "wrong"),
    [
        ({}, "continuous_cdf"),
        ({"continuous_cdf": [step / 200 for step in range(201)]}, "continuous_cdf"),
        ({"continuous_cdf": [0.1, 0.5, 0.4]}, "continuous_cdf"),
        ({"continuous_cdf": [-0.1, 0.5, 0.9]}, "continuous_cdf"),
        ({"continuous_cdf": [10, 50, 90]}, "continuous_cdf"),
        ({"continuous_cdf": [0.1, "half", 0.9]}, "continuous_cdf.1"),
        ({"continuous_cdf": [0.1, 0.5, 0.9], "probability_yes": 0}, "probability_yes"),
    ],
)
def test_a_bad_distribution_stores_nothing(cup, fields, wrong):
    good = {"question": ask(cup).pk, "probability_yes": 0.5}
    bad = {"question": ask(cup, type="ordered", edges=[10, 20, 30]).pk, **fields}
    assert list(errors(api(account("bot")).post(PREDICTIONS, [good, bad]))) == [f"1.{wrong}"]
    assert not Forecast.objects.exists()


@pytest.mark.parametrize(
    ("terms", "outcome", "resolution"),
    [
        ({"edges": [10, 20, 30]}, "22.5", "22.5"),
        ({"edges": [10, 20, 30]}, "lowest", "below_lower_bound"),
        ({"edges": [10, 20, 30]}, "highest", "above_upper_bound"),
        ({"edges": dates("2020-01-03", 7, 4)}, "2020-01-12T10:00Z", "2020-01-12T10:00:00Z"),
        ({"edges": [10, 20, 50]}, "20", "over 10, up to 20"),
        ({"edges": [10, 20, 50]}, "highest", "over 50"),
        ({"edges": [10, 20, 50]}, "annulled", "annulled"),
        ({"edges": [10, 20, 50]}, "disputed", None),
        ({"options": ["lowest", "other"]}, "lowest", "lowest"),
    ],
)
def test_resolutions(cup, terms, outcome, resolution):
    asked = ask(cup, type="ordered", **terms)
    settle(asked, outcome)
    assert offered(asked)["resolution"] == resolution


def test_the_filter_finds_each_question_under_the_type_that_it_is_offered_as(cup):
    ordered = [list(range(201)), [10, 20, 30], dates("2031-01-03", 7, 4), [10, 20, 50]]
    numeric, discrete, when, uneven = (ask(cup, type="ordered", edges=edges).pk for edges in ordered)
    named, binary = ask(cup, type="ordered", options=["low", "high"]).pk, ask(cup).pk
    found = {
        each.name: [post["id"] for post in api().get(f"{API}posts/?forecast_type={each.name}").json()["results"]]
        for each in METACULUS_TYPES
    }
    assert found == {
        "binary": [binary],
        "numeric": [numeric],
        "discrete": [discrete],
        "date": [when],
        "multiple_choice": [named, uneven],
    }
