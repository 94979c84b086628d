import pytest
from django.db import IntegrityError, transaction

from accounts.models import User
from accounts.services.bots import create_bot
from markets.domain.rounds import Rule
from markets.forecasts.notes import add_note
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.journal.entries import add_entry
from markets.models import (
    Delivery,
    Forecast,
    Participant,
    Question,
    RecordedAct,
    Reminder,
    RosterEntry,
    Round,
    SubmissionKey,
    Subscription,
    TeamMember,
    Tournament,
    Upload,
)
from markets.people.entry import remove_member
from markets.people.model_entrants import enter_models
from markets.people.participants import add_member
from markets.people.teams import put_in_team
from markets.personal_data.erasing import delete_account
from markets.questions.amendments import amend
from markets.rounds.rules import state_rule
from markets.tournaments.deleting import erase_tournament
from markets.tournaments.running import create_tournament, update_tournament
from tests.harness.factories import account, api, ask, days, errors, forecast, imported, rescored, settle


def test_a_trial_goes_whole_and_frees_its_address(client, cup, organiser):
    other = forecast(organiser, ask(create_tournament(organiser, slug="other", title="Other")), 0.5)
    enter_models(cup, organiser, [{"name": "a model"}])
    state_rule(cup, Rule(("kalshi",)))
    question = ask(cup)
    cup.roster.create(name="Ann", participant=add_member(cup, account("ann")))
    add_note(forecast(create_bot(organiser, "own-bot"), question, 0.7, rationale="A trial."), "A note.")
    submit_forecasts(organiser, [Submission(question.pk, [0.6])], "a key")
    amend(question, organiser, "Drizzle counts.")
    settle(question)
    rescored(cup)
    client.force_login(organiser)
    assert "not this tournament" in client.post("/t/cup/manage/delete/", {"slug": "other"}).text
    assert "Deleted “The Cup”" in client.post("/t/cup/manage/delete/", {"slug": "cup"}, follow=True).text
    assert list(Forecast.objects.all()) == [other]
    assert (Question.objects.count(), Participant.objects.count(), SubmissionKey.objects.count()) == (1, 1, 0)
    assert not User.objects.filter(is_model=True)
    create_tournament(organiser, slug="cup", title="Again")


def test_everything_that_a_season_sets_up_goes_with_it(client, cup, organiser):
    ann = add_member(cup, account("ann"))
    cup.roster.create(name="Ann", team="Red", participant=ann)
    put_in_team(ann, "Red")
    remove_member(add_member(cup, account("bo")), "Wrong class.")
    cup.webhooks.create(url="http://127.0.0.1:9/")
    question, _ = ask(cup), ask(cup, "Later?", release_at=days(1))
    state_rule(cup, Rule(("kalshi",)))
    drawn = cup.rounds.create(number=1, is_hand_picked=True, rule=cup.round_rules.get(), scheduled_at=days(0))
    cup.questions.filter(pk=question.pk).update(round=drawn)
    subscription = Subscription.objects.create(user=ann.user)
    subscription.reminders.create(question=question, topic="closing", moment=days(1), sent_at=days(0))
    upload = Upload.objects.create(user=organiser, name="a.csv", settings={"slug": "cup"}, state=Upload.State.DONE)
    rescored(cup)
    owned = [Question, Participant, RosterEntry, TeamMember, RecordedAct, Reminder, Round, Delivery]
    assert [model for model in owned if not model.objects.exists()] == []
    client.force_login(organiser)
    assert "Deleted “The Cup”" in client.post("/t/cup/manage/delete/", {"slug": "cup"}, follow=True).text
    assert [model for model in owned if model.objects.exists()] == []
    assert client.get(upload.get_absolute_url(), follow=True).status_code == 200


def test_a_mistaken_import_goes(organiser):
    rescored(imported("timeline", organiser=organiser))
    assert Forecast.objects.exists()
    assert api(organiser).delete("/api/v1/tournaments/cup/").status_code == 204
    assert not Tournament.objects.exists()


@pytest.mark.parametrize("whose", ["entrant", "erased", "other organiser", "model"])
def test_one_forecast_by_someone_else_keeps_it(client, cup, organiser, whose):
    user = account("alice")
    if whose == "model":
        [(model, _)] = enter_models(cup, organiser, [{"name": "a model"}])
        user = model.user
    if whose == "other organiser":
        add_member(cup, user, is_organiser=True)
    forecast(user, ask(cup), 0.5)
    if whose == "erased":
        delete_account(user)
    assert "Others have forecast" in str(errors(api(organiser).delete("/api/v1/tournaments/cup/"), 409))
    client.force_login(organiser)
    assert "Others have forecast" in client.post("/t/cup/manage/delete/", {"slug": "cup"}).text


def test_an_organiser_cannot_delete_their_own_public_record(cup, organiser):
    question = ask(update_tournament(cup, organisers_compete=True))
    forecast(organiser, question, 0.01)
    settle(question)
    update_tournament(cup, public=False)
    assert "ranked in public" in str(errors(api(organiser).delete("/api/v1/tournaments/cup/"), 409))


def test_a_journal_is_not_deleted_this_way(organiser):
    journal = add_entry(organiser, "Dear diary", [0.7], "tomorrow").question.tournament
    assert api(organiser).delete(f"/api/v1/tournaments/{journal.slug}/").status_code == 409


def test_the_database_itself_keeps_an_entrants_forecast(cup):
    forecast("alice", ask(cup), 0.5)
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        erase_tournament(cup)
