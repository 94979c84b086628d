"""A new way to change a tournament fails here until the random seasons play it."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("accounts", "markets", "scoring", "brierboard")
SOURCES = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
# What can stand before the dot in a call of one of our own functions.
OWNERS = {"self", *(path.stem for path in SOURCES)}
# Every change that scoring is to see goes through this function.
GATE = "record_change"
# These folders and files take requests and commands, and leave the changing to services.
EDGES = {
    *("views", "pages", "forms", "api", "metaculus", "admin", "templatetags", "tasks"),
    *("apps", "cli", "demo", "library", "management"),
}
NOT_PLAYED = {
    "add_entry": "a journal ranks nobody",
    "delete_entry": "a journal ranks nobody",
    "preview_import": "it is rolled back",
    "run_import": "the worker's way to the import that is played",
}


def is_service(path):
    uses_the_database = re.search(r"^from (markets|scoring)\.(models|storage)", path.read_text(), re.MULTILINE)
    return uses_the_database and EDGES.isdisjoint(path.relative_to(ROOT).with_suffix("").parts)


def functions_in(path):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef)]


def names_in(node):
    """Of the functions that it calls or passes on, without those that it defines itself."""
    own = {each.name for each in ast.walk(node) if isinstance(each, ast.FunctionDef) and each is not node}
    plain = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    dotted = {
        each.attr
        for each in ast.walk(node)
        if getattr(getattr(each, "value", None), "id", None) in OWNERS and isinstance(each, ast.Attribute)
    }
    return (plain | dotted) - own


def closure(start, neighbours):
    found, waiting = set(), list(start)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += neighbours[name]
    return found


def test_each_service_that_can_change_a_board_is_reached_by_an_action():
    calls, callers, outside = defaultdict(set), defaultdict(set), set()
    for path in SOURCES:
        is_in_a_service = is_service(path)
        for function in functions_in(path):
            if is_in_a_service:
                calls[function.name] |= names_in(function)
                for name in names_in(function):
                    callers[name].add(function.name)
            elif GATE in names_in(function):
                outside.add(f"{path.relative_to(ROOT)}: {function.name}")
    assert outside == set(), "Only a service changes a tournament."

    # The apps name the receivers of signals.
    harness = [ROOT / "tests/fairness/actions.py", ROOT / "tests/harness/bundles.py", *ROOT.glob("*/apps.py")]
    named = {name for path in harness for function in functions_in(path) for name in names_in(function)}
    unplayed = closure([GATE], callers) - closure(named, calls)
    assert ", ".join(sorted(name for name in unplayed if not name.startswith("_"))) == ", ".join(sorted(NOT_PLAYED))
