"""The command that tries the markets' own services."""

from typing import Annotated

from typer import Argument, Exit

from brierboard.cli.bootstrap import start_django
from markets.domain.errors import Refused


def check_venues(
    venues: Annotated[
        list[str] | None, Argument(metavar="[VENUE]...", help="manifold, polymarket or kalshi. By default, all.")
    ] = None,
) -> None:
    """Read each venue's live service, and say what was read. Exits 1 if any step fails."""
    start_django()
    from django.conf import settings

    from markets.venues.connectors import VENUES
    from markets.venues.venue_checks import check_venue
    from scoring.presenting.terminal import printable

    kinds = [name.lower() for name in venues or VENUES]
    if unknown := [kind for kind in kinds if kind not in VENUES]:
        raise Refused(None, f"There is no venue '{unknown[0]}'. Choose from {', '.join(VENUES)}.")
    failed = set()
    for kind in kinds:
        print(f"{VENUES[kind].name}, at {settings.MARKET_APIS[kind]}", flush=True)
        for finding in check_venue(kind):
            print(printable(f"  {finding.step}: {'' if finding.passed else 'FAILED. '}{finding.text}"), flush=True)
            if not finding.passed:
                failed.add(VENUES[kind].name)
    print(f"FAILED: {', '.join(sorted(failed))}" if failed else "OK")
    if failed:
        raise Exit(1)
