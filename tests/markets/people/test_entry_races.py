from functools import partial

import pytest

from markets.domain.errors import Conflict, Forbidden, Gone
from markets.people.entry import remove_member
from markets.people.invitations import accept_invitation
from markets.people.participants import add_member, update_participant
from markets.tournaments.deleting import delete_tournament
from tests.harness.factories import account, ask, forecast
from tests.markets.storage.test_races import overlap

pytestmark = pytest.mark.usefixtures("committing_db")


def test_one_link_opened_by_two_accounts_at_once_lets_one_in(cup):
    code = cup.roster.create(name="Ann").code
    with pytest.raises(Gone):
        overlap(*(partial(accept_invitation, cup, code, account(name)) for name in ("annie", "puppet")))
    assert {each.name for each in cup.participants.all()} == {"organiser", "annie"}


def test_two_organisers_cannot_each_leave_it_to_the_other(cup):
    add_member(cup, account("second"), is_organiser=True)
    with pytest.raises(Conflict, match="last organiser"):
        overlap(*(partial(update_participant, place, is_organiser=False) for place in cup.participants.all()))


def test_a_forecast_that_arrives_during_a_removal_is_refused(cup):
    question, place = ask(cup), add_member(cup, account("alice"))
    with pytest.raises(Forbidden):
        overlap(partial(remove_member, place, "Left."), partial(forecast, place.user, question, 0.5))


def test_a_forecast_that_is_being_stored_stops_a_deletion(cup, organiser):
    with pytest.raises(Conflict, match="Others have forecast"):
        overlap(partial(forecast, account("alice"), ask(cup), 0.5), partial(delete_tournament, cup, organiser))
