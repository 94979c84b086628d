from django.urls import path

from markets.metaculus import views

urlpatterns = [
    path("posts/", views.Posts.as_view()),
    path("posts/<int:id>/", views.Post.as_view()),
    path("questions/forecast/", views.Predictions.as_view()),
    path("questions/withdraw/", views.Withdrawals.as_view()),
    path("comments/create/", views.Comments.as_view()),
    path("users/me", views.Me.as_view()),
    path("users/me/", views.Me.as_view()),
]
