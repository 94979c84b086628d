from django.urls import path

from scoring.api import boards

BOARD = "tournaments/<slug:slug>/leaderboards/<slug:board>/"

urlpatterns = [
    path("tournaments/<slug:slug>/leaderboards/", boards.Boards.as_view()),
    path(BOARD, boards.Standings.as_view()),
    path(f"{BOARD}versions/", boards.Versions.as_view()),
]
