"""Teams in the audit bundle: `verify`, `--since`, and importing."""

import pytest
import time_machine

from markets.domain.errors import Conflict
from markets.domain.times import iso
from markets.files.errors import InputError
from markets.forecasts.submitting import instance_signer
from markets.models import TeamMember
from markets.people.participants import update_participant
from markets.storage.changes import record_change
from tests.harness.bundles import altered, bundle_of, load, with_record
from tests.harness.factories import ask, days, forecast
from tests.harness.teams import join, play, remove, team_scores


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


@pytest.fixture
def earlier(cup, clock):
    """A bundle from after the first question. Idle has a team and no forecast, and Di the reverse."""
    join(cup, ann="Red", bo="Red", cy="Blue", idle="Blue")
    play(cup, clock, ann=0.9, bo=0.1, cy=0.6, di=1)
    data = bundle_of(cup)
    clock.shift(3600)
    return data


def carry_on(cup, clock):
    join(cup, di="Blue")
    remove(cup, "bo")
    update_participant(cup.participants.get(name="cy"), disqualification="Peeked.")
    play(cup, clock, ann=0.8, cy=1, di=0.7)
    return bundle_of(cup)


def row_of(name):
    return TeamMember.objects.filter(participant__name=name)


def add_di(cup, **fields):
    TeamMember.objects.create(participant=cup.participants.get(name="di"), team="Blue", **fields)


def test_verify_recomputes_teams_and_lists_lawful_changes(cup, clock, earlier, verify):
    later = carry_on(cup, clock)
    checked = verify(later, since=earlier)
    assert checked.status == 0, checked.err
    for line in ("all 2 teams match", "di joined the team Blue", "bo was removed", "cy was disqualified"):
        assert line in checked.out
    flattering = altered(later, "teams/brier-window.json", '"rank": 2', '"rank": 1', instance_signer())
    assert ".rank: published 1, but recomputed 2" in verify(flattering).err
    moved = with_record(later, lambda record: record["teams"][1].update(team="Blue"))
    assert "recomputed" in verify(moved).err
    assert "no members" in verify(with_record(later, lambda record: record.pop("teams"))).err


TAMPERING = {
    "a move": (lambda cup: row_of("bo").update(team="Blue"), "has changed"),
    "a member dropped": (lambda cup: row_of("idle").delete(), "has changed"),
    "all dropped": (lambda cup: TeamMember.objects.all().delete(), "has changed"),
    "a founder made late": (lambda cup: row_of("bo").update(is_late=True), "has changed"),
    "a new founder": (lambda cup: add_di(cup, joined_at=days(-2)), "counts from the start"),
    "a backdated joining": (lambda cup: add_di(cup, joined_at=days(-2), is_late=True), "backdated"),
    "a backdated removal": (lambda cup: cup.participants.filter(name="bo").update(removed_at=days(-2)), "backdated"),
}


@pytest.mark.parametrize(("tamper", "message"), TAMPERING.values(), ids=TAMPERING)
def test_an_earlier_bundle_shows_a_changed_membership(cup, earlier, verify, tamper, message):
    tamper(cup)
    record_change(cup.pk)
    assert verify(bundle_of(cup)).status == 0
    caught = verify(bundle_of(cup), since=earlier)
    assert (caught.status, message in caught.err) == (1, True), caught


def test_one_bundle_shows_a_late_joiner_who_counts_from_the_start(cup, earlier, verify):
    add_di(cup)
    record_change(cup.pk)
    assert "counts from the start" in verify(bundle_of(cup)).err


@pytest.mark.parametrize(
    "change",
    [
        *({"team": name} for name in ("RED", "", " Green", "a\0", 7)),
        {"id": 10**6},
        {"is_late": "no"},
        {"joined_at": "2999-01-01T00:00:00Z"},
        {"disqualified_at": "2024-01-01T00:00:00Z"},
    ],
    ids=str,
)
def test_a_membership_that_no_instance_could_have_is_not_imported(earlier, change):
    with pytest.raises(InputError):
        load(with_record(earlier, lambda record: record["teams"][1].update(change)), "copy")


def test_a_copy_follows_its_original_from_before_the_freeze(cup, clock, verify):
    join(cup, ann="Blue", gone="Green")
    unfrozen = bundle_of(cup)
    copy, _ = load(unfrozen, "copy", public=True)
    clock.shift(3600)
    join(cup, ann="Red", bo="Red", cy="Blue", gone="")
    play(cup, clock, ann=0.9, bo=0.1, cy=0.6, di=1)
    assert "'gone', team was 'Green', and is now none" in verify(bundle_of(cup), since=unfrozen).out
    load(bundle_of(cup), "copy")
    assert team_scores(copy) == team_scores(cup)
    later = carry_on(cup, clock)
    copy_before = bundle_of(copy)
    for _ in range(2):
        load(later, "copy")
        assert team_scores(copy) == team_scores(cup)
    assert verify(bundle_of(copy), since=copy_before).status == 0
    assert team_scores(load(later, "fresh", public=True)[0]) == team_scores(cup)
    load(unfrozen, "copy")
    assert team_scores(copy).keys() == {"Red", "Blue"}


def test_a_bundle_cannot_move_a_member_of_a_frozen_copy(earlier):
    load(with_record(earlier, lambda record: None), "copy")
    with pytest.raises(Conflict, match="fixed by the first forecast, and bo"):
        load(with_record(earlier, lambda record: record["teams"][1].update(team="Blue")), "copy")


@pytest.mark.parametrize("is_live", [False, True])
def test_a_bundle_cannot_rewrite_a_copys_team_scores(cup, earlier, is_live):
    """It adds Di as a founder. Once the copy has forecasts of its own, it cannot backdate a joining or a removal."""
    copy, _ = load(with_record(earlier, lambda record: None), "copy", public=True)
    before, long_ago = team_scores(copy), iso(days(-5))
    if is_live:
        forecast("local", ask(copy), 0.5)

    def forge(record):
        di = {"id": cup.participants.get(name="di").pk, "joined_at": long_ago, "is_late": is_live}
        record["teams"].append(record["teams"][2] | di)
        record["teams"][1]["removed_at"] = long_ago if is_live else None

    load(with_record(earlier, forge), "copy")
    assert TeamMember.objects.of(copy.pk).count() == 5
    assert team_scores(copy) == before
