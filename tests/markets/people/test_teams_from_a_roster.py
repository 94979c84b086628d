"""A class accepts its invitations over days, while the first to arrive are already forecasting."""

import pytest
import time_machine

from markets.files.errors import InputError
from markets.files.rosters import Invitee
from markets.models import TeamMember
from markets.people.invitations import accept_invitation
from markets.people.roster import add_to_roster
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import account, ask, days, forecast, settle
from tests.harness.teams import team_scores


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


def list_on_roster(cup, **teams):
    add_to_roster(cup, [Invitee(name, name=name, team=team) for name, team in teams.items()])


def accept(cup, name):
    assert accept_invitation(cup, cup.roster.get(name=name).code, account(name)) == ""


def late_joiners(tournament):
    return {member.participant.name for member in TeamMember.objects.of(tournament.pk) if member.is_late}


def test_someone_listed_in_time_counts_from_the_start_until_a_question_is_unsealed(cup, clock, verify):
    list_on_roster(cup, ann="Red", bo="Red", slow="Red", moved="Red")
    question, practice = ask(cup, "a", opens_at=days(1)), ask(cup, "p", weight=0, weight_reason="Practice.")
    accept(cup, "ann")
    forecast("ann", question, 0.9)
    forecast("ann", practice, 0.9)
    settle(practice)
    earlier = bundle_of(cup)
    copy, _ = load(earlier, "copy", public=True)

    clock.shift(2 * 86_400)
    list_on_roster(cup, added="Red", moved="Blue")
    for name in ("bo", "added", "moved"):
        accept(cup, name)
    clock.shift(3600)
    settle(question)
    clock.shift(3600)
    accept(cup, "slow")

    assert late_joiners(cup) == {"added", "moved", "slow"}
    # Ann loses 0.01, and the baseline 0.25 in Bo's place.
    assert team_scores(cup)["Red"] == pytest.approx(0.13)
    later = bundle_of(cup)
    checked = verify(later, since=earlier)
    assert (checked.status, checked.out.count("from the start, as on the roster")) == (0, 1), checked
    load(later, "copy")
    assert late_joiners(copy) == {f"{name} (imported)" for name in late_joiners(cup)}


def test_a_team_name_that_could_not_be_joined_is_refused_with_the_roster(cup):
    with pytest.raises(InputError, match="Baseline"):
        list_on_roster(cup, ann="baseline")
