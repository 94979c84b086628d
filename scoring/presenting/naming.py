"""Putting names to a board's ids, at the moment when it is read."""

import math
from collections.abc import Mapping
from typing import NamedTuple, cast

from markets.files.dataset import Forecaster
from scoring.core.inputs import CROWD
from scoring.core.outputs import Entry, Judgement, Standings, Team, TeamStandings
from scoring.core.standings.board import TIE_DECIMALS
from scoring.presenting.shapes import NamedEntry, NamedStandings, NamedTeam, NamedTeamMate, NamedTeams


class Side(NamedTuple):
    """One of the two in a head to head.

    `entrant` is None for the baseline, and for the reference, whose id is not known here.
    """

    name: str
    entrant: int | None = None
    judged: Judgement | None = None
    is_opponent: bool = False
    mark: str = ""


def sides_by_name(board: NamedStandings) -> dict[str, Side]:
    """Return everyone who can be compared, by name.

    A forecaster who is really called Baseline or Crowd keeps that name.
    """
    reference = board["rules"]["reference"]
    sides = [Side(reference, is_opponent=True)] if reference else []
    sides += [Side(each["forecaster"], each["entrant"], each, mark=organisers_mark(each)) for each in board["entries"]]
    taken, stand_ins = {side.name.casefold() for side in sides}, []
    if board["baseline"]["score"] is not None:
        stand_ins.append(Side("Baseline", is_opponent=not reference))
    if board["crowd"]["score"] is not None:
        stand_ins.append(Side("Crowd", CROWD, cast(Judgement, board["crowd"])))
    return {side.name: side for side in [*(each for each in stand_ins if each.name.casefold() not in taken), *sides]}


def name_entries(standings: Standings, people: Mapping[int, Forecaster]) -> NamedStandings:
    entries = [_named_entry(entry, people[entry["entrant"]]) for entry in standings["entries"]]
    reference = standings["rules"]["reference"]
    return {
        **standings,
        "rules": standings["rules"] | {"reference": None if reference is None else people[reference].name},
        "entries": sorted(entries, key=_listing_order),
    }


def name_team_members(standings: TeamStandings, people: Mapping[int, Forecaster]) -> NamedTeams:
    return {"baseline": standings["baseline"], "teams": [_named_team(team, people) for team in standings["teams"]]}


def organisers_mark(entry: NamedEntry) -> str:
    """Return the label after a name that keeps an organiser's entry from passing for an outsider's."""
    if not entry.get("is_organiser"):
        return ""
    return " (organiser)" if entry["kind"] in ("human", "imported") else f" (organiser's {entry['kind']})"


def _named_team(team: Team, people: Mapping[int, Forecaster]) -> NamedTeam:
    members: list[NamedTeamMate] = []
    for each in team["members"]:
        person = people[each["entrant"]]
        members.append({"forecaster": person.name, **each})
        if _belongs_to_organiser(person):
            members[-1]["is_organiser"] = True
    members.sort(key=lambda member: (member["forecaster"].casefold(), member["forecaster"]))
    named: NamedTeam = {**team, "members": members}
    if any(member.get("is_organiser") for member in members):
        named["has_organiser"] = True
    return named


def _belongs_to_organiser(person: Forecaster) -> bool:
    return person.is_organiser or person.kind == "model"


def _named_entry(entry: Entry, person: Forecaster) -> NamedEntry:
    named: NamedEntry = {"forecaster": person.name, "kind": person.kind, **entry}
    if _belongs_to_organiser(person):
        named["is_organiser"] = True
    if entry["unranked"] == "disqualified":
        named["disqualification"] = person.disqualification
    if person.attributes or person.kind == "model":
        named["attributes"] = dict(person.attributes)
    return named


def _listing_order(entry: NamedEntry) -> tuple:
    score = math.inf if entry["score"] is None else round(float(entry["score"]), TIE_DECIMALS)
    return (
        entry["rank"] is None,
        entry["rank"] or score,
        entry["forecaster"].casefold(),
        entry["forecaster"],
    )
