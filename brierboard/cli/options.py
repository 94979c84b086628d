"""The options that `score` and `import` share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Forecasts = Annotated[
    list[Path] | None,
    Argument(metavar="FORECASTS...", help="Files, folders or zips of forecasts, or - for standard input."),
]
Questions = Annotated[list[Path] | None, Option(help="A file of questions or outcomes. Can be repeated.")]
Timezone = Annotated[str | None, Option(help="For times without a zone. The tournament's, or else UTC.")]
Column = Annotated[list[str] | None, Option(metavar="ROLE=HEADER", help="Name a column. Can be repeated.")]
Probabilities = Annotated[str | None, Option(help="percent, fraction or odds, if the file leaves that open.")]
Where = Annotated[list[str] | None, Option(metavar="HEADER=VALUE", help="Keep only these rows. Can be repeated.")]
Outcome = Annotated[list[str] | None, Option(metavar="VALUE=MEANING", help="Such as 0.5=annulled. Can be repeated.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Go on without the rows that cannot be read.")]
Dates = Annotated[str | None, Option(help="day-first or month-first, if the file leaves that open.")]
Decimal = Annotated[str | None, Option(help="point or comma, if the file leaves that open.")]
EarlyOutcomes = Annotated[
    str | None, Option(help="known (as of now) or ignore, for outcomes with no time whose deadline is still to come.")
]
Encoding = Annotated[str | None, Option(help="Such as cp1250, if names come out wrong.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet of forecasts.")]
Metric = Annotated[str | None, Option(help="brier (the default), log, interval or wis.")]
Horizon = Annotated[str | None, Option(help="window (the default), close, open, close-7d, open+24h ...")]
Missing = Annotated[str | None, Option(help="baseline (the default), common or adjusted.")]
Reference = Annotated[str | None, Option(metavar="NAME", help="Measure skill against this forecaster.")]
MinCoverage = Annotated[float | None, Option(help="From 0 to 1. Entrants who cover less are unranked.")]
MinActiveCoverage = Annotated[
    float | None, Option(help="For adjusted, from 0 to 1. Entrants who cover less of their own stay are unranked.")
]
MinAnswered = Annotated[
    int | None, Option(metavar="N", help="For adjusted: the independent answers that a rank takes. The default is 500.")
]
NeedsPrice = Annotated[
    bool | None,
    Option("--needs-price/--no-needs-price", help="Leave out questions that the reference skipped. On by default."),
]
BrierScale = Annotated[str | None, Option(help="half (the default, 0 to 1) or full (0 to 2).")]
LogBase = Annotated[str | None, Option(help="e (the default) or 2.")]
Clip = Annotated[str | None, Option(help="For log loss: a number (the default is 1e-6) or none.")]
Level = Annotated[float | None, Option(help="The central interval of numeric boards. The default is 0.9.")]
Bins = Annotated[str | None, Option(help="deciles (the default) or confidence.")]
Tag = Annotated[list[str] | None, Option(help="Score only the questions with this tag. Can be repeated.")]
Transform = Annotated[str | None, Option(help="log1p scores numbers on a log scale. The default is none.")]
BaselineFrom = Annotated[
    str | None, Option(metavar="NAME", help="Make this forecaster's first forecasts the baselines.")
]
