"""A question cannot come and go before rivals can answer it, or gain a price once they have."""

import pytest
import time_machine

from markets.domain.errors import Conflict, Refused
from markets.models import Source
from markets.questions.asking import update_question
from markets.questions.releases import publish_questions
from markets.record.entries import public_changes
from markets.rounds.rules import checked_rule, state_rule
from markets.venues.sources import save_source
from tests.harness.factories import ask, days, forecast, settle

SECOND = 1 / 86_400
SHORT_WAYS = {
    "asked": lambda cup: ask(cup, closes_at=days(20 * SECOND)),
    "scheduled": lambda cup: ask(cup, release_at=days(3), closes_at=days(3 + 20 * SECOND)),
    "edited": lambda cup: update_question(ask(cup), closes_at=days(20 * SECOND)),
    "published": lambda cup: publish_questions(
        cup.questions.filter(pk=ask(cup, published=False, closes_at=days(20 * SECOND)).pk)
    ),
}


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


@pytest.mark.parametrize("way", SHORT_WAYS.values(), ids=SHORT_WAYS)
def test_every_question_of_a_benchmark_leaves_the_rules_time(cup, way):
    state_rule(cup, checked_rule(venues=["manifold"]), "2030-01-01")
    with pytest.raises(Refused, match="at least 24 hours to answer"):
        way(cup)
    assert ask(cup, closes_at=days(1)).published


@pytest.mark.parametrize("had_json_source", [False, True])
def test_a_market_cannot_be_linked_once_the_forecasts_are_in(cup, had_json_source):
    question = ask(cup)
    source = Source(question=question)
    if had_json_source:
        reading = {"url": "https://example.org/", "expression": "mm", "comparison": ">", "threshold": "0"}
        save_source(source, kind="json", read_from="deadline", **reading)
    forecast("ann", question, 0.1)
    with pytest.raises(Conflict, match="or having none"):
        save_source(source, kind="manifold", market="m1")


def test_a_short_question_is_on_record_though_it_got_the_first_forecast(cup):
    ask(cup, key="plain")
    forecast("friend", ask(cup, key="heads", weight=1000, weight_reason="Big.", closes_at=days(2 * SECOND)), 1)
    [entry] = public_changes(cup)
    assert entry.summary({}, {}) == "“heads” was asked, with weight 1,000 and 2 seconds to answer."


def test_the_record_says_that_a_dispute_shut_a_question(cup):
    settle(ask(cup, key="rain", closes_at=days(3)), "disputed")
    assert public_changes(cup)[0].summary({}, {}) == "“rain” was disputed. That shut it 3 days early."
