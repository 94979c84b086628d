from django.urls import path

from markets.views import reminders

urlpatterns = [
    path("accounts/me/reminders/", reminders.switch_reminders, name="switch_reminders"),
    path("unsubscribe/<slug:secret>/", reminders.unsubscribe, name="unsubscribe"),
]
