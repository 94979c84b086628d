"""The table of entrants by topic. Tags such as source:kalshi and source:manifold share a prefix, and so a table."""

from collections.abc import Callable, Collection, Iterable, Sequence

from markets.domain.errors import Refused
from scoring.core.figures import Figure, number
from scoring.core.outputs import SliceScore
from scoring.core.standings.field import FieldResults, fit_slices
from scoring.core.standings.ledger import Ledger
from scoring.presenting.shapes import NamedEntry, TopicRow, TopicTable

MOST_TOPICS = 200
# What to ask for to get the tags that have no prefix.
PLAIN_TAGS = "tag"
# The skill from which each darker shade starts.
SHADES = (0.02, 0.1, 0.25, 0.5)


def tag_prefix(tag: str) -> str:
    prefix, colon, _ = tag.partition(":")
    return prefix.strip().casefold() if colon and prefix.strip() else PLAIN_TAGS


def _tag_prefixes(tags: Iterable[str]) -> list[str]:
    return sorted(set(map(tag_prefix, tags)))


def topic_name(tag: str) -> str:
    return tag.partition(":")[2].strip() or tag


def tags_with_prefix(prefix: str, every: Collection[str]) -> list[str]:
    wanted = prefix.removesuffix(":").strip().casefold()
    tags = [tag for tag in every if tag_prefix(tag) == wanted]
    if not tags:
        advice = f"Use {' or '.join(_tag_prefixes(every)[:20])}." if every else ""
        raise Refused("by", f"No scored question has a tag that starts with '{wanted}:'. {advice}".strip())
    if len(tags) > MOST_TOPICS:
        raise Refused("by", f"'{wanted}' makes {len(tags):,} columns, and the limit is {MOST_TOPICS}.")
    return tags


def build_topic_table(
    entries: Sequence[NamedEntry], ledger: Ledger, prefix: str, read_field: Callable[[], FieldResults]
) -> TopicTable:
    """Return these entries' scores on each tag with this prefix.

    Only an adjusted board calls `read_field`, since there a topic's scores take a fit of everyone's results.
    """
    tags = tags_with_prefix(prefix, ledger.tagged)
    topics = [ledger.topic(tag) for tag in tags]
    if ledger.rules.missing == "adjusted":
        slices = fit_slices(read_field(), tags)
        topics = [{**topic, "baseline_score": own.baseline_score} for topic, own in zip(topics, slices, strict=True)]
        rows = [topic_row(entry, [own.by_entrant.get(entry["entrant"]) for own in slices]) for entry in entries]
    else:
        rows = [topic_row(entry, ledger.scores_by_tag(entry["entrant"], tags)) for entry in entries]
    return {"by": tag_prefix(tags[0]), "topics": topics, "rows": rows}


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
