"""Recomputing a bundle's boards from its forecasts."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from markets.files.bundle import Mismatch, well_formed
from scoring.audit.opened_bundle import OpenedBundle
from scoring.core.outputs import BoardClaims, LossSplit, ReferenceFigures
from scoring.core.per_question.results import HUB_LEVELS
from scoring.core.rules import Rules
from scoring.pipeline.offline import OfflineBoard
from scoring.presenting.shapes import NamedTeams

TOLERANCE = 1e-9
COMPARED = ("provisional", "questions", "baseline", "crowd", "entries")
LABELS = ("forecaster", "question", "team")
CLAIMS = tuple(BoardClaims.__annotations__)
STATISTICS = ("difference", "interval", "verdict", "rank_range", "contender")
NOT_IN_FORMAT_1 = ("relative", *LossSplit.__annotations__)
ADDED_LATER = (*ReferenceFigures.__annotations__, "before_cutoff_undated", *HUB_LEVELS)
NEW_IN_FORMAT_3 = ("answers_needed", "ahead_of_leader", "is_organiser", "has_organiser")


def check_boards(opened: OpenedBundle) -> Iterator[str]:
    members = opened.bundle.members
    with well_formed(opened.bundle.name):
        boards = {f"boards/{slug}.json": board for slug, board in opened.boards.items()}
        if unlisted := {name for name in members if name.startswith("boards/")} - boards.keys():
            raise Mismatch(f"{min(unlisted)} has no rules in tournament.json.")
        team_boards = {f"teams/{slug}.json" for slug in opened.boards if opened.memberships}
        if odd := {name for name in members if name.startswith("teams/")} ^ team_boards:
            raise Mismatch(f"{min(odd)} is missing, or has no board or no members in tournament.json.")
        for name, board in boards.items():
            yield from _check_board(opened, board, json.loads(members[name]))


def _check_board(opened: OpenedBundle, board: dict[str, Any], published: dict[str, Any]) -> Iterator[str]:
    rules, reference, version = Rules.from_json(board["rules"]), board["rules"]["reference"], opened.bundle.version
    is_first_format = version == 1
    if (Rules.from_json(published["rules"]), published["rules"]["reference"]) != (rules, reference):
        raise Mismatch(f"Board {board['slug']} was published under other rules than tournament.json gives.")
    if is_first_format:
        # That release ranked entrants however few their answers.
        rules = replace(rules, min_answered=0)
    scored = OfflineBoard(opened.dataset, rules, reference, is_exploration=board["after_the_fact"])
    computed: dict[str, Any] = dict(scored.standings)
    for row in (computed["crowd"], *computed["entries"]) if is_first_format else ():
        row.update(dict.fromkeys(NOT_IN_FORMAT_1))
    computed["provisional"] |= bool(published.get("awaited_prices"))
    unchecked = _unchecked_figures(version, rules, computed)
    # A board that was published before a figure existed has it in no entry.
    newer = [name for name in ADDED_LATER if not any(name in row for row in published["entries"])]
    if "before_cutoff_undated" in newer and _dated_outcomes_by_deadline(opened, published):
        unchecked.append("before_cutoff")
    newer += NEW_IN_FORMAT_3 if version < 3 else ()
    # An entrant's id belongs to the instance's database.
    comparer = Comparer(("entrant", *unchecked, *newer), _rounding_in_format_1(computed) if is_first_format else 0)
    for part in COMPARED if is_first_format else (*COMPARED, *(name for name in CLAIMS if name not in unchecked)):
        for difference in comparer.differences(published.get(part), computed.get(part), part):
            raise Mismatch(f"Board {board['slug']}, {difference}.")
    if not published["imported"] and _scores_imported_forecasts(opened, computed):
        raise Mismatch(f"Board {board['slug']} scores imported forecasts, and does not say so.")
    report = f"Board {board['slug']}: all {len(computed['entries']):,} entries match when recomputed."
    yield f"{report} In format {version}, verify does not recheck {', '.join(unchecked)}." if unchecked else report
    if teams := scored.teams(opened.memberships):
        yield _check_teams(opened, board["slug"], teams)


def _check_teams(opened: OpenedBundle, slug: str, computed: NamedTeams) -> str:
    published = json.loads(opened.bundle.members[f"teams/{slug}.json"])
    ignored = ("entrant", *(NEW_IN_FORMAT_3 if opened.bundle.version < 3 else ()))
    for difference in Comparer(ignored, rounding=0).differences(published, computed, "teams"):
        raise Mismatch(f"Board {slug}, {difference}.")
    return f"Board {slug}: all {len(computed['teams']):,} teams match when recomputed."


def _unchecked_figures(version: int, rules: Rules, computed: dict[str, Any]) -> list[str]:
    """List the figures that the release which wrote this format computed differently.

    None of them decides a rank.
    """
    if version == 1:
        # It had other statistics, and let other questions disturb a numeric `peer`.
        return [*STATISTICS, *(["peer"] if rules.numeric else [])]
    names = []
    if version == 2:
        if computed.get("reference_coverage", 1) < 1 and computed["entries"]:
            # The baseline stood in for the reference's gaps.
            names += ["difference", "interval", *(["growth"] if rules.metric == "log" else []), "verdict", "claims"]
        if rules.missing == "adjusted" and computed["finished"] and computed["claims"]:
            # It could use the finished method.
            names += ["verdict", "lead", "claims"]
        if any("ahead_of_leader" in entry for entry in computed["entries"]):
            names.append("lead")
    return list(dict.fromkeys(names))


def _dated_outcomes_by_deadline(opened: OpenedBundle, published: dict[str, Any]) -> bool:
    """Tell whether an earlier release dated an outcome by its deadline, where the answer was due later."""
    undated = (row.terms for row in opened.questions.values() if row.outcome and row.known_at is None)
    has_counts = any("before_cutoff" in row for row in published["entries"])
    return has_counts and any(terms.scheduled_end != terms.closes_at for terms in undated)


def _rounding_in_format_1(standings: dict[str, Any]) -> float:
    """Return the extra tolerance that a board in format 1 needs.

    That release summed huge losses together with small ones, which blurred the small ones' last
    digits.
    """
    scores = [row["score"] for row in (standings["baseline"], *standings["entries"])]
    return 8 * math.ulp(max((abs(score) for score in scores if isinstance(score, float)), default=0))


def _scores_imported_forecasts(opened: OpenedBundle, standings: dict[str, Any]) -> bool:
    """Tell whether any scored question has an imported forecast.

    A market's prices do not count: it is never ranked, and a round reads them from the venue's
    history.
    """
    if opened.witnessed is None:
        return False
    left_out = {item["question"] for item in standings["questions"]["excluded"]}
    keys = list(opened.questions)
    log = opened.dataset.log
    imported_on = set(log.question[~opened.witnessed & ~opened.is_market[log.forecaster]].tolist())
    return any(keys[place] not in left_out for place in imported_on)


@dataclass(frozen=True)
class Comparer:
    ignored: Collection[str]
    rounding: float

    def differences(self, published: Any, computed: Any, where: str) -> Iterator[str]:
        if isinstance(published, dict) and isinstance(computed, dict):
            for name in [name for name in {**computed, **published} if name not in self.ignored]:
                yield from self.differences(published.get(name), computed.get(name), f"{where}.{name}")
        elif isinstance(published, list) and isinstance(computed, list):
            for place, (one, other) in enumerate(zip(published, computed, strict=False)):
                label = next(filter(None, map(one.get, LABELS)), None) if isinstance(one, dict) else place
                yield from self.differences(one, other, f"{where}[{label}]")
            if len(published) != len(computed):
                yield f"{where}: {len(published)} published, but {len(computed)} recomputed"
        elif published != computed and not self._are_close(published, computed):
            yield f"{where}: published {published!r}, but recomputed {computed!r}"

    def _are_close(self, published: Any, computed: Any) -> bool:
        are_numbers = isinstance(published, float | int) and isinstance(computed, float)
        return are_numbers and math.isclose(published, computed, rel_tol=TOLERANCE, abs_tol=TOLERANCE + self.rounding)
