"""An operator edits the database, rescores and signs. A receipt or an earlier bundle shows it."""

from datetime import timedelta

import pytest
import time_machine
from django.db.models import F
from django.utils import timezone

from accounts.arrival import ARRIVED_AT
from markets.domain.public_record import Act
from markets.models import Amendment, Forecast, Participant, Question, Resolution, Tournament, triggers
from markets.models.forecasts import pack
from markets.people.naming import hide_name
from markets.people.participants import update_participant
from markets.personal_data.erasing import delete_account
from markets.questions.amendments import amend
from markets.questions.asking import delete_question, update_question
from markets.record.entries import put_on_record
from markets.storage.changes import record_change
from markets.tournaments.running import update_tournament
from scoring.services.boards import create_board
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import account, api, ask, days, forecast, settle


class Scene:
    """Alice leads on `rain`, which closed an hour ago. `snow` is open, and she has forecast it too."""

    def __init__(self, cup, clock):
        self.cup, self.clock = cup, clock
        self.rain = ask(cup, key="rain", opens_at=days(0), closes_at=days(1))
        self.snow = ask(cup, key="snow")
        clock.shift(3600)
        self.reply = (
            api(account("alice")).post("/api/v1/forecasts/", {"question": self.rain.pk, "forecast": 0.9}).json()
        )
        forecast("alice", self.snow, 0.5)
        clock.shift(3600)
        forecast("bob", self.rain, 0.6)
        clock.move_to(self.rain.closes_at + timedelta(hours=1))
        settle(self.rain, known_at="deadline")
        self.earlier = bundle_of(cup)
        clock.shift(3600)

    def person(self, name):
        return Participant.objects.filter(user__username=name)

    def edit(self, question, **fields):
        Question.objects.filter(pk=question.pk).update(**fields)

    def bundle(self):
        record_change(self.cup.pk, self.cup.questions.all())
        self.cup.boards.update(revision=F("revision") + 1)
        return bundle_of(self.cup)

    def slip_in(self, question, submitted_at, name="bob", **fields):
        author = self.person(name).get()
        Forecast.objects.create(
            question=question, participant=author, submitted_at=submitted_at, packed_values=pack([1]), **fields
        )

    def record_extension(self, question, made_at, closes_at, stands=None):
        Amendment.objects.create(
            question=question,
            text="Extended.",
            earlier_closes_at=question.closes_at,
            closes_at=closes_at,
            created_at=made_at,
        )
        self.edit(question, closes_at=stands or closes_at)

    def give_her_name_away(self, name):
        self.person("alice").update(name=f"Forecaster {self.person('alice').get().pk}")
        self.person("bob").update(name=name)

    def after_opening(self, hours):
        return self.rain.opens_at + timedelta(hours=hours)


@pytest.fixture
def scene(db, request):
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        triggers.remove()
        yield Scene(request.getfixturevalue("cup"), clock)


def cases(*rows):
    return pytest.mark.parametrize(("tamper", "message"), [row[1:] for row in rows], ids=[row[0] for row in rows])


SHOWN_BY_A_RECEIPT = [
    (
        "a deadline moved earlier as an extension",
        lambda s: s.record_extension(s.rain, s.after_opening(3), s.after_opening(0.5)),
        "must be later",
    ),
    (
        "a deadline moved earlier behind a true extension",
        lambda s: s.record_extension(s.rain, s.after_opening(3), s.after_opening(99), stands=s.after_opening(0.5)),
        "not where its extensions put it",
    ),
    (
        "an extension after the close",
        lambda s: s.record_extension(s.rain, s.after_opening(24.5), s.after_opening(99)),
        "still open",
    ),
    ("a human as a secondary bot", lambda s: s.person("alice").update(is_secondary_bot=True), "cannot be unranked"),
    ("a human as a bot", lambda s: s.person("alice").update(is_secondary_bot=True, kind="bot"), "kind"),
    ("a human as a market", lambda s: s.person("alice").update(kind="market"), "kind"),
    ("her name on a rival", lambda s: s.give_her_name_away("alice"), "alice"),
    ("a look-alike of her name on a rival", lambda s: s.give_her_name_away("\u0410lice"), "lice"),
]


@pytest.mark.parametrize(
    ("hours", "status", "message"),
    [(0.5, 0, "1 other forecast of theirs on it came from"), (1, 1, "supersedes"), (3, 1, "supersedes")],
)
def test_a_receipt_fails_only_if_an_import_supersedes_it(scene, verify, hours, status, message):
    scene.slip_in(scene.rain, scene.after_opening(hours), "alice", is_imported=True)
    scene.edit(scene.rain, has_imported_forecasts=True)
    put_on_record(scene.cup.pk, Act.IMPORTED, "had 1 forecast imported", [scene.person("alice").get().pk])
    checked = verify(scene.bundle(), receipt=scene.reply)
    assert (checked.status, message in checked.out + checked.err) == (status, True), checked


@cases(*SHOWN_BY_A_RECEIPT)
def test_a_receipt_shows(scene, verify, tamper, message):
    tamper(scene)
    status, _, err = verify(scene.bundle(), receipt=scene.reply)
    assert (status, message in err) == (1, True), err


@cases(*SHOWN_BY_A_RECEIPT)
def test_a_receipt_without_its_context_shows_it_too(scene, verify, tamper, message):
    """Those of the first release have none. One cannot tell a human from a bot."""
    tamper(scene)
    receipt = {name: value for name, value in scene.reply["receipt"].items() if name != "context"}
    assert verify(scene.bundle(), receipt=receipt).status == int(scene.person("alice").get().kind != "bot")


def test_a_receipts_context_cannot_be_altered(scene, verify):
    scene.reply["receipt"]["context"]["kind"] = "bot"
    assert "receipt was altered" in verify(scene.bundle(), receipt=scene.reply).err


def reword_and_resolve(scene):
    scene.edit(scene.snow, title="Will it stay dry?", edited_at=timezone.now())
    settle(scene.snow)


def invent_a_question(scene):
    question = ask(scene.cup, key="invented")
    scene.slip_in(question, scene.after_opening(1))
    settle(question)


@cases(
    *SHOWN_BY_A_RECEIPT,
    ("a backdated forecast", lambda s: s.slip_in(s.rain, s.after_opening(3)), "backdated to"),
    ("a backdated question", invent_a_question, "did not exist"),
    ("a changed forecast", lambda s: Forecast.objects.update(packed_values=pack([0.7])), "changed or dropped"),
    ("a dropped forecast", lambda s: Forecast.objects.filter(pk=s.reply["id"]).delete(), "changed or dropped"),
    ("an import without its label", lambda s: s.slip_in(s.rain, s.after_opening(3), is_imported=True), "not say so"),
    ("a rewritten outcome", lambda s: Resolution.objects.update(outcome="no"), "rewritten"),
    ("a changed weight", lambda s: s.edit(s.rain, weight=2), "have changed: weight"),
    ("a sealed question reworded", lambda s: s.edit(s.snow, title="Dry?"), "have changed: title"),
    ("a sealed question reworded as if by an edit", reword_and_resolve, "had other terms"),
    ("a hidden question", lambda s: s.edit(s.rain, published=False), "removed"),
    (
        "a backdated extension",
        lambda s: s.record_extension(s.rain, s.after_opening(3), s.after_opening(24.5)),
        "backdated",
    ),
    ("changed rules", lambda s: s.cup.boards.update(min_coverage=0.95), "fixed in advance"),
    ("the leader as the reference", lambda s: s.cup.boards.update(reference=s.person("alice").get()), "fixed in"),
    (
        "a late board without its label",
        lambda s: s.cup.boards.filter(pk=create_board(s.cup, horizon="open").pk).update(after_the_fact=False),
        "not labelled",
    ),
    ("a silent disqualification", lambda s: s.person("alice").update(disqualification="No."), "no entry for this"),
    ("the leader as an organiser", lambda s: s.person("alice").update(has_organised=True), "no entry for this"),
    ("a silent change of tags", lambda s: s.edit(s.rain, tags=["dry"]), "no entry for this"),
    (
        "a new question dated before the start",
        lambda s: s.edit(ask(s.cup, key="late"), created_at=s.rain.opens_at),
        "no entry for this: The question 'late' is new",
    ),
    ("a changed setting", lambda s: Tournament.objects.update(organisers_compete=True), "organisers_compete"),
)
def test_an_earlier_bundle_shows(scene, verify, tamper, message):
    tamper(scene)
    status, _, err = verify(scene.bundle(), since=scene.earlier)
    assert (status, message in err) == (1, True), err


def test_lawful_changes_pass_and_those_that_move_a_rank_are_listed(scene, organiser, verify):
    amend(scene.snow, organiser, "Postponed.", "2025-01-01")
    settle(scene.snow, "annulled")
    settle(scene.rain, "no", "deadline")
    update_participant(scene.person("bob").get(), disqualification="A puppet.")
    hide_name(scene.person("alice").get())
    create_board(scene.cup, horizon="open")
    forecast("bob", ask(scene.cup, type="numeric", baseline=[0, 1]), 0, 2)
    status, out, err = verify(bundle_of(scene.cup), since=scene.earlier, receipt=scene.reply)
    assert (status, err) == (0, "")
    assert [line.partition("Z: ")[2] or line for line in out.splitlines() if line.startswith("- ")] == [
        "“rain” was corrected to no. Reason: Seen at the source.",
        "“snow” was extended from 11 Jan 2024, 00:00 UTC to 1 Jan 2025, 23:59 UTC. Reason: Postponed.",
        "“snow” was annulled. That shut it 366 days early. Reason: Seen at the source.",
        "“will-it-rain” was asked, with weight 1 and 10 days to answer.",
        "bob was disqualified. Reason: A puppet.",
        "- The board 'brier-open' is new.",
        "- The board 'wis-window' is new.",
    ]


def test_what_is_not_frozen_may_change(cup, organiser, verify):
    edited, dropped = ask(cup), ask(cup)
    amend(edited, organiser, "Postponed.", "2900-01-01")
    earlier = bundle_of(cup)
    update_question(edited, title="Snow?", closes_at=days(1))
    delete_question(dropped)
    create_board(cup, horizon="open", is_primary=True)
    forecast("alice", edited, 0.5)
    settle(edited)
    assert verify(bundle_of(cup), since=earlier)[::2] == (0, "")


def test_a_newcomer_with_a_deleted_accounts_name_is_no_tampering(scene, verify):
    delete_account(account("alice"))
    forecast("alice", scene.snow, 0.5)
    settle(scene.snow)
    assert verify(bundle_of(scene.cup), since=scene.earlier, receipt=scene.reply)[::2] == (0, "")


def test_a_forecast_that_was_still_waiting_is_listed_and_is_no_tampering(scene, verify):
    scene.clock.move_to(scene.snow.closes_at - timedelta(seconds=2))
    arrival = {ARRIVED_AT: timezone.now()}
    scene.clock.shift(60)
    earlier = bundle_of(scene.cup)
    scene.clock.shift(60)
    reply = api(account("bob")).post("/api/v1/forecasts/", {"question": scene.snow.pk, "forecast": 1}, **arrival).json()
    status, out, _ = verify(bundle_of(scene.cup), since=earlier, receipt=reply)
    assert (status, "from the ten minutes before the earlier bundle: 1 by bob" in out) == (0, True)
    status, _, err = verify(earlier, receipt=reply)
    assert (status, "still waiting" in err) == (2, True)


def test_the_bundles_must_be_of_one_tournament_and_in_order(scene, verify):
    assert "the later bundle" in verify(scene.earlier, since=bundle_of(scene.cup)).err
    assert "another tournament" in verify(bundle_of(load(scene.earlier, "copy")[0]), since=scene.earlier).err


@pytest.mark.parametrize("minutes", [1, 60])
def test_no_forecast_follows_a_dispute(scene, verify, minutes):
    settle(scene.snow, "disputed")
    earlier = bundle_of(scene.cup)
    scene.clock.shift(60 * minutes)
    scene.slip_in(scene.snow, timezone.now())
    assert "and so unsealed" in verify(scene.bundle(), since=earlier).err
    assert verify(scene.bundle()).status == int(minutes > 10)


def test_someone_who_was_sealed_and_now_shows_as_an_organiser_is_listed(scene, verify):
    forecast("carol", scene.snow, 1)
    earlier = bundle_of(scene.cup)
    scene.clock.shift(60)
    settle(scene.snow)
    scene.person("carol").update(has_organised=True)
    assert "'carol', unranked was none, and is now 'organiser'" in verify(scene.bundle(), since=earlier).out


def test_organisers_may_decide_to_compete_until_the_first_forecast(cup, verify):
    create_board(cup, reference=cup.participants.get())
    earlier = bundle_of(cup)
    update_tournament(cup, organisers_compete=True)
    assert verify(bundle_of(cup), since=earlier)[::2] == (0, "")


def test_look_alikes_in_one_file_are_kept_apart_so_that_hiding_one_accuses_nobody(db, verify):
    tournament, _ = load("forecaster,question,forecast,outcome\nann,q,0.8,yes\n\u0430nn,q,0.9,yes\n".encode(), "file")
    earlier = bundle_of(tournament)
    hide_name(tournament.participants.get(name="\u0430nn (imported)"))
    assert verify(bundle_of(tournament), since=earlier)[::2] == (0, "")
