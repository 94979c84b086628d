"""A small tournament of teams."""

from markets.people.entry import remove_member
from markets.people.participants import add_member
from markets.people.teams import put_in_team
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle


def join(tournament, **teams):
    for name, team in teams.items():
        put_in_team(add_member(tournament, account(name)), team)


def play(tournament, clock, **stated):
    """One question, which opens in an hour, is forecast at once, and comes true."""
    clock.shift(3600)
    question = ask(tournament, opens_at=days(0), closes_at=days(1))
    for name, probability in stated.items():
        forecast(name, question, probability)
    clock.move_to(days(1.5))
    settle(question, known_at="deadline")
    return question


def remove(tournament, name):
    remove_member(tournament.participants.get(name=name), "Left the class.")


def team_scores(tournament):
    rescored(tournament)
    teams = api().get(f"/api/v1/tournaments/{tournament.slug}/leaderboards/primary/teams/").json()["teams"]
    return {team["team"]: team["score"] and round(team["score"], 9) for team in teams}
