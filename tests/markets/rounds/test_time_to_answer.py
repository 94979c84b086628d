"""No round gives less time than entrants were promised."""

import json
import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from markets.domain.errors import Refused
from markets.files.bundle import Bundle, Mismatch
from markets.files.decoding.sources import InputFile
from markets.rounds.rules import checked_rule, request_round, state_rule, stop_rounds
from scoring.audit.opened_bundle import OpenedBundle
from scoring.audit.rounds import check_rounds, check_rounds_kept
from tests.harness.benchmarks import run_scheduler
from tests.harness.bundles import bundle_of
from tests.harness.factories import api, days

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def markets(venues):
    venues.servers["polymarket"].api.page_size = 100
    return [venues.add("polymarket", number, volume=5000, settles_at=days(300)) for number in range(40)]


def state(tournament, first_round_at="", **terms):
    rule = checked_rule(**{"venues": ["polymarket"], "count": 1, "settles_within_days": 400} | terms)
    stated = state_rule(tournament, rule, first_round_at)
    run_scheduler()
    return stated


def hours_given(tournament):
    return [(each.closes_at - each.opens_at) // HOUR for each in tournament.rounds.order_by("id")]


def record_of(tournament, version=3, tamper=None):
    bundle = Bundle.of(InputFile("bundle.zip", bundle_of(tournament)))
    bundle.version = version
    if tamper:
        rounds = json.loads(bundle.members["rounds.json"])
        tamper(rounds)
        bundle.members["rounds.json"] = json.dumps(rounds).encode()
    return OpenedBundle(bundle)


def test_a_shorter_time_waits_for_a_full_round_of_public_notice(cup, markets, clock, client, verify):
    state(cup)
    clock.shift(DAY)
    stated = state(cup, "now", hours_to_answer=1, every_days=4)
    assert "Rounds that open before" in client.get("/t/cup/rounds/").text
    applies_from = api().get("/api/v1/tournaments/cup/rule/").json()["hours_apply_from"]
    assert applies_from.startswith(f"{stated.stated_at + 7 * DAY:%Y-%m-%dT%H:%M}")
    for _ in range(2):
        clock.shift(4 * DAY)
        run_scheduler()
    assert hours_given(cup) == [24, 24, 24, 1]
    assert "Rounds that open before" not in client.get("/t/cup/rounds/").text
    assert verify(bundle_of(cup)).status == 0


def test_stopping_the_rule_frees_no_hand_picked_round(cup, markets, clock):
    state(cup, "tomorrow")
    stop_rounds(cup)
    clock.shift(30 * DAY)
    with pytest.raises(Refused, match="at least 24 hours"):
        request_round(cup, [markets[0].url], days(0.5).isoformat())
    request_round(cup, [markets[0].url], days(1.1).isoformat())
    clock.shift(DAY)
    run_scheduler()
    assert hours_given(cup) == [24]


def test_during_the_notice_no_market_settles_before_the_deadline(cup, venues):
    venues.add("polymarket", 1, volume=5000, settles_at=days(2))
    late = venues.add("polymarket", 2, volume=5000, settles_at=days(9))
    state(cup, "tomorrow", hours_to_answer=72)
    state(cup, "now", hours_to_answer=1, count=5)
    assert [question.key for question in cup.questions.all()] == [late.key]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_an_organiser_does_a_rule_read_lately_holds(cup, markets, clock, seed):
    chance, read = random.Random(seed), []
    for _ in range(30):
        with suppress(Refused):
            match chance.choice(["state", "state", "stop", "draw", "pick"]):
                case "state":
                    terms = {"hours_to_answer": chance.choice([0.1, 5, 48]), "every_days": chance.choice([0.01, 1, 7])}
                    state(cup, chance.choice(["", "now"]), **terms)
                case "stop":
                    stop_rounds(cup)
                case "draw":
                    request_round(cup)
                case "pick":
                    request_round(cup, [chance.choice(markets).url], days(chance.choice([0.001, 1, 3])).isoformat())
        clock.shift(chance.choice([0.01, 1, 20, 100]) * HOUR)
        if latest := cup.round_rules.last():
            read.append((timezone.now(), latest.rule))
        run_scheduler()
    for round in cup.rounds.exclude(opens_at=None):
        for moment, rule in read:
            if moment <= round.opens_at < moment + max(rule.interval, rule.time_to_answer):
                assert round.closes_at - round.opens_at >= rule.time_to_answer
    check_rounds(record_of(cup))


@pytest.mark.parametrize("by_addresses", [False, True])
def test_verify_refuses_a_short_round_unless_it_is_from_before_notice_was_due(cup, markets, by_addresses):
    def promise_more(rounds):
        rounds["rules"][0]["terms"]["hours_to_answer"] = 24

    state(cup, "tomorrow", hours_to_answer=1)
    state(cup, "" if by_addresses else "now", hours_to_answer=1, count=2)
    if by_addresses:
        request_round(cup, [markets[0].url])
        run_scheduler()
    earlier = record_of(cup)
    with pytest.raises(Mismatch, match="less than the 24 hours"):
        check_rounds(record_of(cup, tamper=promise_more))
    assert "less than the 24 hours" in check_rounds(record_of(cup, 2, promise_more))[-1]
    cup.rounds.update(predates_notice=True)
    assert "less than the 24 hours" in check_rounds(record_of(cup, tamper=promise_more))[-1]
    with pytest.raises(Mismatch, match="excused"):
        check_rounds_kept(earlier, record_of(cup))
