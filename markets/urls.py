from django.urls import path

from markets.forecasts.views import hidden_text, sheet
from markets.journal import views as journal
from markets.pages import organising, question_list
from markets.people.views import invitations, moderation, roster, teams
from markets.personal_data import views as personal_data
from markets.questions.views import asking, feeds
from markets.record import views as public_record
from markets.rounds import views as rounds

urlpatterns = [
    path("forecast/", sheet.to_forecast, name="to_forecast"),
    path("t/<slug:slug>/forecast/", sheet.to_forecast, name="to_forecast"),
    path("t/<slug:slug>/questions/", question_list.question_list, name="questions"),
    path("t/<slug:slug>/resolutions.atom", feeds.ResolutionFeed(), name="feed"),
    path("journal/", journal.journal, name="journal"),
    path("t/<slug:slug>/manage/questions/new/", asking.new_question, name="new_question"),
    path("new/", organising.new_tournament, name="new_tournament"),
    path("t/<slug:slug>/manage/", organising.manage, name="manage"),
    path("t/<slug:slug>/manage/finish/", organising.finish, name="finish"),
    path("t/<slug:slug>/manage/invitation/", organising.change_invitation, name="change_invitation"),
    path("t/<slug:slug>/manage/entry/", organising.change_entry, name="change_entry"),
    path("t/<slug:slug>/manage/delete/", organising.delete, name="delete_tournament"),
    path("t/<slug:slug>/manage/roster/", roster.roster, name="roster"),
    path("t/<slug:slug>/manage/roster/mail/", roster.mail, name="mail_roster"),
    path("t/<slug:slug>/manage/roster/links.csv", roster.links, name="roster_links"),
    path("t/<slug:slug>/manage/roster/<int:pk>/", roster.one_entry, name="roster_entry"),
    path("t/<slug:slug>/manage/people/<int:pk>/", moderation.moderate, name="moderate"),
    path("t/<slug:slug>/manage/people/<int:pk>/remove/", moderation.remove, name="remove_member"),
    path("t/<slug:slug>/changes/", public_record.changes, name="changes"),
    path("t/<slug:slug>/organising/", moderation.answer_organising, name="answer_organising"),
    path("t/<slug:slug>/manage/forecasts/<int:pk>/text/", hidden_text.hide_forecast_text, name="hide_text"),
    path("join/<slug:code>/", invitations.join, name="join"),
    path("accounts/me/data.json", personal_data.download, name="download_data"),
    path("accounts/me/receipts/<int:pk>/", personal_data.receipt, name="receipt"),
    path("accounts/me/delete/", personal_data.delete, name="delete_account"),
    path("new/benchmark/", rounds.new_benchmark, name="new_benchmark"),
    path("t/<slug:slug>/rounds/", rounds.round_list, name="rounds"),
    path("t/<slug:slug>/rounds/<int:pk>/pool.csv", rounds.pool, name="pool"),
    path("t/<slug:slug>/manage/rule/", rounds.change_rule, name="change_rule"),
    path("t/<slug:slug>/manage/rule/stop/", rounds.stop, name="stop_rounds"),
    path("t/<slug:slug>/manage/rounds/new/", rounds.new_round, name="new_round"),
    path("t/<slug:slug>/manage/rounds/<int:pk>/dismiss/", rounds.dismiss, name="dismiss_round"),
    path("t/<slug:slug>/manage/teams/", teams.manage_teams, name="manage_teams"),
]
