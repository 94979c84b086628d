from django.urls import path

from scoring.api import boards, feedback, reports, teams
from scoring.services.caching import cached_board

BOARD = "tournaments/<slug:slug>/leaderboards/<slug:board>/"

urlpatterns = [
    path("tournaments/<slug:slug>/feedback/", feedback.Feedback.as_view()),
    path("tournaments/<slug:slug>/leaderboards/", boards.Boards.as_view()),
    path(BOARD, cached_board(boards.Standings.as_view())),
    path(f"{BOARD}versions/", boards.Versions.as_view()),
    path(f"{BOARD}teams/", cached_board(teams.TeamBoard.as_view())),
    path(f"{BOARD}report/", reports.Report.as_view()),
    path(f"{BOARD}topics/", cached_board(reports.Topics.as_view())),
    path(f"{BOARD}lead-times/", cached_board(reports.LeadTimes.as_view())),
    path(f"{BOARD}details/", reports.Details.as_view()),
    path(f"{BOARD}compare/", reports.HeadToHead.as_view()),
]
