"""Questions about an invented town, each with a hidden truth that comes into view over time."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
from scipy.special import ndtr, ndtri

from markets.domain.terms import Terms
from markets.domain.times import MICROSECOND, iso
from markets.domain.types import BINARY, CATEGORICAL, NUMERIC, ORDERED, type_of
from markets.domain.types.ordered import HIGHEST
from markets.files.dataset import QuestionRow

WEEKS_PAST, WEEKS_AHEAD = 30, 3
WINDOW = timedelta(days=28)
YES_OR_NO = [
    ("ferry", "transport", "Will the harbour ferry cancel a sailing in week {}?", 0.35, "Ferry log"),
    ("rain", "weather", "Will Brierton get over 20 mm of rain in week {}?", 0.45, "Weather station"),
    ("council", "politics", "Will the council pass its main motion of week {}?", 0.7, "Council minutes"),
]
OPTIONS, OPTION_RATES = ("home", "draw", "away"), (0.45, 0.25, 0.3)
CATCH_MEAN, CATCH_SPREAD, CATCH_LEVELS = 120, 20, (0.05, 0.5, 0.95)
VISITOR_MEAN, VISITOR_SPREAD, VISITOR_EDGES = 400, 60, tuple(float(edge) for edge in range(275, 550, 25))
# In days from the question's deadline.
ROADWORKS_MEAN, ROADWORKS_SPREAD, ROADWORKS_EDGES = -2, 3, (-6, -4, -2, 0)


@dataclass(frozen=True)
class Simulated:
    """A simulated question, with the news that decides it.

    The outcome follows from the sum of `news`, one standard normal step spread over the window.
    """

    row: QuestionRow
    news: np.ndarray

    def belief(self, progress: float, insight: float, error: float) -> tuple[float, ...]:
        """Return the forecast of someone who has seen part of the news, shifted by their error."""
        seen = int(len(self.news) * (0.25 + 0.6 * progress) * insight)
        centre, spread = self.news[:seen].sum() + error, np.sqrt(1 - seen / len(self.news))
        if type_of(self.row.terms) is NUMERIC:
            return tuple(CATCH_MEAN + CATCH_SPREAD * (centre + spread * ndtri(self.row.terms.quantiles)))
        cuts = ndtri(np.cumsum(self.row.terms.baseline)[: max(1, len(self.row.terms.baseline) - 1)])
        below = ndtr((cuts - centre) / spread)
        return tuple(below if type_of(self.row.terms) is BINARY else np.diff([0, *below, 1]))


def simulate_questions(random: np.random.Generator, now: datetime) -> list[Simulated]:
    first_deadline = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(weeks=WEEKS_PAST, days=-6)
    questions = []
    for week in range(1, WEEKS_PAST + WEEKS_AHEAD + 1):
        for terms in _terms_for_week(week, first_deadline + timedelta(weeks=week - 1)):
            news = random.normal(size=100) / 10
            questions.append(Simulated(_row_with_outcome(terms, news.sum(), week), news))
    return questions


def _terms_for_week(week: int, closes_at: datetime) -> list[Terms]:
    shared = Terms(
        key="",
        criteria="Resolves by what the source shows for Monday to Sunday of that week. Brierton is invented.",
        source_instructions=f"The entry for week {week}.",
        source_fallback="If nothing is published within seven days, the question is annulled.",
        opens_at=closes_at - WINDOW,
        closes_at=closes_at,
        baseline_source="The rate over all simulated weeks, fixed by the simulation.",
    )
    if week == 1:
        shared = replace(shared, weight=0, weight_reason="A practice week.")
    terms = [
        replace(
            shared,
            key=f"{key}-{week}",
            title=title.format(week),
            tags=(tag,),
            baseline=(rate,),
            source_name=source,
        )
        for key, tag, title, rate, source in YES_OR_NO
    ]
    if week % 10 == 0:
        terms[-1] = replace(
            terms[-1], weight=2, weight_reason="A budget vote, announced in advance as counting double."
        )
    if week % 3 == 0:
        title = f"How will Brierton Rovers' home match of week {week} end?"
        match = {"type": CATEGORICAL.name, "options": OPTIONS, "baseline": OPTION_RATES, "tags": ("sport",)}
        terms.append(replace(shared, key=f"match-{week}", title=title, source_name="League table", **match))  # type: ignore[arg-type]
    if week % 4 == 1:
        terms.append(_visitors_question(shared, week))
    if week % 4 == 3:
        terms.append(_roadworks_question(shared, week, closes_at))
    usual = tuple(np.round(CATCH_MEAN + CATCH_SPREAD * ndtri(CATCH_LEVELS)).tolist())
    catch = {"type": NUMERIC.name, "quantiles": CATCH_LEVELS, "unit": "tonnes", "baseline": usual, "tags": ("economy",)}
    title = f"How many tonnes of fish will be landed in week {week}?"
    return [*terms, replace(shared, key=f"catch-{week}", title=title, source_name="Harbour office", **catch)]  # type: ignore[arg-type]


def _visitors_question(shared: Terms, week: int) -> Terms:
    return replace(
        shared,
        key=f"visitors-{week}",
        title=f"How many people will visit the lighthouse in week {week}?",
        type=ORDERED.name,
        edges=VISITOR_EDGES,
        unit="people",
        baseline=_normal_shares(VISITOR_EDGES, VISITOR_MEAN, VISITOR_SPREAD),
        tags=("economy",),
        source_name="Ticket office",
    )


def _roadworks_question(shared: Terms, week: int, closes_at: datetime) -> Terms:
    return replace(
        shared,
        key=f"roadworks-{week}",
        title=f"When will the roadworks that are due in week {week} end?",
        type=ORDERED.name,
        edges=tuple(iso(closes_at + timedelta(days=days) - MICROSECOND) for days in ROADWORKS_EDGES),
        baseline=_normal_shares(ROADWORKS_EDGES, ROADWORKS_MEAN, ROADWORKS_SPREAD),
        tags=("transport",),
        source_name="Highways office",
    )


def _normal_shares(edges: tuple[float, ...], mean: float, spread: float) -> tuple[float, ...]:
    at_or_below = ndtr((np.array(edges) - mean) / spread)
    return tuple(np.diff([0, *at_or_below, 1]).round(4).tolist())


def _row_with_outcome(terms: Terms, total: float, week: int) -> QuestionRow:
    assert terms.closes_at
    if week >= WEEKS_PAST - 1:
        return QuestionRow(terms)
    if terms.key == "council-13":
        return QuestionRow(terms, "annulled")
    if type_of(terms) is NUMERIC:
        return QuestionRow(terms, str(round(CATCH_MEAN + CATCH_SPREAD * total)), terms.closes_at)
    if terms.edges == VISITOR_EDGES:
        return QuestionRow(terms, str(math.ceil(VISITOR_MEAN + VISITOR_SPREAD * total)), terms.closes_at)
    if terms.edges:
        # Roadworks that end are known at once. Otherwise, all that is known is "not by the deadline".
        ended_at = terms.closes_at + timedelta(hours=round(24 * (ROADWORKS_MEAN + ROADWORKS_SPREAD * total)))
        if ended_at > terms.closes_at:
            return QuestionRow(terms, HIGHEST, terms.closes_at)
        return QuestionRow(terms, iso(ended_at), ended_at)
    place = int(np.searchsorted(np.cumsum(terms.baseline), ndtr(total)))
    outcome = (terms.options or ("yes", "no"))[place]
    # A cancelled ferry is known as soon as it happens, before the week is out.
    early = timedelta(days=3 if terms.key.startswith("ferry") and outcome == "yes" else 0)
    return QuestionRow(terms, outcome, terms.closes_at - early)
