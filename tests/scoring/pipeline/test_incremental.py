"""However a tournament came to be as it is, its boards are those that a fresh computation gives."""

from contextlib import suppress
from datetime import timedelta
from itertools import product
from random import Random

import pytest
import time_machine

from markets.domain.errors import Conflict, Refused
from markets.people.participants import update_participant
from markets.questions.amendments import amend
from scoring.pipeline.rescoring import rescore
from scoring.services.boards import create_board
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import account, ask, column, days, forecast, rescored, settle

PEOPLE = ["alice", "bob", "carol", "dana"]
PROBABILITIES = [0, 1e-12, 0.2, 0.5, 0.9, 1]
AMOUNTS = [-1e15, -3.7, 0, 1e-9, 1.1, 12, 2.5e9, 1e15]
METRICS = [{"metric": "brier"}, {"metric": "log"}, {"metric": "wis"}, {"metric": "interval"}]
HORIZONS = ["window", "close", "close-2d", "open", "open+24h"]
POLICIES = ["baseline", "common", "adjusted"]


def probabilities(random, count):
    first = random.choice(PROBABILITIES)
    return [first] if count == 1 else [first, *[(1 - first) / (count - 1)] * (count - 1)]


def amounts(random):
    return sorted(random.choices(AMOUNTS, k=2))


# The terms of each type, how to make up a forecast, and its outcomes.
KINDS = [
    ({"type": "binary"}, lambda random: probabilities(random, 1), ["yes", "no"]),
    ({"type": "categorical", "options": ["a", "b", "c"]}, lambda random: probabilities(random, 3), ["a", "c"]),
    ({"type": "ordered", "options": ["a", "b", "c"]}, lambda random: probabilities(random, 3), ["a", "b"]),
    ({"type": "ordered", "edges": list(range(20))}, lambda random: probabilities(random, 21), ["lowest", "7.5"]),
    ({"type": "numeric"}, amounts, [str(amount) for amount in AMOUNTS]),
]


class Season:
    def __init__(self, tournament, random, clock):
        self.tournament, self.random, self.clock = tournament, random, clock
        self.asked = []
        for metric, missing in product(METRICS, POLICIES):
            create_board(tournament, missing=missing, horizon=random.choice(HORIZONS), **metric)
        create_board(tournament, metric="log", clip=None)

    def new_round(self):
        """Groups span rounds and types, so that most have members which a board does not score."""
        for terms, invent, outcomes in self.random.choices(KINDS, k=3):
            opens_at = self.random.choice([None, days(0), days(-3)])
            group = self.random.choice(["", "north", "south"])
            terms = terms | {"opens_at": opens_at, "closes_at": days(4), "group": group}
            question = ask(self.tournament, baseline=invent(self.random), **terms)
            self.asked.append((question, invent, outcomes))
            for name in self.random.sample(PEOPLE, 3):
                self.clock.shift(timedelta(hours=self.random.random()))
                forecast(name, question, *invent(self.random))

    def update_or_withdraw(self):
        question, invent, _ = self.random.choice(self.asked[-3:])
        with suppress(Refused):
            forecast(self.random.choice(PEOPLE), question, *self.random.choice([invent(self.random), ()]))

    def extend(self):
        question, _, _ = self.random.choice(self.asked[-3:])
        with suppress(Conflict):
            amend(question, account("organiser"), "Postponed.", days(5).isoformat())

    def resolve_or_correct(self):
        question, _, outcomes = self.random.choice(self.asked)
        settle(question, self.random.choice(outcomes), days(self.random.choice([0, 0, -0.4])))

    def annul_dispute_or_take_back(self):
        question, _, _ = self.random.choice(self.asked)
        settle(question, self.random.choice(["annulled", "disputed", "" if question.outcome else "disputed"]))

    def disqualify_or_reinstate(self):
        for person in self.tournament.participants.filter(name=self.random.choice(PEOPLE)):
            update_participant(person, disqualification=self.random.choice(["", "Cheated."]))

    def steps(self):
        rare = [self.update_or_withdraw, self.extend, self.annul_dispute_or_take_back, self.disqualify_or_reinstate]
        for _ in range(3):
            yield self.new_round
            yield from self.random.sample([*rare, *[self.resolve_or_correct] * 4], 6)


@pytest.mark.parametrize("seed", range(8))
def test_an_untouched_bundle_verifies_whenever_the_worker_ran(cup, verify, seed):
    """Even seeds rescore after each step, and odd ones let changes reach the worker in bunches."""
    random = Random(seed)
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        season = Season(cup, random, clock)
        latest = bundle_of(cup)
        for number, step in enumerate(season.steps(), 1):
            step()
            clock.shift(timedelta(days=2 * random.random()))
            if seed % 2 == 0 or random.random() < 0.3:
                rescore(cup.pk)
            if number % 7 == 0:
                earlier, latest = latest, bundle_of(cup)
                assert verify(latest, since=earlier)[::2] == (0, "")


def test_one_questions_wild_forecast_reaches_no_other_question(cup, verify):
    first, second = (ask(cup, type="numeric", baseline=[0, 10], opens_at=days(-1)) for _ in range(2))
    forecast("wild", first, 1.1, 2.5e9)
    forecast("tame", first, 2.3, 7.1)
    forecast("tame", second, 2.3, 7.1)
    forecast("newcomer", second, 3.3, 6.7)
    with time_machine.travel(days(1)):
        for question in (first, second):
            settle(question, "5")
            rescore(cup.pk)
        assert verify(bundle_of(cup))[::2] == (0, "")


@pytest.mark.parametrize("unresolved_opens", ["2024-03-15", "2024-02-01"])
def test_an_unresolved_question_does_not_stretch_its_group(db, verify, unresolved_opens):
    rows = [
        "forecaster,question,forecast,outcome,opens_at,closes_at,group",
        "leaver,a,0.9,yes,2024-03-01,2024-03-01,",
        "stayer,a,0.8,yes,2024-03-01,2024-03-01,",
        "stayer,b,0.8,yes,2024-03-15,2024-03-15,g",
        f"stayer,c,0.8,,{unresolved_opens},2024-03-15,g",
    ]
    tournament, _ = load("\n".join(rows).encode(), "rolling", rules={"horizon": "close", "missing": "adjusted"})
    assert column(rescored(tournament), "difference")["leaver"] == pytest.approx(-0.24)
    assert verify(bundle_of(tournament))[::2] == (0, "")
