"""Gives each column its role: from --column, or else from its header if its values fit."""

from collections import defaultdict
from dataclasses import replace

import polars as pl

from markets.domain.types import TYPES
from markets.files.assembling.questions import read_type_name
from markets.files.columns.outcome_column import highest_side, settle_outcome
from markets.files.columns.profile import FORECAST_LIKE, SMALL, Column
from markets.files.columns.splitting import count_contradictions, label_columns
from markets.files.errors import Choice, InputError, column_settings, quoted
from markets.files.headers import (
    EVIDENCE,
    IGNORE,
    OPTION_PREFIX,
    PERSON,
    header_role,
    normalise_header,
    told_columns,
    unused_columns,
)
from markets.files.options import ReadOptions
from markets.files.table import OTHER, ROW, Table

Candidates = dict[str, list[str]]
# Several columns with one of these roles make one value together.
JOINED_ROLES = ("question", "forecaster", "group")
JOINER = " / "
# With several candidates, any will do, since no score depends on it.
INCIDENTAL_ROLES = ("rationale", "tags", "unit", "title")
TIME_ROLES = ("submitted_at", "opens_at", "closes_at", "due_at", "known_at")
CLOCK = r"(?i)^[0-9]{1,2}:[0-9]{2}(:[0-9.]+)? ?([ap]m)?$"
# Headers that are as often about something else. Any other for the same role comes first.
LOOSE_HEADERS = ("p", "value", "name", "team", "player", "person", "event", "match", "date", "time")
LOOSE_FORECASTS = ("confidence", "prediction", "predicted", "pred")
OTHER_PEOPLES = {"market", "crowd", "community", "implied", "baseline", "base", "prior"}
MOST_CHOICES = 6

# Headers that may hold forecasters or what they forecast. Those in PEOPLE_HEADERS are usually people.
PEOPLE_HEADERS, LOOSE_FORECASTERS = ("name", "person"), ("name", "person", "team", "player")


def assign_roles(
    table: Table,
    options: ReadOptions,
    holds_questions: bool = False,
    needs_outcome: bool = False,
    has_outcomes: bool = False,
) -> Table:
    """Rename the table's columns by role.

    With `needs_outcome`, the outcome's column is guessed if no header names it. `has_outcomes` says
    that another file gives the outcomes.
    """
    columns = {header: Column(header, table.frame[header]) for header in table.columns}
    told = _told_headers(table, options)
    spoken_for = {header for headers in told.values() for header in headers}
    guessed: Candidates = defaultdict(list)
    for header, column in columns.items():
        role = header_role(header)
        if role == "question" and "question" in told and "title" not in map(header_role, columns):
            role = "title"
        if role and header not in spoken_for and role not in told and _values_fit_role(column, role):
            guessed[role].append(header)
    if any(role.startswith(OPTION_PREFIX) for role in told):
        guessed.pop("forecast", None)
    if holds_questions:
        _keep_to_questions(guessed)
    if "outcome" not in told:
        free = [column for header, column in columns.items() if header not in spoken_for]
        taken = {header for role, headers in guessed.items() for header in headers if role != "outcome"}
        free = [column for column in free if column.header not in taken]
        guessed["outcome"] = settle_outcome(table, free, needs_outcome or holds_questions, has_outcomes)
    _settle_loose_forecast(table, guessed, [columns[header] for header in columns if header not in spoken_for])
    _settle_pick(guessed, told, columns)
    _settle_question(guessed, told)
    _settle_range(guessed, told, columns)
    chosen = {role: _choose_headers(table, role, headers, columns) for role, headers in guessed.items() if headers}
    return _rename_by_role(table, chosen | told, columns)


def _told_headers(table: Table, options: ReadOptions) -> Candidates:
    """Return the headers that the user named with --column, by role.

    Several columns that are each called the forecast are several forecasters'.
    """
    by_name = {header.casefold(): header for header in table.columns}
    told = defaultdict(list)
    for role, header in told_columns(options):
        if header in by_name:
            told[role].append(by_name[header])
    for role, headers in told.items():
        if len(headers) > 1 and role not in (*JOINED_ROLES, IGNORE, PERSON, "forecast", "outcome", "tags"):
            raise InputError(f"--column: {quoted(headers)} cannot all be the {role}.")
    if len(told.get("forecast", ())) > 1:
        told[PERSON] += told["forecast"]
        told["forecast"] = []
    return dict(told)


def _values_fit_role(column: Column, role: str) -> bool:
    """Return whether a column's values fit the role that its header suggests.

    Our own headers are taken at their word, so that a mistake in their cells is reported.
    """
    if not len(column.filled) or (
        normalise_header(column.header) == role and role not in ("type", "level", "forecaster")
    ):
        return True
    if role in TIME_ROLES:
        return column.may_be_times or (role == "submitted_at" and _is_clock(column))
    if role == "type":
        return any(read_type_name(text) in TYPES for text in column.filled.unique())
    if role == "forecaster":
        return not column.is_fractions and not column.mostly(column.filled.str.ends_with("%"))
    if role == "question":
        return not (normalise_header(column.header) == "event" and column.is_yes_or_no)
    return column.is_numeric if role in ("level", "quantile") else True


def _is_clock(column: Column) -> bool:
    return column.mostly(column.filled.str.contains(CLOCK))


def _keep_to_questions(guessed: Candidates) -> None:
    """Drop the roles that a file of questions cannot have, such as forecaster for "name"."""
    for role in ("forecaster", "forecast", "submitted_at", "pick"):
        guessed.pop(role, None)


def _settle_loose_forecast(table: Table, guessed: Candidates, free: list[Column]) -> None:
    """Check a vaguely named forecast against a column that clearly holds probabilities.

    Beside a column such as home_win_prob, a "prediction" may be a class, and a "confidence" a
    rating or a margin.
    """
    loose = [column for column in free if column.header in guessed["forecast"]]
    if not loose or any(normalise_header(column.header) not in LOOSE_FORECASTS for column in loose):
        return
    unnamed = [column for column in free if not header_role(column.header) and not column.words & OTHER_PEOPLES]
    rivals = [column.header for column in unnamed if column.is_plainly_probabilities]
    if not rivals:
        return
    if possible := [each.header for each in loose if each.is_fractions or (each.numbers > SMALL).any()]:
        headers = [*rivals, *possible]
        choices = [
            Choice(f"If it is '{header}'", column_settings("forecast", header)) for header in headers[-MOST_CHOICES:]
        ]
        raise InputError(f"{table.name}: the columns {quoted(headers)} could each be the forecast.", choices=choices)
    picks = [column.header for column in loose if column.is_yes_or_no]
    guessed["forecast"] = [*picks, *rivals] if picks and len(rivals) == 1 else []


def _settle_pick(guessed: Candidates, told: Candidates, columns: dict[str, Column]) -> None:
    """Read a "prediction" beside a probability as the side that was picked, or else the wording."""
    numeric = [header for header in guessed["forecast"] if not _is_wording(columns[header])] + told.get("forecast", [])
    wordings = [header for header in guessed["forecast"] if header not in numeric]
    if not numeric or len(wordings) != 1:
        return
    [header] = wordings
    guessed["forecast"].remove(header)
    outcomes = {
        cell.casefold() for each in guessed["outcome"] + told.get("outcome", []) for cell in columns[each].filled
    }
    names_a_side = columns[header].mostly(columns[header].filled.str.to_lowercase().is_in(list(outcomes)), 0.3)
    if columns[header].is_yes_or_no or names_a_side:
        guessed["pick"].append(header)
    elif not (guessed["question"] or guessed["title"] or "question" in told):
        guessed["question"].append(header)


def _is_wording(column: Column) -> bool:
    is_named_so = normalise_header(column.header) in ("prediction", "forecast", "predicted", "pred")
    is_only_sides = column.is_yes_or_no and not column.is_fractions
    return is_named_so and (is_only_sides or not column.mostly(column.filled.str.contains(FORECAST_LIKE), 0.5))


def _settle_question(guessed: Candidates, told: Candidates) -> None:
    """Choose the question's key: an id if there is one beside the wording, or else the wording."""
    ids = [header for header in guessed["question"] if normalise_header(header) in ("question_id", "question_key")]
    if len(ids) == 1 and len(guessed["question"]) > 1:
        guessed["title"] = guessed["title"] or [header for header in guessed["question"] if header not in ids]
        guessed["question"] = ids
    if not guessed["question"] and "question" not in told:
        guessed["question"], guessed["title"] = guessed["title"], []


def _settle_range(guessed: Candidates, told: Candidates, columns: dict[str, Column]) -> None:
    """Drop the roles lower and upper where they cannot be a forecast's range.

    Beside yes-or-no outcomes, a low and a high are a day's temperatures or prices, or a
    probability's margin.
    """
    outcomes = guessed["outcome"] + told.get("outcome", [])
    is_binary = any(columns[header].is_yes_or_no for header in outcomes)
    has_forecast = guessed["forecast"] or "forecast" in told
    for end in ("lower", "upper"):
        if has_forecast and is_binary and all((columns[each].cells != "").all() for each in guessed[end]):
            guessed[end] = []


def _choose_headers(table: Table, role: str, headers: list[str], columns: dict[str, Column]) -> list[str]:
    """Choose among the headers that could have a role, or ask the user to."""
    if role == "outcome":
        return headers
    if role == "submitted_at":
        clocks = [header for header in headers if _is_clock(columns[header])]
        if clocks:
            days = [header for header in headers if header not in clocks]
            return [*_choose_headers(table, role, days, columns), clocks[0]] if days else []
    exact = [header for header in headers if normalise_header(header) == role]
    firm = [header for header in headers if normalise_header(header) not in LOOSE_HEADERS]
    ids = [header for header in firm if normalise_header(header).endswith("_id")]
    if role == "forecaster" and len(firm) == 2 and len(ids) == 1:
        # A name is shown, unless two ids share one.
        [name] = [header for header in firm if header not in ids]
        return [name] if table.frame[name].n_unique() >= table.frame[ids[0]].n_unique() else ids
    left = exact or firm or headers
    if (
        len(left) == 1
        or role in INCIDENTAL_ROLES
        or all(columns[each].cells.equals(columns[left[0]].cells) for each in left)
    ):
        return left[:1]
    choices = [Choice(f"If it is '{header}'", column_settings(role, header)) for header in left]
    if role == "forecast":
        choices.append(Choice("If each is a forecaster's", column_settings(role, *left)))
    raise InputError(f"{table.name}: the columns {quoted(left)} could each be the {role}.", choices=choices)


def _rename_by_role(table: Table, roles: Candidates, columns: dict[str, Column]) -> Table:
    """Return the table with its columns named by role, in their order.

    One with no role, or that is a person's or an option's, gets the prefix OTHER.
    """
    by_header = defaultdict(list)
    for role, headers in roles.items():
        if headers and role != PERSON and not role.startswith(OPTION_PREFIX):
            for header in headers:
                by_header[header].append(role)
    kept = {ROW: table.frame[ROW]}
    names: dict[str, str] = {}
    for header, column in columns.items():
        if header not in by_header:
            kept[OTHER + header], names[OTHER + header] = column.cells, header
        # The side that was picked can also help to name the question.
        if by_header.get(header) == ["pick"] and not column.is_yes_or_no:
            kept[OTHER + header], names[OTHER + header] = column.cells, header
        for role in set(by_header.get(header, ())) - {IGNORE}:
            kept[role] = _role_cells(role, [columns[each] for each in roles[role]], list(columns))
            names[role] = JOINER.join(roles[role])
    return replace(
        table,
        frame=pl.DataFrame(kept),
        headers=names,
        joined={role: tuple(roles[role]) for role in (*JOINED_ROLES, "submitted_at", "outcome") if role in kept},
    )


def _role_cells(role: str, parts: list[Column], headers: list[str]) -> pl.Series:
    if role == "outcome" and len(parts) > 1:
        return highest_side(parts, headers)
    return join_cells([each.cells for each in parts], {"tags": "|", "submitted_at": " "}.get(role, JOINER))


def join_cells(columns: list[pl.Series], joiner: str = JOINER) -> pl.Series:
    """Join columns cell by cell. The result is empty where every part is."""
    if len(columns) == 1:
        return columns[0]
    parts = [pl.lit(column) for column in columns]
    is_filled = pl.any_horizontal(part != "" for part in parts)
    whole = pl.concat_str(parts, separator=joiner).str.strip_chars(" |")
    return pl.select(pl.when(is_filled).then(whole).otherwise(pl.lit(""))).to_series()


def settle_forecaster(table: Table, options: ReadOptions) -> Table:
    """Take the role of forecaster from a column, such as "team", that holds what was forecast."""
    header = table.header_of("forecaster")
    is_told = any(told.role == "forecaster" for told in told_columns(options))
    if (
        "forecaster" not in table
        or is_told
        or normalise_header(header) not in LOOSE_FORECASTERS
        or _names_forecasters(table)
    ):
        return table
    return table.without_role("forecaster")


def _names_forecasters(table: Table) -> bool:
    """Return whether the supposed column of forecasters really holds forecasters.

    Forecasters share questions and agree on their outcomes. Two teams in a match have opposite
    outcomes.
    """
    frame, is_people = table.frame, normalise_header(table.header_of("forecaster")) in PEOPLE_HEADERS
    if "question" not in table and "outcome" not in table:
        # A row for each person, or forecasts whose questions are in another file.
        return "forecast" not in table or not frame["forecaster"].is_unique().all()
    if "question" in table and (frame["forecaster"].n_unique() == 1 or (is_people and "forecast" in table)):
        return True
    dated = ["submitted_at"] if "submitted_at" in table else []
    labels = [name for name in label_columns(table) if not frame[name].is_unique().all()]
    key = ["question"] if "question" in table else labels or dated
    if key and "question" not in table and count_contradictions(frame, key):
        key = [*dict.fromkeys([*key, *dated])]
    if not key:
        return False
    meetings = frame.n_unique([*key, "forecaster"]) - frame.n_unique(key)
    return meetings > 0 and 10 * count_contradictions(frame, key) < meetings


def assign_evidence(table: Table) -> Table:
    """Give the role of evidence to a column of that name, in a table that holds no forecasts.

    Beside forecasts, such a column may be each forecaster's own, and an outcome's evidence is
    public.
    """
    columns = [column for column in unused_columns(table) if normalise_header(table.header_of(column)) == EVIDENCE]
    if not columns or EVIDENCE in table or "outcome" not in table:
        return table
    headers = table.headers | {EVIDENCE: table.header_of(columns[0])}
    return replace(table, frame=table.frame.rename({columns[0]: EVIDENCE}), headers=headers)
