"""Making, drawing and resolving ordered questions, as someone in a hurry does it."""

import pytest

from markets.domain.terms import Terms
from markets.forecasts.views.distribution_chart import distribution_chart
from tests.harness.factories import ask


@pytest.fixture
def resolve_guests(client, cup, organiser):
    question = ask(cup, type="ordered", edges=[1000, 2000], unit="guests")
    client.force_login(organiser)

    def post(outcome, value):
        answers = {"outcome": outcome, "number": value, "known_at": "now", "evidence": "Counted.", "replaces": 0}
        page = client.post(f"/admin/scoring/queuedquestion/{question.pk}/change/", answers | {"confirm": "1"})
        question.refresh_from_db()
        return page.text, question.outcome

    return post


def test_a_value_beside_another_choice_is_not_dropped(resolve_guests):
    page, outcome = resolve_guests("lowest", "1500")
    assert "To use this value" in page and outcome == ""
    assert resolve_guests("lowest", "")[1] == "lowest"


def test_a_value_is_read_as_the_page_prints_it_and_a_doubtful_one_is_asked_about(resolve_guests):
    page, outcome = resolve_guests("|number", "1.500")
    assert "Write 1500 or 1.5." in page and outcome == ""
    assert resolve_guests("|number", "1,500 guests")[1] == "1500"


def test_a_form_that_comes_back_shows_all_that_was_typed(client, cup, organiser):
    client.force_login(organiser)
    url = "/t/cup/manage/questions/new/"
    untouched = {field.name: field.value() or "" for field in client.get(url).context["form"]}

    def unfolded(**typed):
        form = client.post(url, untouched | typed).context["form"]
        return [section.heading for section in form.sections() if section.heading and section.is_open]

    assert unfolded() == []
    assert unfolded(type="ordered", options="low | high") == ["Not yes or no? Choose a type"]


def test_a_forecast_above_the_axis_is_not_drawn_as_if_it_were_at_the_top():
    terms = Terms("q", type="ordered", options=("low", "mid", "high"))
    chart = distribution_chart(terms, "", [0.4, 0.3, 0.3], {}, [[0.8, 0.2, 0]])
    assert (0, "40%") in chart.ticks
    assert chart.faint_lines == ["M0 0V0M333.33 0V50.0H666.67V100.0H1000.0"]
