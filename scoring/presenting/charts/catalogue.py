"""Which figures a board and a report card have, whether they came from files or the database."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from markets.files.dataset import QuestionRow
from scoring.core.outputs import Progress
from scoring.core.rules import Rules
from scoring.core.standings.ledger import Ledger
from scoring.presenting.charts.calibration import (
    MOST_OVERLAID,
    coverage_figure,
    diagrams,
    overlaid_calibration,
    overlaid_coverage,
)
from scoring.presenting.charts.figure import Figure
from scoring.presenting.charts.lead_times import lead_time_figure
from scoring.presenting.charts.over_time import season_chart
from scoring.presenting.charts.prices import price_figure
from scoring.presenting.charts.ranges import choose_place, find_places, ranges_figure
from scoring.presenting.charts.scores import (
    are_all_organisers,
    attribute_figure,
    display_names,
    scores_figure,
    selection_note,
)
from scoring.presenting.formats import counted
from scoring.presenting.shapes import LeadTimes, NamedEntry, NamedStandings, Report
from scoring.presenting.wording import board_title


def figures_of_board(
    board: NamedStandings,
    entries: Sequence[NamedEntry],
    progress: Callable[[], Progress | None],
    ledger_of: Callable[[list[int]], Ledger],
    lead_times: Callable[[], LeadTimes | None],
    only: str = "",
) -> list[Figure]:
    """Return the figures of some of a board's entries.

    What is expensive is passed as a function. With `only`, a figure's name, just that figure's is called.
    """
    if not entries:
        return []
    makers: dict[str, Callable[[], Sequence[Figure | None]]] = {
        "scores": lambda: [scores_figure(board, entries)],
        "lead-times": lambda: [lead_time_figure(lead_times(), board, entries)],
        "cost": lambda: [attribute_figure(board, entries, "cost")],
        "release-date": lambda: [attribute_figure(board, entries, "release_date")],
        "season": lambda: [season_chart(progress(), display_names(board), board["rules"])],
        "calibration": lambda: _calibration_figures(board, entries, ledger_of),
    }
    wanted = [make for name, make in makers.items() if not only or only.startswith(name)]
    return [figure for make in wanted for figure in make() if figure]


def _calibration_figures(
    board: NamedStandings, entries: Sequence[NamedEntry], ledger_of: Callable[[list[int]], Ledger]
) -> Sequence[Figure | None]:
    rules, shown = Rules.from_json(board["rules"]), entries[:MOST_OVERLAID]
    ledger, note = ledger_of([entry["entrant"] for entry in shown]), selection_note(len(shown), len(entries))
    names = display_names(board)
    if rules.numeric:
        return [
            overlaid_coverage(
                [(names[each["entrant"]], ledger.quantile_coverage(each["entrant"])) for each in shown], note
            )
        ]
    calibrations = [(names[each["entrant"]], ledger.calibration(each["entrant"], rules.bins)) for each in shown]
    return overlaid_calibration(calibrations, note)


def figures_of_report(report: Report, opponent: str, questions: Mapping[str, QuestionRow], place: str) -> list[Figure]:
    """Return the figures of a report card. `place` picks the ranges that are drawn."""
    name, places = report["forecaster"], find_places(report, questions)
    place = choose_place(places, place)
    figures = [
        price_figure(report, opponent),
        *(table["figure"] for table in diagrams(report["calibration"], name).get("tables", ())),
        coverage_figure(report["quantile_coverage"], name),
        ranges_figure(report, questions, place, places[place]) if place else None,
    ]
    return [figure for figure in figures if figure]


def with_source(figures: Iterable[Figure], title: str, board: NamedStandings, *labels: str) -> dict[str, Figure]:
    """Return figures by name, each saying which board it is from, so that it can stand alone."""
    rules = Rules.from_json(board["rules"])
    marks = ["provisional" if board["provisional"] else ""]
    marks.append("all entrants are the organiser's" if are_all_organisers(board) else "")

    def source(figure: Figure) -> str:
        scored = [board_title(rules), counted(board["questions"]["scored"], "question")]
        # A curve has horizons and questions of its own, which its caption gives.
        return " · ".join(
            filter(None, [title, *(rules.tag if figure.name == "lead-times" else scored), *marks, *labels])
        )

    return {figure.name: replace(figure, source=source(figure)) for figure in figures}
