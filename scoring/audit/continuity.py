"""The check that a later bundle only adds to an earlier one.

The public record must account for all that changed.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from accounts.names import passes_for_any
from markets.domain.history import LONGEST_WAIT
from markets.domain.public_record import MEMBERSHIP_ACTS, Act, Change, group_revisions
from markets.domain.teams import Membership
from markets.domain.times import iso, zone_named
from markets.files.bundle import Mismatch, models_compete, well_formed
from scoring.audit.changes_file import derive_changes, first_forecast_at, stored_changes
from scoring.audit.differences import (
    BOARD,
    EXISTS,
    FORECASTER,
    QUESTION,
    Difference,
    describe_difference,
    differences,
    unexplained,
)
from scoring.audit.opened_bundle import OpenedBundle, is_pseudonym
from scoring.audit.question_continuity import changes_to_questions
from scoring.audit.rounds import RoundHistory, check_rounds_kept
from scoring.core.rules import Rules, is_automatic_numeric_board

FIXED_SETTINGS = ("organisers_compete", "open_crowd", "is_simulated")
FIXED_FLAGS = ("is_primary", "after_the_fact")


class Continuity(NamedTuple):
    """What changed between two bundles.

    `entries` are the public record's new ones. `unrecorded` are differences in the inputs of scoring from a time
    when no entry was due, and `notes` are the other things that a sceptic may want to know.
    """

    entries: list[Change]
    unrecorded: list[str]
    notes: list[str]


def check_continuity(old: OpenedBundle, new: OpenedBundle) -> list[str]:
    found = compare_bundles(old, new)
    lines = [f"It only adds to {old.bundle.name}, which says that it was made at {iso(old.made_at)}."]
    if new.witnessed is None:
        lines.append(
            "Format 1 does not say which forecasts were imported, so backdating cannot be told from an import."
        )
    names = {entrant: person.name for entrant, person in new.people.items()}
    entries = [
        f"{iso(entry.made_at)}: {entry.summary(names, {})}" + (f" Reason: {entry.reason}" if entry.reason else "")
        for entry in group_revisions(found.entries)
    ]
    sections = {
        "Changes since then that can move a rank:": entries,
        "Changes that can move a rank, from before the first forecast or before the record was kept:": found.unrecorded,
        "Other differences:": found.notes,
    }
    if not entries and not found.unrecorded:
        lines.append("Of all that scoring reads, only forecasts, plain resolutions and anything listed below differ.")
    for heading, items in sections.items():
        lines += [heading, *(f"- {item}" for item in items)] if items else []
    return lines


def compare_bundles(old: OpenedBundle, new: OpenedBundle) -> Continuity:
    if (old.bundle.public_key, old.settings["slug"]) != (new.bundle.public_key, new.settings["slug"]):
        raise Mismatch(f"{old.bundle.name} is of another tournament, or is signed by another key.")
    if old.made_at > new.made_at or old.bundle.version > new.bundle.version:
        raise Mismatch(f"{old.bundle.name} is the later bundle, or in a later format. Give the earlier one to --since.")
    with well_formed("One of the bundles"):
        _check_rules_kept(old, new)
        notes = [*changes_to_questions(old, new), *_changes_to_names(old, new), *_changes_to_versions(old, new)]
        check_rounds_kept(old, new)
        _check_teams_kept(old, new, bool(old.settings.get("settings_frozen") or _frozen_question_keys(old, new)))
        _check_length(old, new)
        entries = _new_entries(old, new)
        rounds, earlier_rounds = RoundHistory(new).rounds, RoundHistory(old).rounds
        in_new_rounds = {key for name in rounds.keys() - earlier_rounds.keys() for key in rounds[name]["questions"]}
        unrecorded = []
        for difference in unexplained(differences(old, new), entries, in_new_rounds):
            if difference.subject[0] == QUESTION and difference.name == EXISTS and not difference.after:
                # It had no forecast and no outcome, and the check of questions has noted it.
                continue
            if _needs_no_entry(difference, old):
                notes.append(describe_difference(difference, old, new))
            elif old.bundle.has_public_record and _had_begun(old, new):
                raise Mismatch(f"The public record has no entry for this: {describe_difference(difference, old, new)}")
            else:
                unrecorded.append(describe_difference(difference, old, new))
        return Continuity(
            entries, unrecorded, [*notes, *_changes_to_reasons(old, new), *_changes_to_attributes(old, new, entries)]
        )


def _new_entries(old: OpenedBundle, new: OpenedBundle) -> list[Change]:
    """Return the public record's new entries, having checked that none is changed or backdated."""
    before, after = stored_changes(old), stored_changes(new)
    if len(after) < len(before) or not all(_is_same_entry(*pair, old) for pair in zip(before, after, strict=False)):
        raise Mismatch("An entry of the public record has been changed or removed.")
    zone = zone_named(new.settings["timezone"])
    worked_out = Counter(derive_changes(new, zone)) - Counter(derive_changes(old, zone))
    added = sorted([*worked_out.elements(), *after[len(before) :]], key=lambda entry: entry.made_at)
    if not old.bundle.has_public_record:
        return [entry for entry in added if entry.made_at >= old.made_at]
    if first_forecast_at(old) not in (None, first_forecast_at(new)):
        raise Mismatch("The time of the tournament's first forecast has changed.")
    for entry in [*after[len(before) :], *(entry for entry in added if entry.act == Act.ASKED)]:
        if entry.made_at < old.made_at - LONGEST_WAIT:
            raise Mismatch(f"The record's entry at {iso(entry.made_at)} is backdated: the earlier bundle lacks it.")
    _check_imports_recorded(old, new, added)
    return added


def _is_same_entry(before: Change, after: Change, old: OpenedBundle) -> bool:
    """Tell whether an entry is unchanged, but for what may change.

    A reason can be erased with an account, and a member is named once they have forecast or have a
    team.
    """
    same_people = before.people == after.people
    if before.act in MEMBERSHIP_ACTS:
        authors = set(old.entrants[old.dataset.log.forecaster].tolist())
        same_people = authors & set(before.people) <= set(after.people)
    return same_people and before._replace(reason="", people=()) == after._replace(reason="", people=())


def _changes_to_reasons(old: OpenedBundle, new: OpenedBundle) -> Iterator[str]:
    for before, after in zip(stored_changes(old), stored_changes(new), strict=False):
        if before.reason and before.reason != after.reason:
            yield f"The reason for the entry at {iso(after.made_at)} has changed, and is now: {after.reason}"


def _check_imports_recorded(old: OpenedBundle, new: OpenedBundle, entries: list[Change]) -> None:
    """Check that the public record has an entry for everyone who gained imported forecasts.

    Sealed questions are skipped, since their forecasts may have been imported before the earlier
    bundle.
    """
    shown = old.questions.keys() - old.sealed
    gained = new.count_imports(shown) - old.count_imports(shown)
    recorded = {person for entry in entries if entry.act == Act.IMPORTED for person in entry.people}
    for person in sorted(gained.keys() - recorded):
        raise Mismatch(f"The public record has no entry for the new imported forecasts of '{new.people[person].name}'.")


def _had_begun(old: OpenedBundle, new: OpenedBundle) -> bool:
    """Tell whether the first forecast came before the earlier bundle.

    Until then, organisers set a tournament up as they like.
    """
    began_at = first_forecast_at(new)
    return began_at is not None and began_at < old.made_at - LONGEST_WAIT


def _needs_no_entry(difference: Difference, old: OpenedBundle) -> bool:
    """Tell whether a difference moves nobody on a board that had ranks.

    Other checks show that each such difference was allowed.
    """
    kind, key = difference.subject
    if kind == FORECASTER:
        # A second bot, a late model or an organiser's bot is unranked from the moment that it enters.
        return difference.name == "unranked" and key not in old.people
    return kind == BOARD or difference.name == "questions_at_start"


def _check_rules_kept(old: OpenedBundle, new: OpenedBundle) -> None:
    frozen = _frozen_question_keys(old, new)
    settings_frozen = old.settings.get("settings_frozen") or bool(frozen)
    for name in FIXED_SETTINGS:
        if settings_frozen and old.settings[name] != new.settings[name]:
            raise Mismatch(f"The setting {name} has changed, although the first forecast fixed it.")
    were_ranked = models_compete(old.settings)
    if (settings_frozen or were_ranked) and were_ranked != models_compete(new.settings):
        raise Mismatch("Whether models compete has changed, although the first model or forecast fixed it.")
    if not old.settings.get("boards_frozen") and not any(new.questions[key].terms.weight > 0 for key in frozen):
        return
    for slug, board in old.boards.items():
        is_kept = slug in new.boards and _frozen_board_settings(new, slug) == _frozen_board_settings(old, slug)
        if not is_kept and not board["after_the_fact"]:
            raise Mismatch(f"The board {slug} was fixed in advance, and has been changed or removed.")
    for slug, board in new.boards.items():
        was_fixed = slug in old.boards and not old.boards[slug]["after_the_fact"]
        if not was_fixed and not board["after_the_fact"] and not _came_with_a_numeric_question(old, board):
            raise Mismatch(f"The board {slug} is new, and is not labelled as chosen after the fact.")


def _check_length(old: OpenedBundle, new: OpenedBundle) -> None:
    before, after = old.dataset.length, new.dataset.length
    assert before
    assert after
    if old.settings.get("settings_frozen") and before.planned_questions != after.planned_questions:
        raise Mismatch("The number of questions that was planned has changed, although the first forecast fixed it.")
    if old.settings.get("boards_frozen") and before.questions_at_start != after.questions_at_start:
        raise Mismatch("The number of questions that there were at the first forecast has changed.")
    if before.revisions not in ("", after.revisions):
        raise Mismatch("The rule for revised outcomes has changed, although it is fixed once.")
    if before.finished_at and (before.finished_at != after.finished_at or new.questions.keys() - old.questions.keys()):
        raise Mismatch("The tournament had finished, and has been reopened or given a new question.")
    if not before.finished_at and after.finished_at and after.finished_at < old.made_at - LONGEST_WAIT:
        raise Mismatch("The tournament's finish is backdated: the earlier bundle shows it running.")


def _changes_to_versions(old: OpenedBundle, new: OpenedBundle) -> Iterator[str]:
    """Check that no question's newest version goes back, which would take a final outcome out of the claims."""
    assert old.dataset.length
    assert new.dataset.length
    before, after = old.dataset.length.newest_versions, new.dataset.length.newest_versions
    for key, version in before.items():
        if version and key in new.questions and (after.get(key) or date.min) < version:
            raise Mismatch(f"The data of '{key}' had been read up to {version}, and now has not.")
    if newer := [version for key, version in after.items() if version and version != before.get(key)]:
        yield f"{len(newer):,} question(s) had a newer version of their data read, up to that of {max(newer)}."


def _frozen_question_keys(old: OpenedBundle, new: OpenedBundle) -> list[str]:
    """Return the questions that the bundles' own forecasts show were frozen by the earlier one."""
    settled_by = old.made_at - LONGEST_WAIT
    shown = [key for key in old.questions if key in new.questions and len(old.entrants_forecasts_on(key))]
    return shown + [key for key in new.questions if (first := new.first_witnessed(key)) and first < settled_by]


def _frozen_board_settings(opened: OpenedBundle, slug: str) -> dict[str, Any]:
    board = opened.boards[slug]
    # The reference may have been given a pseudonym.
    reference = [entrant for entrant, person in opened.people.items() if person.name == board["rules"]["reference"]]
    return {name: board[name] for name in FIXED_FLAGS} | {"rules": Rules.from_json(board["rules"]), "of": reference}


def _came_with_a_numeric_question(old: OpenedBundle, board: dict[str, Any]) -> bool:
    [primary] = [each for each in old.boards.values() if each["is_primary"]]
    fixed = [Rules.from_json(each["rules"]) for each in old.boards.values() if not each["after_the_fact"]]
    rules, has_reference = Rules.from_json(board["rules"]), board["rules"]["reference"] is not None
    return is_automatic_numeric_board(rules, has_reference, primary["rules"]["horizon"], fixed)


def _changes_to_names(old: OpenedBundle, new: OpenedBundle) -> Iterator[str]:
    for entrant in sorted(old.people.keys() & new.people.keys()):
        before, now = old.people[entrant], new.people[entrant]
        if now.name != before.name and not is_pseudonym(now.name, entrant):
            if not _may_be_renamed(old, new, entrant):
                raise Mismatch(f"The forecasts of '{before.name}' are now credited to '{now.name}'.")
            yield f"{before.name} is now shown as {now.name}."
        if now.name != before.name:
            _check_name_retired(old, new, entrant)
        if now.kind != before.kind:
            raise Mismatch(f"'{now.name}' was of the kind {before.kind}, and is now of the kind {now.kind}.")
        # A disqualification hides any other reason.
        may_change = "disqualified" in (before.unranked, now.unranked) or now.unranked == "organiser"
        now_competes = before.unranked == "organiser" and new.settings["organisers_compete"]
        if now.unranked != before.unranked and not (may_change or now_competes):
            raise Mismatch(f"'{now.name}' went from {before.unranked or 'ranked'} to {now.unranked or 'ranked'}.")


def _changes_to_attributes(old: OpenedBundle, new: OpenedBundle, entries: list[Change]) -> Iterator[str]:
    """List the changed attributes that needed no entry in the public record, and check that the rest have one."""
    recorded = {person for entry in entries if entry.act == Act.ATTRIBUTES_CHANGED for person in entry.people}
    had_forecast = set(old.entrants[np.unique(old.dataset.log.forecaster)].tolist())
    for entrant in sorted((old.people.keys() & new.people.keys()) - recorded):
        before, now = old.people[entrant].attributes, new.people[entrant].attributes
        needs_entry = old.bundle.has_public_record and old.people[entrant].kind == "model" and entrant in had_forecast
        if before != now and needs_entry:
            raise Mismatch(f"The public record has no entry for the new attributes of '{new.people[entrant].name}'.")
        for name in sorted({*before, *now}):
            if before.get(name) != now.get(name):
                was, became = (f"'{each[name]}'" if name in each else "not given" for each in (before, now))
                yield f"The {name} of {new.people[entrant].name} was {was}, and is now {became}."


def _may_be_renamed(old: OpenedBundle, new: OpenedBundle, entrant: int) -> bool:
    """Tell whether an entrant's new name is allowed.

    A pseudonym can be undone, and an imported name corrected, but not into a name that was someone
    else's.
    """
    others = [person.name for other, person in old.people.items() if other != entrant]
    is_allowed = is_pseudonym(old.people[entrant].name, entrant) or _was_name_corrected(old, new, entrant)
    return is_allowed and not passes_for_any(new.people[entrant].name, others)


def _was_name_corrected(old: OpenedBundle, new: OpenedBundle, entrant: int) -> bool:
    """Tell whether a new entry renames an imported entrant who has no witnessed forecast."""
    entries = stored_changes(new)[len(stored_changes(old)) :]
    if not any(entry.act == Act.RENAMED and entrant in entry.people for entry in entries):
        return False
    witnessed = new.entrants[new.dataset.log.forecaster[new.witnessed]]
    return old.people[entrant].kind == "imported" and entrant not in witnessed


def _check_name_retired(old: OpenedBundle, new: OpenedBundle, entrant: int) -> None:
    name = old.people[entrant].name
    if old.has_sole_name(entrant):
        for person in new.people.values():
            if passes_for_any(person.name, [name]) and person is not new.people[entrant]:
                raise Mismatch(f"The name '{name}' has been given to someone else, as '{person.name}'.")


def _check_teams_kept(old: OpenedBundle, new: OpenedBundle, were_frozen: bool) -> None:
    """Check that teams changed between the two bundles only as the rules allow."""
    earlier, later = _memberships_by_entrant(old), _memberships_by_entrant(new)
    for entrant in sorted({*earlier, *later}):
        before, now = earlier.get(entrant), later.get(entrant)
        name = (new.people.get(entrant) or old.people[entrant]).name
        has_moved = _team_place(before) != _team_place(now)
        if has_moved and old.settings.get("finished_at"):
            raise Mismatch(f"The team of '{name}' has changed, although the tournament had finished.")
        if has_moved and before and were_frozen and not _may_have_lost_their_invitation(old, new, entrant):
            raise Mismatch(f"The place of '{name}' in {before.team} has changed, although a forecast fixed it.")
        if has_moved and now:
            if old.unsealings and not now.is_late:
                raise Mismatch(f"'{name}' joined {now.team} after a question closed, and yet counts from the start.")
            _check_team_change_not_backdated(old, new, now.joined_at, f"'{name}' joined {now.team}")
        left_at = now.counts_until if now and not has_moved else None
        if before and left_at and left_at not in (before.removed_at, before.disqualified_at):
            _check_team_change_not_backdated(old, new, left_at, f"'{name}' left {before.team}")


def _may_have_lost_their_invitation(old: OpenedBundle, new: OpenedBundle, entrant: int) -> bool:
    """Tell whether the record shows the entrant leaving their team before they had forecast.

    That happens to an account that took someone else's invitation.
    """
    has_left = any(change.act == Act.LEFT_TEAM and entrant in change.people for change in stored_changes(new))
    return has_left and entrant not in old.entrants[old.dataset.log.forecaster]


def _check_team_change_not_backdated(old: OpenedBundle, new: OpenedBundle, moment: datetime, act: str) -> None:
    """Check that a change to a team is not dated before the earlier bundle.

    A copied tournament is excused until somebody forecasts on it, since it imports its original's
    dates.
    """
    settled_by = old.made_at - LONGEST_WAIT
    if moment < settled_by and not (new.copied and (new.began_at is None or new.began_at > settled_by)):
        raise Mismatch(f"{act} at {iso(moment)}, which is backdated: the earlier bundle does not show it.")


def _team_place(membership: Membership | None) -> tuple[str, datetime, bool] | None:
    return (membership.team, membership.joined_at, membership.is_late) if membership else None


def _memberships_by_entrant(opened: OpenedBundle) -> dict[int, Membership]:
    return {int(opened.entrants[position]): membership for position, membership in opened.memberships.items()}
