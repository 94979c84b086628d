from django.urls import path

from markets.views import rounds

urlpatterns = [
    path("new/benchmark/", rounds.new_benchmark, name="new_benchmark"),
    path("t/<slug:slug>/rounds/", rounds.round_list, name="rounds"),
    path("t/<slug:slug>/rounds/<int:pk>/pool.csv", rounds.pool, name="pool"),
    path("t/<slug:slug>/manage/rule/", rounds.change_rule, name="change_rule"),
    path("t/<slug:slug>/manage/rule/stop/", rounds.stop, name="stop_rounds"),
    path("t/<slug:slug>/manage/rounds/new/", rounds.new_round, name="new_round"),
    path("t/<slug:slug>/manage/rounds/<int:pk>/dismiss/", rounds.dismiss, name="dismiss_round"),
]
