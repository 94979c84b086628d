"""A question's page and the list of questions show what was typed."""

import json
import re
from itertools import combinations

import pytest
from django.db import DatabaseError, transaction

from markets.domain.numbers import stated_amount, stated_percent
from markets.domain.types import ORDERED
from markets.forecasts.forms import forecast_form
from markets.models import Forecast, Guesses
from markets.tournaments.deleting import delete_tournament
from tests.harness.factories import account, api, ask, downloaded_data, forecast

DAYS = [f"2027-03-{day:02}" for day in range(1, 29)]
GUESSED = [
    ({"edges": list(range(0, 101, 10))}, ["20", "43.5", "80"]),
    ({"edges": list(range(-100, 101))}, ["-12.5", "0", "3"]),
    ({"edges": list(range(0, 2001, 100))}, ["900", "1500", "3000"]),
    ({"edges": list(range(0, 201, 5))}, ["410", "420", "430"]),
    ({"edges": [f"{day} 12:00" for day in DAYS]}, ["2027-03-05T08:00", "2027-03-11T09:30", "2027-03-25T10:00"]),
    ({"edges": DAYS}, ["2027-03-05", "2027-03-11", "2027-03-25"]),
    ({"options": list("abcdefghij")}, ["2", "2", "7"]),
]


@pytest.fixture
def ann(client, db):
    client.force_login(account("ann"))
    return client


def shown_in(form):
    return [str(field.value()) for field in form.value_fields()]


def test_typed_digits_stay_and_worked_out_ones_are_rounded():
    assert list(map(stated_percent, [0.1235, 0.07, 1, 0, 0.999999, 1e-7, 1 / 3])) == (
        ["12.35%", "7%", "100%", "0%", "99.9999%", "0.00001%", "33.3%"]
    )
    assert list(map(stated_amount, [999999.6, 1e15, -0.00002, 0.1 + 0.2, 1e6 - 1 / 3, 10 / 3])) == (
        ["999,999.6", "1,000,000,000,000,000", "-0.00002", "0.3", "1,000,000", "3.33333"]
    )


@pytest.mark.parametrize(
    ("terms", "typed", "said"),
    [
        ({}, ["12.35"], "12.35%"),
        ({"type": "categorical", "options": ["a", "b"]}, ["0", "100"], "a 0%, b 100%"),
        (
            {"type": "numeric", "quantiles": [0.05, 0.25, 0.5, 0.75, 0.95], "baseline": [1, 2, 3, 4, 5]},
            ["0", "2.5", "40", "700", "999999.6"],
            "0 to 999,999.6, median 40 (25% below 2.5; 75% below 700)",
        ),
    ],
)
def test_a_forecast_reads_as_typed_and_fills_the_next_form(ann, cup, terms, typed, said):
    url = ask(cup, **terms).get_absolute_url()
    page = ann.post(url, {f"value{number}": text for number, text in enumerate(typed)}, follow=True)
    assert (f"<b>{said}</b>" in page.text, shown_in(page.context["form"])) == (True, typed)
    assert f"You said <b>{said}</b>" in ann.get("/t/cup/questions/").text


def guess(client, question, typed):
    url, sent = question.get_absolute_url(), dict(zip(["low", "middle", "high"], typed, strict=True))
    previewed = re.search('name="previewed" value="(.*?)"', client.post(url, sent).text)[1]
    return client.post(url, sent | {"previewed": previewed}, follow=True)


@pytest.mark.parametrize(("terms", "typed"), GUESSED)
def test_three_guesses_come_back_as_typed(ann, cup, terms, typed):
    assert shown_in(guess(ann, ask(cup, type="ordered", **terms), typed).context["form"]) == typed


def test_a_forecast_without_guesses_leaves_them_blank_and_says_why(ann, cup):
    question = ask(cup, type="ordered", edges=list(range(10)))
    assert "no guesses to start from" not in guess(ann, question, [1, 2, 4]).text
    forecast("ann", question, *[1 / 11] * 11)
    page = ann.get(question.get_absolute_url())
    assert (page.context["form"].initial, "no guesses to start from" in page.text) == ({}, True)


def test_guesses_are_their_authors_cannot_be_edited_and_go_with_the_tournament(client, cup, organiser):
    question = ask(cup, type="ordered", edges=list(range(0, 101, 10)))
    client.force_login(organiser)
    guess(client, question, ["1,234.5", 2000, 3000])
    assert json.loads(downloaded_data(client))["forecasts"][0]["guesses"] == [1234.5, 2000, 3000]
    client.force_login(account("bo"))
    seen = client.get(question.get_absolute_url()).text + downloaded_data(client)
    assert "234.5" not in seen + api(account("bo")).get("/api/v1/forecasts/").text
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Guesses.objects.update(values=[1, 2, 3])
    delete_tournament(cup, organiser)
    assert not Guesses.objects.exists()


@pytest.mark.parametrize(
    ("terms", "typed", "middle"),
    [
        ({"edges": list(range(10))}, [1, 2, 4], 2),
        ({"edges": [edge + 0.5 for edge in range(10)]}, [1, 2, 4], 2),
        ({"edges": [0, 1, 2, 3, 5, 10, 20, 50]}, [1, 2, 14], 2),
        ({"edges": DAYS}, ["2027-03-02", "2027-03-03", "2027-03-09"], 2),
        ({"options": list("abcdefghij")}, [1, 2, 4], 2),
    ],
)
def test_a_count_is_as_likely_below_its_middle_guess_as_above(cup, terms, typed, middle):
    question = ask(cup, type="ordered", **terms)
    form = forecast_form(question, dict(zip(["low", "middle", "high"], typed, strict=True)))
    assert form.is_valid()
    assert sum(form.values()[:middle]) == pytest.approx(sum(form.values()[middle + 1 :]), abs=2e-6)


def test_round_guesses_read_back_in_their_own_bins(cup):
    question = ask(cup, type="ordered", edges=list(range(0, 201, 5)))
    for low, middle, high in combinations(range(10, 200, 10), 3):
        form = forecast_form(question, {"low": low, "middle": middle, "high": high})
        assert form.is_valid()
        assert ORDERED.forecast_phrase(question.terms, form.values()) == (
            f"median over {middle - 5}, up to {middle}; 80% sure of over {low - 5}, up to {high}"
        )


def test_many_quantiles_can_all_be_read(ann, cup):
    levels = [number / 20 for number in range(1, 20)]
    question = ask(cup, type="numeric", quantiles=levels, baseline=levels)
    forecast("ann", question, *range(1000, 1019))
    assert '<td class="n">1,003</td>' in ann.get(question.get_absolute_url()).text


def test_the_whole_of_a_long_history_can_be_read(ann, cup):
    question = ask(cup)
    for number in range(1, 13):
        forecast("ann", question, number / 100)
    assert "1–10 of your 12" in ann.get(question.get_absolute_url()).text
    older = ann.get(question.get_absolute_url() + "?own=2")
    assert ("<b>1%</b>" in older.text, shown_in(older.context["form"])) == (True, ["12"])


def test_a_withdrawal_keeps_its_reasoning(ann, cup):
    question = ask(cup)
    sent = {"value0": "700", "rationale": "I misread it.", "withdraw": ""}
    refused = ann.post(question.get_absolute_url(), sent)
    assert (list(refused.context["form"].errors), "I misread it." in refused.text) == (["__all__"], True)
    forecast("ann", question, 0.7)
    ann.post(question.get_absolute_url(), sent)
    withdrawal = question.forecasts.in_order().last()
    assert (withdrawal.stated, withdrawal.shown_rationale) == ((), "I misread it.")
    assert "You withdrew" in ann.get("/t/cup/questions/").text


def test_withdrawing_from_a_stale_tab_adds_nothing(ann, cup):
    question = ask(cup)
    forecast("ann", question, 0.7), forecast("ann", question)
    page = ann.post(question.get_absolute_url(), {"value0": "70", "rationale": "Unsure.", "withdraw": ""}).text
    assert ("already withdrawn" in page, "Unsure." in page, Forecast.objects.count()) == (True, True, 2)


def test_the_list_shows_nobody_elses_answer(ann, cup):
    forecast("bo", ask(cup), 0.37)
    page = ann.get("/t/cup/questions/").text
    assert ("Not answered yet" in page, "37%" in page) == (True, False)
