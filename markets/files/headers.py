"""The one list of known headers and their words, and how a header is matched against it.

A known header proposes a role, and a word only makes one likelier. Neither acts on the data.
"""

import re
import unicodedata
from functools import lru_cache

from markets.files.mapping import NAMED_ROLES, told_columns
from markets.files.options import ReadOptions

ALIASES = {
    "question": "question_id question_key question_name claim statement event match frage pregunta vraag domanda",
    "title": "question_title question_text",
    "forecaster": "forecaster_id forecaster_name user user_id username name model participant entrant player person "
    "team model_id model_name your_name full_name expert pundit tipster analyst agent bot llm "
    "teilnehmer participante deelnemer modell modelo modèle modello usuario utilisateur naam nombre nom nome",
    "forecast": "probability prob p p_yes probability_yes confidence credence likelihood chance prediction predicted "
    "pred value wahrscheinlichkeit probabilidad probabilité probabilità probabilidade kans",
    "outcome": "resolution obs observed observation result actual happened came_true truth true_value "
    "ergebnis resultado résultat risultato uitkomst",
    "submitted_at": "submitted timestamp time date datetime created created_at forecast_date date_made made_on",
    "opens_at": "opens open_date open_time",
    "closes_at": "closes close_date close_time deadline due due_date resolve_by",
    "known_at": "known time_known resolved_at resolved_on resolution_date date_resolved",
    "rationale": "reasoning reason notes note comment comments",
    "baseline": "base_rate",
    "type": "question_type",
    "unit": "units",
    "tags": "tag category topic",
    "option": "answer_option",
    "quantile": "quantile_level percentile",
    "lower": "low lo lower_bound",
    "upper": "high hi upper_bound",
    "level": "confidence_level",
}
_WORDS = {
    # Known headers that are as often about something else. Any other for the same role comes first.
    "loose": "p value chance confidence prediction predicted pred event match date time team player",
    # Known headers of forecasters that may as well name what was forecast.
    "name": "name person team player expert pundit tipster analyst agent bot naam nombre nom nome",
    # Only a last resort for the question: beside a real one, these are just row numbers.
    "row": "id key no nr num number row index idx unnamed_0",
    # Beside the outcome, these say whether there is one yet.
    "status": "resolved is_resolved settled is_settled status",
    # In a list of trades, the "outcome" is the side that was bought.
    "trade": "amount shares size quantity prob_before limit_prob order_amount outcome_index",
    # The rest are words within a header.
    "probability": "prob probs proba probability probabilities p pr chance likelihood pop credence "
    "wahrscheinlichkeit probabilidad probabilité probabilità probabilidade kans",
    "forecast": "forecast fcst pred prediction predicted odds confidence conf price guess estimate",
    "id": "id key ticker slug",
    "question": "question market contract game match fixture race event item title",
    "outcome": "outcome result resolution actual observed obs happened occurred truth label y true won win winner "
    "winning ftr ergebnis resultado résultat risultato uitkomst",
    # As in predicted_winner or result_known, these say something about the outcome, and not what it was.
    "remark": "pred predicted prediction expected known verified source type shootout token",
    "correct": "correct right hit wrong incorrect richtig correcto acierto",
    "pick": "pick picked side guess answer bet call selection choice direction favourite favorite pred prediction "
    "predicted tip tipp",
    "side": "home away host visitor guest over under up down long short buy sell",
    "draw": "draw tie d x remis unentschieden empate nul gelijk",
    "tally": "score goals points pts runs",
    "no": "no not non false negative neg against fail failure lose loss nein nicht nee niet não nie нет",
    "yes": "yes true",
    "score": "err error errors sqerr sq squared brier loss logloss residual mse mae rps crps wis diff difference delta "
    "edge points pts profit score average avg mean median total sum sd std spread",
    "time": "date time timestamp ts t",
    "deadline": "close closed closing end deadline expiry expiration",
    "calendar": "day week month year season round horizon lead rank count n",
    "feature": "feature ratio rate index share weight threshold importance volume",
    "crowd": "market crowd community implied baseline base prior",
}
WORDS = {kind: frozenset(words.split()) for kind, words in _WORDS.items()}
LOOSE_HEADERS, NAME_HEADERS, TRADE_HEADERS, ROW_LABELS = (
    WORDS["loose"],
    WORDS["name"],
    WORDS["trade"],
    {"", *WORDS["row"]},
)
# Words for the two sides of one question.
_OPPOSITES = (
    ("home host", "away visitor guest"),
    ("over up", "under down"),
    ("win won winner success", "lose lost loss loser fail failed failure"),
    ("dem democrat", "rep republican gop"),
    ("1", "2"),
)
OPPOSITES = [(frozenset(one.split()), frozenset(other.split())) for one, other in _OPPOSITES]
# What a form's row of outcomes has in place of a name.
OUTCOME_ROWS = ["outcome", *ALIASES["outcome"].split(), "outcomes", "results", "answer", "answers", "answer key"]
PERCENT = re.compile(r"\(?(?:\bin\s+)?(?:%|(?<![a-z])(?:percent(?:age)?|pct)\b|0\s*[-–]\s*100)\)?", re.IGNORECASE)
# No header's meaning lies further in, and matching brackets takes time that grows with the square of the length.
LONGEST_READ = 500

_ROLE_BY_HEADER = {
    name.replace("_", ""): role for role in NAMED_ROLES for name in (role, *ALIASES.get(role, "").split())
}


@lru_cache(maxsize=4096)
def normalise_header(header: str) -> str:
    """Normalise a header to lower-case words joined by underscores, without units or brackets."""
    text = PERCENT.sub("", header[:LONGEST_READ])
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)|\[.*\]", "", text).casefold()))


@lru_cache(maxsize=4096)
def header_role(header: str) -> str | None:
    name = normalise_header(header)
    if not name:
        return "forecast" if PERCENT.search(header) else None
    # Known headers are matched with their words run together, but p_red is no "pred".
    return None if re.fullmatch("p_(red|rob).*", name) else _ROLE_BY_HEADER.get(name.replace("_", ""))


@lru_cache(maxsize=4096)
def header_words(header: str) -> frozenset[str]:
    """Split a header into words: elo_prob1 into elo, prob and 1, and P(no) into p and no."""
    name = normalise_header(re.sub(r"[()\[\]]", " ", header[:LONGEST_READ]))
    parted = re.sub(r"(?<![a-z])prob(?=win|tie|draw|home|away|yes|no)|(?<=win)prob", "_prob_", name)
    return frozenset(re.findall(r"[^\W\d_]+|[0-9]+", parted))


def header_score(cells: list[str], options: ReadOptions) -> int:
    """Count the cells that are known headers, as a measure of how likely a row is the header."""
    told = {each.header for each in told_columns(options)}
    return sum(cell.strip().casefold() in told or header_role(cell[:200]) is not None for cell in cells[:200])
