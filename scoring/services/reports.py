"""What readers can ask of a published version beyond its table."""

from collections import Counter
from collections.abc import Sequence

from scoring.core.inputs import CROWD
from scoring.core.standings.field import fit_slices
from scoring.core.standings.ledger import Ledger
from scoring.models import BoardVersion
from scoring.presenting.naming import Side
from scoring.presenting.reports import comparison, report_card, with_calibration
from scoring.presenting.shapes import AnyStandings, Comparison, NamedEntry, NamedStandings, Report, TopicRow, TopicTable
from scoring.presenting.topics import MOST_TOPICS, adjusted_table, prefix_of, table_by, tags_under, topic_row
from scoring.services.explorations import read_field
from scoring.services.heavy_reads import once_for_each_entry, once_for_version
from scoring.services.ledgers import Ledgers


def report_of(
    version: BoardVersion, standings: NamedStandings, entry: NamedEntry, scheme: str, tags: Sequence[str]
) -> Report:
    def work_out() -> Report:
        return report_card(standings, entry, Ledgers(version).of([entry["entrant"]], tags), scheme)

    return once_for_version(version, ("report", entry["entrant"], scheme, *tags), work_out)


def comparison_of(
    version: BoardVersion, standings: NamedStandings, pair: Sequence[Side], tags: Sequence[str]
) -> Comparison:
    def work_out() -> Comparison:
        entrants = [side.entrant for side in pair if side.entrant is not None and side.entrant != CROWD]
        return comparison(standings, pair, Ledgers(version).of(entrants, tags), lambda: read_field(version))

    return once_for_version(version, ("comparison", *(side.name for side in pair), *tags), work_out)


def calibrated(version: BoardVersion, standings: AnyStandings, scheme: str) -> AnyStandings:
    """`standings` hold only the entries that are wanted."""
    calibrations = once_for_each_entry(
        version,
        ("calibration", scheme),
        standings["entries"],
        lambda entry, ledger: ledger.calibration(entry["entrant"], scheme),
    )
    return with_calibration(standings, calibrations, scheme)


def topic_prefixes(version: BoardVersion) -> list[str]:
    """Those that make a table."""
    columns = Counter(map(prefix_of, _tags_of(version)))
    return sorted(prefix for prefix, count in columns.items() if count <= MOST_TOPICS)


def topic_table(
    version: BoardVersion, standings: NamedStandings, entries: Sequence[NamedEntry], prefix: str
) -> TopicTable:
    tags = tags_under(prefix, _tags_of(version))
    what = "topics", prefix_of(tags[0])
    table = once_for_version(version, what, lambda: table_by([], Ledgers(version).of([]), prefix))
    if standings["rules"]["missing"] == "adjusted":
        slices = once_for_version(version, (*what, "fitted"), lambda: fit_slices(read_field(version), tags))
        return adjusted_table(entries, table["topics"], slices)

    def row(entry: NamedEntry, ledger: Ledger) -> TopicRow:
        return topic_row(entry, ledger.scores_by_tag(entry["entrant"], tags))

    return {**table, "rows": once_for_each_entry(version, what, entries, row)}


def _tags_of(version: BoardVersion) -> list[str]:
    return once_for_version(version, ("tags",), lambda: list(Ledgers(version).of([]).tagged))
