"""Slices: a published version rescored on the questions with a reader's tags. They make no claims."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.db.models import F

from markets.domain.errors import Refused
from markets.domain.terms import has_tags
from markets.models import Question
from markets.storage.bulk import read_in_batches
from scoring.core import inputs
from scoring.core.claims.season import UNSETTLED, Season
from scoring.core.inputs import Roles
from scoring.core.outputs import Exclusion, Standings
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.results import SUMMARY, Results
from scoring.core.rules import RuleError, Rules
from scoring.core.standings.board import REASONS_FROM_SCORES, build_standings
from scoring.core.standings.field import FieldResults
from scoring.models import Board, BoardVersion
from scoring.pipeline.publishing import cutoffs_in
from scoring.pipeline.scored_parts import Superseded, read_results
from scoring.services.ledgers import core_questions, scored_questions


def slice_standings(version: BoardVersion, tags: Sequence[str]) -> Standings:
    published = version.read_standings()
    try:
        rules = Rules.from_json(published["rules"])
        own_tags = [tag for tag in tags if not has_tags(rules.tag, [tag])]
        shown_rules = replace(rules, tag=(*rules.tag, *own_tags))
    except RuleError as error:
        raise Refused("tag", str(error)) from None
    standings = _rescored(version, published, tags)
    excluded = _left_out(version, published, standings, tags)
    return {
        **standings,
        "rules": published["rules"] | shown_rules.to_json(),
        "provisional": any(item["reason"] in UNSETTLED for item in excluded),
        "questions": {"scored": standings["questions"]["scored"], "excluded": excluded},
        "imported": published["imported"],
    }


def _rescored(version: BoardVersion, published: Standings, tags: Sequence[str]) -> Standings:
    field = read_field(version, tags)
    season = Season(is_finished=published.get("finished", False), is_exploration=True)
    within = np.array([has_tags(question.tags, tags) for question in field.questions], dtype=bool)
    return build_standings(*field, season, within=within)


def read_field(version: BoardVersion, tags: Sequence[str] = ()) -> FieldResults:
    """Return everyone's results on the version's questions, or at least on those with these tags."""
    published, stored = version.read_standings(), scored_questions(version)
    rules = Rules.from_json(published["rules"])
    # On an adjusted board, answers outside the slice still say when each entrant was active.
    needed = [
        (question, core)
        for question, core in zip(stored, core_questions(version, stored), strict=True)
        if rules.missing == "adjusted" or has_tags(question.tags, tags)
    ]
    rows, questions = [row for row, _ in needed], [core for _, core in needed]
    roles = published_roles(version)
    results = _stored_results(version, rows) or _score_again(version, rows, questions, rules, roles)
    return FieldResults(questions, results, rules, roles)


def published_roles(version: BoardVersion) -> Roles:
    published = version.read_standings()
    unranked = {
        entry["entrant"]: entry["unranked"]
        for entry in published["entries"]
        if entry["unranked"] and entry["unranked"] not in REASONS_FROM_SCORES
    }
    return Roles(unranked, published["rules"]["reference"], cutoffs=cutoffs_in(version.board.tournament_id))


def _stored_results(version: BoardVersion, questions: Sequence[Question]) -> Results | None:
    """Return the results that the worker stored, if they are this version's. Only the latest has any."""
    # The questions were read before this, so if nothing has changed yet, their revisions are those that it scored.
    up_to_date = Board.objects.filter(published=version, scored_revision=F("tournament__revision"))
    board = up_to_date.first()
    if board is None:
        return None
    positions = {(question.pk, question.revision): position for position, question in enumerate(questions)}
    try:
        return read_results(board, positions, np.zeros(len(questions), dtype=SUMMARY))
    except Superseded:
        return None


def _score_again(
    version: BoardVersion, rows: Sequence[Question], questions: Sequence[inputs.Question], rules: Rules, roles: Roles
) -> Results:
    ids = [row.pk for row in rows]
    parts = [
        Batch(questions[place], forecasts).score(rules, roles).pack()
        for place, forecasts in read_in_batches(ids, version.last_forecast_id)
    ]
    return Results.assemble(np.zeros(len(ids), dtype=SUMMARY), parts, np.arange(len(ids)))


def _left_out(version: BoardVersion, published: Standings, sliced: Standings, tags: Sequence[str]) -> list[Exclusion]:
    reasons = {
        item["question"]: item["reason"] for each in (published, sliced) for item in each["questions"]["excluded"]
    }
    scored = {stored.question_id for stored in version.read_scored_questions()}
    questions = Question.objects.filter(tournament=version.board.tournament_id).values_list("pk", "key", "tags")
    left_out: list[Exclusion] = []
    for pk, key, own_tags in questions:
        if not has_tags(own_tags, tags) and (pk in scored or key in reasons):
            left_out.append({"question": key, "reason": "other_tag"})
        elif key in reasons:
            left_out.append({"question": key, "reason": reasons[key]})
    return left_out
