from django.urls import path

from brierboard.notifications import views as reminders

urlpatterns = [
    path("accounts/me/reminders/", reminders.switch_reminders, name="switch_reminders"),
    path("unsubscribe/<slug:secret>/", reminders.unsubscribe, name="unsubscribe"),
]
