"""Rounds as a reader sees them, and what a rule would find today."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from accounts.models import Viewer
from markets.domain.draw import Rule, draw
from markets.domain.listings import Listing
from markets.models import Round, Tournament
from markets.services.pools import PoolSearch, pool_by_rule


@dataclass(frozen=True)
class PoolPreview:
    """Busiest first. It does not show the draw, so that trying rules out is no way to choose one."""

    markets: list[Listing]
    round_size: int
    problems: dict[str, str]
    skipped: dict[str, str]


def with_sizes(rounds: QuerySet[Round]) -> QuerySet[Round]:
    """`size` is the number of questions."""
    return rounds.defer(*Round.LARGE_FIELDS).select_related("rule").annotate(size=Count("questions"))


def rounds_visible_to(viewer: Viewer, tournament: Tournament) -> QuerySet[Round]:
    rounds = with_sizes(tournament.rounds.all())
    rounds = rounds.prefetch_related("rule__tournament__round_rules")
    return (rounds if tournament.is_organised_by(viewer) else rounds.exclude(opens_at=None)).order_by("-id")


def preview_pool(rule: Rule, tournament: Tournament | None) -> PoolPreview:
    pool = pool_by_rule(rule, tournament, PoolSearch())
    markets = sorted(pool.listings.values(), key=lambda listing: -listing.volume)
    return PoolPreview(markets, len(draw(pool.candidates, rule, seed="", name="")), pool.problems, pool.skipped)
