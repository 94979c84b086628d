"""What readers can ask of a published version beyond its table."""

from collections.abc import Sequence

from scoring.core.inputs import CROWD
from scoring.models import BoardVersion
from scoring.presenting.naming import Side
from scoring.presenting.reports import add_calibration, comparison, report_card
from scoring.presenting.shapes import AnyStandings, Comparison, NamedEntry, NamedStandings, Report, TopicTable
from scoring.presenting.topics import build_topic_table, table_prefixes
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
    questions = scored_questions(version)
    tags = (tag for question in questions for tag in question.tags)
    return table_prefixes(tags, has_due_dates=any(question.due_at for question in questions))


def topic_table(version: BoardVersion, entries: Sequence[NamedEntry], prefix: str) -> TopicTable:
    return build_topic_table(
        entries, read_field(version), prefix, lambda: (row.terms for row in scored_questions(version))
    )
