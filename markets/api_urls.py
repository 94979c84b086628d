from django.urls import path

from markets.forecasts.api import forecasts
from markets.journal import api as journal
from markets.people.api import model_entrants, teams
from markets.questions import api as questions
from markets.record import api as public_record
from markets.rounds import api as rounds
from markets.tournaments import api as tournaments

urlpatterns = [
    path("tournaments/", tournaments.Tournaments.as_view()),
    path("tournaments/<slug:slug>/", tournaments.OneTournament.as_view()),
    path("tournaments/<slug:slug>/finish/", tournaments.Finish.as_view()),
    path("tournaments/<slug:slug>/changes/", public_record.Changes.as_view()),
    path("tournaments/<slug:slug>/organising/", tournaments.Organising.as_view()),
    path("tournaments/<slug:slug>/participants/", tournaments.Participants.as_view()),
    path("tournaments/<slug:slug>/models/", model_entrants.Models.as_view()),
    path("tournaments/<slug:slug>/models/me/", model_entrants.OwnModel.as_view()),
    path("tournaments/<slug:slug>/models/<int:id>/", model_entrants.OneModel.as_view()),
    path("tournaments/<slug:slug>/models/<int:id>/token/", model_entrants.ModelToken.as_view()),
    path("tournaments/<slug:slug>/teams/", teams.TeamMembers.as_view()),
    path("tournaments/<slug:slug>/rule/", rounds.TheRule.as_view()),
    path("tournaments/<slug:slug>/rule/preview/", rounds.RulePreview.as_view()),
    path("tournaments/<slug:slug>/rounds/", rounds.Rounds.as_view()),
    path("tournaments/<slug:slug>/forecasts/", forecasts.ForecastsByKey.as_view()),
    path("tournaments/<slug:slug>/resolutions/", questions.ResolutionsByKey.as_view()),
    path("tournaments/<slug:slug>/questions/", questions.Questions.as_view()),
    path("questions/<int:id>/", questions.OneQuestion.as_view()),
    path("questions/<int:id>/amendments/", questions.Amendments.as_view()),
    path("questions/<int:id>/resolutions/", questions.Resolutions.as_view()),
    path("questions/<int:id>/forecasts/", forecasts.QuestionForecasts.as_view()),
    path("forecasts/", forecasts.OwnForecasts.as_view()),
    path("forecasts/<int:id>/notes/", forecasts.Notes.as_view()),
    path("forecasts/<int:id>/receipt/", forecasts.OneReceipt.as_view()),
    path("key/", forecasts.Key.as_view()),
    path("journal/", journal.Journal.as_view()),
    path("journal/<int:id>/", journal.JournalEntry.as_view()),
]
