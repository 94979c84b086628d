"""Rounds as a reader sees them."""

from django.db.models import Count, QuerySet

from accounts.models import Viewer
from markets.models import Round, Tournament


def annotate_sizes(rounds: QuerySet[Round]) -> QuerySet[Round]:
    """Annotate each round with `size`, its number of questions, and skip its large fields."""
    return rounds.defer(*Round.LARGE_FIELDS).select_related("rule").annotate(size=Count("questions"))


def rounds_visible_to(viewer: Viewer, tournament: Tournament) -> QuerySet[Round]:
    rounds = annotate_sizes(tournament.rounds.all())
    rounds = rounds.prefetch_related("rule__tournament__round_rules")
    return (rounds if tournament.is_organised_by(viewer) else rounds.exclude(opens_at=None)).order_by("-id")


def failed_rounds(tournament: Tournament) -> QuerySet[Round]:
    """Return the rounds that could not be opened, less those whose error has been dismissed."""
    return tournament.rounds.filter(opens_at=None, failures__gt=0, is_dismissed=False).defer(*Round.LARGE_FIELDS)
