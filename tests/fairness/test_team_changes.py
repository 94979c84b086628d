"""Nobody moves a team's score by choosing who counts for it."""

import pytest
import time_machine

from markets.domain.errors import Forbidden, Refused
from markets.files.rosters import Invitee
from markets.models import TeamMember
from markets.people.entry import readmit_member
from markets.people.invitations import accept_invitation
from markets.people.model_entrants import enter_models
from markets.people.participants import add_member, answer_request_to_organise, update_participant
from markets.people.roster import add_to_roster, replace_invitation
from markets.people.teams import put_in_team
from markets.tournaments.running import finish_tournament, update_tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import account, ask, days, forecast
from tests.harness.teams import join, play, remove, team_scores


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


@pytest.mark.parametrize("act", ["removed", "disqualified"])
def test_undoing_an_exclusion_after_the_finish_moves_no_team(cup, clock, verify, act):
    join(cup, ann="Red", bo="Red", cy="Blue")
    play(cup, clock, ann=0.9, bo=0.9, cy=0.8)
    bo = cup.participants.get(name="bo")
    remove(cup, "bo") if act == "removed" else update_participant(bo, disqualification="Peeked.")
    play(cup, clock, ann=0.9, cy=0.8)
    earlier = bundle_of(finish_tournament(cup))
    clock.shift(3600)
    readmit_member(bo) if act == "removed" else update_participant(bo, disqualification="")
    assert team_scores(cup) == {"Red": 0.01, "Blue": 0.04}
    assert verify(bundle_of(cup), since=earlier)[::2] == (0, "")


def test_an_organiser_is_in_a_team_only_where_organisers_compete(cup):
    with pytest.raises(Refused, match="counts for no team"):
        join(cup, organiser="Red")
    join(update_tournament(cup, organisers_compete=True), organiser="Red")
    update_tournament(cup, organisers_compete=False)
    assert not TeamMember.objects.exists()


def test_a_member_who_becomes_an_organiser_cannot_use_what_they_then_see(cup, clock):
    join(cup, ann="Red", bo="Red")
    running = ask(cup, opens_at=days(0))
    forecast("ann", running, 0.6)
    clock.shift(60)
    add_member(cup, account("ann"), is_organiser=True)
    answer_request_to_organise(cup, account("ann"), accepts=True)
    with pytest.raises(Forbidden, match="stands for your team"):
        forecast("ann", running, 1)
    play(cup, clock, ann=1, bo=0.8)
    assert team_scores(cup) == {"Red": 0.04}


@pytest.mark.parametrize(("stated", "score"), [({}, 0.01), ({"wrong": 0.7}, 0.03)], ids=["idle", "forecast"])
def test_a_new_link_takes_the_wrong_account_out_of_the_team(cup, clock, verify, stated, score):
    """One that has forecast keeps its loss on the first question, so that a new link sheds no bad result."""
    join(cup, ann="Red")
    add_to_roster(cup, [Invitee("row 1", "", "Bo", "", "Red")])
    accept_invitation(cup, cup.roster.get().code, account("wrong"))
    play(cup, clock, ann=0.9, **stated)
    earlier = bundle_of(cup)
    copy, _ = load(earlier, "copy", public=True)
    clock.shift(3600)
    replace_invitation(cup.roster.get())
    play(cup, clock, ann=0.9)
    load(bundle_of(cup), "copy")
    assert team_scores(cup) == team_scores(copy) == {"Red": score}
    assert "wrong left the team Red" in verify(bundle_of(cup), since=earlier).out


def test_a_model_whose_organiser_can_read_sealed_forecasts_is_in_no_team(cup, organiser):
    forecast("ann", ask(cup), 0.5)
    [(model, _)] = enter_models(cup, organiser, [{"name": "late"}])
    with pytest.raises(Refused, match="counts for no team"):
        put_in_team(model, "Blue")


def test_a_new_link_for_the_right_person_costs_their_team_nothing(cup, clock, verify):
    add_to_roster(cup, [Invitee("row 1", "", "Bo", "", "Red")])
    accept_invitation(cup, cup.roster.get().code, account("bo"))
    play(cup, clock, bo=0.9)
    replace_invitation(cup.roster.get())
    earlier = bundle_of(cup)
    clock.shift(3600)
    accept_invitation(cup, cup.roster.get().code, account("bo"))
    play(cup, clock, bo=0.9)
    assert (team_scores(cup), verify(bundle_of(cup), since=earlier).status) == ({"Red": 0.01}, 0)


def test_the_wrong_account_can_join_its_own_team_here_and_in_a_copy(cup, clock, verify):
    add_to_roster(cup, [Invitee("row 1", "", "Ann", "", "Red"), Invitee("row 2", "", "Bo", "", "Blue")])
    anns, bos = cup.roster.all()
    accept_invitation(cup, anns.code, account("bo"))
    play(cup, clock, cy=0.5)
    copy, _ = load(bundle_of(cup), "copy", public=True)
    earlier = bundle_of(copy)
    clock.shift(3600)
    replace_invitation(anns)
    accept_invitation(cup, bos.code, account("bo"))
    play(cup, clock, bo=0.9)
    load(bundle_of(cup), "copy")
    assert team_scores(cup) == team_scores(copy) == {"Blue": 0.13}
    assert verify(bundle_of(copy), since=earlier)[::2] == (0, "")
