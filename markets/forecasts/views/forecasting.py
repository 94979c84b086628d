"""From a filled-in form to a stored forecast, for a question's page and for the sheet."""

from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.arrival import arrival_time
from accounts.models import signed_in
from accounts.services.sent_forms import Overtaken, use_key
from markets.domain.errors import Refused
from markets.domain.phrases import forecast_phrase
from markets.forecasts.forms import ForecastForm, forecast_form
from markets.forecasts.own_forecasts import check_not_fixed_in_journal, check_not_withdrawn, latest_forecasts
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Question
from markets.storage.changes import commit_with_retries


def save_posted_forecast(request: HttpRequest, question: Question) -> HttpResponse | ForecastForm:
    """Store the forecast that a question's page posted, and return a redirect.

    If it was not stored, return the form, with its errors or its preview and all that was typed.
    """
    form = forecast_form(question, request.POST)
    submission = read_submission(form)
    if submission is None or not store_from_form(request, form, submission, arrival_time(request)):
        return form
    messages.success(request, saved_message(question, submission))
    return redirect(question)


def read_submission(form: ForecastForm) -> Submission | None:
    """Return the form's submission, or None if it has errors or its preview has yet to be seen."""
    if not form.is_valid() or not (form.is_withdrawal or form.is_confirmed):
        return None
    rationale = form.cleaned_data["rationale"]
    if form.is_withdrawal:
        return Submission(form.question.pk, None, rationale)
    return Submission(form.question.pk, form.values(), rationale, form.guesses())


def store_from_form(request: HttpRequest, form: ForecastForm, submission: Submission, arrived_at: datetime) -> bool:
    """Store a forecast with its form's one-time key, and return whether it is saved.

    A resent form stores nothing more. A refusal is added to the form's errors.
    """
    user, question = signed_in(request), form.question

    def write() -> None:
        if "csrfmiddlewaretoken" in request.POST and not use_key(request, question.pk)[1]:
            latest = latest_forecasts(user, [question]).get(question.pk)
            if latest is None or latest.stated != tuple(submission.values or ()):
                raise Overtaken
            return
        check_not_fixed_in_journal(question, user)
        if submission.values is None:
            check_not_withdrawn(question, user)
        submit_forecasts(user, [submission], arrived_at=arrived_at)

    try:
        commit_with_retries(write, arrived_at)
    except Refused as refusal:
        form.refuse(refusal)
        return False
    return True


def saved_message(question: Question, submission: Submission) -> str:
    return f"Saved for “{question}”: {forecast_phrase(question.terms, submission.values or ())}."
