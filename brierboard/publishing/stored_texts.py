"""A tournament's reasoning and notes, which its bundle leaves out so that they can be erased."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, OuterRef, Q

from brierboard.publishing.contents import Text
from markets.domain.log import NO_TIME
from markets.domain.times import to_microseconds
from markets.files.dataset import Dataset
from markets.models import Forecast, Note


def read_texts(dataset: Dataset) -> dict[int, Text]:
    """Return what a stranger may read with each forecast of a stored tournament's bundle, by row of its log.

    A bundle has no sealed forecast, so no sealed text finds a row.
    """
    assert dataset.tournament
    stranger = AnonymousUser()
    has_notes = Exists(Note.objects.readable_by(stranger).filter(forecast=OuterRef("pk")))
    forecasts = Forecast.objects.filter(question__tournament__slug=dataset.tournament["slug"])
    with_text = forecasts.filter(Q(rationale__isnull=False) | has_notes).for_display_with_excerpts(stranger)
    texts = {
        (
            each.question.key,
            each.participant_id,
            to_microseconds(each.submitted_at) if each.submitted_at else NO_TIME,
        ): Text(*(getattr(each, name) for name in Text._fields))
        for each in with_text.in_order().iterator(chunk_size=1000)
    }
    if not texts:
        return {}
    keys, ids = [row.terms.key for row in dataset.questions], [each["id"] for each in dataset.tournament["forecasters"]]
    log = dataset.log
    rows = zip(log.question.tolist(), log.forecaster.tolist(), log.time.tolist(), strict=True)
    found = (texts.get((keys[question], ids[forecaster], time)) for question, forecaster, time in rows)
    return {row: text for row, text in enumerate(found) if text}
