from django.urls import path

from scoring.views import (
    downloads,
    figures,
    lead_times,
    leaderboard,
    question,
    reports,
    results,
    rules,
    teams,
    topics,
    tournaments,
)

BOARD = "t/<slug:slug>/b/<slug:board>/"
FIGURE = "figures/<slug:name>.<slug:extension>"

urlpatterns = [
    path("", tournaments.tournament_list, name="home"),
    path("t/<slug:slug>/", leaderboard.leaderboard, name="leaderboard"),
    path("t/<slug:slug>/rules/", rules.rules, name="rules"),
    path("t/<slug:slug>/q/<int:pk>/", question.question_page, name="question"),
    path(f"t/<slug:slug>/q/<int:pk>/{FIGURE}", question.question_figure, name="question_figure"),
    path("t/<slug:slug>/audit.zip", downloads.bundle, name="bundle"),
    path("t/<slug:slug>/results/", results.results, name="results"),
    path("t/<slug:slug>/manage/results.csv", results.sheet, {"extension": "csv"}, name="results_csv"),
    path("t/<slug:slug>/manage/results.xlsx", results.sheet, {"extension": "xlsx"}, name="results_xlsx"),
    path(BOARD, leaderboard.leaderboard, name="board"),
    path(f"{BOARD}embed/", leaderboard.embed, name="embed"),
    path(f"{BOARD}versions/", leaderboard.versions, name="versions"),
    path(f"{BOARD}board.csv", downloads.as_csv, name="board_csv"),
    path(f"{BOARD}board.json", downloads.as_json, name="board_json"),
    path(f"{BOARD}teams/", teams.team_board, name="team_board"),
    path(f"{BOARD}teams.csv", downloads.teams_as_csv, name="teams_csv"),
    path(f"{BOARD}f/<int:entrant>/", reports.report, name="report"),
    path(f"{BOARD}f/<int:entrant>/{FIGURE}", reports.report_figure, name="report_figure"),
    path(f"{BOARD}figures/", figures.figures_page, name="figures"),
    path(f"{BOARD}{FIGURE}", figures.board_figure, name="board_figure"),
    path(f"{BOARD}topics/", topics.topics, name="topics"),
    path(f"{BOARD}topics.csv", downloads.topics_as_csv, name="topics_csv"),
    path(f"{BOARD}lead-times/", lead_times.lead_times, name="lead_times"),
    path(f"{BOARD}details.csv", downloads.details, {"file_type": "csv"}, name="details_csv"),
    path(f"{BOARD}details.parquet", downloads.details, {"file_type": "parquet"}, name="details_parquet"),
    path(f"{BOARD}crowd/", reports.crowd, name="crowd"),
    path(f"{BOARD}crowd/{FIGURE}", reports.crowd_figure, name="crowd_figure"),
    path(f"{BOARD}compare/", reports.compare, name="compare"),
]
