"""Making someone an organiser takes no rank from them against their will."""

import pytest
from django.test import Client

from accounts.services.bots import create_bot
from markets.people.participants import add_member, update_participant
from markets.questions.resolutions import resolve
from markets.tournaments.running import finish_tournament, update_tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import account, api, ask, column, errors, forecast, rescored, settle
from tests.harness.teams import join

PARTICIPANTS, ANSWER = "/api/v1/tournaments/cup/participants/", "/api/v1/tournaments/cup/organising/"


@pytest.fixture
def rain(cup):
    question = ask(cup)
    forecast("ann", question, 0.9), forecast("bo", question, 0.6)
    settle(question)
    return question


def ranks(tournament):
    return column(rescored(tournament), "rank")


@pytest.mark.parametrize("accept", [True, False])
def test_someone_who_has_forecast_is_asked_first(cup, organiser, rain, accept):
    reply = api(organiser).post(PARTICIPANTS, {"username": "ann", "is_organiser": True}).json()
    assert (reply["is_organiser"], reply["is_asked_to_organise"], ranks(cup)) == (False, True, {"ann": 1, "bo": 2})
    assert errors(api(account("bo")).post(ANSWER, {"accept": True}), 409)

    client = Client()
    client.force_login(account("ann"))
    assert "no longer ranked there, for good" in client.get("/t/cup/").text
    page = client.post("/t/cup/organising/", {"accept" if accept else "decline": ""}, follow=True).text
    assert "has been asked" not in page
    assert cup.is_organised_by(account("ann")) == accept
    assert ranks(cup) == ({"bo": 1, "ann": None} if accept else {"ann": 1, "bo": 2})


def test_a_request_can_be_taken_back(cup, rain):
    update_participant(add_member(cup, account("ann"), is_organiser=True), is_organiser=False)
    assert errors(api(account("ann")).post(ANSWER, {"accept": True}), 409)


def test_an_idle_bot_cannot_be_used_to_unrank_its_owner(cup, rain):
    bot = add_member(cup, create_bot(account("ann"), "resolver"), is_organiser=True)
    assert (bot.is_organiser, ranks(cup)["ann"]) == (False, 1)
    assert api(account("ann")).post(ANSWER, {"accept": True}).status_code == 200
    assert cup.is_organised_by(bot.user)


def test_after_the_finish_it_moves_no_rank_here_or_in_a_copy(cup, rain, verify):
    earlier = bundle_of(finish_tournament(cup))
    followed, _ = load(earlier, "followed")
    assert add_member(cup, account("ann"), is_organiser=True).is_organiser
    resolve(rain, account("ann"), "yes", "now", "Checked again.")
    later = bundle_of(cup)
    assert ranks(cup) == {"ann": 1, "bo": 2}
    assert "ann was made an organiser, which moves no rank" in verify(later, since=earlier).out
    for slug in (followed.slug, "fresh"):
        assert list(ranks(load(later, slug)[0]).values()) == [1, 2]


@pytest.mark.parametrize(
    ("path", "mark"),
    [
        ("/", "<b>organiser (organiser) wins"),
        ("/t/cup/", 'content="organiser (organiser) leads'),
        ("/t/cup/", 'label warn">organiser<'),
        ("/t/cup/b/primary/embed/", "organiser (organiser) leads"),
        ("/t/cup/results/", 'content="The Cup: organiser (organiser) wins"'),
        ("/t/cup/results/", 'Red</b> <span class="label warn">has an organiser\'s entry'),
        ("/t/cup/b/primary/teams/", 'Red</b> <span class="label warn">has an organiser\'s entry'),
        ("/t/cup/b/primary/board.csv", ",True\n2,bo,"),
        ("/t/cup/b/primary/teams.csv", "organiser,1,,,True"),
        ("/t/cup/b/primary/board.json", '"is_organiser": true'),
        ("/t/cup/manage/results.csv", "Ranked (organiser)"),
        ("/api/v1/tournaments/cup/leaderboards/primary/", '"is_organiser":true'),
        ("/api/v1/tournaments/cup/leaderboards/primary/teams/", '"has_organiser":true'),
    ],
)
def test_an_organisers_own_entry_is_marked_wherever_it_wins(cup, organiser, client, path, mark):
    join(update_tournament(cup, organisers_compete=True), organiser="Red", bo="Blue")
    question = ask(cup)
    forecast(organiser, question, 0.9), forecast("bo", question, 0.6)
    settle(question)
    rescored(finish_tournament(cup))
    client.force_login(organiser)
    assert mark in client.get(path).text
