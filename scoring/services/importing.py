from django.db import transaction

from markets.files.dataset import Dataset
from markets.models import Tournament
from markets.services.imports import add_forecasters, add_history
from markets.services.tournaments import create_tournament
from scoring.core.rules import Rules
from scoring.offline import find_forecaster
from scoring.services.boards import set_primary_rules


@transaction.atomic
def import_dataset(
    dataset: Dataset,
    slug: str,
    rules: Rules,
    reference: str | None,
    public: bool,
    timezone: str,
    dry_run: bool,
) -> Tournament:
    tournament = create_tournament(
        None, slug=slug, title=slug.replace("-", " ").capitalize(), public=public, timezone=timezone
    )
    forecasters = add_forecasters(tournament, dataset)
    place = find_forecaster(dataset, reference)
    set_primary_rules(tournament, rules, None if place is None else forecasters[place])
    add_history(tournament, dataset, forecasters)
    transaction.set_rollback(dry_run)
    return tournament
