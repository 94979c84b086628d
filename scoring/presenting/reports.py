"""Report cards and comparisons for a board with names, whether it came from files or the database."""

import math
from collections.abc import Callable, Collection, Sequence
from copy import copy

from markets.domain.errors import Refused
from scoring.core.claims.head_to_head import head_to_head
from scoring.core.figures import figure
from scoring.core.inputs import CROWD
from scoring.core.outputs import Calibration, Verdict
from scoring.core.standings.calibration import from_storage
from scoring.core.standings.cutoffs import knowledge_cutoffs
from scoring.core.standings.field import FieldResults
from scoring.core.standings.ledger import Ledger
from scoring.presenting.naming import Side, sides_by_name
from scoring.presenting.shapes import AnyStandings, Comparison, NamedEntry, NamedStandings, Report

MIRRORED: dict[Verdict | None, Verdict] = {"better": "worse", "worse": "better"}


def find_entry(board: NamedStandings, name: str, field: str) -> NamedEntry:
    entries = {entry["forecaster"]: entry for entry in board["entries"]}
    return entries[_match_name(name, entries, field)]


def _match_name(name: str, names: Collection[str], field: str) -> str:
    """Return the name as the board spells it, ignoring case if that leaves one match.

    Phones capitalise what is typed.
    """
    alike = [each for each in names if each.casefold() == name.strip().casefold()]
    if name not in names and len(alike) != 1:
        raise Refused(field, f"There is no entrant '{name}' on this board.", "not_found")
    return name if name in names else alike[0]


def report_card(
    board: NamedStandings, entry: NamedEntry, ledger: Ledger, scheme: str, calibrate_slices: bool = True
) -> Report:
    """Return an entrant's report. No page draws the calibration of each slice, which is slow to work out."""
    cutoff = knowledge_cutoffs({entry["entrant"]: entry.get("attributes", {})}).get(entry["entrant"])
    lines = ledger.lines(entry["entrant"], cutoff)
    # The cut-off may have been corrected since the board was published.
    entry = copy(entry)
    entry.pop("before_cutoff", None)
    entry.pop("before_cutoff_undated", None)
    if cutoff is not None:
        early = {line["question"] for line in lines if line["before_cutoff"]}
        entry["before_cutoff"] = len(early)
        entry["before_cutoff_undated"] = sum(each.known_at is None for each in ledger.questions if each.key in early)
    adjustment = 0.0
    if board["rules"]["missing"] == "adjusted" and entry["score"] is not None:
        adjustment = float(entry["score"]) - math.fsum(float(line["contribution"] or 0) for line in lines)
    return {
        **entry,
        "baseline_score": board["baseline"]["score"],
        "calibration": ledger.calibration(entry["entrant"], scheme),
        "quantile_coverage": ledger.quantile_coverage(entry["entrant"]) if ledger.rules.numeric else [],
        "slices": ledger.slices(entry["entrant"], scheme if calibrate_slices else None),
        "lines": lines,
        "adjustment": figure(adjustment),
    }


def find_pair(board: NamedStandings, names: Sequence[str], fields: Sequence[str]) -> list[Side]:
    known = sides_by_name(board)
    first, second = (_match_name(name, known, field) for name, field in zip(names, fields, strict=True))
    if first == second:
        raise Refused(fields[1], "Choose two different forecasters.")
    return [known[first], known[second]]


def comparison(
    board: NamedStandings, pair: Sequence[Side], ledger: Ledger, field: Callable[[], FieldResults]
) -> Comparison:
    """Compare two sides. Only the crowd needs the whole `field`, which is expensive to read."""
    first, second = pair
    one, other = (ledger.reference if side.is_opponent else side.entrant for side in pair)
    all_results = field().results if CROWD in (one, other) else None
    compared = head_to_head(ledger, one, other, board.get("claims"), all_results)
    if compared["verdict"] not in (None, "not_comparable"):
        # Against the board's own opponent, it has already judged, and allowed for the field.
        if first.judged and second.is_opponent:
            compared["verdict"] = first.judged["verdict"]
        elif second.judged and first.is_opponent:
            compared["verdict"] = MIRRORED.get(second.judged["verdict"], second.judged["verdict"])
    return {"forecasters": [first.name, second.name], **compared}


def add_calibration(
    board: AnyStandings, calibrations: Sequence[Calibration | None] | None, scheme: str
) -> AnyStandings:
    """Return the board with one calibration added to each entry, and the crowd's own.

    If `calibrations` is None, nobody gets one.
    """
    shown, crowd = copy(board), copy(board["crowd"])
    stored = crowd.pop("calibrations", {})
    shown["crowd"] = crowd
    if calibrations is not None:
        crowd["calibration"] = from_storage(stored[scheme]) if scheme in stored else None
        shown["entries"] = [
            {**entry, "calibration": own} for entry, own in zip(board["entries"], calibrations, strict=True)
        ]
    return shown
