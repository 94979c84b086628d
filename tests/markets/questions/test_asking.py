from datetime import UTC, datetime

import pytest
import time_machine

from markets.models import Question
from markets.tournaments.running import create_tournament, update_tournament
from tests.harness.factories import account, ask, days

URL = "/t/cup/manage/questions/new/"


@pytest.fixture
def add(client, cup, organiser):
    update_tournament(cup, timezone="America/New_York")

    def post(**fields):
        return client.post(URL, {"title": "Snow?", "closes_at": "2027-03-01", "weight": "1"} | fields, follow=True)

    with time_machine.travel(datetime(2027, 2, 2, 1, tzinfo=UTC)):
        client.force_login(organiser)
        yield post


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"closes_at": "tomorrow"}, "is open until 2 Feb 2027, 23:59 EST"),
        ({"closes_at": "Tomorrow 9:30"}, "is open until 2 Feb 2027, 09:30 EST"),
        ({"closes_at": "tomorrow 3pm"}, "is open until 2 Feb 2027, 15:00 EST"),
        ({"closes_at": "2027-02-03 12:15 AM"}, "is open until 3 Feb 2027, 00:15 EST"),
        ({"closes_at": "2027-02-03 12pm"}, "is open until 3 Feb 2027, 12:00 EST"),
        ({"closes_at": "2027-01-01"}, "takes no forecasts: its deadline, 1 Jan 2027, 23:59 EST, has passed"),
        ({"release_at": "tomorrow"}, "is hidden until 2 Feb 2027, 00:00 EST"),
        ({"opens_at": "2027-02-10"}, "is hidden until 10 Feb 2027, 00:00 EST"),
        ({"opens_at": "2027-02-10", "release_at": "now"}, "is open until 1 Mar"),
        ({"opens_at": "now", "due_at": "2027-04-01"}, "is open until 1 Mar"),
    ],
)
def test_it_says_what_becomes_of_the_question(add, typed, said):
    assert said in add(**typed).text


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ({"baseline": "30%"}, [0.3]),
        ({"baseline": "0.7 %"}, [0.007]),
        ({"baseline": "0.3"}, [0.3]),
        ({"baseline": "45% | 25% | 30%", "type": "categorical", "options": "a|b|c"}, [0.45, 0.25, 0.3]),
        ({"baseline": "2% | 5%", "type": "numeric", "unit": "%"}, [2, 5]),
    ],
)
def test_a_baseline_can_be_in_percent(add, typed, stored):
    add(**typed)
    assert Question.objects.get().baseline == stored


@pytest.mark.parametrize(
    ("field", "text"),
    [
        *(("baseline", text) for text in ("130%", "%", "nan%", "likely")),
        *(("release_at", text) for text in ("soon", "2027-03-02", "tomorrow 25:00")),
        ("opens_at", "soon"),
    ],
)
def test_a_mistake_is_shown_beside_its_field(add, field, text):
    assert list(add(**{field: text}).context["form"].errors) == [field]
    assert not Question.objects.exists()


def test_a_copy_has_the_terms_but_no_time_that_has_passed(client, cup, add):
    terms = {"type": "ordered", "edges": ["2027-03-01", "2027-04-01"], "baseline": [0.2, 0.3, 0.5], "tags": ["a", "b"]}
    original = ask(cup, criteria="Any.", opens_at=days(-1), weight=2, weight_reason="Hard.", **terms)
    form = client.get(URL, {"copy": original.pk}).context["form"]
    assert [section.is_open for section in form.sections()[1:]] == [True, True, False, True]
    add(**{field.name: field.value() for field in form if field.value() is not None})
    copy = Question.objects.last()
    assert (copy.key, copy.opens_at) == ("will-it-rain-2", None)
    for name in (*terms, "title", "criteria", "closes_at", "weight"):
        assert getattr(copy, name) == getattr(original, name)


def test_only_the_tournaments_own_questions_can_be_copied(client, add):
    theirs = ask(create_tournament(account("rival"), slug="other", title="Other"))
    for number in (theirs.pk, "x", "9" * 30):
        assert client.get(URL, {"copy": number}).status_code == 404


def test_an_empty_form_is_folded(client, add):
    assert not any(section.is_open for section in client.get(URL).context["form"].sections())
