"""The table of entrants by topic. Tags such as source:kalshi and source:manifold share a prefix, and so a table."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from markets.domain.errors import Refused
from markets.domain.terms import LEAD, Terms, asked_prefix, tag_prefix
from scoring.core.figures import Figure, number
from scoring.core.outputs import SliceScore
from scoring.core.standings.field import FieldResults, fit_slices
from scoring.core.standings.ledger import Ledger
from scoring.presenting.shapes import NamedEntry, TopicRow, TopicTable

MOST_TOPICS = 200
# Where each band of lead time ends, in days.
LEAD_BANDS = (1, 7, 30, 90, 365)
# The skill from which each darker shade starts.
SHADES = (0.02, 0.1, 0.25, 0.5)


def _tag_prefixes(tags: Iterable[str]) -> list[str]:
    return sorted(set(map(tag_prefix, tags)))


def table_prefixes(tags: Iterable[str], has_due_dates: bool) -> list[str]:
    """Return the prefixes of tags that make a table, and `lead` if some questions say when their answers are due."""
    columns = Counter(map(tag_prefix, {tag.casefold() for tag in tags}))
    prefixes = sorted(prefix for prefix, count in columns.items() if count <= MOST_TOPICS)
    # A table by a code already shows its names.
    prefixes = [each for each in prefixes if not (each.endswith("_name") and each.removesuffix("_name") in prefixes)]
    return [*prefixes, LEAD] if has_due_dates and LEAD not in columns else prefixes


def topic_name(tag: str) -> str:
    return tag.partition(":")[2].strip() or tag


def lead_tag(terms: Terms) -> str:
    """Name the band of a question's lead time: from its deadline until its answer is due."""
    if terms.due_at is None or terms.closes_at is None:
        return f"{LEAD}:unknown"
    for start, end in zip((0, *LEAD_BANDS), LEAD_BANDS, strict=False):
        if terms.due_at - terms.closes_at <= timedelta(days=end):
            return f"{LEAD}:{start}-{end}d"
    return f"{LEAD}:{LEAD_BANDS[-1]}d+"


def _with_lead_tags(field: FieldResults, terms: Iterable[Terms]) -> FieldResults:
    """Tag each question with its band of lead time, unless some have tags with that prefix of their own."""
    if LEAD in _tag_prefixes({tag for question in field.questions for tag in question.tags}):
        return field
    bands = {each.key: lead_tag(each) for each in terms}
    return field._replace(questions=[replace(each, tags=(*each.tags, bands[each.key])) for each in field.questions])


def tags_with_prefix(prefix: str, every: Collection[str]) -> list[str]:
    wanted = asked_prefix(prefix)
    tags = [tag for tag in every if tag_prefix(tag) == wanted]
    if not tags:
        advice = f"Use {' or '.join(_tag_prefixes(every)[:20])}." if every else ""
        raise Refused("by", f"No scored question has a tag that starts with '{wanted}:'. {advice}".strip())
    if len(tags) > MOST_TOPICS:
        raise Refused("by", f"'{wanted}' makes {len(tags):,} columns, and the limit is {MOST_TOPICS}.")
    return tags


def build_topic_table(
    entries: Sequence[NamedEntry], field: FieldResults, prefix: str, read_terms: Callable[[], Iterable[Terms]]
) -> TopicTable:
    """Return these entries' scores on each tag with this prefix. Only the bands of lead time need the terms."""
    if asked_prefix(prefix) == LEAD:
        field = _with_lead_tags(field, read_terms())
    ledger = field.ledger()
    tags = tags_with_prefix(prefix, ledger.tagged)
    topics = [ledger.topic(tag) for tag in tags]
    topics = [{**topic, "name": _shown_name(topic["tag"], ledger)} for topic in topics]
    if ledger.rules.missing == "adjusted":
        slices = fit_slices(field, tags)
        topics = [{**topic, "baseline_score": own.baseline_score} for topic, own in zip(topics, slices, strict=True)]
        rows = [topic_row(entry, [own.by_entrant.get(entry["entrant"]) for own in slices]) for entry in entries]
    else:
        rows = [topic_row(entry, ledger.scores_by_tag(entry["entrant"], tags)) for entry in entries]
    return {"by": tag_prefix(tags[0]), "topics": topics, "rows": rows}


def _shown_name(tag: str, ledger: Ledger) -> str:
    """Name a topic. A code such as location:01 takes the name that its questions have as location_name:Alabama."""
    wanted, positions = f"{tag_prefix(tag)}_name", ledger.tagged[tag].tolist()
    names = {
        topic_name(each) for place in positions for each in ledger.questions[place].tags if tag_prefix(each) == wanted
    }
    return names.pop() if len(names) == 1 else topic_name(tag)


def topic_row(entry: NamedEntry, cells: list[SliceScore | None]) -> TopicRow:
    row: TopicRow = {
        "entrant": entry["entrant"],
        "forecaster": entry["forecaster"],
        "rank": entry["rank"],
        "score": entry["score"],
        "skill": entry["skill"],
        "slices": cells,
    }
    if entry.get("is_organiser"):
        row["is_organiser"] = True
    return row


def shade(skill: Figure) -> str:
    """Return the class in boards.css that colours a cell with this skill."""
    depth = sum(abs(number(skill)) >= start for start in SHADES)
    return f"{'gain' if number(skill) > 0 else 'loss'}-{depth}" if depth else ""
