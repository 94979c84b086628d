"""Team boards, against a day-by-day computation that shares no code with the core."""

import math
import random
from statistics import fmean

import pytest

from markets.domain.teams import Membership
from markets.domain.times import from_microseconds
from scoring.core.inputs import Roles
from scoring.core.per_question.batch import Batch
from scoring.core.rules import Rules
from scoring.core.standings.teams import team_standings
from tests.scoring.core.builders import DAY, board, by_entrant, forecasts, question

LOSSES = {"brier": lambda stated, yes: (stated - yes) ** 2, "log": lambda stated, yes: -math.log(1 - abs(yes - stated))}


def on(day):
    return None if day is None else from_microseconds(day * DAY)


def member(team, joined=None, removed=None, disqualified=None):
    return Membership(team, on(joined or 0), joined is not None, on(removed), on(disqualified))


def teams_of(questions, rows, members, roles=None, **rules):
    rules, roles = Rules(**rules), roles or Roles()
    standings = team_standings(questions, Batch(questions, forecasts(rows)).score(rules, roles), rules, roles, members)
    return {team["team"]: team for team in standings["teams"]}


def random_season(seed):
    """Everything happens on a whole day, so that joinings and leavings often fall exactly on an opening."""
    draw = random.Random(seed)
    asked = [
        {
            "opens_at": (opens := draw.randrange(8)),
            "closes_at": opens + draw.randint(2, 6),
            "known_at": opens + draw.randint(1, 9),
            "outcome": draw.randrange(2),
            "weight": draw.choice([0, 0.5, 1, 1, 3]),
            "baseline": (draw.uniform(0.1, 0.9),),
        }
        for _ in range(12)
    ]
    rows = [
        (
            draw.randrange(12),
            draw.randrange(10),
            draw.randrange(12),
            draw.choice([None, *[draw.uniform(0.05, 0.95)] * 6]),
        )
        for _ in range(200)
    ]

    def sometimes():
        return draw.choice([None, None, draw.randrange(8)])

    # The last two never forecast, and the first is in no team.
    people = {person: (draw.choice("ABCD"), sometimes(), sometimes(), sometimes()) for person in range(1, 12)}
    return asked, rows, people


def slow_figures(asked, rows, people, team, loss, horizon):
    """The team's score and coverage, and how many questions each member counts on."""
    weights, losses, coverages = [], [], []
    counted = {person: 0 for person, (own_team, *_) in people.items() if own_team == team}
    for number, terms in enumerate(asked):
        opens, closes, known = terms["opens_at"], terms["closes_at"], terms["known_at"]
        days = range(opens, min(closes, known)) if horizon == "window" else [closes]
        if terms["weight"] == 0 or (horizon == "close" and known < closes):
            continue
        stated = []
        for person in counted:
            _, joined, *leavings = people[person]
            if (joined is not None and opens <= joined) or any(left is not None and left < opens for left in leavings):
                continue
            counted[person] += 1
            for day in days:
                own = [row for row in rows if row[:2] == (number, person) and row[2] <= day and row[2] < known]
                stated.append(sorted(own, key=lambda row: row[2])[-1][3] if own else None)
        stated = stated or [None]
        weights.append(terms["weight"] * (len(days) / (closes - opens) if horizon == "window" else 1))
        losses.append(fmean(loss(each or terms["baseline"][0], terms["outcome"]) for each in stated))
        coverages.append(fmean(each is not None for each in stated))
    return fmean(losses, weights), fmean(coverages, weights), counted


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("metric", "horizon", "missing"),
    [("brier", "window", "baseline"), ("log", "close", "baseline"), ("log", "window", "adjusted")],
)
def test_the_figures_match_a_slow_computation(seed, metric, horizon, missing):
    asked, rows, people = random_season(seed)
    questions = [question(f"q{number}", **terms) for number, terms in enumerate(asked)]
    members = {person: member(*place) for person, place in people.items()}
    teams = teams_of(questions, rows, members, metric=metric, horizon=horizon, missing=missing)
    expected = {name: slow_figures(asked, rows, people, name, LOSSES[metric], horizon) for name, *_ in people.values()}
    assert teams.keys() == expected.keys()
    for name, (score, coverage, counted) in expected.items():
        assert (teams[name]["score"], teams[name]["coverage"]) == pytest.approx((score, coverage), abs=1e-12)
        assert {each["entrant"]: each["counted"] for each in teams[name]["members"]} == counted
        ahead = sum(other < score - 1e-12 for other, covered, _ in expected.values() if covered)
        assert teams[name]["rank"] == (ahead + 1 if coverage else None)


def test_size_buys_nothing_and_staying_away_wins_nothing():
    rows = [(0, person, 0, 0.4) for person in range(1, 5)]
    teams = teams_of([question()], rows, dict(enumerate(map(member, ["Absent", "One", "Three", "Three", "Three"]))))
    assert [(name, team["rank"], team["unranked"]) for name, team in teams.items()] == [
        ("One", 1, None),
        ("Three", 1, None),
        ("Absent", None, "no_forecast"),
    ]
    assert [team["score"] for team in teams.values()] == pytest.approx([0.36, 0.36, 0.25])


def test_an_infinite_baseline_reaches_only_a_team_that_skipped():
    members = {1: member("Whole"), 2: member("Half"), 3: member("Half")}
    teams = teams_of([question(baseline=(0.0,))], [(0, 1, 0, 0.5), (0, 2, 0, 0.5)], members, metric="log", clip=None)
    assert (teams["Whole"]["score"], teams["Half"]["score"]) == (pytest.approx(math.log(2)), "Infinity")


@pytest.mark.parametrize("rules", [{"missing": "common"}, {"min_coverage": 0.8}, {}])
def test_a_team_of_one_has_its_members_figures(rules):
    questions, roles = [question("a"), question("b", 0)], Roles(reference=3)
    rows = [(0, 1, 0, 0.9), (1, 1, 0, 0.4), (0, 2, 0, 0.8), (0, 3, 0, 0.7), (1, 3, 0, 0.5)]
    teams = teams_of(questions, rows, {1: member("1"), 2: member("2")}, roles, **rules)
    people = board(questions, rows, roles, **rules)
    for name in ("score", "skill", "coverage", "rank", "unranked"):
        assert {int(team): row[name] for team, row in teams.items()} == pytest.approx(by_entrant(people, name))
