"""Every number that a person types is read in one way."""

import pytest
from django.forms import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from markets.domain.numbers import (
    amount,
    exact_amount,
    number_text,
    percent,
    percent_to_edit,
    stated_amount,
    stated_percent,
)
from markets.models import Forecast
from markets.questions.forms.resolutions import VALUE, ResolutionForm
from markets.rounds.forms import RuleForm
from markets.web.boxes import AmountField, PercentField
from markets.web.fields import ShareField, WholeNumberField
from tests.harness.factories import account, ask


@pytest.mark.parametrize(
    ("field", "readings"),
    [
        (AmountField(), {"2,5": 2.5, "3,000": 3000, "0,125": 0.125, "1234,567": 1234.567, "1.125": 1.125, ",5": 0.5}),
        (AmountField(), {"1.234,5": 1234.5, "1.000.000": 1e6, "1\u202f000,5": 1000.5, "1’000": 1000, "−2e3": -2000}),
        (AmountField(unit="m2"), {"1,500 M2": 1500, "12": 12}),
        (AmountField(unit="000"), {"5000": 5000}),
        (PercentField(), {"2,5": 0.025, "33,333": 0.33333, "12.500": 0.125, "7 %": 0.07, "٧٠": 0.7}),
        (ShareField(), {"0,3": 0.3, "7%": 0.07, "1.000": 1}),
        (WholeNumberField(), {"1,000": 1000, "12.0": 12}),
    ],
)
def test_what_a_text_means(field, readings):
    assert {text: field.clean(text) for text in readings} == readings


@pytest.mark.parametrize("field", [AmountField(), PercentField(), ShareField(), WholeNumberField()])
@pytest.mark.parametrize("text", ["1,2,3", "1 5", "1_000", "nan", "inf", "1e999", "-", ".", "2²", "5k", "1-2", "\0"])
def test_what_is_no_number_is_refused(field, text):
    with pytest.raises(ValidationError):
        field.clean(text)


@given(st.floats(-1e15, 1e15) | st.integers(-(10**7), 10**7).map(lambda number: number / 1000))
def test_an_amount_reads_back_as_any_page_prints_it(value):
    for text in (amount(value), exact_amount(value), stated_amount(value), number_text(value)):
        assert AmountField(unit="kg").clean(f"{text} kg") == float(text.replace(",", ""))


@given(st.floats(0, 1))
def test_a_percentage_reads_back_as_any_page_prints_it(value):
    assert PercentField().clean(percent_to_edit(value)) == value
    for text in (percent(value), stated_percent(value)):
        assert PercentField().clean(text) == pytest.approx(float(text[:-1]) / 100)


def test_a_comma_is_asked_about_beside_a_decimal_comma(client, cup):
    client.force_login(account("ann"))
    url = ask(cup, type="numeric", baseline=[0, 5]).get_absolute_url()
    journal = {"claim": "Rain", "due": "2900-01-01", "low": "0,5", "high": "1,125"}
    for page in (client.post(url, {"value0": "0,5", "value1": "1,125"}), client.post("/journal/", journal)):
        assert "Write 1125 or 1.1250." in page.text
    assert not Forecast.objects.exists()


@pytest.mark.parametrize(
    ("terms", "low", "high"),
    [
        ({"unit": "%", "baseline": [1, 5]}, "3,125%", "4,375%"),
        ({"unit": "guests", "baseline": [0, 5000]}, "1.125", "2.375"),
        ({"baseline": [0, 5]}, "1.125", "2.500,5"),
    ],
)
def test_a_reading_that_the_question_speaks_against_is_asked_about(client, cup, organiser, terms, low, high):
    client.force_login(organiser)
    question = ask(cup, type="numeric", **terms)
    assert "thousands or decimals?" in client.post(question.get_absolute_url(), {"value0": low, "value1": high}).text
    assert not Forecast.objects.exists()
    resolving = ResolutionForm(question, {"outcome": VALUE, "number": low, "evidence": "Seen.", "replaces": 0})
    assert resolving.is_valid() == (high == "2.500,5")


@given(st.integers(1000, 999_999), st.sampled_from(".,"), st.sampled_from([(), [0.1], [5], [5000]]))
def test_either_answer_to_the_question_is_then_taken(digits, mark, landmarks):
    field = AmountField(landmarks)
    field.beside = ["0,5"]
    with pytest.raises(ValidationError) as doubt:
        field.clean(f"{digits // 1000}{mark}{digits % 1000:03}")
    answers = doubt.value.message.partition("Write ")[2].removesuffix(".").split(" or ")
    assert list(map(field.clean, answers)) == [digits, digits / 1000]


@pytest.mark.parametrize("edges", ["100,200,300", "10, 20"])
def test_edges_with_commas_between_them_get_a_hint(client, cup, organiser, edges):
    client.force_login(organiser)
    page = client.post("/t/cup/manage/questions/new/", {"title": "Q?", "closes_at": "2900-01-01", "edges": edges})
    assert ("Put | between edges" in page.text, cup.questions.count()) == (True, 0)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ({"baseline": "2,5%", "weight": "1,5", "weight_reason": "Big."}, {"baseline": [0.025], "weight": 1.5}),
        (
            {"type": "numeric", "quantiles": "2,5% | 0,975", "baseline": "1,000 | 3,000", "scale": "2,000"},
            {"quantiles": [0.025, 0.975], "baseline": [1000, 3000], "scale": 2000},
        ),
        ({"edges": "0,5 | 2,5"}, {"edges": [0.5, 2.5]}),
        ({"range_from": "1,000", "range_to": "3,000", "bins": "2"}, {"edges": [1000, 2000, 3000]}),
    ],
)
def test_a_questions_numbers(client, cup, organiser, typed, stored):
    client.force_login(organiser)
    client.post("/t/cup/manage/questions/new/", {"title": "Q?", "closes_at": "2900-01-01", "weight": 1} | typed)
    assert cup.questions.values(*stored).get() == stored


def test_a_rules_numbers():
    form = RuleForm(RuleForm().initial | {"min_volume": "10,000", "min_price": "2,5", "every_days": "3,5"})
    assert form.is_valid(), form.errors
    assert (form.rule.min_volume, form.rule.min_price, form.rule.every_days) == (10_000, 0.025, 3.5)


def test_no_form_has_a_browsers_number_box(client, cup, organiser):
    client.force_login(organiser)
    question = ask(cup, type="numeric", baseline=[0, 5])
    for url in [
        *("/journal/", "/t/cup/forecast/", "/t/cup/manage/questions/new/", "/new/", "/new/benchmark/"),
        *(f"/admin/{model}/add/" for model in ("markets/question", "markets/tournament", "scoring/board")),
        f"/admin/markets/tournament/{cup.pk}/change/",
        f"/admin/scoring/queuedquestion/{question.pk}/change/",
    ]:
        page = client.get(url, follow=True)
        assert (page.status_code, 'type="number"' in page.text) == (200, False), url
