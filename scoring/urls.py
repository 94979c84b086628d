from django.urls import path

from scoring.views import leaderboard, tournaments

urlpatterns = [
    path("", tournaments.tournament_list, name="home"),
    path("t/<slug:slug>/", leaderboard.leaderboard, name="leaderboard"),
    path("t/<slug:slug>/b/<slug:board>/", leaderboard.leaderboard, name="board"),
]
