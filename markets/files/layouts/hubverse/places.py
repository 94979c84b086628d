"""The names of a hub's places, which its forecasts give only as codes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from markets.domain.terms import MOST_TAGS, PLACE_NAME, Terms, only_names_place
from markets.files.errors import InputError
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.cells import strip_zeros, task_value
from markets.files.layouts.hubverse.finding import HubFile, read_hub_table
from markets.files.layouts.hubverse.names import LOCATION, LOCATION_NAME
from markets.files.layouts.hubverse.tasks import Task
from markets.files.table import Table

LOCATIONS_FILE = "locations.csv"
LONGEST_PLACE = 80


def place_of(task: Task, names: Mapping[str, str]) -> str | None:
    return names.get(strip_zeros(dict(task.cells).get(LOCATION, "")))


def tagged_with_place(terms: Terms, place: str | None) -> Terms:
    """Return the terms with a tag for this name, unless they have a name already, or no room for one."""
    tags = (*terms.tags, f"{PLACE_NAME}:{place}")
    return (
        replace(terms, tags=tags) if place and len(tags) <= MOST_TAGS and only_names_place(terms.tags, tags) else terms
    )


def read_place_names(given: Given, targets: Sequence[Table]) -> dict[str, str]:
    """Return the names by code, without its leading zeros. The target data comes first, and then a table of locations.

    No score depends on a name, so a table that cannot be read stops nothing.
    """
    tables = list(targets)
    listed = [file for file in given.files if file.path.name.lower() == LOCATIONS_FILE]
    # A repository may hold archives and test hubs further down.
    for file in sorted(listed, key=lambda file: len(file.path.parts))[:1]:
        with suppress(InputError):
            tables.append(read_hub_table(HubFile(file, file.path), given.options))
    names: dict[str, str] = {}
    for table in (each for each in tables if LOCATION in each and LOCATION_NAME in each):
        for code, name in table.frame.select(LOCATION, LOCATION_NAME).unique(maintain_order=True).iter_rows():
            if task_value(name) and task_value(code):
                names.setdefault(strip_zeros(task_value(code)), name.replace("|", "/")[:LONGEST_PLACE].strip())
    return names
