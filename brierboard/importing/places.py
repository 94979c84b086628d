"""Gives a hub's stored questions the names of their places, with one entry in the public record for them all.

The caller has locked the tournament and its questions.
"""

from contextlib import suppress

from django.template.defaultfilters import pluralize

from brierboard.importing.comparison import Comparison
from markets.domain.errors import Conflict
from markets.domain.public_record import Act
from markets.domain.revisions import HUB_SOURCE
from markets.domain.terms import only_names_place
from markets.models import Question
from markets.record.entries import put_on_record
from markets.storage.changes import record_change
from scoring.services.boards import check_retagging


def name_places(comparison: Comparison) -> int:
    """Name the place of each stored question whose row adds that tag alone, and return how many were named."""
    stored, named = Question.objects.filter(tournament=comparison.tournament, source_name=HUB_SOURCE).in_bulk(), []
    for pk, row in zip(comparison.question_ids.tolist(), comparison.dataset.questions, strict=True):
        if (question := stored.get(pk)) and only_names_place(question.tags, row.terms.tags):
            # A name must not move a question onto a board that was fixed, nor hold up the rest of the import.
            with suppress(Conflict):
                check_retagging(question, list(row.terms.tags))
                question.tags = list(row.terms.tags)
                named.append(question)
    if named:
        Question.objects.bulk_update(named, ["tags"], batch_size=500)
        record_change(named[0].tournament_id, named)
        what = f"The name of the place was added to the tags of {len(named):,} question{pluralize(len(named))}"
        put_on_record(named[0].tournament_id, Act.RETAGGED, what)
    return len(named)
