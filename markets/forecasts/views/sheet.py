"""To forecast: a sheet of the open questions that someone has not answered, soonest deadline first.

It is one form, and sending it stores every card that is filled in. Its script sends a single card, marked `in_place`.
"""

from typing import Any, NamedTuple

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import F, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from accounts.arrival import arrival_time
from accounts.models import signed_in
from markets.forecasts.forms import ForecastForm, forecast_form
from markets.forecasts.own_forecasts import latest_forecasts
from markets.forecasts.submitting import Submission
from markets.forecasts.views.forecasting import read_submission, saved_message, store_from_form
from markets.models import Forecast, Question
from markets.models.questions import QuestionQuerySet
from markets.web.context import tournament_context, visible_tournament
from markets.web.typed import typed_by_card

# Together, these keep a sheet within the 1,000 fields that Django reads from a request.
MOST_CARDS, MOST_BOXES = 20, 40


class Card(NamedTuple):
    """One question on the sheet.

    A question too large for the sheet has no form. `saved` is what this request stored.
    """

    question: Question
    form: ForecastForm | None
    saved: Submission | None = None


def to_forecast(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    if "in_place" in request.POST and not request.user.is_authenticated:
        # The script then sends the whole sheet, which is kept until they have signed in.
        return HttpResponse(status=401)
    tournament = visible_tournament(request, slug) if slug else None
    if not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    questions = Question.objects.visible_to(request.user).select_related("tournament").prefetch_related("amendments")
    questions = questions.filter(Q(tournament=tournament) if tournament else Q(tournament__is_journal=False))
    questions = questions.order_by(F("closes_at").asc(nulls_last=True), "id")
    context = tournament_context(request, tournament, "forecast") if tournament else {}
    if request.method != "POST":
        return _render_sheet(request, questions, context, [])
    typed = typed_by_card(request.POST, "q", MOST_CARDS)
    if "in_place" in request.POST:
        return _save_in_place(request, questions)
    cards = _save_cards(request, list(questions.filter(pk__in=typed)))
    found = {card.question.pk for card in cards}
    stranded = [text for pk, boxes in typed.items() if pk not in found for text in boxes.values()]
    unsaved = [card for card in cards if not card.saved]
    # The browser scrolls to the first error or preview, and an error matters more.
    unsaved.sort(key=lambda card: not (card.form and card.form.errors))
    _report_saved(request, cards)
    if unsaved or stranded:
        return _render_sheet(request, questions, context | {"stranded": stranded}, unsaved)
    if last_seen := _parse_id(request.POST.get("after", "")):
        return redirect(f"{request.path}?after={last_seen}")
    return redirect(request.get_full_path())


def _save_in_place(request: HttpRequest, questions: QuestionQuerySet) -> JsonResponse:
    cards = _save_cards(request, list(questions.filter(pk=_parse_id(request.POST["in_place"]))))
    if not cards:
        raise Http404
    [card] = cards
    if card.saved:
        card = card._replace(form=_card_form(card.question, saved=card.saved))
    return JsonResponse(
        {
            "html": render_to_string("markets/forecasts/sheet_answer.html", card._asdict(), request),
            "left": questions.unanswered_by(signed_in(request)).count(),
            "token": get_token(request),
        }
    )


def _save_cards(request: HttpRequest, questions: list[Question]) -> list[Card]:
    """Store the forecast on each question's card, and return the cards.

    Each is stored or refused alone. All count from the request's arrival, however long those before
    them took.
    """
    user, arrived_at = signed_in(request), arrival_time(request)
    latest = latest_forecasts(user, questions)
    only_previews = any(name.endswith("-preview") for name in request.POST)
    cards = []
    for question in questions:
        form = _card_form(question, request.POST)
        submission = read_submission(form)
        if submission is None or only_previews:
            cards.append(Card(question, form))
        elif _repeats_latest(submission, latest.get(question.pk)) or store_from_form(
            request, form, submission, arrived_at
        ):
            cards.append(Card(question, form, submission))
        else:
            cards.append(Card(question, form))
    return cards


def _repeats_latest(submission: Submission, latest: Forecast | None) -> bool:
    """Say whether a submission only repeats the user's latest forecast.

    A card whose reply never came is sent again with the rest of the sheet.
    """
    if latest is None or latest.stated != tuple(submission.values or ()):
        return False
    return latest.guessed == list(submission.guesses) and submission.rationale in ("", latest.shown_rationale)


def _report_saved(request: HttpRequest, cards: list[Card]) -> None:
    saved = [saved_message(card.question, card.saved) for card in cards if card.saved]
    if saved:
        messages.success(request, saved[0] if len(saved) == 1 else f"Saved {len(saved)} forecasts.")
    elif not cards and "after" not in request.POST:
        messages.warning(request, "There was nothing new to save.")


def _render_sheet(
    request: HttpRequest, questions: QuestionQuerySet, context: dict[str, Any], unsaved: list[Card]
) -> HttpResponse:
    """Render one page of the sheet.

    Cards that came back unsaved go first, even if their questions have closed.
    """
    unanswered = questions.unanswered_by(signed_in(request))
    last_seen = questions.filter(pk=after).first() if (after := _parse_id(request.GET.get("after", ""))) else None
    following = _questions_after(unanswered, last_seen).exclude(pk__in=[card.question.pk for card in unsaved])
    room = MOST_CARDS - len(unsaved)
    upcoming = list(following[: room + 1])
    page = upcoming[:room]
    blank = [Card(question, _card_form(question) if _fits_on_sheet(question) else None) for question in page]
    shown = {
        "page": page,
        "cards": unsaved + blank,
        "unsaved": len(unsaved),
        "left": unanswered.count(),
        "is_continued": last_seen is not None,
        "continues_after": page[-1] if page and len(upcoming) > room else None,
    }
    return render(request, "markets/forecasts/to_forecast.html", context | shown)


def _questions_after(questions: QuerySet[Question], last_seen: Question | None) -> QuerySet[Question]:
    """Return the questions that follow `last_seen` in the sheet's order.

    Numbered pages would skip questions, since each answer takes one off the list.
    """
    if last_seen is None:
        return questions
    if last_seen.closes_at is None:
        return questions.filter(closes_at=None, pk__gt=last_seen.pk)
    closes_later = Q(closes_at__gt=last_seen.closes_at) | Q(closes_at=None)
    return questions.filter(closes_later | Q(closes_at=last_seen.closes_at, pk__gt=last_seen.pk))


def _card_form(question: Question, data: Any = None, saved: Submission | None = None) -> ForecastForm:
    standing, guesses = (saved.values or (), saved.guesses) if saved else ((), ())
    return forecast_form(question, data, standing, guesses, prefix=f"q{question.pk}")


def _fits_on_sheet(question: Question) -> bool:
    """Say whether a question has few enough boxes for the sheet.

    Its edges do not count, since any number of them takes at most three guesses or a few boxes.
    """
    return max(len(question.options), len(question.quantiles)) <= MOST_BOXES


def _parse_id(text: str) -> int:
    return int(text[:18]) if text.isdecimal() else 0
