"""What each page about a board gives its template, on the live site and in a published folder alike."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.presenting.board import place_baseline
from scoring.presenting.charts.lead_times import lead_time_figure
from scoring.presenting.claims import baseline_note, has_proof, headline, opponent_of, second_sentence
from scoring.presenting.lead_times import lead_time_name, lead_time_sentences
from scoring.presenting.results import podium, verdict_sentences, why_not_final, winner_sentence
from scoring.presenting.shapes import (
    LeadTimes,
    NamedStandings,
    NamedTeam,
    NamedTeamMate,
    NamedTeams,
    PublishedStandings,
)
from scoring.presenting.wording import TEAM_UNRANKED, UNRANKED, rule_paragraphs, why_empty

EMBEDDED_ROWS, MOST_MEMBERS_LISTED, MOST_CHANGES_LISTED = 10, 100, 20
# What `board_notes` needs to know of a question, beside its id.
NOTED_TERMS = ("key", "title", "weight", "weight_reason", "baseline", "baseline_source", "tags", "due_at")


def board_context(standings: NamedStandings) -> Json:
    return {
        "standings": standings,
        "opponent": opponent_of(standings),
        "numeric": Rules.from_json(standings["rules"]).numeric,
    }


def board_notes(
    standings: NamedStandings, questions: Mapping[str, Json], scored: Sequence[Json], is_against_a_market: bool
) -> Json:
    """Return what stands under a board: its rules, its weights, and the questions that it leaves out."""
    rules, excluded = standings["rules"], standings["questions"]["excluded"]
    left_out, weights = defaultdict(list), defaultdict(list)
    for item in excluded:
        left_out[item["reason"]].append(questions.get(item["question"], {"title": item["question"]}))
    for question in questions.values():
        if question["weight"] != 1:
            weights[question["weight"], question["weight_reason"]].append(question)
    baselines = [(bool(each["baseline"]), each["baseline_source"]) for each in scored]
    return {
        "rules": rule_paragraphs(Rules.from_json(rules), rules["reference"], is_against_a_market),
        "baseline_note": baseline_note(standings, baselines),
        "has_topics": any(each["tags"] or each["due_at"] for each in scored),
        "why_empty": why_empty(Counter(item["reason"] for item in excluded)),
        "left_out": list(left_out.items()),
        "weights": [(weight, reason, members) for (weight, reason), members in sorted(weights.items(), reverse=True)],
    }


def embed_context(standings: NamedStandings) -> Json:
    return {
        "headline": headline(standings),
        "proof": second_sentence(standings),
        "has_proof": has_proof(standings),
        "top": len(standings["entries"][:EMBEDDED_ROWS]),
    }


def lead_times_context(curve: LeadTimes, standings: NamedStandings) -> Json:
    return {
        "curve": curve,
        "about": lead_time_sentences(curve, standings["rules"]["reference"]),
        "names": [lead_time_name(point["before"]) for point in curve["points"]],
        "figure": lead_time_figure(curve, standings),
    }


def results_context(standings: PublishedStandings, teams: NamedTeams) -> Json:
    return {
        "tab": "results",
        "winner": winner_sentence(standings),
        "verdict": verdict_sentences(standings),
        "notes": headline(standings).notes,
        "why_not_final": why_not_final(standings),
        "podium": podium(standings["entries"]),
        "team_podium": podium(teams["teams"]),
        "team_count": len(teams["teams"]),
    }


def teams_context(standings: NamedStandings, teams: NamedTeams, shown: Sequence[NamedTeam]) -> Json:
    entries = {entry["entrant"]: entry for entry in standings["entries"]}
    rows = [_team_row(team, entries) for team in shown]
    table = place_baseline(rows, shown, teams["teams"], teams["baseline"])
    return {"view": "teams", "table": table, "baseline": teams["baseline"]}


def _team_row(team: NamedTeam, entries: dict) -> Json:
    listed = team["members"][:MOST_MEMBERS_LISTED]
    return {
        **team,
        "why_unranked": TEAM_UNRANKED[team["unranked"]] if team["unranked"] else "",
        "listed": [_team_member(member, entries.get(member["entrant"])) for member in listed],
        "unlisted": len(team["members"]) - len(listed),
    }


def _team_member(member: NamedTeamMate, entry: Json | None) -> Json:
    joined, left = member["counts_from"], member["counts_until"]
    return {
        **member,
        "has_report": entry is not None,
        "standing": UNRANKED[entry["unranked"]] if entry and entry["unranked"] else "",
        "joined": joined and datetime.fromisoformat(joined),
        "left": left and datetime.fromisoformat(left),
    }
