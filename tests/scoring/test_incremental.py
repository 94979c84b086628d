"""However a tournament came to be as it is, its boards are those that a fresh computation gives."""

from contextlib import ExitStack, suppress

import time_machine
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from markets.errors import Conflict
from markets.files.bundle import Bundle
from markets.files.sources import Source
from markets.models import Forecast
from markets.services.participants import update_participant
from markets.services.receipts import instance_signer
from markets.services.tournaments import create_tournament
from scoring.services.boards import create_board
from scoring.services.exporting import build_bundle
from scoring.services.rescoring import rescore
from scoring.verification import check_boards
from tests.harness.factories import account, ask, days, forecast, forget_cached, settle

KINDS = [
    ({"group": "pair"}, lambda p: [p], ["yes", "no"]),
    ({"group": "pair", "baseline": [0.2]}, lambda p: [p], ["yes", "no"]),
    ({}, lambda p: [p], ["yes", "no"]),
    ({"type": "categorical", "options": ["a", "b", "c"]}, lambda p: [p / 2, p / 2, 1 - p], ["a", "c"]),
    ({"type": "numeric", "baseline": [-5, 5]}, lambda p: [-p, 3 * p], ["0", "2"]),
]
places, people = st.integers(0, len(KINDS) - 1), st.sampled_from(["alice", "bob", "carol"])
probabilities = st.sampled_from([0, 0.2, 0.5, 0.9, 1])


class Season(RuleBasedStateMachine):
    """The worker runs after some steps and not after others, so changes reach it singly and in bunches."""

    def __init__(self):
        super().__init__()
        forget_cached()
        self.stack = ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)
        self.clock = self.stack.enter_context(time_machine.travel("2024-01-01 00:00+00:00", tick=False))
        self.tournament = create_tournament(account("organiser"), slug="season", title="Season", public=True)
        self.questions = [ask(self.tournament, f"Question {n}?", **kind[0]) for n, kind in enumerate(KINDS)]
        for missing in ("common", "adjusted"):
            create_board(self.tournament, missing=missing)

    @initialize(moves=st.lists(st.tuples(people, places, probabilities), min_size=4, max_size=12))
    def opening_forecasts(self, moves):
        for move in moves:
            self.submit(*move)

    @rule(name=people, place=places, p=probabilities)
    def submit(self, name, place, p):
        self.clock.shift(20_000)
        with suppress(Conflict):
            forecast(name, self.questions[place], *KINDS[place][1](p))

    @rule(name=people, place=places)
    def withdraw(self, name, place):
        self.clock.shift(20_000)
        if Forecast.objects.filter(question=self.questions[place], participant__name=name).exists():
            with suppress(Conflict):
                forecast(name, self.questions[place])

    @rule(place=places, side=st.integers(0, 1), backdated=st.booleans(), worker_runs=st.booleans())
    def resolve_or_correct(self, place, side, backdated, worker_runs):
        self.clock.shift(20_000)
        settle(self.questions[place], KINDS[place][2][side], days(-0.4 * backdated))
        if worker_runs:
            rescore(self.tournament.pk)

    @rule(place=places, outcome=st.sampled_from(["annulled", "disputed", ""]), worker_runs=st.booleans())
    def annul_dispute_or_take_back(self, place, outcome, worker_runs):
        self.clock.shift(20_000)
        if outcome or self.questions[place].outcome:
            settle(self.questions[place], outcome)
        if worker_runs:
            rescore(self.tournament.pk)

    @rule(name=people, reason=st.sampled_from(["", "Cheated."]))
    def disqualify_or_reinstate(self, name, reason):
        for person in self.tournament.participants.filter(name=name):
            update_participant(person, disqualification=reason)

    @rule()
    def compare(self):
        rescore(self.tournament.pk)
        bundle = Bundle.of(Source("b.zip", build_bundle(self.tournament.pk)))
        assert len(list(check_boards(bundle, bundle.dataset()))) == 6

    def teardown(self):
        with self.stack:
            self.compare()


def test_the_incremental_boards_equal_fresh_ones(db):
    instance_signer()
    run_state_machine_as_test(Season, settings=settings(max_examples=15, stateful_step_count=20))
