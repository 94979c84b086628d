"""To forecast, as a browser without JavaScript sends it, and as its script does."""

import re

import pytest
from django.conf import settings
from django.utils import timezone

from accounts.arrival import ARRIVED_AT
from markets.models import Forecast
from markets.questions.asking import delete_question
from markets.tournaments.running import finish_tournament, update_tournament
from tests.harness.factories import account, ask, days, forecast, settle

SHEET = "/t/cup/forecast/"
MATCH = {"type": "categorical", "options": ["home", "draw", "away"]}


@pytest.fixture(autouse=True)
def _signed_in(client, db):
    client.force_login(account("ann"))


def card(question, *values, **fields):
    boxes = {f"value{number}": value for number, value in enumerate(values)} | fields
    return {f"q{question.pk}-{name}": value for name, value in boxes.items()}


def stored():
    return {each.question.title: each.stated for each in Forecast.objects.all()}


def test_one_submit_stores_every_filled_card_at_the_moment_it_arrived(client, cup):
    questions = [ask(cup, f"Q{number}") for number in range(11)]
    sent = card(questions[10], "", rationale=" ")
    for number, question in enumerate(questions[:10]):
        sent |= card(question, number)
    page = client.post(SHEET, sent, follow=True)
    assert stored() == {f"Q{number}": (number / 100,) for number in range(10)}
    assert len({each.submitted_at for each in Forecast.objects.all()}) == 1
    assert ("Saved 10 forecasts" in page.text, "1 left" in page.text, "errorlist" in page.text) == (True, True, False)


def test_a_card_counts_if_its_deadline_passed_only_while_it_waited(client, cup):
    question, arrived_at = ask(cup), timezone.now()
    cup.questions.update(closes_at=arrived_at)
    client.post(SHEET, card(question, 70), **{ARRIVED_AT: arrived_at})
    assert question.forecasts.get().submitted_at == arrived_at


def test_bad_cards_keep_their_text_and_hold_back_no_other(client, cup):
    good, match, wordy = ask(cup, "Good"), ask(cup, "Match", **MATCH), ask(cup, "Wordy")
    closed, gone = ask(cup, "Closed", closes_at=days(-1)), ask(cup, "Gone")
    guests = ask(cup, "Guests", type="numeric", baseline=[0, 100])
    sent = card(good, 7) | card(match, 50, 30, 10, rationale="Home form.") | card(wordy, "", rationale="Only words.")
    sent |= card(closed, 60, rationale="Too slow.") | card(guests, 30, 10) | card(gone, 5, rationale="In vain.")
    delete_question(gone)
    page = client.post(SHEET, sent)
    assert stored() == {"Good": (0.07,)}
    assert {each.question.title: each.form.errors for each in page.context["cards"]} == {
        "Closed": {"__all__": ["This question no longer takes forecasts, so this was not saved."]},
        "Match": {"__all__": ["The probabilities add up to 90%, not to 100%."]},
        "Wordy": {"value0": ["Enter a percentage from 0 to 100."]},
        "Guests": {"value1": ["This cannot be less than the number before it, 30."]},
    }
    for text in ("Home form.", "Only words.", "Too slow.", "In vain.", 'value="50"', "4 not saved"):
        assert text in page.text


def test_a_blank_option_is_zero_unless_all_are_blank(client, cup):
    match, wordy = ask(cup, "Match", **MATCH), ask(cup, "Wordy", **MATCH)
    page = client.post(SHEET, card(match, 70, "", 30) | card(wordy, "", "", "", rationale="Only words."))
    assert (stored(), "Give at least one option a percentage." in page.text) == ({"Match": (0.7, 0, 0.3)}, True)


def test_new_guesses_are_stored_even_if_they_make_the_same_distribution(client, cup):
    guests = ask(cup, type="ordered", edges=list(range(0, 101, 10)))
    for low in (410, 510, 510):
        sent = card(guests, low=low, middle=low + 10, high=low + 20) | {"in_place": guests.pk}
        previewed = re.search('-previewed" value="(.*?)"', client.post(SHEET, sent).json()["html"])[1]
        assert f'value="{low}"' in client.post(SHEET, sent | card(guests, previewed=previewed)).json()["html"]
    assert [each.guessed for each in Forecast.objects.in_order()] == [[410, 420, 430], [510, 520, 530]]


def test_a_preview_stores_no_card_and_loses_none(client, cup):
    rain, guests = ask(cup), ask(cup, "Guests", type="ordered", edges=list(range(0, 101, 10)))
    sent = card(rain, 61) | card(guests, low=20, middle=40, high=80)
    page = client.post(SHEET, sent | card(guests, preview=""))
    assert (stored(), 'value="61"' in page.text) == ({}, True)
    client.post(SHEET, sent | card(guests, previewed=re.search('-previewed" value="(.*?)"', page.text)[1]))
    assert len(stored()) == 2


def test_a_card_saved_in_place_is_not_stored_again_with_the_rest(client, cup):
    rain, snow = ask(cup), ask(cup, "Snow?")
    sent = card(rain, "12.35", rationale="<b>Clouds</b>")
    reply = client.post(SHEET, sent | {"in_place": rain.pk}).json()
    assert (reply["left"], "Saved: <b>12.35%" in reply["html"], "<b>Clouds" in reply["html"]) == (1, True, False)
    client.post(SHEET, sent | card(snow, 1))
    assert Forecast.objects.count() == 2


def test_a_draft_takes_nothing_and_shows_nothing(client, cup):
    draft = ask(cup, "Secret?", published=False)
    assert client.post(SHEET, card(draft, 5) | {"in_place": draft.pk}).status_code == 404
    assert ("Secret?" in client.post(SHEET, card(draft, 5)).text, stored()) == (False, {})


def test_the_next_questions_skip_none_after_some_are_answered(client, cup):
    deadline = days(3)
    questions = [ask(cup, f"Q{number}", closes_at=deadline) for number in range(23)]
    last_seen = client.get(SHEET).context["continues_after"]
    forecast("ann", questions[0], 0.5)
    page = client.post(SHEET, card(questions[1], 5) | {"after": last_seen.pk}, follow=True)
    assert (page.context["page"], page.context["left"]) == (questions[20:], 21)


def test_the_largest_sheet_can_be_sent(client, cup):
    for width in (100, *[40] * 19):
        ask(cup, type="categorical", options=[f"o{number}" for number in range(width)])
    page = client.get(SHEET).text
    names = re.findall(r'<(?:input|textarea)[^>]* name="(q[^"]*)"', page)
    assert (len(names), page.count("too long for the sheet")) == (19 * 41, 1)
    assert len(names) + 41 < settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    client.post(SHEET, dict.fromkeys(names, "2.5"))
    assert Forecast.objects.count() == 19
    assert client.post(SHEET, {f"q{number}-value0": 1 for number in range(1, 22)}).status_code == 400


def test_an_empty_sheet_offers_no_update_to_someone_who_cannot_make_one(client, cup):
    question = ask(update_tournament(cup, entry="invited"))
    page = client.get("/t/cup/forecast/").text
    assert ("Only people who are invited" in page, "To update a forecast" in page) == (True, False)
    settle(question), finish_tournament(update_tournament(cup, entry="open"))
    page = client.get("/t/cup/forecast/").text
    assert ("This tournament has finished" in page, "To update a forecast" in page) == (True, False)
