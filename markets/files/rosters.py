"""A list of people to invite: a table with any of email, name, id and team, or just addresses or names."""

import re
from email.utils import getaddresses
from typing import NamedTuple

from markets.files.decoding.allowance import check_room
from markets.files.decoding.delimited import SEPARATORS, split_rows
from markets.files.decoding.json_records import is_json
from markets.files.decoding.loading import decode_text, read_tables
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError, quoted
from markets.files.headers import normalise_header
from markets.files.options import ReadOptions
from markets.files.table import BLANKS, ROW, Table

MOST_PEOPLE = 2000
# Where a table has several columns of one kind, the earliest here is taken.
HEADERS = {
    "email": "email, e-mail, email address, e-mail address, mail, student email, student email address, school email, "
    "work email, emails, email addresses, e-mail-adresse, courriel",
    "name": "name, full name, student name, display name, your name, what is your name, last first, student, pupil, "
    "participant, forecaster, employee, member, person, names, students, pupils, participants, members",
    "first": "first name, given name, forename, first, vorname, prénom",
    "last": "last name, surname, family name, last, nachname, nom",
    "id": "student id, student number, student no, employee id, employee number, staff id, external id, "
    "sis user id, id number, matrikelnummer, id, user id",
    "team": "team, team name, group, group name, groups",
}
USUAL_ORDER = ["email", "name", "id", "team"]
ADDRESS = re.compile(r"[^\s<>,;]@[^\s<>,;]")
BARE_ADDRESS = re.compile(r'[^\s<>,;"@]+@[^\s<>,;"@]+')
SURNAME_FIRST = re.compile(r'^([^<>,"@]+,[^<>,"@]+)<')
NAMED_ADDRESS = re.compile(r'"?(.*?)"? ?<([^<>]*)>')

# A gradebook from Canvas has this in its column of names, just under the header.
NOT_A_NAME = "Points Possible"


class Invitee(NamedTuple):
    # Where they are in the file, for a message.
    place: str
    email: str = ""
    name: str = ""
    external_id: str = ""
    team: str = ""


class InviteeList(NamedTuple):
    """The people that a file lists, and notes on what was assumed or left out."""

    people: list[Invitee]
    notes: list[str]


def read_roster(source: InputFile, encoding: str | None = None) -> InviteeList:
    if source.is_container:
        raise InputError(f"{source.name}: this is a zip or another kind of document. Save the list as CSV or xlsx.")
    # Named columns count towards a row's being the header, and so tell it from a title above it.
    known = tuple(f"ignore={header}" for headers in HEADERS.values() for header in headers.split(", "))
    options = ReadOptions(columns=known, encoding=encoding)
    if not source.is_workbook:
        text, _ = decode_text(source, options)
        filled = [each for each in enumerate(text.splitlines(), 1) if each[1].strip(" " + "".join(SEPARATORS))]
        check_room(source.name, rows=len(filled))
        lines = [(f"{source.name}, row {number}", line) for number, line in filled]
        if not is_json(text) and not _has_header(lines):
            _check_count(source.name, len(lines))
            return _read_headerless(source.name, lines)
    tables = {sheet: table for sheet, table in read_tables(source, options).items() if _lists_people(table)}
    if not tables:
        raise InputError(f"{source.name}: add a first row that names the columns, such as: name, email, id, team.")
    if len(tables) > 1:
        raise InputError(f"{source.name}: several sheets list people: {quoted(list(tables))}. Paste one at a time.")
    [table] = tables.values()
    return _read_table(table)


def _key(header: str) -> str:
    return normalise_header(header.replace("#", " number")).replace("_", "")


KEYS = {kind: [_key(header) for header in headers.split(", ")] for kind, headers in HEADERS.items()}
KNOWN_KEYS = {key for keys in KEYS.values() for key in keys}


def _has_header(lines: list[tuple[str, str]]) -> bool:
    """Return whether a row near the top names a column and holds no address.

    Below a row as wide as itself, one such word is more likely a surname, as in "Person, Ann".
    """
    rows = [re.split(r"[,;\t|]", line)[:200] for _, line in lines[:10] if not ADDRESS.search(line)]
    widest_above = 0
    for cells in rows:
        known, width = sum(_key(cell) in KNOWN_KEYS for cell in cells), sum(bool(cell.strip()) for cell in cells)
        if known > 1 or (known and (width == 1 or width > widest_above)):
            return True
        widest_above = max(widest_above, width)
    return False


def _columns_by_kind(table: Table) -> dict[str, str]:
    by_key = {_key(header): header for header in reversed(table.columns)}
    found = {kind: [by_key[key] for key in keys if key in by_key] for kind, keys in KEYS.items()}
    return {kind: headers[0] for kind, headers in found.items() if headers}


def _lists_people(table: Table) -> bool:
    return bool(
        _columns_by_kind(table).keys() - {"team"}
        or (_columns_by_kind(table) and _address_columns(table, table.columns))
    )


def _address_columns(table: Table, headers: list[str]) -> list[str]:
    return [header for header in headers if table.frame[header].str.contains(ADDRESS.pattern).any()]


def _read_table(table: Table) -> InviteeList:
    _check_count(table.name, len(table.frame))
    columns = _columns_by_kind(table)
    if "name" in columns and ("first" in columns) != ("last" in columns):
        # Beside one half of a name, "Name" is the other half.
        columns["last" if "first" in columns else "first"] = columns.pop("name")
    unnamed = [header for header in table.columns if header not in columns.values()]
    address_columns, notes = _address_columns(table, unnamed), list(table.notes)
    if "email" not in columns and len(address_columns) == 1:
        columns["email"] = address_columns[0]
        # They may be a parent's or a manager's.
        notes.append(f"Email addresses were taken from the column {quoted(address_columns)}.")
    people = [
        _invitee(table.place(row[ROW]), {kind: row[header] for kind, header in columns.items()})
        for row in table.frame.iter_rows(named=True)
    ]
    if unused := [header for header in table.columns if header not in columns.values()]:
        notes.append(f"Columns that were left out: {quoted(unused)}. To use one, call it email, name, id or team.")
    return InviteeList([person for person in people if person.name != NOT_A_NAME], notes)


def _read_headerless(name: str, lines: list[tuple[str, str]]) -> InviteeList:
    listed = [(place, _addresses_in(line)) for place, line in lines]
    if all(addresses for _, addresses in listed):
        people = [_invitee(place, cells) for place, addresses in listed for cells in addresses]
        _check_count(name, len(people))
        return InviteeList(people, [])
    separator = max(SEPARATORS, key=lambda mark: sum(mark in line for _, line in lines) + (mark != ",") / 2)
    rows = split_rows(name, "\n".join(line for _, line in lines), separator)
    if len(rows) < len(lines):
        raise InputError(f"{name}: a quotation mark is not closed on its own line.")
    order = _guess_column_order(name, rows)
    people = [
        _invitee(place, dict(zip(order, cells, strict=False))) for (place, _), cells in zip(lines, rows, strict=True)
    ]
    return InviteeList(people, [f"There was no header, so each row was read as: {', '.join(order)}."])


def _addresses_in(line: str) -> list[dict[str, str]]:
    """Parse a line of addresses as a mail program lists them. Return none if it holds more."""
    if "\t" in line.strip():
        return []
    if not re.search("[<,;]", line):
        return _addresses_among(line.split())
    # Outlook leaves "Li, Bo <bo@example.org>" unquoted.
    items = [SURNAME_FIRST.sub(r'"\1" <', item.strip()) for item in line.split(";")]
    try:
        pairs = getaddresses([",".join(items).strip(" ,")])
    except RecursionError:
        # Each bracket opens a comment within the last, and each colon a group.
        return []
    is_list = all(ADDRESS.search(email) for _, email in pairs)
    return [{"name": name, "email": email} for name, email in pairs] if is_list else []


def _addresses_among(words: list[str]) -> list[dict[str, str]]:
    """Parse words that are several addresses, or a name and then one address."""
    if all(map(BARE_ADDRESS.fullmatch, words)):
        return [{"email": word} for word in words]
    name, last = " ".join(words[:-1]), words[-1]
    return [{"name": name, "email": last}] if BARE_ADDRESS.fullmatch(last) and "@" not in name else []


def _guess_column_order(name: str, rows: list[list[str]]) -> list[str]:
    width = max(number for cells in rows for number, cell in enumerate(cells, 1) if cell.strip() or number == 1)
    address_columns = {place for cells in rows for place, cell in enumerate(cells) if "@" in cell}
    if address_columns == {0} and width <= len(USUAL_ORDER):
        return USUAL_ORDER[:width]
    if address_columns == {1} and width == 2:
        return ["name", "email"]
    if width == 1:
        return ["name"]
    raise InputError(f"{name}: add a first row that names the columns, such as: name, email, id, team.")


def _invitee(place: str, cells: dict[str, str]) -> Invitee:
    tidy = {kind: " ".join(cells.get(kind, "").split()) for kind in HEADERS}
    # Na and Nan are names, so only the other columns can say "nothing here".
    email, external_id, team = ("" if tidy[kind].lower() in BLANKS else tidy[kind] for kind in ("email", "id", "team"))
    name = tidy["name"] or f"{tidy['first']} {tidy['last']}".strip()
    if named := NAMED_ADDRESS.fullmatch(email[:1000]):
        name, email = name or named[1], named[2]
    return Invitee(place, email.removeprefix("mailto:"), name, external_id, team)


def _check_count(name: str, count: int) -> None:
    if count == 0:
        raise InputError(f"{name}: it lists nobody.")
    if count > MOST_PEOPLE:
        raise InputError(f"{name}: {count:,} people are over the limit of {MOST_PEOPLE:,}.")
