"""A report card, with its questions and forecasts put into words."""

from collections.abc import Callable, Mapping, Sequence

from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.files.dataset import QuestionRow
from scoring.core.figures import Json, figure, number
from scoring.core.outputs import Line, UsedForecast
from scoring.core.standings.ledger import FIRST_LISTED
from scoring.presenting.blends import echo_sentence
from scoring.presenting.board import Scale
from scoring.presenting.charts.calibration import coverage_figure, diagrams, level_text
from scoring.presenting.charts.prices import disagreements, price_figure, record_sentence
from scoring.presenting.charts.ranges import choose_place, find_places, ranges_figure
from scoring.presenting.claims import phrases_for
from scoring.presenting.formats import NONE, addends_text, remainder_text
from scoring.presenting.shapes import Report

MISSES = 5


def card(
    report: Report,
    opponent: str,
    questions: Mapping[str, QuestionRow],
    rationales_of: Callable[[list[int]], Mapping[int, str]],
    place: str = "",
) -> Json:
    """Lay out a report for the card's template.

    `rationales_of` takes forecast ids. `place` picks the ranges that are drawn. Unanswered
    questions share one line, so the lines still add up.
    """
    listed = [line for line in report["lines"] if is_listed(line)]
    skipped = [line for line in report["lines"] if not is_listed(line)]
    answered = [line for line in listed if line["forecasts"]]
    misses = sorted((line for line in answered if _excess(line) > 0), key=_excess, reverse=True)[:MISSES]
    culprits = [max(line["forecasts"], key=lambda used: used["share"] * number(used["loss"])) for line in misses]
    rationales = rationales_of([used["id"] for used in culprits])
    unanswered = figure(sum(float(each["contribution"] or 0) for each in skipped))
    parts = [*(line["contribution"] for line in listed), unanswered, report["adjustment"]]
    (*adds, unanswered_adds, adjustment_adds), total = addends_text(parts, report["score"])
    places = find_places(report, questions)
    place = choose_place(places, place)
    return {
        **report,
        "heading": phrases_for(report).heading.format(against=opponent),
        "bar": Scale([report]).bar(report),
        "diagrams": diagrams(report["calibration"], report["forecaster"]),
        "coverage_figure": coverage_figure(report["quantile_coverage"], report["forecaster"]),
        "levels": [{**each, "name": level_text(each["level"])} for each in report["quantile_coverage"]],
        "ranges_figure": ranges_figure(report, questions, place, places[place]) if place else None,
        "places": list(places),
        "place": place,
        "prices": _prices(report, opponent, questions),
        "lines": [
            {**_describe_line(line, questions[line["question"]]), "adds": text}
            for line, text in zip(listed, adds, strict=True)
        ],
        "skipped": {"count": len(skipped), "adds": unanswered_adds},
        "adjustment_adds": adjustment_adds,
        "total": total,
        "total_weight": sum(line["weight"] for line in report["lines"]),
        "misses": [
            {
                **_describe_line(line, questions[line["question"]]),
                "said": _forecast_text(used, questions[line["question"]]),
                "culprit": used,
                "rationale": rationales.get(used["id"], ""),
            }
            for line, used in zip(misses, culprits, strict=True)
        ],
    }


def link_to_questions(shown_card: Json, address_of: Callable[[str], str]) -> None:
    """Give every line on a card the address of its question."""
    prices = shown_card["prices"]
    disagreements = [line for lines in prices["disagreements"].values() for line in lines] if prices else []
    for line in [*shown_card["lines"], *shown_card["misses"], *disagreements]:
        line["url"] = address_of(line["question"])


def is_listed(line: Line) -> bool:
    """Tell whether a question has a line of its own, which takes a forecast or a withdrawal."""
    return bool(line["forecasts"]) or "withdrawn" in line


def sum_on_other_pages(shown_card: Json, lines: Sequence[Json], is_last: bool) -> str:
    """Add up what one page of lines leaves out of the score.

    The last page has the unanswered questions and the adjustment.
    """
    here = [line["adds"] for line in lines]
    if is_last:
        here += [shown_card["skipped"]["adds"], shown_card["adjustment_adds"]]
    return remainder_text(shown_card["total"], here) if isinstance(shown_card["score"], float) else NONE


def _prices(report: Report, opponent: str, questions: Mapping[str, QuestionRow]) -> Json | None:
    chart, distance = price_figure(report, opponent), report.get("distance")
    if chart is None or distance is None:
        return None
    return {
        "figure": chart,
        "sentences": f"{echo_sentence(distance, opponent)} {record_sentence(report['lines'])}".strip(),
        "disagreements": {
            result: [
                {"mark": mark, **_describe_line(line, questions[line["question"]])} for mark, line in lines.items()
            ]
            for result, lines in disagreements(report["lines"]).items()
        },
    }


def _describe_line(line: Line, question: QuestionRow) -> Json:
    said = [_forecast_text(used, question) for used in line["forecasts"][:FIRST_LISTED]]
    rest = f" … {line['forecast_count']} in all" if line["forecast_count"] > len(said) else ""
    # A template is many times slower to find that a key is missing than to read it.
    return {
        "withdrawn": False,
        "before_cutoff": False,
        **line,
        "title": question.terms.title,
        "outcome": outcome_phrase(question.terms, question.outcome),
        "all_said": " → ".join(said) + rest,
    }


def _forecast_text(used: UsedForecast, question: QuestionRow) -> str:
    forecast = used["forecast"]
    return forecast_phrase(question.terms, forecast if isinstance(forecast, list) else [forecast])


def _excess(line: Line) -> float:
    """Return how much more weighted loss a line has than the baseline.

    A range with no baseline counts as a miss if it did not hold.
    """
    if line["baseline_loss"] is None or line["loss"] is None:
        return float(line.get("hit") == 0)
    return line["weight"] * (float(line["loss"]) - float(line["baseline_loss"]))
