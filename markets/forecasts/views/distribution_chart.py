"""Distributions over an ordered question's options: one as bars, and others as steps across them."""

from collections.abc import Sequence
from dataclasses import dataclass

from markets.domain.numbers import percent, stated_percent
from markets.domain.phrases import outcome_phrase
from markets.domain.terms import Terms
from markets.domain.types import type_of
from markets.domain.types.ordered import FEW_OPTIONS
from markets.domain.validity import status_of

# The plot stretches to the page's width, so its own coordinates are these.
WIDTH, HEIGHT = 1000, 100
AXIS_TOPS = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
Distribution = Sequence[float]


@dataclass(frozen=True)
class Option:
    label: str
    happened: bool
    bar: str
    percents: list[str]


@dataclass(frozen=True)
class Chart:
    """What the template needs to draw distributions.

    `lines` are a label and a path. `outcome_at` and the ticks' heights are percentages of the plot.
    """

    options: list[Option]
    lines: list[tuple[str, str]]
    faint_lines: list[str]
    ticks: list[tuple[float, str]]
    axis_labels: list[str]
    outcome: str
    outcome_at: float | None


def distribution_chart(
    terms: Terms, outcome: str, bars: Distribution, lines: dict[str, Distribution], faint: Sequence[Distribution] = ()
) -> Chart:
    kind, count = type_of(terms), len(bars)
    labels, named = kind.labels(terms), [_normalised(each) for each in (bars, *lines.values())]
    happened = int(kind.outcome_number(terms, outcome)) if status_of(outcome) == "resolved" else None
    # One very sure forecaster would flatten the rest, so a faint line breaks off at the top instead.
    highest = round(max(map(max, named)), 9)
    top = next(top for top in AXIS_TOPS if top >= highest)
    # Nobody types the probabilities of many options.
    percent_text = stated_percent if count <= FEW_OPTIONS else percent

    def x(option: float) -> float:
        return round(WIDTH * option / count, 2)

    def y(probability: float) -> float:
        return round(HEIGHT * (1 - min(probability / top, 1)), 2)

    def bar(option: int) -> str:
        return f"M{x(option + 0.06)} {HEIGHT}V{y(named[0][option])}H{x(option + 0.94)}V{HEIGHT}Z"

    def steps(distribution: Distribution) -> str:
        probabilities = _normalised(distribution)
        path = f"M0 {y(probabilities[0])}"
        for option, probability in enumerate(probabilities):
            is_off_the_chart = round(probability, 9) > top
            across = f"M{x(option + 1)} 0" if is_off_the_chart else f"H{x(option + 1)}"
            path += f"V{y(probability)}{across}"
        return path

    return Chart(
        options=[
            Option(label, option == happened, bar(option), [percent_text(each[option]) for each in named])
            for option, label in enumerate(labels)
        ],
        lines=[(label, steps(distribution)) for label, distribution in lines.items()],
        faint_lines=[steps(distribution) for distribution in faint],
        ticks=[(y(top * share), percent(top * share)) for share in (0, 0.5, 1)],
        axis_labels=_axis_labels(labels),
        outcome=outcome_phrase(terms, outcome),
        outcome_at=None if happened is None else round(100 * (happened + 0.5) / count, 2),
    )


def _normalised(distribution: Distribution) -> list[float]:
    total = sum(distribution)
    return [probability / total for probability in distribution]


def _axis_labels(labels: tuple[str, ...]) -> list[str]:
    """Return the labels of both ends, and of the middle if an option lies there or near enough."""
    has_middle = len(labels) % 2 == 1 or len(labels) > FEW_OPTIONS
    return [labels[0], *([labels[len(labels) // 2]] if has_middle else []), labels[-1]]
