"""What readers can ask of a published version beyond its table."""

from collections import Counter
from collections.abc import Sequence

from markets.domain.terms import LEAD, tag_prefix
from scoring.core.inputs import CROWD
from scoring.models import BoardVersion
from scoring.presenting.naming import Side
from scoring.presenting.reports import add_calibration, comparison, report_card
from scoring.presenting.shapes import AnyStandings, Comparison, NamedEntry, NamedStandings, Report, TopicTable
from scoring.presenting.topics import MOST_TOPICS, build_topic_table
from scoring.services.ledgers import Ledgers, scored_questions
from scoring.services.slices import read_field


def build_report(
    version: BoardVersion, standings: NamedStandings, entry: NamedEntry, scheme: str, tags: Sequence[str]
) -> Report:
    return report_card(standings, entry, Ledgers(version).of([entry["entrant"]], tags), scheme)


def build_comparison(
    version: BoardVersion, standings: NamedStandings, pair: Sequence[Side], tags: Sequence[str]
) -> Comparison:
    entrants = [side.entrant for side in pair if side.entrant is not None and side.entrant != CROWD]
    return comparison(standings, pair, Ledgers(version).of(entrants, tags), lambda: read_field(version))


def add_entry_calibrations(version: BoardVersion, standings: AnyStandings, scheme: str) -> AnyStandings:
    """Add each entry's calibration to these standings, which hold only the entries that are wanted."""
    ledgers = Ledgers(version).for_entries(standings["entries"])
    calibrations = [ledger.calibration(entry["entrant"], scheme) for entry, ledger in ledgers]
    return add_calibration(standings, calibrations, scheme)


def topic_prefixes(version: BoardVersion) -> list[str]:
    """Return the prefixes of tags that make a table, and `lead` if some questions say when their answers are due."""
    questions = scored_questions(version)
    columns = Counter(map(tag_prefix, {tag.casefold() for question in questions for tag in question.tags}))
    prefixes = sorted(prefix for prefix, count in columns.items() if count <= MOST_TOPICS)
    # A table by a code already shows its names.
    prefixes = [each for each in prefixes if not (each.endswith("_name") and each.removesuffix("_name") in prefixes)]
    has_bands = LEAD not in columns and any(question.due_at for question in questions)
    return [*prefixes, LEAD] if has_bands else prefixes


def topic_table(version: BoardVersion, entries: Sequence[NamedEntry], prefix: str) -> TopicTable:
    return build_topic_table(
        entries, read_field(version), prefix, lambda: (row.terms for row in scored_questions(version))
    )
