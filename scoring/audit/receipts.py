"""Checking receipts against a bundle."""

import json
from datetime import datetime

import numpy as np

from accounts.names import passes_for_any
from markets.domain.history import LONGEST_WAIT, terms_at, title_corrections_since
from markets.domain.receipts import Receipt, is_genuine, terms_digest
from markets.domain.times import to_microseconds
from markets.files.bundle import Mismatch, well_formed
from markets.files.errors import InputError
from scoring.audit.opened_bundle import OpenedBundle, check_amendments_since, is_pseudonym
from scoring.presenting.formats import counted
from scoring.presenting.wording import UNRANKED


def receipts_in(name: str, data: bytes) -> list[Receipt]:
    """Read the receipts from JSON that holds one receipt or API reply, or a list of them."""
    try:
        found = json.loads(data)
        receipts = [item.get("receipt", item) for item in (found if isinstance(found, list) else [found])]
        if receipts and all("signature" in receipt for receipt in receipts):
            return receipts
    except (ValueError, AttributeError, TypeError, RecursionError):
        pass
    raise InputError(f"{name}: this is not a receipt, nor a reply with receipts.")


def check_receipt(opened: OpenedBundle, receipt: Receipt) -> str:
    with well_formed("The receipt"):
        if not is_genuine(receipt, opened.bundle.public_key):
            raise Mismatch("The receipt was altered, or not signed by this bundle's key.")
        submitted_at = datetime.fromisoformat(receipt["submitted_at"])
        what = f"{receipt['forecaster']}'s forecast on '{receipt['question']}' at {receipt['submitted_at']}"
        if receipt["tournament"] != opened.settings["slug"] or submitted_at > opened.made_at:
            raise InputError(
                f"Cannot check {what}: it needs a later bundle, of the tournament '{receipt['tournament']}'."
            )
        _check_terms(opened, receipt, submitted_at, what)
        mends = title_corrections_since(submitted_at, opened.questions[receipt["question"]].amendments)
        mended = (
            f" Its title has since been mended from '{mends[0].earlier_title}' to '{mends[-1].title}'." if mends else ""
        )
        if receipt["question"] in opened.sealed:
            raise InputError(
                f"Cannot check {what} yet: its terms are unchanged, but its forecasts are still sealed.{mended}"
            )
        _check_forecast(opened, receipt, submitted_at, what)
        imports = _check_not_superseded(opened, receipt, submitted_at, what)
        _check_name(opened, receipt, what)
        _check_standing(opened, receipt)
        person = opened.people[receipt["entrant"]]
        report = f"Receipt: {what} is in the bundle, unchanged, with the same terms, under the name '{person.name}'."
        report += mended
        if imports:
            report += f" {counted(imports, 'other forecast')} of theirs on it came from an import."
        return f"{report} They are not ranked: {UNRANKED[person.unranked].lower()}." if person.unranked else report


def _check_terms(opened: OpenedBundle, receipt: Receipt, submitted_at: datetime, what: str) -> None:
    row = opened.questions.get(receipt["question"])
    if row is None:
        raise Mismatch(f"The question of {what} is missing from the bundle.")
    if terms_digest(terms_at(submitted_at, row.terms, row.amendments)) != receipt["terms"]:
        raise Mismatch(f"The frozen terms (wording, source, window, baseline or weight) changed after {what}.")
    check_amendments_since(submitted_at, row)


def _check_forecast(opened: OpenedBundle, receipt: Receipt, submitted_at: datetime, what: str) -> None:
    log = opened.forecasts_on(receipt["question"])
    is_theirs = opened.entrants[log.forecaster] == receipt["entrant"]
    own = log.take(is_theirs & (log.time == to_microseconds(submitted_at)))
    if np.array(receipt["forecast"], dtype="<f8").tobytes() in own.packed_values():
        return
    if len(own):
        raise Mismatch(f"The bundle has altered {what}.")
    if opened.made_at < _stored_at(receipt, submitted_at):
        raise InputError(f"Cannot check {what}: it was still waiting to be stored, so it needs a later bundle.")
    raise Mismatch(f"The bundle has dropped {what}.")


def _check_not_superseded(opened: OpenedBundle, receipt: Receipt, submitted_at: datetime, what: str) -> int:
    """Check that no import supersedes the forecast, and count its author's imports on the question."""
    if opened.witnessed is None:
        return 0
    log = opened.forecasts_on(receipt["question"])
    own = log.take(opened.entrants[log.forecaster] == receipt["entrant"])
    own = own.take(np.argsort(own.time, kind="stable"))
    is_witnessed = opened.witnessed[own.id]
    places = np.flatnonzero(is_witnessed & (own.time == to_microseconds(submitted_at)))
    if not len(places):
        raise Mismatch(f"The bundle marks {what} as imported.")
    if not is_witnessed[places[-1] : places[-1] + 2].all():
        raise Mismatch(f"An imported forecast supersedes {what}.")
    return int((~is_witnessed).sum())


def _stored_at(receipt: Receipt, submitted_at: datetime) -> datetime:
    stored_at = datetime.fromisoformat(receipt["context"]["stored_at"]) if "context" in receipt else submitted_at
    return min(stored_at, submitted_at + LONGEST_WAIT)


def _check_name(opened: OpenedBundle, receipt: Receipt, what: str) -> None:
    entrant, name = receipt["entrant"], receipt["forecaster"]
    shown = opened.people[entrant].name
    # A pseudonym may have been given since, or undone.
    if shown != name and not is_pseudonym(shown, entrant) and not is_pseudonym(name, entrant):
        raise Mismatch(f"The bundle credits {what} to '{shown}'.")
    is_sole = receipt["context"]["sole_name"] if "context" in receipt else opened.has_sole_name(entrant)
    for other, person in opened.people.items():
        if other == entrant:
            continue
        has_taken_it = (
            passes_for_any(person.name, [name])
            if is_sole
            else person.name == name and _joined_before_entrant_left(opened, entrant, other)
        )
        if has_taken_it:
            raise Mismatch(f"The bundle gives the name behind {what} to someone else, as '{person.name}'.")


def _joined_before_entrant_left(opened: OpenedBundle, entrant: int, other: int) -> bool:
    """Tell whether the other joined before the entrant could have left.

    If so, they cannot have been given the entrant's name fairly.
    """
    log = opened.dataset.log
    times_of = {each: log.time[opened.entrants[log.forecaster] == each] for each in (entrant, other)}
    has_account = opened.people[other].kind in ("human", "bot")
    return other < entrant or (has_account and bool((times_of[other] <= times_of[entrant].max()).any()))


def _check_standing(opened: OpenedBundle, receipt: Receipt) -> None:
    """Check that the author's kind, and whether they are a secondary bot, match the receipt.

    Both are settled on entering. Only accounts get receipts.
    """
    person, standing = opened.people[receipt["entrant"]], receipt.get("context")
    if person.kind not in ([standing["kind"]] if standing else ["human", "bot"]):
        raise Mismatch(f"The bundle has turned '{person.name}' into a forecaster of the kind {person.kind}.")
    is_hidden_by_other_reason = person.unranked in ("organiser", "disqualified")
    if standing and not is_hidden_by_other_reason and standing["secondary_bot"] != (person.unranked == "secondary_bot"):
        raise Mismatch(f"The bundle has changed whether '{person.name}' is a secondary bot.")
