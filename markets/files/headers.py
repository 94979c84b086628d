"""What a header means, by its name alone or because the user said so."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from markets.files.dataset import QUESTION_COLUMNS
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import OTHER, Table

FORECAST_COLUMNS = (
    "forecaster",
    "forecast",
    "submitted_at",
    "rationale",
    "option",
    "quantile",
    "lower",
    "upper",
    "level",
    "pick",
)
# Its header alone does not give a column this role.
EVIDENCE = "evidence"
ROLES = ("question", *QUESTION_COLUMNS, *FORECAST_COLUMNS, EVIDENCE)
# A column can also be left out, be one forecaster's, or hold the probabilities of one option.
IGNORE, PERSON, OPTION_PREFIX = "ignore", "person", "option:"
ALIASES = {
    "question": "question_id question_key question_name claim statement event match",
    "title": "question_title question_text",
    "forecaster": "forecaster_id forecaster_name user user_id username name model "
    "participant entrant player person team model_id model_name your_name full_name",
    "forecast": "probability prob p p_yes probability_yes confidence "
    "credence likelihood chance prediction predicted pred value",
    "outcome": "resolution obs observed observation result actual happened came_true truth true_value",
    "submitted_at": "submitted timestamp time date datetime created created_at forecast_date date_made made_on",
    "opens_at": "opens open_date open_time",
    "closes_at": "closes close_date close_time deadline due due_date resolve_by",
    "known_at": "known time_known resolved_at resolved_on resolution_date date_resolved",
    "rationale": "reasoning reason notes note comment comments",
    "baseline": "base_rate",
    "type": "question_type",
    "unit": "units",
    "tags": "tag category topic",
    "option": "choice answer_option",
    "quantile": "quantile_level percentile",
    "lower": "low lo lower_bound",
    "upper": "high hi upper_bound",
    "level": "confidence_level",
}
ROLE_BY_HEADER = {role: role for role in ROLES if role != EVIDENCE}
ROLE_BY_HEADER |= {alias: role for role, names in ALIASES.items() for alias in names.split()}
# Only a last resort for the question: beside a real one, these are just row numbers.
ROW_LABELS = ("", "id", "key", "no", "nr", "num", "number", "row", "index", "idx", "unnamed_0")
PERCENT = re.compile(r"\(?(?:\bin\s+)?(?:%|(?<![a-z])(?:percent(?:age)?|pct)\b|0\s*[-–]\s*100)\)?", re.IGNORECASE)
# No header's meaning lies further in, and matching brackets takes time that grows with the square of the length.
LONGEST_READ = 500


@lru_cache(maxsize=4096)
def normalise_header(header: str) -> str:
    """Normalise a header to lower-case words joined by underscores, without units or brackets."""
    text = PERCENT.sub("", header[:LONGEST_READ])
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)|\[.*\]", "", text).casefold()))


@lru_cache(maxsize=4096)
def header_role(header: str) -> str | None:
    name = normalise_header(header)
    if not name and PERCENT.search(header):
        return "forecast"
    return ROLE_BY_HEADER.get(name) or _RUN_TOGETHER.get(name.replace("_", ""))


_RUN_TOGETHER = {alias.replace("_", ""): role for alias, role in ROLE_BY_HEADER.items()}


def header_words(header: str) -> set[str]:
    """Split a header into words: elo_prob1 into elo, prob and 1, and probwin into prob and win."""
    parted = re.sub(r"(?<![a-z])prob(?=win|tie|draw|home|away|yes)|(?<=win)prob", "_prob_", normalise_header(header))
    return set(re.findall(r"[^\W\d_]+|[0-9]+", parted))


class Told(NamedTuple):
    """A role that the user gave to a column with --column. The header is in lower case."""

    role: str
    header: str


def told_columns(options: ReadOptions) -> list[Told]:
    return list(dict.fromkeys(map(_parse_column_option, options.columns)))


def _parse_column_option(mapping: str) -> Told:
    before, _, after = (part.strip() for part in mapping.partition("="))
    for role, header in ((before, after), (after, before)):
        if role.casefold().startswith(OPTION_PREFIX) and role[len(OPTION_PREFIX) :].strip() and header:
            return Told(OPTION_PREFIX + role[len(OPTION_PREFIX) :].strip(), header.casefold())
        if role.casefold() in (*ROLES, IGNORE, PERSON) and header:
            return Told(role.casefold(), header.casefold())
    raise InputError(
        f"--column: write ROLE=HEADER, where the role is ignore, person, option:NAME or one of {', '.join(ROLES)}."
    )


def header_score(cells: list[str], options: ReadOptions) -> int:
    """Count the cells that are known headers, as a measure of how likely a row is the header."""
    told = {each.header for each in told_columns(options)}
    return sum(cell.strip().casefold() in told or header_role(cell[:200]) is not None for cell in cells[:200])


def unused_columns(table: Table) -> list[str]:
    """Return the columns that have no role."""
    return [column for column in table.columns if column.startswith(OTHER)]
