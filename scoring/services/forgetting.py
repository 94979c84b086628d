from typing import Any

from markets.models import Tournament
from scoring.models import BoardVersion, PreparedResult, ScoredPart


def forget_published(journal: Tournament, **kwargs: Any) -> None:
    """Every version may name or score the deleted entry. The caller has locked the journal, and puts it behind."""
    # A worker that is still scoring the entry then finds its revision taken, and publishes nothing.
    journal.boards.update(published=None, scored_revision=journal.revision)
    BoardVersion.objects.filter(board__tournament=journal).only("pk").delete()
    ScoredPart.objects.filter(board__tournament=journal).delete()
    PreparedResult.objects.filter(tournament=journal).delete()
