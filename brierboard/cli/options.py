"""The options that `score` and `import` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from scoring.core.rules import RuleError

Forecasts = Annotated[Path, Argument(metavar="FORECASTS", help="The file of forecasts.")]
Questions = Annotated[Path | None, Option(help="The file of questions and outcomes.")]
Timezone = Annotated[str, Option(help="For times written without a zone.")]
Metric = Annotated[str | None, Option(help="brier (the default), log, interval or wis.")]
Horizon = Annotated[str | None, Option(help="window (the default), close, open, close-7d, open+24h ...")]
Missing = Annotated[str | None, Option(help="baseline (the default), common or adjusted.")]
Reference = Annotated[str | None, Option(metavar="NAME", help="Measure skill against this forecaster.")]
MinCoverage = Annotated[float | None, Option(help="From 0 to 1. Entrants who cover less are unranked.")]
BrierScale = Annotated[str | None, Option(help="half (the default, 0 to 1) or full (0 to 2).")]
LogBase = Annotated[str | None, Option(help="e (the default) or 2.")]
Clip = Annotated[str | None, Option(help="For log loss: a number (the default is 1e-6) or none.")]
Level = Annotated[float | None, Option(help="The central interval of numeric boards. The default is 0.9.")]
Bins = Annotated[str | None, Option(help="deciles (the default) or confidence.")]

RULES = ("metric", "horizon", "missing", "min_coverage", "brier_scale", "log_base", "clip", "level", "bins")


def chosen_rules(parameters: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: parameters[name] for name in RULES if parameters[name] is not None}
    if "clip" in chosen:
        try:
            chosen["clip"] = None if chosen["clip"].lower() == "none" else float(chosen["clip"])
        except ValueError:
            raise RuleError("clip", f"'{chosen['clip']}' is neither a number nor none.") from None
    return chosen
