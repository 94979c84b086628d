"""Previews of the markets that a rule would find today.

A search can take minutes, so a web request leaves it to a worker.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from markets.domain.listings import Listing
from markets.domain.rounds import Rule, draw
from markets.models import PoolPreview, Tournament
from markets.rounds.opening import UNEXPECTED, search_lease
from markets.rounds.pools import PoolSearch, pool_by_rule
from markets.storage.jobs import LeasedJob
from markets.storage.signals import preview_requested

PREVIEW_RETENTION = timedelta(hours=1)
# The rest of the worker's threads stay free for rounds, prices and webhooks.
MOST_AT_ONCE = 2


@dataclass(frozen=True)
class PreviewResult:
    """The markets that a preview found, busiest first.

    It does not show the draw, so that trying rules out is no way to choose one.
    """

    markets: list[Listing]
    round_size: int
    problems: dict[str, str]
    skipped: dict[str, str]


def preview_pool(rule: Rule, tournament: Tournament | None) -> PreviewResult:
    """Search the venues for the markets that meet a rule, and wait for the result."""
    pool = pool_by_rule(rule, tournament, PoolSearch())
    markets = sorted(pool.listings.values(), key=lambda listing: -listing.volume)
    return PreviewResult(markets, len(draw(pool.candidates, rule, seed="", name="")), pool.problems, pool.skipped)


def request_preview(rule: Rule, tournament: Tournament | None, typed: str = "") -> PoolPreview:
    """Queue a search, or return the same one if its result has not been collected yet."""
    wanted = {"tournament": tournament, "terms": rule.to_json(), "typed": typed}
    if waiting := PoolPreview.objects.filter(**wanted, is_collected=False).first():
        return waiting
    preview = PoolPreview.objects.create(**wanted)
    preview_requested.send(PoolPreview)
    return preview


def collect_result(preview: PoolPreview) -> PreviewResult | None:
    """Return what the worker found, or None if it has not finished."""
    row = PoolPreview.objects.filter(pk=preview.pk)
    result = row.values_list("result", flat=True).first()
    if result is None:
        return None
    row.update(is_collected=True)
    return PreviewResult(**result | {"markets": list(map(Listing.from_json, result["markets"]))})


def delete_old_previews() -> None:
    if (expired := PoolPreview.objects.filter(created_at__lt=timezone.now() - PREVIEW_RETENTION)).exists():
        expired.delete()


def _next_previews(due: QuerySet[PoolPreview]) -> Iterable[UUID]:
    """Return the ids of the oldest unfinished previews that are not running already."""
    oldest = PoolPreview.objects.exclude(next_try_at=None).order_by("created_at")[:MOST_AT_ONCE]
    return due.filter(pk__in=oldest).order_by("created_at").values_list("pk", flat=True)


def run_preview(preview_id: UUID) -> None:
    waiting = PoolPreview.objects.filter(pk=preview_id, next_try_at__isnull=False)
    if (preview := waiting.first()) is None:
        return
    found = PreviewResult([], 0, {"The venues": UNEXPECTED}, {})
    try:
        found = preview_pool(Rule(**preview.terms), preview.tournament)
    finally:
        waiting.update(result=vars(found) | {"markets": [each.to_json() for each in found.markets]}, next_try_at=None)


PREVIEWS = LeasedJob(PoolPreview, "next_try_at", search_lease, _next_previews, run_preview)
