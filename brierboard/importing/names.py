"""Which stored question each of a file's is.

A match is remembered as another name. The key and the wording stay, since receipts and bundles vouch for them.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from markets.domain.errors import Refused
from markets.files.dataset import QuestionRow
from markets.models import Question, Tournament
from markets.storage.changes import record_change


@dataclass(frozen=True)
class Matches:
    """The user's decisions about new names.

    Each mapping goes from a name in the file to the stored key or name that it stands for, or to ""
    if it is new.
    """

    questions: Mapping[str, str] = field(default_factory=dict)
    people: Mapping[str, str] = field(default_factory=dict)
    rest_are_new: bool = False


def read_matches(
    tournament: Tournament | None, questions: Sequence[str], people: Sequence[str], rest_are_new: bool = False
) -> Matches:
    """Parse matches that are written as NEW=STORED."""
    keys = set(tournament.questions.values_list("key", flat=True)) if tournament and questions else set()
    names = set(tournament.participants.values_list("name", flat=True)) if tournament and people else set()
    return Matches(_pairs(questions, keys, "question"), _pairs(people, names, "person"), rest_are_new)


def _pairs(texts: Iterable[str], stored: Collection[str], kind: str) -> dict[str, str]:
    """Split each NEW=STORED in two. Either name may contain an equals sign."""
    pairs = {}
    for text in texts:
        splits = [(text[:place].strip(), text[place + 1 :].strip()) for place, sign in enumerate(text) if sign == "="]
        pair = next((split for split in splits if split[0] and (split[1] in stored or not split[1])), None)
        if pair is None:
            raise Refused(None, f"'{text}' is not NEW=STORED, where STORED is a {kind} in the tournament.")
        pairs[pair[0]] = pair[1]
    return pairs


def questions_by_name(stored: Sequence[Question], matches: Matches) -> dict[str, Question]:
    by_key = {question.key: question for question in stored}
    remembered = {name: question for question in stored for name in question.imported_as}
    for name, key in matches.questions.items():
        if key and name in by_key and name != key:
            raise Refused(None, f"'{name}' is a question of its own here, so it cannot stand for '{key}'.")
        if key in by_key:
            remembered[name] = by_key[key]
    return remembered | by_key


def apply_stored_name(row: QuestionRow, question: Question, matches: Matches) -> QuestionRow:
    """Return the row with its stored question's key, and save any new match as an alias.

    A question that nobody has forecast takes its new wording.
    """
    key, title = row.terms.key, row.terms.title
    if matches.questions.get(key):
        if names := {key, title} - {question.key, question.title, *question.imported_as}:
            question.imported_as = [*question.imported_as, *sorted(names)]
            question.save(update_fields=["imported_as"])
            record_change(question.tournament_id)
        if title == question.title == question.key:
            title = key
    if question.is_frozen and title in question.imported_as:
        title = question.title
    return replace(row, terms=replace(row.terms, key=question.key, title=title))
