"""The ledger behind a published version, rebuilt from the logs as they stood then."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from markets.domain.log import cut_into_batches
from markets.models import Question, Resolution
from markets.storage.bulk import read_log
from scoring.core import inputs
from scoring.core.inputs import core_question
from scoring.core.rules import Rules
from scoring.core.standings.ledger import Ledger
from scoring.models import BoardVersion
from scoring.pipeline.snapshot import extensions_in
from scoring.presenting.shapes import NamedEntry

MOST_KEYS_LISTED = 10_000
ANSWERS_PER_LEDGER = 20_000


def scored_questions(version: BoardVersion, keys: Collection[str] | None = None) -> list[Question]:
    """Return the version's scored questions, or at least those with these keys.

    Each has the resolution that this version scored.
    """
    asked = Question.objects.filter(tournament=version.board.tournament_id)
    # A list of thousands would be slower to ask for than all of them.
    if keys is not None and len(keys) <= MOST_KEYS_LISTED:
        asked = asked.filter(key__in=keys)
    questions = asked.in_bulk()
    resolutions = Resolution.objects.filter(question__in=asked).defer("evidence").in_bulk()
    scored = []
    for stored in version.read_scored_questions():
        if keys is None or stored.question_id in questions:
            question = questions[stored.question_id]
            question.resolution = resolutions[stored.resolution_id]
            scored.append(question)
    return scored


def core_questions(version: BoardVersion, questions: Sequence[Question]) -> list[inputs.Question]:
    """Convert a version's `scored_questions` to the core's, with the openings that it used."""
    extensions = extensions_in(version.board.tournament_id)
    openings = {stored.question_id: stored.opens_at for stored in version.read_scored_questions()}
    return [
        replace(
            core_question(question.terms, question.outcome, question.known_at, extensions[question.pk]),
            opens_at=None if openings[question.pk] == inputs.NO_OPENING else openings[question.pk],
        )
        for question in questions
    ]


class Ledgers:
    """A source of one version's ledgers, for any entrants. It loads the questions once."""

    def __init__(self, version: BoardVersion, questions: list[Question] | None = None) -> None:
        questions = scored_questions(version) if questions is None else questions
        rules = version.read_standings()["rules"]
        self._ids, self._questions = [question.pk for question in questions], core_questions(version, questions)
        self._rules, self._reference = Rules.from_json(rules), rules["reference"]
        self._last_forecast_id = version.last_forecast_id

    def of(self, entrants: Sequence[int], tags: Sequence[str] = ()) -> Ledger:
        people = [*entrants, self._reference] if self._reference else entrants
        forecasts = read_log(self._ids, people, self._last_forecast_id).renumbered(self._ids)
        return Ledger(self._questions, forecasts, self._rules, self._reference, tags=tags)

    def for_entries(self, entries: Sequence[NamedEntry]) -> Iterator[tuple[NamedEntry, Ledger]]:
        """Yield each entry with a ledger. Only a few share each ledger, so that memory stays bounded."""
        # Making a ledger takes time for each question, too.
        most_answers = max(ANSWERS_PER_LEDGER, 4 * len(self._ids))
        for place in cut_into_batches([entry["answered"] for entry in entries], most_answers):
            sharing = entries[place]
            ledger = self.of([entry["entrant"] for entry in sharing])
            yield from ((entry, ledger) for entry in sharing)
