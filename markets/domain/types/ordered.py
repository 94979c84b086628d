import math
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo

from markets.domain.errors import Refused
from markets.domain.measures import INSTANTS, NUMBERS, Measure
from markets.domain.numbers import LARGEST_NUMBER
from markets.domain.terms import Terms
from markets.domain.times import iso, parse_iso, to_instant
from markets.domain.types.base import CalibrationTable, Floats, ProbabilityType, check_options

MOST_OPTIONS = 202
# Up to here, people type a percentage for each option, and read them all.
FEW_OPTIONS = 8
LOWEST, HIGHEST = "lowest", "highest"


class Ordered(ProbabilityType):
    """A question with options from low to high.

    They are named, or cut out of numbers or dates by n edges, which make n + 1.

    The events are "at or below" each of the K - 1 cuts between neighbours. Their mean squared error is the
    ranked probability score (Epstein, 1969), so a near miss costs less than a far one.
    """

    name = "ordered"
    description = "How many, when, or options from low to high"
    aliases = ("ordinal",)
    own_terms = ("edges", "options", "unit")
    has_order = True
    crowd_average = "mean"
    calibration_table = CalibrationTable(
        "ordered_bins", "ordered questions", "Ordered questions, on the chance of each option or a lower one"
    )

    def check_terms(self, terms: Terms) -> None:
        if terms.edges and terms.options:
            raise Refused("options", "Edges make the options, so give one or the other.")
        if not terms.edges and not terms.options:
            raise Refused("options", "An ordered question needs options from low to high, or edges.")
        if terms.edges:
            _check_edges(terms.edges)
        else:
            check_options(terms, MOST_OPTIONS)
        if terms.unit and self.measure(terms) is INSTANTS:
            raise Refused("unit", "Dates have no unit.")

    def width(self, terms: Terms) -> int:
        return len(terms.options) or len(terms.edges) + 1

    def labels(self, terms: Terms) -> tuple[str, ...]:
        return terms.options or tuple(self.span_phrase(terms, place, place) for place in range(self.width(terms)))

    def span_phrase(self, terms: Terms, first: int, last: int) -> str:
        """Describe the options from `first` to `last` as one range."""
        measure = self.measure(terms)
        if measure is None:
            return " to ".join(dict.fromkeys([terms.options[first], terms.options[last]]))
        above, within = ("after", "by") if measure is INSTANTS else ("over", "up to")
        bounds = []
        if first > 0:
            bounds.append(f"{above} {measure.phrase(measure.position(terms.edges[first - 1]), terms)}")
        if last < len(terms.edges):
            bounds.append(f"{within} {measure.phrase(measure.position(terms.edges[last]), terms)}")
        return ", ".join(bounds) or "any option"

    def forecast_phrase(self, terms: Terms, values: Sequence[float]) -> str:
        if len(values) <= FEW_OPTIONS:
            return super().forecast_phrase(terms, values)
        at_or_below = [round(total / sum(values), 9) for total in accumulate(values)]
        low, median, high = (bisect_left(at_or_below, level) for level in (0.1, 0.5, 0.9))
        return f"median {self.span_phrase(terms, median, median)}; 80% sure of {self.span_phrase(terms, low, high)}"

    def named_outcomes(self, terms: Terms) -> dict[str, str]:
        """Return the options or, with edges, only the two open ends.

        Those have names because sometimes all that is known is "not by then".
        """
        if not terms.edges:
            return {option: option for option in terms.options}
        last = len(terms.edges)
        return {LOWEST: self.span_phrase(terms, 0, 0), HIGHEST: self.span_phrase(terms, last, last)}

    def measure(self, terms: Terms) -> Measure | None:
        if not terms.edges:
            return None
        return INSTANTS if isinstance(terms.edges[0], str) else NUMBERS

    def outcome_number(self, terms: Terms, outcome: str) -> float:
        measure = self.measure(terms)
        if measure is None:
            return terms.options.index(outcome)
        if outcome in (LOWEST, HIGHEST):
            return 0 if outcome == LOWEST else len(terms.edges)
        # A value on an edge belongs to the option below it.
        return bisect_left(terms.edges, measure.position(outcome), key=measure.position)

    def events(self, distribution: Floats) -> Floats:
        return distribution[:, :-1].cumsum(axis=1).clip(max=1)

    def brier_weight(self, outcomes: int) -> float:
        return 1 / (outcomes - 1)


def _check_edges(edges: tuple[float | str, ...]) -> None:
    if len(edges) >= MOST_OPTIONS:
        raise Refused("edges", f"There can be at most {MOST_OPTIONS - 1} edges.")
    are_instants = {isinstance(edge, str) for edge in edges}
    if len(are_instants) > 1:
        raise Refused("edges", "The edges are all numbers, or all dates and times.")
    positions = list(map((INSTANTS if are_instants == {True} else NUMBERS).position, edges))
    if are_instants == {False} and not all(abs(position) <= LARGEST_NUMBER for position in positions):
        raise Refused("edges", "Edges are finite numbers up to 1e15. Use a larger unit.")
    if not all(low < high for low, high in pairwise(positions)):
        raise Refused("edges", "Each edge must be higher, or later, than the one before.")


def read_edges(given: Sequence[float | str], zone: ZoneInfo) -> list[float | str]:
    """Read edges as organisers give them: numbers, or dates in this zone."""
    return [read_edge(edge, zone) for edge in given]


def read_edge(given: float | str, zone: ZoneInfo) -> float | str:
    try:
        return float(given)
    except ValueError:
        pass
    try:
        written = parse_iso(str(given).strip(), "edges")
    except Refused:
        raise Refused(
            "edges", f"'{given}' is neither a number, such as 1500, nor a date, such as 2027-03-01."
        ) from None
    return iso(to_instant(written, "edges", zone))


def even_edges(low: str, high: str, bins: int, zone: ZoneInfo) -> list[float | str]:
    """Return the edges of that many equal bins.

    One more option lies below the range, and one above.
    """
    start, end = read_edge(low, zone), read_edge(high, zone)
    if type(start) is not type(end):
        raise Refused("edges", "Give two numbers, or two dates.")
    measure = NUMBERS if isinstance(start, float) else INSTANTS
    if measure.position(end) <= measure.position(start):
        raise Refused("edges", "The range must end higher, or later, than it starts.")
    if isinstance(start, float) and isinstance(end, float):
        if not math.isfinite(start + end):
            raise Refused("edges", "Give two finite numbers.")
        # In decimal arithmetic, so that a tenth of the way from 0 to 3 is 0.3 and not its neighbour.
        lowest, width = Decimal(str(start)), Decimal(str(end)) - Decimal(str(start))
        return [float(f"{lowest + width * step / bins:.12g}") for step in range(bins + 1)]
    shares = [step / bins for step in range(bins + 1)]
    first, last = (datetime.fromisoformat(str(edge)).astimezone(zone) for edge in (start, end))
    days = (last.date() - first.date()).days
    if first.time() == last.time() == time.max and days >= bins:
        dates = [first.date() + timedelta(days=round(days * share)) for share in shares]
        return [iso(to_instant(date, "edges", zone)) for date in dates]
    span = last.astimezone(UTC) - first.astimezone(UTC)
    return [iso(first.astimezone(UTC) + span * share) for share in shares]


def are_whole_days(terms: Terms) -> bool:
    return all(datetime.fromisoformat(str(edge)).astimezone(terms.zone).time() == time.max for edge in terms.edges)
