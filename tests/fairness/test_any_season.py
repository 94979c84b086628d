"""Random seasons, in which organisers try everything. After each action, what a sceptic relies on must still hold."""

import io
import json
import os
import zipfile
from collections import Counter
from datetime import timedelta
from itertools import pairwise
from random import Random

import pytest
import time_machine
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from markets.domain.errors import Refused
from markets.domain.public_record import Act
from markets.files.bundle import Bundle
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.models import Forecast, PriceLookup, TeamMember
from markets.questions.resolutions import resolve
from markets.record.entries import public_changes
from scoring.audit.boards import check_boards
from scoring.audit.changes_file import check_changes
from scoring.audit.continuity import compare_bundles
from scoring.audit.opened_bundle import OpenedBundle
from scoring.audit.rounds import check_rounds
from scoring.audit.writing import bundle_state
from scoring.models import ScoredPart
from scoring.pipeline.rescoring import rescore
from scoring.services.prepared_results import result_key
from scoring.services.reading import read_board
from scoring.services.reports import topic_prefixes, topic_table
from scoring.services.slices import slice_standings
from tests.fairness.actions import ACTIONS, Cast, NothingToActOn
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import forget_cached
from tests.harness.venues import Venues

# For a longer search, give more: SEASONS=100 pytest tests/fairness
SEASONS = int(os.environ.get("SEASONS", 6))
SET_UP = ["join_team", "invite", "enter_model", "add_board", "edit_board", "drop_board", "state_rule", "appoint"]
STEPS_AFTER_THE_FINISH, STEPS_BETWEEN_BUNDLES = 25, 12
# What may still move a rank once the tournament has finished.
ON_OUTCOMES = {Act.CORRECTED, Act.ANNULLED, Act.DISPUTED, Act.TAKEN_BACK}
ON_CONDUCT = {Act.DISQUALIFIED, Act.REINSTATED}


def placings(tournament, by_name=False):
    """For each board, the rank and score of each entrant, and of each team."""
    rescore(tournament.pk)
    names = {pk: name.removesuffix(" (imported)") for pk, name in tournament.participants.values_list("pk", "name")}
    entrants, teams = {}, {}
    for board in tournament.boards.select_related("published"):
        assert not board.error, board.error
        entrants[board.slug] = sorted(
            (0 if by_name else entry["entrant"], entry["rank"] or 0, rounded(entry["score"]), entry["unranked"] or "")
            for entry in board.published.read_standings()["entries"]
            if entry["entrant"] in names
        )
        listed = (board.published.read_teams() or {"teams": []})["teams"]
        teams[board.slug] = {team["team"]: (team["rank"], rounded(team["score"])) for team in listed}
    return entrants, teams


def rounded(score):
    return round(score, 9) if isinstance(score, float) else -1


def ranks_moved(before, after):
    """On the boards that are in both, and that had anyone ranked."""
    (entrants, teams), (later_entrants, later_teams) = before, after
    boards = entrants.keys() & later_entrants.keys()
    of_entrants = any(
        [row[:2] for row in entrants[slug]] != [row[:2] for row in later_entrants[slug]] for slug in boards
    )
    ranked = [
        [{name: rank for name, (rank, _) in each[slug].items() if rank} for each in (teams, later_teams)]
        for slug in boards
    ]
    return of_entrants, any(earlier != later for earlier, later in ranked)


class Sceptic:
    """Watches one tournament."""

    def __init__(self, cast):
        self.cast, self.tournament = cast, cast.tournament
        self.placings, self.record, self.seen_forecasts = placings(self.tournament), [], set()
        self.bundle, self.record_at_bundle, self.plain_acts = self.checked_bundle(), [], (0, 0)
        self.kept_key, self.kept_files = None, None

    def check_step(self, action, closed_and_witnessed):
        before, self.placings = self.placings, placings(self.tournament)
        earlier, self.record = self.record, public_changes(self.tournament)
        plain_acts, self.plain_acts = self.plain_acts, self.count_plain_acts()
        new_acts = {change.act for change in added(earlier, self.record)}
        entrants_moved, teams_moved = ranks_moved(before, self.placings)
        assert new_acts or self.plain_acts != plain_acts or not (entrants_moved or teams_moved), (
            "A rank moved with no entry."
        )
        if self.tournament.finished_at and action.__name__ != "finish":
            assert new_acts & (ON_OUTCOMES | ON_CONDUCT) or not entrants_moved, "A rank moved after the finish."
            assert new_acts & ON_OUTCOMES or not teams_moved, "A team moved after the finish."
        self.check_forecasts(closed_and_witnessed)
        self.check_organisers()
        self.check_rounds()
        self.check_kept_bundle()
        for member in TeamMember.objects.filter(pk__in=self.cast.impostors):
            assert member.membership.counts_until, "An account that used another's invitation is still in their team."
        self.cast.impostors.clear()

    def count_plain_acts(self):
        """Forecasts by their authors, a market's among them, and first outcomes that were known after the deadline."""
        forecasts = Forecast.objects.filter(question__tournament=self.tournament)
        own = forecasts.filter(Q(is_imported=False) | Q(participant__kind="market"))
        firsts = [question.resolutions.first() for question in self.tournament.questions.exclude(resolution=None)]
        return own.count(), sum(bool(each.known_at and each.known_at >= each.question.closes_at) for each in firsts)

    def check_forecasts(self, closed_and_witnessed):
        forecasts = Forecast.objects.filter(question__tournament=self.tournament).exclude(participant__kind="market")
        witnessed = set()
        for each in forecasts.in_order():
            if each.is_imported:
                assert (each.question_id, each.participant_id) not in witnessed, "An import superseded a forecast."
                is_new = each.pk not in self.seen_forecasts
                assert not (is_new and each.question_id in closed_and_witnessed), "An import came with hindsight."
            else:
                witnessed.add((each.question_id, each.participant_id))
            self.seen_forecasts.add(each.pk)

    def check_organisers(self):
        for place in self.tournament.participants.exclude(user=None):
            if place.why_unranked(self.tournament) != "organiser":
                continue
            assert place.user in {self.cast.organiser, *self.cast.consenting}, "Someone was unranked without consent."
            member = TeamMember.objects.filter(pk=place.pk).first()
            if member and self.tournament.questions.exclude(frozen_at=None).exists():
                left_at = member.membership.counts_until
                assert left_at, "An organiser who does not compete counts in a team."
                informed = place.forecasts.filter(submitted_at__gt=member.left_at, is_imported=False)
                assert not informed.filter(question__opens_at__lte=left_at), "An organiser forecast for their team."

    def check_rounds(self):
        """A round may be as short as a rule only if that rule is the first, or has been public for a whole round."""
        rules = list(self.tournament.round_rules.all())
        for each in self.tournament.rounds.exclude(opens_at=None):
            known = [rule for rule in rules if rule.stated_at <= each.scheduled_at]
            noticed = known[:1] + [
                later for earlier, later in pairwise(known) if later.stated_at + earlier.rule.interval <= each.opens_at
            ]
            shortest = min((rule.rule.time_to_answer for rule in noticed), default=timedelta(0))
            assert each.closes_at - each.opens_at >= shortest, "A round gave less time than the rule."
            shut = each.questions.filter(first_resolved_at__lt=F("closes_at"), forecasts__participant__kind="market")
            assert not shut, "A round's question was shut early, and is scored at its deadline."

    def check_kept_bundle(self):
        """A bundle is kept under a key, so it must not change while its key stays the same."""
        key = result_key(self.tournament, bundle_state(self.tournament))
        with zipfile.ZipFile(io.BytesIO(bundle_of(self.tournament))) as bundle:
            files = json.loads(bundle.read("manifest.json"))["files"]
        assert key != self.kept_key or files == self.kept_files, "A kept bundle would be out of date."
        self.kept_key, self.kept_files = key, files

    def check_stored_results(self):
        """Slices and topics must not depend on whether the worker's results are still stored."""

        def slices_and_topics():
            for board in self.tournament.boards.select_related("published"):
                entries = read_board(board, board.published)["entries"]
                yield slice_standings(board.published, [])
                yield [topic_table(board.published, entries, each) for each in topic_prefixes(board.published)]

        stored = list(slices_and_topics())
        with transaction.atomic():
            ScoredPart.objects.all().delete()
            assert list(slices_and_topics()) == stored
            transaction.set_rollback(True)

    def checked_bundle(self):
        self.data = bundle_of(self.tournament)
        record = OpenedBundle(Bundle.of(InputFile("b.zip", self.data)))
        assert [*check_rounds(record), *check_boards(record), *check_changes(record)]
        return record

    def check_bundle(self):
        earlier, self.bundle = self.bundle, self.checked_bundle()
        since = compare_bundles(earlier, self.bundle)
        assert occasions(since.entries) == occasions(added(self.record_at_bundle, self.record))
        self.record_at_bundle = self.record
        self.check_copy("followed")
        self.check_stored_results()

    def check_copy(self, name):
        copy, _ = load(self.data, f"{self.tournament.slug}-{name}")
        assert placings(copy, by_name=True) == placings(self.tournament, by_name=True), f"The {name} copy differs."
        assert boards_of(copy) == boards_of(self.tournament), f"The {name} copy has other boards."
        assert bool(copy.finished_at) == bool(self.tournament.finished_at) or self.tournament.questions.unsettled()


def boards_of(tournament):
    boards = tournament.boards.all()
    return {each.slug: (each.rules, each.is_primary, each.after_the_fact, bool(each.reference_id)) for each in boards}


def occasions(changes):
    return Counter((change.made_at, change.act, change.question) for change in changes)


def added(earlier, later):
    new = occasions(later) - occasions(earlier)
    return [change for change in later if new[change.made_at, change.act, change.question]]


def play(seed, venues, clock):
    """Returns the names of the actions that were not refused."""
    random = Random(seed)
    cast = Cast(f"s{seed}", random, clock, venues)
    sceptic, tournament, done = Sceptic(cast), cast.tournament, []

    def attempt(action):
        clock.shift(timedelta(minutes=random.uniform(11, 200)))
        closed = tournament.questions.exclude(pk__in=tournament.questions.with_status("open"))
        witnessed = Forecast.objects.filter(question__in=closed, is_imported=False).exclude(participant__kind="market")
        closed_and_witnessed = set(witnessed.values_list("question", flat=True))
        try:
            action(cast)
            done.append(action.__name__)
        except NothingToActOn:
            return
        except (Refused, InputError):
            pass
        clock.shift(timedelta(seconds=1))
        tournament.refresh_from_db()
        # Shown if the test fails.
        print(seed, timezone.now(), action.__name__)
        sceptic.check_step(action, closed_and_witnessed)

    def play_steps(count=None):
        deck = [action for action in ACTIONS.values() for _ in range(action.weight)]
        for step, action in enumerate(random.sample(deck, count or len(deck)), 1):
            attempt(action)
            if step % STEPS_BETWEEN_BUNDLES == 0:
                sceptic.check_bundle()

    for name in [*random.sample(SET_UP, 5), "ask", "ask"]:
        attempt(ACTIONS[name])
    sceptic.check_bundle()
    play_steps()

    def settle_everything(cast):
        clock.shift(timedelta(days=5))
        for question in tournament.questions.unsettled():
            resolve(question, cast.organiser, cast.outcome_for(question), "now", "Seen.")

    for action in (settle_everything, ACTIONS["finish"], ACTIONS["read_deadline_prices"], ACTIONS["finish"]):
        attempt(action)
        awaited = PriceLookup.objects.filter(question__in=tournament.questions.with_status("resolved"))
        assert not (tournament.finished_at and awaited), "It finished while a price was awaited."
    play_steps(STEPS_AFTER_THE_FINISH)
    sceptic.check_bundle()
    sceptic.check_copy("fresh")
    return done


@pytest.mark.django_db
@pytest.mark.on_postgresql
def test_whatever_organisers_do_the_record_explains_it():
    done = set()
    # Some actions seldom find their moment, so a few more seasons are played if one has not.
    for seed in range(SEASONS + 6):
        if seed >= SEASONS and done >= ACTIONS.keys():
            break
        with (
            time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock,
            Venues(page_size=100, minute=60) as venues,
            venues.in_process(),
            transaction.atomic(),
        ):
            done.update(play(seed, venues, clock))
            transaction.set_rollback(True)
        forget_cached()
    assert ACTIONS.keys() - done == set()
