"""A question set's questions, and a resolution set's outcomes."""

from contextlib import suppress
from datetime import date, datetime
from zoneinfo import ZoneInfo

from markets.domain.addresses import is_web_address
from markets.domain.errors import Refused
from markets.domain.history import check_known_at
from markets.domain.moments import parse_iso, place
from markets.domain.terms import TEXT_LIMITS, Terms
from markets.domain.validity import check_terms
from markets.files.dataset import QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.decoding.json_records import Record
from markets.files.layouts.forecastbench.sets import Subject, _read_day, _text_field
from markets.files.layouts.published import Findings, moment_on


def _read_questions(subject: Subject, record: Record, findings: Findings) -> list[Terms]:
    days = record.get("resolution_dates")
    if isinstance(days, list):
        check_room(subject.group[:80], questions=len(days))
        return [_terms(subject, record, _read_day(day, "resolution_dates"), ()) for day in days]
    if _text_field(record, "resolution_dates"):
        raise Refused("resolution_dates", 'Expected a list of dates or, for a market, "N/A".')
    price = _frozen_price(record)
    if not price:
        findings.count("{} market(s) have no frozen price, so their baseline is a coin flip.")
    return [_terms(subject, record, None, price)]


def _resolve(terms: Terms, record: Record, now: datetime) -> QuestionRow:
    """Return a question with its outcome. Until `_resolve` is true, `resolved_to` is a price."""
    if not isinstance(record.get("resolved"), bool):
        raise Refused("resolved", "Expected true or false.")
    if not record["resolved"]:
        return QuestionRow(terms)
    value = _number_field(record, "resolved_to")
    if value not in (0, 1):
        # A market can be cancelled, or settled at a probability.
        return QuestionRow(terms, "annulled")
    known_at = moment_on(_read_day(record.get("resolution_date"), "resolution_date"), "known_at", terms.closes_at)
    check_known_at(known_at, terms.closes_at, now)
    return QuestionRow(terms, "yes" if value else "no", known_at)


def _number_field(record: Record, name: str) -> float | None:
    text = _text_field(record, name)
    try:
        return None if text.lower() in ("", "nan") else float(text)
    except ValueError:
        raise Refused(name, f"'{text}' is not a number.") from None


def _terms(subject: Subject, record: Record, day: date | None, price: tuple[float, ...]) -> Terms:
    def worded(*names: str) -> str:
        text = "\n\n".join(filter(None, (_text_field(record, name) for name in names)))
        text = text.replace("{forecast_due_date}", str(subject.round))
        return text.replace("{resolution_date}", str(day or "the resolution date"))

    closes_at = moment_on(subject.round, "closes_at")
    due_at = moment_on(day, "due_at") if day else _market_close(record)
    address = _text_field(record, "url")
    terms = Terms(
        subject.key(day),
        title=_truncate(worded("question"), "title") or subject.key(day),
        criteria=_truncate(worded("resolution_criteria", "market_info_resolution_criteria"), "criteria"),
        source_name=subject.source,
        source_url=address if is_web_address(address) and len(address) <= TEXT_LIMITS["source_url"] else "",
        opens_at=moment_on(subject.round, "opens_at"),
        closes_at=closes_at,
        due_at=due_at if due_at and due_at > closes_at else None,
        baseline=price,
        baseline_source="The market's price when the question set was frozen." if price else "",
        group=subject.group,
        tags=(f"round:{subject.round}", f"source:{subject.source}", "kind:dataset" if day else "kind:market"),
    )
    check_terms(terms)
    return terms


def _frozen_price(record: Record) -> tuple[float, ...]:
    price = _number_field(record, "freeze_datetime_value")
    if price is not None and not 0 <= price <= 1:
        raise Refused("freeze_datetime_value", f"A market's price lies from 0 to 1, and {price:g} does not.")
    return () if price is None else (price,)


def _market_close(record: Record) -> datetime | None:
    """Return when a market is expected to settle, if its venue says."""
    with suppress(Refused):
        return place(parse_iso(_text_field(record, "market_info_close_datetime"), "due_at"), "due_at", ZoneInfo("UTC"))
    return None


def _truncate(text: str, term: str) -> str:
    limit = TEXT_LIMITS[term]
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
