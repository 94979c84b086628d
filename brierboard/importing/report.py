"""What an import tells the user, and what it asks them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from brierboard.importing.comparison import Comparison, Names
from brierboard.importing.people import WHO_MAY_LINK
from markets.domain.log import Log
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.models import Participant, Tournament

MOST_ASKED = 20


@dataclass(frozen=True)
class Written:
    """The result of writing an import.

    `log` has the forecasts that were appended, and `people` a participant for each of the file's
    forecasters.
    """

    comparison: Comparison
    tournament: Tournament
    people: list[Participant]
    log: Log
    outcomes: int
    kept_apart: list[str]
    links_accounts: bool


def check_no_name_is_in_doubt(comparison: Comparison) -> None:
    """Ask the user about each new name that may be a stored one renamed.

    A question or person that was stored twice could never be taken out again.
    """
    questions, people = comparison.question_names, comparison.people_names
    causes = [
        f"The question '{name}' is worded '{questions.reworded[name]}' in the file, and its stored wording is frozen."
        if name in questions.reworded
        else f"The question '{name}' is new, and may be '{key}', which the file lacks."
        for name, key in questions.likely.items()
    ]
    causes += [
        f"The forecaster '{name}' is new, and may be '{stored}', whom the file lacks."
        for name, stored in people.likely.items()
    ]
    if not causes:
        return
    same = [Setting("same-question", f"{name}={key}") for name, key in questions.likely.items()]
    same += [Setting("same-person", f"{name}={stored}") for name, stored in people.likely.items()]
    reworded = [
        Setting("same-question", f"{name}={key}")
        for name, key in questions.likely.items()
        if name in questions.reworded
    ]
    choices = [Choice("If they are the same", same)]
    if len(reworded) < len(same):
        choices.append(Choice("If the new names are new", [*reworded, Setting("rest-are-new")]))
    more = [f"… and {len(causes) - MOST_ASKED:,} more."] if len(causes) > MOST_ASKED else []
    raise InputError(*causes[:MOST_ASKED], *more, choices=choices)


def import_notes(written: Written, verb: str) -> list[str]:
    comparison = written.comparison
    return [
        *_count_notes(written, verb),
        *_name_notes(comparison.question_names, "question(s)", "--same-question"),
        *_name_notes(comparison.people_names, "forecaster(s)", "--same-person"),
        *_account_notes(written),
    ]


def _count_notes(written: Written, verb: str) -> Iterator[str]:
    """Yield the sentences that count what was imported.

    On a sealed question, to say that a forecast was there already would confirm a guess at it.
    """
    comparison, tournament = written.comparison, written.tournament
    appended, sealed = comparison.appended, list(comparison.sealed)
    is_shown = ~np.isin(appended.log.question, sealed)
    on_sealed = int(np.isin(comparison.question_ids[comparison.dataset.log.question], sealed).sum())
    forecasts = int((is_shown & ~appended.clears).sum()) + on_sealed
    yield (
        f"{verb} {len(comparison.question_names.new):,} question(s), {forecasts:,} forecast(s) and "
        f"{written.outcomes:,} outcome(s) into {'' if comparison.tournament else 'the new tournament '}"
        f"/t/{tournament.slug}/ ({'public' if tournament.public else 'private'})."
    )
    if repeated := len(comparison.dataset.log) - forecasts:
        yield f"{repeated:,} forecast(s) were there already."
    if changed := int((is_shown & appended.replaces & ~appended.clears).sum()):
        yield f"{changed:,} forecast(s) take the place of a stored value."
    if cleared := int((is_shown & appended.clears).sum()):
        yield f"{cleared:,} stored forecast(s) no longer count, since their cells are now empty."
    resolved = [question.pk for question in comparison.stored_questions if question.first_resolved_at]
    if late := int(np.isin(appended.log.question, resolved).sum()):
        yield f"{late:,} forecast(s) are for questions that were already resolved. The public record says so."
    if on_sealed:
        yield f"{on_sealed:,} forecast(s) are on questions that are sealed from you, and are counted as if new."


def _name_notes(names: Names, things: str, option: str) -> Iterator[str]:
    if names.matched:
        pairs = [f"'{name}' as '{stored}'" for name, stored in names.matched.items()]
        yield f"{len(pairs):,} {things} go under their stored names: {', '.join(pairs[:MOST_ASKED])}."
    if names.missing:
        yield f"{len(names.missing):,} stored {things} have nothing in the file, and stay: {quoted(names.missing)}."
    if names.missing and names.new:
        advice = f"Before importing, {option} NEW=STORED matches one to a stored one."
        yield f"{len(names.new):,} {things} are new: {quoted(names.new)}. {advice}"


def _account_notes(written: Written) -> Iterator[str]:
    linked = [person.name for person in written.people if person.is_someones_own]
    if linked and written.links_accounts:
        yield f"These forecasts go into the accounts of {quoted(linked)}."
    if written.kept_apart:
        advice = "To write into the accounts of the same name, import with --link-accounts."
        if written.links_accounts:
            advice = WHO_MAY_LINK if written.comparison.importer else ""
        names = ", ".join(written.kept_apart[:10])
        yield f"Kept apart from a name that is taken or reserved: {names}. {advice}".strip()
