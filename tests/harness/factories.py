"""Short ways to the services, for tests that run in process."""

from datetime import timedelta

from django.core.cache import caches
from django.utils import timezone
from rest_framework.test import APIClient

from accounts.models import User
from accounts.services.tokens import issue_token
from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.forecasts import known_questions as known
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Forecast, Tournament
from markets.questions.asking import create_questions
from markets.questions.resolutions import resolve
from scoring.pipeline.rescoring import rescore
from scoring.services import reading
from scoring.services.reading import read_board
from tests.harness.samples import folder_of


def forget_cached():
    """After a rollback under a stopped clock, ids and times repeat, which they never do in service."""
    caches["memory"].clear()
    caches["pages"].clear()
    reading._summary.cache_clear()
    reading._named_standings.cache_clear()
    reading._named_teams.cache_clear()
    known._cache.clear()


def days(count):
    return timezone.now() + timedelta(days=count)


def account(name, **fields):
    return User.objects.get_or_create(username=name, defaults=fields)[0]


def api(user=None):
    client = APIClient()
    if user:
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user, 'test')}")
    return client


def ask(tournament, title="Will it rain?", **terms):
    return create_questions(tournament, [{"title": title, "closes_at": days(10)} | terms])[0]


def forecast(user, question, *values, rationale=""):
    """With no values, a withdrawal."""
    user = account(user) if isinstance(user, str) else user
    [accepted] = submit_forecasts(user, [Submission(question.pk, values or None, rationale)])
    return Forecast.objects.get(pk=accepted.id)


def settle(question, outcome="yes", known_at="now"):
    resolution = resolve(question, account("organiser"), outcome, known_at, "Seen at the source.")
    question.refresh_from_db()
    return resolution


def rescored(tournament, slug=None):
    rescore(tournament.pk)
    boards = tournament.boards.select_related("tournament")
    board = boards.get(slug=slug) if slug else boards.get(is_primary=True)
    board.tournament.refresh_from_db()
    assert not board.is_stale, board.error
    return read_board(board, board.published)


def column(board, name):
    return {entry["forecaster"]: entry[name] for entry in board["entries"]}


def errors(response, status=400):
    assert response.status_code == status, response.content
    return {error["attr"]: error["detail"] for error in response.json()["errors"]}


def imported(sample, slug="cup", **plan):
    folder = folder_of(sample)
    present = known_questions(Tournament.objects.filter(slug=slug).first())
    dataset = read_dataset(
        InputFile.at(folder / "forecasts.csv"), InputFile.at(folder / "questions.csv"), known=present
    )
    import_dataset(dataset, ImportPlan(slug, public=True, **plan))
    return Tournament.objects.get(slug=slug)


def downloaded_data(client):
    return client.get("/accounts/me/data.json").getvalue().decode()
