from django.urls import path

from brierboard.notifications import views

urlpatterns = [
    path("accounts/me/reminders/", views.switch_reminders, name="switch_reminders"),
    path("unsubscribe/<slug:secret>/", views.unsubscribe, name="unsubscribe"),
]
