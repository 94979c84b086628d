"""The figures of a board that was scored from files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from markets.files.dataset import Dataset
from markets.files.errors import InputError
from scoring.core.standings.ledger import Ledger
from scoring.pipeline.offline import OfflineBoard
from scoring.presenting.charts.catalogue import figures_of_board, figures_of_report, with_source
from scoring.presenting.charts.figure import MEDIA_TYPES, Figure
from scoring.presenting.claims import opponent_of
from scoring.presenting.shapes import LeadTimes, Report


def board_figures(
    scored: OfflineBoard, dataset: Dataset, title: str, lead_times: LeadTimes | None
) -> dict[str, Figure]:
    """Return a board's figures by name. None is drawn until it is asked for."""
    board = scored.standings

    def ledger_of(entrants: list[int]) -> Ledger:
        whole = scored.ledger
        own = whole.forecasts.take(np.isin(whole.forecasts.forecaster, entrants))
        return Ledger(whole.questions, own, scored.rules, None)

    figures = figures_of_board(board, board["entries"], lambda: scored.progress, ledger_of, lambda: lead_times)
    return with_source(figures, _full_title(dataset, title), board)


def report_figures(
    scored: OfflineBoard, dataset: Dataset, title: str, report: Report, place: str = ""
) -> dict[str, Figure]:
    """Return a report card's figures by name. `place` picks the ranges that are drawn."""
    questions = {row.terms.key: row for row in dataset.questions}
    figures = figures_of_report(report, opponent_of(scored.standings), questions, place)
    return with_source(figures, _full_title(dataset, title), scored.standings)


def write_figures(figures: Mapping[str, Figure], folder: str | PathLike[str]) -> list[Path]:
    """Write each figure as SVG, PNG and CSV, named by its key, and return the files. It makes the folder."""
    for name in figures:
        # A figure's data lie beside its picture. Any other season.csv is the user's own, and may be what was scored.
        data = Path(folder, f"{name}.csv")
        if data.exists() and not data.with_suffix(".svg").exists():
            raise InputError(f"--figures: that would overwrite {data}, which is not a figure's. Choose another folder.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    written = []
    for name, figure in figures.items():
        for extension in MEDIA_TYPES:
            written.append(Path(folder, f"{name}.{extension}"))
            written[-1].write_bytes(figure.to_bytes(extension))
    return written


def _full_title(dataset: Dataset, title: str) -> str:
    """Fall back on a bundle's own title, and keep its warning."""
    tournament = dataset.tournament or {}
    return (title or tournament.get("title", "")) + (" (simulated data)" if tournament.get("is_simulated") else "")
