"""Proposes what it means where one forecaster has several rows on one question, and what the times are."""

import polars as pl

from markets.files.errors import Choice, Setting
from markets.files.mapping import FILE, IGNORE, ROW_NUMBER
from markets.files.proposing.column import MOST_LABELS, MOSTLY, Column
from markets.files.proposing.draft import Draft, Guesses, assign, certain, listed
from markets.files.proposing.rows import FEWEST_EACH, Key, Rows

CLOCK = r"(?i)^[0-9]{1,2}:[0-9]{2}(:[0-9.]+)? ?([ap]m)?$"


def guess_repeats(draft: Draft) -> Guesses:
    """Propose a history, with the column that orders it, or else other forecasters or questions."""
    time, key, rows = _named_time(draft), draft.key, Rows(draft)
    as_named = certain(assign("submitted_at", time))
    if not key or ROW_NUMBER in draft.mapping["question"] or not set(draft.free_beside_forecasts) - set(time):
        return as_named
    telling = [each for each in rows.labels if each not in time and rows.merged([*key, each]) < rows.merged(key)]
    times = [] if draft.told["submitted_at"] else [each for each in telling if each.is_dates]
    times = [each for each in times if not time or not _says_the_same(rows, key, time[0], each)]
    clocks = sorted(filter(None, [time, *([each] for each in times)]), key=lambda each: rows.merged([*key, *each]))
    clocks = [each for each in clocks if rows.merged([*key, *each]) < rows.merged(key)]
    kinds = [each for each in telling if not each.is_dates and each in draft.free]
    kinds.sort(key=lambda each: (each.is_numeric or each.is_yes_or_no, rows.count([each])))
    timed = [*key, *next(iter(clocks), [])]
    # One column that tells all apart is likelier than several that do so together.
    alone = [each for each in kinds if not rows.merged([*timed, each])]
    needed = (alone[:1] or rows.split(timed, kinds)) if rows.merged(timed) else _find_kind(rows, key, kinds)
    if needed:
        return _guess_kinds(draft, rows, needed, alone if rows.merged(timed) else [], kinds)
    if not times:
        return as_named
    choices = [
        Choice(f"If {listed(each)} is when each forecast was made", assign("submitted_at", each)) for each in clocks
    ]
    few = [each for each in kinds if not each.is_numeric and rows.count([each]) ** 2 <= len(rows)]
    choices += [_as_forecasters(rows, [each]) for each in few if 2 * rows.merged([*key, each]) < rows.merged(key)][:1]
    if not draft.tables.questions and not draft.told["question"]:
        choices.append(_as_questions(draft, clocks[0]))
    return Guesses(choices, f"one forecaster has several rows on one question. They differ in {listed(times)}.")


def _named_time(draft: Draft) -> list[Column]:
    """Return the time of each forecast that the user or a header gives: a column, or a day and a clock."""
    if draft.mapping["submitted_at"] or not draft.has_forecasts:
        return draft.of("submitted_at")
    named = [each for each in draft.free_beside_forecasts if each.role == "submitted_at"]
    days = [each for each in named if each.firmness == 3 or not len(each.filled) or each.is_dates]
    clocks = [each for each in named if days and each not in days and each.share(CLOCK) >= MOSTLY]
    return sorted(days, key=lambda each: -each.firmness)[:1] + clocks[:1]


def _says_the_same(rows: Rows, key: Key, time: Column, other: Column) -> bool:
    """Return whether another time splits the rows no further, and keeps their order as far as its text shows."""
    is_sorted = pl.DataFrame({"time": time.cells, "other": other.cells}).sort("time", "other")["other"].is_sorted()
    return is_sorted and rows.count([*key, time, other]) == rows.count([*key, time])


def _find_kind(rows: Rows, key: Key, columns: Key) -> list[Column]:
    """Return a column which shows that rows at different times are no updates: their kind, or an id in a journal."""
    for column in columns:
        tells_all_apart = not rows.merged([*key, column])
        is_crossed = not (column.is_numeric or column.is_yes_or_no) and rows.count(
            [*key, column]
        ) >= FEWEST_EACH * rows.count(key)
        is_an_id = column.name in ("id", "key") and rows.count(rows.people) < 2
        if (
            len(rows) >= max(2 * rows.count([column]), FEWEST_EACH * rows.count([*key, *rows.people, *rows.parts]))
            and (tells_all_apart or is_crossed)
        ) or (is_an_id and tells_all_apart):
            return [column]
    return []


def _guess_kinds(draft: Draft, rows: Rows, needed: Key, alone: Key, kinds: Key) -> Guesses:
    rivals = [_as_forecasters(rows, needed), *(_as_forecasters(rows, [each]) for each in alone[1:2])]
    apart = [] if draft.tables.questions else [_as_questions(draft, needed)]
    is_timed = bool(_named_time(draft)) or any(each.is_dates for each in rows.labels)
    update = Choice("If the later one is an update", assign(IGNORE, kinds), 0 if is_timed else 1)
    are_names = all(not each.is_numeric or each.says("id") for each in needed) and len(needed) < 3
    choices = (
        [*rivals, *apart, update]
        if (are_names and rows.count(needed) < len(rows)) or not apart
        else [*apart, *rivals, update]
    )
    if (is_timed and not rows.crosses(needed)) or (is_timed and len(needed) > 1):
        choices.insert(0 if len(needed) > 1 or not are_names else 1, choices.pop())
    if rows.count(needed) <= MOST_LABELS and FILE not in [each.address for each in needed]:
        first = [Setting("where", f"{each.header}={each.cells[0]}") for each in needed]
        choices.append(Choice("To score only the first kind", first))
    return Guesses(choices, f"one forecaster would have several rows on one question. They differ in {listed(needed)}.")


def _as_forecasters(rows: Rows, columns: Key) -> Choice:
    return Choice(f"If {listed(columns)} names forecasters", assign("forecaster", [*rows.people, *columns]))


def _as_questions(draft: Draft, more: Key) -> Choice:
    # They share an outcome, so they are one piece of evidence.
    group = [] if draft.mapping["group"] else assign("group", draft.key)
    return Choice(
        f"If each {listed(more)} is a question of its own", [*assign("question", [*draft.key, *more]), *group]
    )


def guess_other_times(draft: Draft) -> Guesses | None:
    """Ask about unused times that could move a score: a history's deadline, or times that a deadline would judge."""
    mapping, key, rows = draft.mapping, draft.key, Rows(draft)
    times = [each for each in draft.free if each.is_dates and not each.role and draft.has_forecasts]
    has_deadline = bool(mapping["closes_at"] or mapping.options.closes_at or draft.known)
    if mapping["submitted_at"]:
        role, meaning = "closes_at", "the deadline"
        times = [each for each in times if not has_deadline and rows.merged(key)]
        times = [each for each in times if each.is_in_questions or rows.count([*key, each]) == rows.count(key)]
    else:
        role, meaning = "submitted_at", "when each forecast was made"
        times = [each for each in times if (has_deadline or mapping["known_at"]) and not each.is_in_questions]
    if not times:
        return None
    likeliest = sorted(times, key=lambda each: not each.says("deadline"))[:2]
    choices = [Choice(f"If '{each.header}' is {meaning}", assign(role, [each]), 0.5) for each in likeliest]
    return Guesses(
        [Choice(f"To go on without {listed(times)}", assign(IGNORE, times)), *choices],
        f"{listed(times)} could be {meaning}.",
    )
