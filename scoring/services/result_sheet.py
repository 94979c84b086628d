"""The organiser's spreadsheet: everyone who was invited or took part, with how they did on one board."""

from markets.models import Participant, RosterEntry, TeamMember, Tournament
from scoring.core.figures import Json
from scoring.presenting.claims import phrases_for
from scoring.presenting.naming import organisers_mark
from scoring.presenting.results import is_final
from scoring.presenting.shapes import NamedEntry, NamedTeams, PublishedStandings
from scoring.presenting.wording import UNRANKED, why_unranked

COLUMNS = (
    *("id", "name", "email", "forecaster", "status", "rank", "score", "skill", "coverage", "answered", "verdict"),
    *("baseline_score", "team", "team_rank", "team_score", "final"),
)


def result_rows(tournament: Tournament, board: PublishedStandings, teams: NamedTeams) -> list[list[object]]:
    """Return a header, the roster in its own order, and then everyone else.

    An account's own email address is never given out.
    """
    entries = {entry["entrant"]: entry for entry in board["entries"]}
    team_names = dict(TeamMember.objects.of(tournament.pk).values_list("pk", "team"))
    team_cells = {team["team"]: {"team_rank": team["rank"], "team_score": team["score"]} for team in teams["teams"]}

    def cells_of(person: Participant) -> Json:
        entry, team = entries.get(person.pk), team_names.get(person.pk, "")
        cells = {"forecaster": person.name, "status": _status(person, entry, board), "team": team}
        return cells | _figures(entry) | team_cells.get(team, {})

    rows = []
    for invited in tournament.roster.select_related("participant"):
        joined = cells_of(invited.participant) if invited.participant else _not_joined(invited)
        rows.append({"id": invited.external_id, "name": invited.name, "email": invited.email} | joined)
    others = tournament.participants.filter(roster_entry=None).exclude(kind=Participant.Kind.MARKET)
    rows += [cells_of(person) for person in others.order_by("name")]
    on_every_row = {"baseline_score": board["baseline"]["score"], "final": "yes" if is_final(board) else "no"}
    return [list(COLUMNS), *([(row | on_every_row).get(column) for column in COLUMNS] for row in rows)]


def _not_joined(invited: RosterEntry) -> Json:
    return {"status": "Never joined", "team": invited.team}


def _figures(entry: NamedEntry | None) -> Json:
    if entry is None:
        return {}
    cells: Json = dict(entry)
    figures = {name: cells[name] for name in ("rank", "score", "skill", "coverage", "answered")}
    return figures | {"verdict": "" if entry["unranked"] else phrases_for(entry).short}


def _status(person: Participant, entry: NamedEntry | None, board: PublishedStandings) -> str:
    """Return a person's status, in words.

    It comes from the board alone, since who has forecast an open question may be sealed from
    organisers too.
    """
    if entry:
        status = why_unranked(entry, board) or "Ranked"
    elif person.name == board["rules"]["reference"]:
        status = "The reference"
    else:
        reason = person.why_unranked(person.tournament)
        status = UNRANKED[reason] if reason else "No scored forecast"
    if entry and entry["unranked"] != "organiser":
        status += organisers_mark(entry)
    return f"{status}; removed" if person.removed_at else status
