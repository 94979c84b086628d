"""What may happen to a question, its history and its forecasts between two bundles."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from markets.domain.history import LONGEST_WAIT, history_dates, list_extensions
from markets.domain.log import NO_TIME, Log
from markets.domain.receipts import FROZEN_TERMS
from markets.domain.terms import Terms, changed_tags
from markets.domain.times import from_microseconds, iso, to_microseconds
from markets.files.bundle import Mismatch
from markets.files.dataset import QuestionRow
from scoring.audit.opened_bundle import OpenedBundle

MOST_NAMED = 10
ONLY_UNTIL_FROZEN = "That is allowed only before its first forecast, which a receipt would show."


def changes_to_questions(old: OpenedBundle, new: OpenedBundle) -> Iterator[str]:
    """Check each question, and note what the public record leaves out.

    That is withdrawn or edited questions, and imported or late forecasts.
    """
    for key in old.questions:
        if key not in new.questions:
            if _is_shown_frozen(old, key):
                raise Mismatch(f"The question '{key}' has been removed.")
            yield f"'{key}' was withdrawn. {ONLY_UNTIL_FROZEN}"
    for key in new.questions:
        if key in old.questions and not _was_redrafted(old, new, key):
            _check_terms(old.questions[key], new.questions[key])
            _check_selecting_tags(old, new, key)
            yield from _check_history_appended(old, new, key)
            added = _added_forecasts(old, new, key)
        else:
            _check_not_frozen_earlier(old, new, key)
            if key in old.sealed:
                yield f"'{key}' was edited. {ONLY_UNTIL_FROZEN}"
            log = new.forecasts_on(key)
            # Prices that were polled while it was still being drafted are no news.
            is_polled = new.is_market[log.forecaster] & (new.witnessed is None or new.witnessed[log.id])
            added = log.take(~is_polled)
        yield from _imports_and_late_arrivals(old, new, key, added)


def _is_shown_frozen(opened: OpenedBundle, key: str) -> bool:
    return bool(opened.questions[key].resolutions or len(opened.entrants_forecasts_on(key)))


def _was_redrafted(old: OpenedBundle, new: OpenedBundle, key: str) -> bool:
    """Tell whether a question was edited or replaced before it froze. It then counts as new."""
    if _is_shown_frozen(old, key):
        return False
    if old.edited_at(key):
        return old.edited_at(key) != new.edited_at(key)
    # Format 1 does not say when a question was edited.
    return bool(_changed_terms(old.questions[key], new.questions[key]))


def _check_not_frozen_earlier(old: OpenedBundle, new: OpenedBundle, key: str) -> None:
    """Check that no witnessed forecast precedes the terms of a new or redrafted question."""
    # An edit, like a forecast, can take a while to be stored.
    earliest_edit = old.made_at - LONGEST_WAIT
    set_at = min(max(new.edited_at(key) or old.made_at, earliest_edit), old.made_at)
    first = new.first_witnessed(key)
    if first and first < (set_at if key in old.questions else earliest_edit):
        what = "had other terms" if key in old.questions else "did not exist"
        raise Mismatch(f"'{key}' has a forecast from {iso(first)}, and yet {what} at {iso(old.made_at)}.")


def _changed_terms(before: QuestionRow, after: QuestionRow) -> list[str]:
    expected: Terms = before.terms
    for amendment in after.amendments[len(before.amendments) :]:
        if amendment.closes_at and amendment.earlier_closes_at != expected.closes_at:
            return ["closes_at"]
        if amendment.title and amendment.earlier_title != expected.title:
            return ["title"]
        closes_at, title = amendment.closes_at or expected.closes_at, amendment.title or expected.title
        expected = replace(expected, closes_at=closes_at, title=title)
    return [name for name in FROZEN_TERMS if getattr(expected, name) != getattr(after.terms, name)]


def _check_terms(before: QuestionRow, after: QuestionRow) -> None:
    if changed := _changed_terms(before, after):
        raise Mismatch(f"The frozen terms of '{after.terms.key}' have changed: {', '.join(changed)}.")


def _check_selecting_tags(old: OpenedBundle, new: OpenedBundle, key: str) -> None:
    if not old.settings.get("boards_frozen"):
        return
    for slug, board in old.boards.items():
        selecting = () if board["after_the_fact"] else board["rules"].get("tag", ())
        if changed := changed_tags(old.questions[key].terms.tags, new.questions[key].terms.tags, selecting):
            raise Mismatch(f"The tag '{changed[0]}', by which the board {slug} selects, has changed on '{key}'.")


def _check_history_appended(old: OpenedBundle, new: OpenedBundle, key: str) -> Iterator[str]:
    before, after = old.questions[key], new.questions[key]
    amendments, resolutions = after.amendments[len(before.amendments) :], after.resolutions[len(before.resolutions) :]
    if (after.amendments, after.resolutions) != (before.amendments + amendments, before.resolutions + resolutions):
        raise Mismatch(f"The history of '{key}' has been rewritten.")
    extensions = list_extensions(amendments)
    is_backdated = any(date < old.made_at - LONGEST_WAIT for date in history_dates(amendments, resolutions))
    if is_backdated or (extensions and before.resolutions):
        if not _may_have_imported_history(old, new, key):
            raise Mismatch(f"The history of '{key}' has gained an entry that is backdated, or that reopens it.")
        yield f"'{key}' gained history from another instance's bundle, with the dates claimed there."


def _may_have_imported_history(old: OpenedBundle, new: OpenedBundle, key: str) -> bool:
    first = new.first_witnessed(key)
    return (key in new.copied or new.witnessed is None) and (first is None or first > old.made_at - LONGEST_WAIT)


def _added_forecasts(old: OpenedBundle, new: OpenedBundle, key: str) -> Log:
    """Return the forecasts that the earlier bundle lacks.

    Those that it has must all be in the later one, unchanged and in order.
    """
    after = new.forecasts_on(key)
    with_origin = old.witnessed is not None
    unmatched = iter(enumerate(_comparable_rows(new, after, with_origin)))
    is_added = np.ones(len(after), dtype=bool)
    for row in _comparable_rows(old, old.forecasts_on(key), with_origin):
        place = next((place for place, candidate in unmatched if candidate == row), None)
        if place is None:
            raise Mismatch(f"A forecast by '{old.people[row[0]].name}' on '{key}' has been changed or dropped.")
        is_added[place] = False
    return after.take(is_added)


def _comparable_rows(opened: OpenedBundle, log: Log, with_origin: bool) -> Iterator[tuple]:
    witnessed = opened.witnessed[log.id] if with_origin and opened.witnessed is not None else np.zeros(len(log))
    entrants = opened.entrants[log.forecaster]
    return zip(entrants.tolist(), log.time.tolist(), log.packed_values(), witnessed.tolist(), strict=True)


def _imports_and_late_arrivals(old: OpenedBundle, new: OpenedBundle, key: str, added: Log) -> Iterator[str]:
    was_shown = key in old.questions and key not in old.sealed
    predates = added.time < to_microseconds(old.made_at)
    if new.witnessed is None:
        if was_shown and predates.any():
            earlier = _count_by_author(new, added.take(predates))
            yield f"'{key}' gained forecasts with earlier times, imported or backdated: {earlier}."
        return
    witnessed = new.witnessed[added.id]
    is_past_price = ~witnessed & new.is_market[added.forecaster] & (added.length > 0)
    for row in np.flatnonzero(is_past_price).tolist():
        price, set_at = added.values_of(row)[0], int(added.time[row])
        claimed = "no time" if set_at == NO_TIME else f"the claimed time {iso(from_microseconds(set_at))}"
        yield f"'{key}' gained the market's price of {price:g}, with {claimed}."
    if (is_imported := ~witnessed & ~is_past_price).any():
        imported = _count_by_author(new, added.take(is_imported))
        yield f"'{key}' has imported forecasts that the earlier bundle did not show: {imported}."
    if not was_shown:
        return
    backdated = added.take(witnessed & (added.time < to_microseconds(old.made_at - LONGEST_WAIT)))
    if len(backdated):
        name, time = new.dataset.forecasters[backdated.forecaster[0]].name, from_microseconds(int(backdated.time[0]))
        raise Mismatch(f"A forecast by '{name}' on '{key}' is backdated to {iso(time)}: the earlier bundle lacks it.")
    if old.questions[key].resolutions and (witnessed & ~predates).any():
        raise Mismatch(f"'{key}' took a forecast after the earlier bundle showed it resolved, and so unsealed.")
    if not old.was_open(key) and (witnessed & predates).any():
        late = _count_by_author(new, added.take(witnessed & predates))
        yield f"'{key}' had closed, and gained forecasts from the ten minutes before the earlier bundle: {late}."


def _count_by_author(opened: OpenedBundle, log: Log) -> str:
    counts = Counter(log.forecaster.tolist())
    named = [f"{count:,} by {opened.dataset.forecasters[who].name}" for who, count in counts.most_common(MOST_NAMED)]
    return ", ".join(
        named if len(counts) <= MOST_NAMED else [*named, f"and more by {len(counts) - MOST_NAMED:,} others"]
    )
