"""Proposes the columns that name the forecaster and the question."""

from collections.abc import Iterator
from itertools import chain, combinations

import polars as pl

from markets.files.cells.spelling import comparable_texts
from markets.files.errors import SKIP_BAD_ROWS, Choice, column_settings
from markets.files.headers import NAME_HEADERS, ROW_LABELS
from markets.files.mapping import FILE, QUESTION_PREFIX, ROW_NUMBER, SIDES
from markets.files.proposing.accounting import is_wording
from markets.files.proposing.column import MOST_COMPARED, MOSTLY, Column
from markets.files.proposing.draft import Draft, Guesses, assign, certain, listed
from markets.files.proposing.outcomes import header_strength
from markets.files.proposing.rows import FEWEST_EACH, MOST_COMBINED, TYPO_SHARE, Key, Rows

Pair = tuple[Column, Column]
MOST_CHOICES = 3
# A key is padded to this many columns with others that say the same in words, such as the away team.
READABLE_WIDTH, LONGEST_PADDING = 3, 60
# Rows that end alike are one question, rather than chance, from this many bits of evidence.
CONVINCING = 5
# From this many, they are worth a question even if no column says how the rows differ.
OVERWHELMING = 20


def guess_shared_key(draft: Draft) -> Guesses | None:
    """Propose the columns with which the forecasts refer to a second file's questions."""
    questions, told = draft.tables.questions, [each for each in draft.of("question") if each.is_in_questions]
    if not questions or (draft.key and told) or draft.mapping.prefixed(QUESTION_PREFIX):
        return None
    columns = [each for each in draft.in_order([*draft.free, *draft.of("pick", SIDES)]) if each.role != "outcome"]
    own = draft.key or [each for each in columns if not each.is_in_questions and each.role != "forecast"]
    theirs = told or [each for each in columns if each.is_in_questions]
    named = [(one, two) for one in own for two in theirs if one.role == two.role == "question"]
    if exact := [pair for pair in named if pair[0].name == pair[1].name == "question"]:
        return certain(assign("question", exact[0]))
    own, theirs = (
        [each for each in side if each.is_label and header_strength(each) < 2][:MOST_COMPARED] for side in (own, theirs)
    )
    values = {each: set(comparable_texts(each.cells.unique())) - {""} for each in (*own, *theirs)}

    def overlap(pair: Pair) -> float:
        one, two = values[pair[0]], values[pair[1]]
        return len(one & two) / max(min(len(one), len(two)), 1)

    # Either file may have many questions that the other lacks.
    pairs = [(one, two) for one in own for two in theirs if overlap((one, two)) >= 0.5]
    pairs.sort(
        key=lambda pair: (not _are_alike(*pair), -len(values[pair[0]] & values[pair[1]]), pair[0].name != pair[1].name)
    )
    alike = [pair for pair in pairs if _are_alike(*pair)]
    singles = [[pair] for pair in pairs if len(draft.key) < 2 and (questions.parts or _is_nearly_unique(pair[1]))]
    together: list[Pair] = []
    for pair in sorted(alike, key=lambda pair: pair[0].name != pair[1].name):
        is_enough = pair[0].name != pair[1].name and together and _is_unique([two for _, two in together])
        if not is_enough and not any(set(pair) & set(each) for each in together):
            together.append(pair)
    together.sort(key=lambda pair: own.index(pair[0]))
    keys = [
        *(each for each in singles if each[0] in alike),
        together,
        *(each for each in singles if each[0] not in alike),
    ]
    is_an_id = bool(singles) and singles[0][0][0].says("id")
    if singles and not is_an_id and Rows(draft).count([one for one, _ in together]) > len(values[singles[0][0][0]]) + 1:
        # One column names a row of the questions, but the forecasts use it for several.
        keys.insert(0, together)
    keys = list(filter(None, keys)) or [[pair] for pair in named]
    if not keys:
        advice = "Name it with --column question=HEADER, repeated if several columns do so together."
        return Guesses([], f"no column names a question of {questions.name}, among {listed(own)}. {advice}")
    choices = [
        Choice(f"If {listed(one for one, _ in key)} names the question", assign("question", chain(*key)), place)
        for place, key in enumerate(keys[:MOST_CHOICES])
    ]
    is_sure = all(pair in (*alike, *named) for pair in keys[0])
    return Guesses(choices, "" if is_sure else f"it is not clear which column refers to {questions.name}.")


def _is_unique(columns: Key) -> bool:
    return bool(pl.DataFrame({each.address: each.cells for each in columns}).is_unique().all())


def _is_nearly_unique(column: Column) -> bool:
    """Return whether a column could be a list's key alone. Only an id may repeat, as in a log."""
    return column.cells.n_unique() >= len(column.cells) * (0.5 if column.says("id") else 1)


def _are_alike(one: Column, two: Column) -> bool:
    """Return whether two columns that share values are surely one key.

    Any two columns of small numbers overlap, so those must also be named alike, as market_id and id are.
    """
    numbers_rows = one.name in ROW_LABELS and len(one.cells) > len(two.cells) and one.cells.is_unique().all()
    return not one.is_numeric or one.role == "question" or (two.words <= one.words and not numbers_rows)


def guess_forecaster(draft: Draft) -> Guesses | None:
    """Propose the column whose header names the forecaster. One with another header shows itself by its repeats."""
    if draft.mapping["forecaster"] or not draft.has_forecasts:
        return None
    named = [each for each in draft.free_beside_forecasts if each.role == "forecaster"]
    named = [each for each in named if not each.is_fractions and not each.has_percent_signs]
    firm = [each for each in named if each.name not in NAME_HEADERS]
    firm = [each for each in firm if each.firmness == max(other.firmness for other in firm)]
    if not firm:
        files = draft.at([FILE]) if len(draft.forecasts) == 1 else []
        return certain(assign("forecaster", [each for each in (*named, *files) if _are_forecasters(draft, each)][:1]))
    if len(firm) == 1:
        return certain(assign("forecaster", firm))
    # A name is shown, unless two ids share one.
    rows = Rows(draft)
    firm.sort(key=lambda each: (-rows.count([each]), each.says("id")))
    if rows.count(firm) == rows.count(firm[:1]):
        return certain(assign("forecaster", firm[:1]))
    groups = [firm, *([each] for each in firm)]
    choices = [Choice(f"If {listed(each)} names the forecaster", assign("forecaster", each)) for each in groups]
    return Guesses(choices, f"the columns {listed(firm)} could each be the forecaster.")


def _are_forecasters(draft: Draft, column: Column) -> bool:
    """Return whether a column's values share questions and agree on their outcomes, as two teams in a match do not."""
    draft = draft.with_settings(assign("forecaster", [column]))
    rows, key = Rows(draft), _named_key(draft)
    if key and column.firmness > 1 and (rows.count([column]) < len(rows) or len(rows) == 1):
        return True
    if key:
        return rows.count([*key, column]) > rows.count(key) and rows.has_one_outcome_each(key)
    return any(rows.count([*each, column]) >= FEWEST_EACH * rows.count(each) for each in _coarse_keys(rows))


def _named_key(draft: Draft) -> list[Column]:
    """Return the key that is settled, or that a header names: an id before a wording, and that before a title."""
    named = [each for each in draft.free_beside_forecasts if each.role in ("question", "title")]
    named = named or [each for each in draft.free_beside_forecasts if is_wording(draft, each)]
    return draft.key or sorted(named, key=lambda each: (not each.says("id"), each.role == "title", -each.firmness))[:1]


def guess_key(draft: Draft) -> Guesses | None:
    """Propose the columns that name each question, in a file that holds its own outcomes."""
    if draft.tables.questions or draft.mapping.prefixed(QUESTION_PREFIX) or ROW_NUMBER in draft.mapping["question"]:
        return None
    rows = Rows(draft)
    stored = (each for each in rows.labels if each.filled.is_in(list(draft.known)).sum() > MOSTLY * len(each.filled))
    if named := _named_key(draft) or (list(stored)[:1] if draft.known else []):
        return _check_named_key(draft, rows, named)
    coarse = list({rows.count(each): each for each in list(_coarse_keys(rows))[::-1]}.values())
    coarse.sort(key=lambda key: (len(key), *_unlike_a_question(key), -rows.count(key)))
    finest = _finest_key(draft, rows, coarse)
    is_alone = rows.count(rows.people) < 2 and not rows.parts
    is_numbered = not finest or (is_alone and rows.merged(finest) > 0)
    apart = assign("question", finest) + (column_settings("question", ROW_NUMBER) if is_numbered else [])
    questions_apart = len(rows) if finest and is_numbered else rows.count(finest)
    keys = [each for each in coarse if rows.count(each) < questions_apart or rows.merged(each) < rows.merged(finest)]
    if not keys:
        return certain(apart)
    # Rows that share an outcome are one piece of evidence, even where they are kept apart.
    apart += assign("group", keys[0]) if not draft.mapping["group"] and rows.has_outcomes else []
    likely = [key for key in keys if rows.evidence(key) >= CONVINCING or len(rows) >= 2 * rows.count(key)]
    choices = [
        Choice(
            f"If {listed(key)} names the question", assign("question", draft.in_order(key)), 0 if key in likely else 1
        )
        for key in sorted(keys, key=lambda key: key not in likely)[:MOST_CHOICES]
    ]
    condition = "If each row is a question of its own" if is_alone else f"If {listed(finest)} names the question"
    choices.insert(min(len(likely), 2), Choice(condition, apart))
    return Guesses(choices, f"rows with the same {listed((likely or keys)[0])} could be one question.")


def _unlike_a_question(key: Key) -> tuple[bool, bool]:
    is_named = any(each.says("id", "question") and not each.is_dates for each in key)
    return not is_named, any(each.is_numeric or each.is_dates for each in key)


def _check_named_key(draft: Draft, rows: Rows, key: list[Column]) -> Guesses:
    """Accept a named key, unless its questions have several outcomes that other columns tell apart."""
    settings, labels = assign("question", key), [each for each in rows.labels if each not in key]
    undated = [each for each in key if len(key) > 1 and not each.is_dates]
    if 0 < len(undated) < len(key) and not draft.mapping["group"] and rows.repeats(undated):
        settings += assign("group", undated) if rows.has_one_outcome_each(undated) else []
    if not labels or not rows.contradictions(key):
        return certain(settings)
    are_slips = rows.has_one_outcome_each(key)
    few = [list(each) for size in (1, 2, 3) for each in combinations(labels[:MOST_COMBINED], size)]
    few = [each for each in few if not any(column.is_yes_or_no for column in each)]
    settling = [each for each in (*few, rows.split(key, labels)) if each and not rows.contradictions([*key, *each])]
    if not settling or (are_slips and draft.mapping.options.skip_bad_rows):
        return certain(settings)
    settling.sort(key=lambda more: (len(more), not more[0].says("id", "question"), rows.count([*key, *more])))
    distinct = {rows.count([*key, *each]): each for each in settling[::-1]}
    choices = [
        Choice(f"If {listed(more)} tells questions apart", assign("question", [*key, *more]))
        for more in sorted(distinct.values(), key=settling.index)[:MOST_CHOICES]
    ]
    slips = [Choice("If those are slips, and to go on without such questions", [SKIP_BAD_ROWS])] if are_slips else []
    doubt = f"rows with the same {listed(key)} have different outcomes. They differ in {listed(settling[0])}."
    return Guesses([*choices[:1], *slips, *choices[1:]], doubt)


def _finest_key(draft: Draft, rows: Rows, coarse: list[list[Column]]) -> list[Column]:
    """Return a key that tells each forecaster's rows apart: one that they share, an id, or what describes each row."""
    labels = [each for each in rows.labels if each.address != FILE]
    if shared := [each for each in coarse if not rows.merged(each) and (rows.crosses(each) or rows.parts)]:
        return _pad(draft, rows, shared[0])
    if rows.count(rows.people) > 1 or rows.parts:
        labels.sort(key=lambda each: (rows.count([each]) == len(rows), each.is_dates))
    elif ids := [each for each in labels if each.name in ROW_LABELS and not rows.merged([each])]:
        return ids[:1]
    return _pad(draft, rows, rows.split([], labels))


def _coarse_keys(rows: Rows) -> Iterator[list[Column]]:
    """Yield the smallest keys whose rows repeat with one outcome, and differ by forecaster, by time or by kind."""
    repeating = [each for each in rows.labels if 1 < rows.count([each]) < len(rows) and each.address != FILE]
    repeating = [each for each in repeating if not (each.is_yes_or_no and len(rows) > MOST_COMBINED)]
    # With so few values for so many rows, a column that fits the outcomes rather says them again.
    few = [each for each in repeating if rows.count([each]) <= 4 and len(rows) > 30 and not each.says("id", "question")]
    repeating = [each for each in repeating if not (each in few and rows.has_one_outcome_each([each]))]
    likeliest = sorted(repeating, key=lambda each: (not each.says("id", "question"), each.is_numeric))[:MOST_COMBINED]
    found: list[set[Column]] = []
    for key in map(list, chain(combinations(repeating, 1), *(combinations(likeliest, size) for size in (2, 3, 4)))):
        if any(each <= set(key) for each in found) or rows.count(key) == len(rows):
            continue
        if rows.has_one_outcome_each(key) and (not rows.merged(key) or _explains_repeats(rows, key)):
            found.append(set(key))
            yield key


def _explains_repeats(rows: Rows, key: list[Column]) -> bool:
    """Return whether times, or kinds that cross the key, tell its rows apart, or their outcomes leave no doubt."""
    others = [each for each in rows.labels if each not in key]
    # Dates, or a few counts such as goals, name nothing that could have a history.
    is_a_thing = not all(each.is_dates or (each.is_numeric and len(key) > 1 and not each.says("id")) for each in key)
    times = [each for each in others if each.is_dates and is_a_thing]
    kinds = [each for each in others if rows.crosses([each])]
    are_many = rows.merged(key) >= len(rows) / 3
    # Without outcomes, only many repeats suggest anything.
    if not (rows.repeats(key) if rows.has_outcomes else are_many):
        return False
    if len(key) == 1 and is_a_thing and rows.has_outcomes and rows.evidence(key) >= OVERWHELMING:
        return True
    explaining = [*times, *(kinds if are_many and (rows.evidence(key) >= 2 or not rows.has_outcomes) else ())]
    return bool(explaining) and rows.merged([*key, *explaining]) <= TYPO_SHARE * rows.merged(key)


def _pad(draft: Draft, rows: Rows, key: Key) -> list[Column]:
    """Add columns to a key that make it readable without splitting any question."""
    padded = list(key)
    # A wording says enough alone, and so does the date of a sheet with a row for each day.
    is_sheet = not any(each.role == "forecast" for each in draft.forecasts)
    is_enough = len(key) == 1 and not key[0].is_whole and (is_sheet or key[0].role != "submitted_at")
    for column in [] if is_enough else rows.labels:
        is_words = not column.is_numeric and column.cells.str.len_chars().is_between(1, LONGEST_PADDING).all()
        has_room = len(padded) < READABLE_WIDTH and column not in padded and not column.role and column.address != FILE
        if is_words and has_room and rows.count([*padded, column]) == rows.count(key):
            padded.append(column)
    return draft.in_order(padded)
