"""The journal's page. It is one form, so whatever a button does not save comes back as it was typed."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.db.models import Case, F, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.models import signed_in
from markets.domain.errors import Refused
from markets.domain.phrases import forecast_phrase, outcome_phrase
from markets.domain.validity import status_of
from markets.forecasts.notes import add_note
from markets.journal.entries import add_entry, delete_entry, find_journal, journal_entries
from markets.journal.forms import JournalForm, ReviewForm
from markets.models import Forecast, Resolution
from markets.questions.resolutions import resolve
from markets.web.context import page_of
from markets.web.fields import show_refusal
from markets.web.typed import Typed, typed_by_card

ENTRIES_SHOWN = 30
# The names of an entry's buttons. That of `outcome` has the outcome as its value.
BUTTONS = {"outcome", "resolve", "undo", "save_note", "delete"}


@login_required
def journal(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _render_page(request, JournalForm(), [])
    user = signed_in(request)
    # Entries with unsaved text are shown on top of a full page.
    typed = typed_by_card(request.POST, "e", 10 * ENTRIES_SHOWN)
    pressed = [pk for pk, boxes in typed.items() if BUTTONS & boxes.keys()]
    draft = {name: request.POST.get(name, "") for name in JournalForm.base_fields}
    has_draft = any(text.strip() for name, text in draft.items() if name != "zone")
    form = JournalForm(initial=draft)
    if not pressed:
        form = JournalForm(request.POST)
        has_draft = not _add_from_form(request, form)
    entries = journal_entries(user).for_display_with_excerpts(user).in_bulk(typed)
    unsaved = []
    for pk, entry in entries.items():
        boxes = typed[pk]
        if pk not in pressed:
            unsaved.append(ReviewForm(entry, initial=boxes))
        elif not _apply_review(request, review := ReviewForm(entry, request.POST), boxes):
            unsaved.append(review)
        elif "save_note" in boxes and "actual" in boxes:
            with_note = journal_entries(user).for_display_with_excerpts(user).get(pk=pk)
            unsaved.append(ReviewForm(with_note, initial={"actual": boxes["actual"]}))
    gone = [boxes for pk, boxes in typed.items() if pk not in entries]
    stranded = [text for boxes in gone for name, text in boxes.items() if name not in BUTTONS]
    if not (has_draft or unsaved or stranded):
        return redirect(request.get_full_path())
    form = form if has_draft else JournalForm()
    if (has_draft and not form.is_bound) or not all(review.is_bound for review in unsaved):
        messages.warning(request, "The rest of what you typed is still below, and is not saved yet.")
    return _render_page(request, form, unsaved, stranded=stranded)


def _add_from_form(request: HttpRequest, form: JournalForm) -> bool:
    if not form.is_valid():
        return False
    try:
        entry = add_entry(signed_in(request), **form.entry())
    except Refused as refusal:
        show_refusal(form, refusal)
        return False
    messages.success(request, f"Saved “{entry.question}”: {forecast_phrase(entry.question.terms, entry.stated)}.")
    return True


def _apply_review(request: HttpRequest, form: ReviewForm, typed: Typed) -> bool:
    """Do what an entry's button says and save its note, or do neither and return False."""
    entry = form.entry
    if "delete" in typed:
        delete_entry(entry)
        messages.success(request, f"Deleted “{entry.question}”.")
        return True
    if not form.is_valid():
        return False
    note = form.cleaned_data["note"]
    outcome = "" if "undo" in typed else typed.get("outcome")
    if "resolve" in typed:
        outcome = str(form.cleaned_data["actual"])
    if outcome is None and not note:
        form.add_error("note", "Write the note first.")
        return False
    try:
        resolution = _store_review(request, entry, outcome, note)
    except Refused as refusal:
        form.refuse(refusal)
        return False
    if resolution:
        messages.success(request, _resolved_message(entry, resolution.outcome))
    if note:
        messages.success(request, f"Saved your note on “{entry.question}”.")
    return True


@transaction.atomic
def _store_review(request: HttpRequest, entry: Forecast, outcome: str | None, note: str) -> Resolution | None:
    resolution = None
    if outcome is not None:
        resolution = resolve(entry.question, signed_in(request), outcome, "now", "Recorded in the journal.")
    if note:
        add_note(entry, note)
    return resolution


def _resolved_message(entry: Forecast, outcome: str) -> str:
    question = entry.question
    if not outcome:
        return f"“{question}” is unresolved again."
    if status_of(outcome) != "resolved":
        return f"“{question}” is {outcome}, and will not be scored."
    said = forecast_phrase(question.terms, entry.stated)
    return f"Resolved “{question}”: {outcome_phrase(question.terms, outcome)}. You said {said}."


def _render_page(request: HttpRequest, form: JournalForm, unsaved: list[ReviewForm], **extra: Any) -> HttpResponse:
    user = signed_in(request)
    # Entries still to be resolved come first, soonest due at the top.
    due = Case(When(question__resolution__outcome__gt="", then=None), default=F("question__closes_at"))
    entries = journal_entries(user).for_display_with_excerpts(user).order_by(due.asc(nulls_last=True), "-id")
    page = page_of(request, entries, ENTRIES_SHOWN)
    on_top = {review.entry.pk for review in unsaved}
    reviews = unsaved + [ReviewForm(entry) for entry in page if entry.pk not in on_top]
    own = find_journal(user)
    context = {"form": form, "page": page, "reviews": reviews, "journal": own}
    context["owner"] = own and own.participants.filter(user=user).first()
    return render(request, "markets/journal/journal.html", context | extra)
