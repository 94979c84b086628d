"""The result of `brierboard.score`, and how a notebook draws it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import narwhals as nw
import polars as pl

from brierboard.library.frames import build_frame, convert_frame
from brierboard.library.keywords import advising_in_python
from markets.files.dataset import Dataset
from markets.files.errors import InputError
from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.pipeline.offline import OfflineBoard
from scoring.presenting.attributes import attribute_columns
from scoring.presenting.blends import blend_share_text, blend_verdict_text
from scoring.presenting.board import Scale, reference_figures
from scoring.presenting.claims import headline, opponent_of
from scoring.presenting.details import FILE_TYPES, build_details, details_file, with_plain_texts
from scoring.presenting.formats import (
    NONE,
    growth_text,
    interval_text,
    percent_text,
    points_text,
    score_text,
    skill_text,
)
from scoring.presenting.naming import organisers_mark
from scoring.presenting.reports import add_calibration, comparison, find_entry, find_pair, report_card
from scoring.presenting.shapes import Comparison, NamedEntry, NamedStandings, OfflineStandings, Report
from scoring.presenting.spreadsheet import LEAD_TIME_COLUMNS, lead_time_rows
from scoring.presenting.wording import HYPOTHETICAL_GROWTH, board_title, clipping_sentences, standing_text

if TYPE_CHECKING:
    from scoring.presenting.charts.figure import Figure

FIRST_COLUMNS = ("rank", "forecaster", "score", "skill", "difference", "interval_low", "interval_high", "verdict")
USERS_TEXT = ("forecaster", "disqualification")
LEFT_OUT = ("entrant", "calibration")

MOST_ROWS = 40
COLOURS = {"better": "#1a9c86", "worse": "#d0603c"}
GREY = "#8a9491"
FIGURE_HEADERS = {"distance": "Distance, in points", "growth": "Growth"}


class Board:
    """What `brierboard.score` returns. Its frames are pandas ones if it was given any, and otherwise polars."""

    def __init__(self, scored: OfflineBoard, dataset: Dataset, library: nw.Implementation, title: str = "") -> None:
        self.scored, self.dataset, self._library, self.title = scored, dataset, library, title
        self.standings: OfflineStandings = add_calibration(scored.standings, None, "")

    @property
    def notes(self) -> list[str]:
        """How the input was read, and what was left out of it."""
        return list(self.dataset.notes)

    @property
    def entries(self) -> Any:
        """A data frame with a row for each entrant, best first."""
        rows = [_flatten_entry(entry) for entry in self.standings["entries"]]
        names = dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)])
        columns = {name: [row.get(name) for row in rows] for name in names}
        for header, name in attribute_columns(self.standings["entries"]).items():
            columns[header] = [entry.get("attributes", {}).get(name) for entry in self.standings["entries"]]
        return build_frame(columns, self._library)

    def to_dict(self) -> Json:
        """Return what `brierboard score --format json` prints."""
        return deepcopy({**self.standings, "notes": self.dataset.notes})

    def report(self, forecaster: str) -> Report:
        """Return one entrant's calibration, slices, and the lines that add up to their score."""
        with advising_in_python({}):
            entry = find_entry(self.standings, forecaster, "report")
        return deepcopy(report_card(self.standings, entry, self.scored.ledger, self.scored.rules.bins))

    def compare(self, first: str, second: str) -> Comparison:
        """Compare two entrants on the questions that both answered.

        A negative difference favours the first.
        """
        with advising_in_python({}):
            pair = find_pair(self.standings, [first, second], ["compare", "compare"])
        return comparison(self.standings, pair, self.scored.ledger, lambda: self.scored.field)

    def by(self, prefix: str, figure: Literal["score", "skill", "baseline_score", "coverage"] = "score") -> Any:
        """Return a data frame of entrants by the tags that start with `prefix:`."""
        with advising_in_python({}):
            table = self.scored.topic_table(prefix)
        columns: dict[str, list[Any]] = {"forecaster": [row["forecaster"] for row in table["rows"]]}
        for place, topic in enumerate(table["topics"]):
            cells = [row["slices"][place] for row in table["rows"]]
            columns[topic["tag"]] = [_as_number(cell[figure]) if cell else None for cell in cells]
        return build_frame(columns, self._library)

    def lead_times(self, lead_times: str | Sequence[str] | None = None) -> Any:
        """Return a data frame of scores at times before the deadline, such as "30d,7d,1d", on one set of questions.

        By default they are those given to `score`, or else some that suit the questions.
        """
        with advising_in_python({}):
            asked = None if lead_times else self.standings.get("lead_times")
            rows = lead_time_rows(asked or self.scored.lead_times(lead_times))
        columns = {name: [row[place] for row in rows] for place, name in enumerate(LEAD_TIME_COLUMNS)}
        figures = {name: list(map(_as_number, own)) for name, own in columns.items() if name not in USERS_TEXT}
        return build_frame(columns | figures, self._library)

    @property
    def details(self) -> Any:
        """A data frame with a row for each entrant and scored question. The contributions add up to the scores."""
        with advising_in_python({}):
            return convert_frame(with_plain_texts(self._details), self._library)

    def write_details(self, file: str | PathLike[str]) -> None:
        """Write the details as CSV or Parquet, by the ending of the file's name."""
        path = Path(file).expanduser()
        if (file_type := path.suffix.lower().removeprefix(".")) not in FILE_TYPES:
            raise InputError(f"--details: give a name that ends in .csv or .parquet, not '{path.name}'.")
        with advising_in_python({}):
            content = details_file(self._details, file_type)
        try:
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"--details: cannot write {path}: {error.strerror}.") from None

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The board's charts by name. Each has its `svg`, `png` and `csv`, and a notebook draws it."""
        # Imported here so that a plain board does not load every chart.
        from brierboard.library.figures import board_figures

        curve = self.standings.get("lead_times") or self.scored.lead_times()
        return board_figures(self.scored, self.dataset, self.title, curve)

    def report_figures(self, forecaster: str, place: str = "") -> dict[str, "Figure"]:
        """Return the charts of one entrant's report card by name. `place` picks the ranges that are drawn."""
        from brierboard.library.figures import report_figures

        with advising_in_python({}):
            return report_figures(self.scored, self.dataset, self.title, self.report(forecaster), place)

    def write_figures(self, folder: str | PathLike[str]) -> None:
        """Write the board's charts into a folder, and those of the report card that `score` was asked for."""
        from brierboard.library.figures import write_figures

        report = self.standings.get("report")
        own = self.report_figures(report["forecaster"]) if report else {}
        try:
            write_figures(
                self.figures | {f"report-{name}": each for name, each in own.items()}, Path(folder).expanduser()
            )
        except OSError as error:
            raise InputError(f"--figures: cannot write in {folder}: {error.strerror}.") from None

    @property
    def _details(self) -> pl.DataFrame:
        return build_details(self.standings["entries"], self.scored.field)

    def add_to_standings(
        self,
        calibration: bool,
        report: str | None,
        compare: Sequence[str] | None,
        by: Sequence[str],
        lead_times: str | Sequence[str] | None,
    ) -> None:
        """Add the parts that `to_dict` has only if they are asked for."""
        if calibration:
            ledger, scheme = self.scored.ledger, self.scored.rules.bins
            calibrations = [ledger.calibration(entry["entrant"], scheme) for entry in self.scored.standings["entries"]]
            self.standings = add_calibration(self.scored.standings, calibrations, scheme)
        if report:
            self.standings["report"] = self.report(report)
        if compare:
            if isinstance(compare, str) or len(compare) != 2:
                raise InputError("--compare: give two names.")
            self.standings["comparison"] = self.compare(*compare)
        if by:
            tables = [self.scored.topic_table(prefix) for prefix in by]
            self.standings["by"] = tables if len(tables) > 1 else tables[0]
        if lead_times is not None:
            self.standings["lead_times"] = self.scored.lead_times(lead_times)

    def __repr__(self) -> str:
        return f"<Board: {board_title(self.scored.rules)}. {headline(self.standings).title}.>"

    def _repr_html_(self) -> str:
        return _board_html(self.standings, self.dataset.notes)


def _flatten_entry(entry: NamedEntry) -> Json:
    row: Json = {name: value if name in USERS_TEXT else _as_number(value) for name, value in entry.items()}
    row["interval_low"], row["interval_high"] = row.pop("interval") or (None, None)
    row["rank_best"], row["rank_worst"] = row.pop("rank_range") or (None, None)
    row |= {f"blend_{name}": value for name, value in entry.get("blend", {}).items()}
    return {name: value for name, value in row.items() if name not in LEFT_OUT and not isinstance(value, dict | list)}


def _as_number(value: Any) -> Any:
    """Turn JSON's text for an infinity back into a float."""
    return float(value) if value in ("Infinity", "-Infinity") else value


def _board_html(board: NamedStandings, notes: Sequence[str]) -> str:
    """Draw a board for a notebook, with inline styles that suit a light or a dark theme."""
    entries, opponent = board["entries"][:MOST_ROWS], opponent_of(board)
    scale, said = Scale(entries), headline(board)
    headers = ["Rank", "Forecaster", "Score", "Skill", "Coverage", f"Against {opponent}", "95% interval", "Verdict"]
    figures = reference_figures(board)
    headers[5:5] = [FIGURE_HEADERS[name] for name in figures if name in FIGURE_HEADERS]
    headers += ["Improves it?", "Share of the best blend"] if "blend" in figures else []
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    rows = "".join(_table_row(entry, board, scale) for entry in entries)
    under = f"Lower is better. The score of {opponent} is {score_text(board['baseline']['score'])}."
    if clipping := clipping_sentences(board):
        under += f" {clipping}"
    if "growth" in figures:
        under += f" {HYPOTHETICAL_GROWTH}"
    if len(entries) < len(board["entries"]):
        under += f" These are the top {len(entries)} of {len(board['entries']):,}: the rest are in .entries."
    title = f"{board_title(Rules.from_json(board['rules']))}, on {board['questions']['scored']:,} question(s)"
    read = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return (
        f"<div><p><b>{escape(said.title)}.</b> {escape(said.detail)}</p>"
        f"<table><caption>{escape(title)}</caption><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
        f"<p>{escape(' '.join([under, *said.notes]))}</p>"
        f"<details><summary>How the input was read</summary><ul>{read}</ul></details></div>"
    )


def _table_row(entry: NamedEntry, board: NamedStandings, scale: Scale) -> str:
    cells = [
        str(entry["rank"] or NONE),
        escape(entry["forecaster"] + organisers_mark(entry)),
        score_text(entry["score"]),
        skill_text(entry["skill"]),
        escape(percent_text(entry["coverage"])),
        *([points_text(entry["distance"])] if "distance" in entry else []),
        *([growth_text(entry["growth"])] if "growth" in entry else []),
        _interval_svg(scale.bar(entry), COLOURS.get(entry["verdict"] or "", GREY)),
        interval_text(entry["interval"]),
        escape(standing_text(entry, board)),
        *([blend_verdict_text(entry), escape(blend_share_text(entry))] if "blend" in entry else []),
    ]
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _interval_svg(bar: Json | None, colour: str) -> str:
    if bar is None:
        return ""
    return (
        '<svg width="180" height="18" aria-hidden="true" style="display: block">'
        f'<line x1="{bar["zero"]}%" x2="{bar["zero"]}%" y1="0" y2="18" stroke="{GREY}"/>'
        f'<line x1="{bar["low"]}%" x2="{bar["high"]}%" y1="9" y2="9" stroke="{colour}" stroke-width="4" opacity="0.5"/>'
        f'<circle cx="{bar["point"]}%" cy="9" r="4" fill="{colour}"/></svg>'
    )
