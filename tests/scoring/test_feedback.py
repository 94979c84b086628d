"""An agent's feedback: what it said on each resolved question, and what that lost."""

import pytest
import time_machine

from markets.forecasts.api import pagination
from markets.forecasts.notes import add_note
from markets.questions.resolutions import resolve
from markets.tournaments.running import create_tournament
from scoring.api import feedback
from scoring.services.boards import update_board
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle

FEEDBACK = "/api/v1/tournaments/cup/feedback/"


@pytest.fixture
def cup(organiser):
    return create_tournament(organiser, slug="cup", title="The Cup", public=True, primary_horizon="close")


@pytest.fixture
def pass_the_deadlines():
    with time_machine.travel(days(0)) as clock:
        yield lambda: clock.move_to(days(11))


def feedback_for(name, query=""):
    return api(account(name)).get(FEEDBACK + query).json()


def test_it_has_the_wording_the_outcome_the_reasoning_and_both_losses_newest_first(cup, pass_the_deadlines):
    rain, snow = ask(cup, key="rain", criteria="By the gauge.", baseline=[0.4]), ask(cup, "Snow?", key="snow")
    forecast("ann", rain, 0.6, rationale="Clouds.")
    add_note(forecast("ann", rain, 0.8, rationale="More clouds."), "My report.", True)
    forecast("ann", snow, 0.3)
    pass_the_deadlines()
    settle(snow, "no")
    settle(rain)
    assert [each["loss"] for each in feedback_for("ann")["results"]] == [None, None]
    rescored(cup)

    first, second = feedback_for("ann")["results"]
    assert (first["title"], first["criteria"], first["outcome"]) == ("Will it rain?", "By the gauge.", "yes")
    said = [(each["forecast"], each["rationale"]) for each in first["forecasts"]]
    assert said == [(0.6, "Clouds."), (0.8, "More clouds.")]
    assert first["forecasts"][1]["notes"][0]["text"] == "My report."
    assert (first["loss"], first["baseline_loss"], first["reference"]) == (pytest.approx(0.04), 0.36, None)
    assert (second["key"], second["loss"], second["baseline_loss"]) == ("snow", pytest.approx(0.09), 0.25)


@pytest.mark.parametrize("missing", ["baseline", "adjusted"])
def test_each_page_agrees_with_the_report_card_beside_a_reference(cup, missing, pass_the_deadlines):
    practice = ask(cup, key="practice", weight=0, weight_reason="Practice.")
    reference = forecast("price", practice, 0.5).participant
    board = update_board(cup.boards.get(is_primary=True), reference=reference, missing=missing, needs_price=False)
    questions = [ask(cup, key=f"q{number}") for number in range(5)]
    for number, question in enumerate(questions):
        forecast("ann", question, number / 10)
        if number != 2:
            forecast("price", question, 0.7)
    pass_the_deadlines()
    for question in questions:
        settle(question)
    rescored(cup)

    card = api().get(f"/api/v1/tournaments/cup/leaderboards/{board.slug}/report/?forecaster=ann").json()
    pages = [feedback_for("ann", f"?limit=1&offset={place}")["results"][0] for place in range(5)]
    assert {each["reference"] for each in pages} == {"price"}
    assert {each["key"]: (each["loss"], each["baseline_loss"]) for each in pages} == {
        line["question"]: (line["loss"], line["baseline_loss"]) for line in card["lines"]
    }


def test_it_holds_nothing_sealed_undecided_or_anothers(cup, organiser):
    asked = {key: ask(cup, key=key) for key in ("resolved", "open", "annulled", "taken back")}
    for key, question in asked.items():
        forecast("ann", question, 0.6, rationale=f"Mine, on {key}.")
        forecast("bo", question, 0.123, rationale="A rival's.")
    settle(asked["resolved"])
    settle(asked["annulled"], "annulled")
    settle(asked["taken back"])
    rescored(cup)
    resolve(asked["taken back"], organiser, "", None, "Too soon.")

    page = feedback_for("ann")
    assert [each["key"] for each in page["results"]] == ["resolved"]
    assert not any(text in str(page) for text in ("0.123", "rival", "on open"))
    assert feedback_for("organiser")["results"] == []


def test_a_corrected_outcome_never_comes_with_the_old_loss(cup, pass_the_deadlines):
    forecast("ann", rain := ask(cup), 0.8)
    pass_the_deadlines()
    settle(rain)
    rescored(cup)
    assert feedback_for("ann")["results"][0]["loss"] == pytest.approx(0.04)
    settle(rain, "no")
    assert [(each["outcome"], each["loss"]) for each in feedback_for("ann")["results"]] == [("no", None)]


def test_long_histories_and_long_reasoning_are_bounded(cup, monkeypatch):
    monkeypatch.setattr(feedback, "LATEST_FORECASTS", 2)
    monkeypatch.setattr(pagination, "MOST_TEXT", 10_000)
    for key in "ab":
        question = ask(cup, key=key)
        for chance in (0.1, 0.2, 0.3):
            forecast("ann", question, chance, rationale="x" * 3000)
        settle(question)

    page = feedback_for("ann")
    assert [[each["forecast"] for each in item["forecasts"]] for item in page["results"]] == [[0.2, 0.3]]
    assert [item["key"] for item in api(account("ann")).get(page["next"]).json()["results"]] == ["a"]
