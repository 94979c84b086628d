"""What a model is shown. Only the terms that `Method.facts` lists can reach a prompt."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from string import Template
from typing import NamedTuple

from brierboard.asking.model_table import Model
from markets.domain.attributes import ASKING_ATTRIBUTES, Attributes
from markets.domain.history import Amended, terms_at
from markets.domain.terms import Terms
from markets.domain.types import BINARY, type_of
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions

USUAL_TEMPLATE = Path(__file__).with_name("prompt.txt")
PLACEHOLDERS = ("question", "forecast", "today")
LONGEST_TEMPLATE = 100_000
HASH_DIGITS = 16


class Asked(NamedTuple):
    """A question as it stood before any amendment, and the day on which a model is to think that it is asked.

    One on a site also has an `id`, and a time to `answer_by`.
    """

    terms: Terms
    today: date | None
    id: int | None = None
    answer_by: datetime | None = None


@dataclass(frozen=True)
class Method:
    """How every model is asked."""

    template: str
    samples: int
    shows_price: bool

    @cached_property
    def prompt_hash(self) -> str:
        return hashlib.sha256(self.template.encode()).hexdigest()[:HASH_DIGITS]

    @property
    def attributes(self) -> Attributes:
        values = (self.prompt_hash, str(self.samples), "yes" if self.shows_price else "no")
        return dict(zip(ASKING_ATTRIBUTES, values, strict=True))

    def prompt(self, asked: Asked) -> str:
        return Template(self.template).safe_substitute(
            question=self.facts(asked.terms), forecast=_forecast_phrase(asked.terms), today=asked.today or "not given"
        )

    def facts(self, terms: Terms) -> str:
        """Return the question as JSON, so that no text of its own can pass for the prompt's."""
        kind = type_of(terms)
        source = (terms.source_name, terms.source_url, terms.source_instructions, terms.source_fallback)
        price = terms.baseline[0] if kind is BINARY and terms.baseline else terms.baseline
        facts = {
            "title": terms.title or terms.key,
            "criteria": terms.criteria,
            "source": " | ".join(filter(None, source)),
            "options": () if kind is BINARY or kind.takes_quantiles else kind.labels(terms),
            "quantiles": terms.quantiles,
            "unit": terms.unit,
            "forecasts_close": _minute(terms.closes_at),
            "outcome_due": _minute(terms.due_at),
            "price": price if self.shows_price else None,
        }
        given = {name: fact for name, fact in facts.items() if fact not in ("", (), None)}
        return json.dumps(given, ensure_ascii=False, indent=1)

    def reply_ids(self, model: Model, asked: Asked) -> list[str]:
        """Return an id for each sample, which changes with what was asked and of whom, but not with the day."""
        whom = [model.name, model.provider_id, model.api_base, sorted(model.settings.items())]
        what = [self.prompt_hash, asked.id, asked.terms.key, self.facts(asked.terms)]
        digest = hashlib.sha256(json.dumps([whom, what]).encode()).hexdigest()
        return [f"{digest[:32]}-{sample}" for sample in range(1, self.samples + 1)]


def as_first_asked(terms: Terms, amendments: Sequence[Amended]) -> Terms:
    """Undo every amendment, since each was written with some knowledge of what came after the opening."""
    return terms_at(datetime.min.replace(tzinfo=UTC), terms, amendments)


def read_template(path: Path | None) -> str:
    path = path or USUAL_TEMPLATE
    text = decode_text(InputFile.at(path), ReadOptions())[0].replace("\r\n", "\n")
    if len(text) > LONGEST_TEMPLATE:
        raise InputError(f"--prompt: {path.name} is over the limit of {LONGEST_TEMPLATE:,} characters.")
    names = Template(text).get_identifiers()
    if unknown := [name for name in names if name not in PLACEHOLDERS]:
        raise InputError(f"--prompt: ${unknown[0]} is not $question, $forecast or $today. For a dollar sign, write $$.")
    if "question" not in names:
        raise InputError(f"--prompt: write $question in {path.name}, where the question is to go.")
    return text


def _minute(moment: datetime | None) -> str | None:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment else None


def _forecast_phrase(terms: Terms) -> str:
    kind = type_of(terms)
    if kind is BINARY:
        return "one number from 0 to 1: the probability that the answer is yes"
    if kind.takes_quantiles:
        return (
            f"a list of {kind.width(terms)} numbers, from low to high: for each of the quantiles in order, "
            "the value that the outcome has that probability of falling below"
        )
    return f"a list of {kind.width(terms)} probabilities that add up to 1: one for each of the options, in order"
