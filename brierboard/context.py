from django.conf import settings
from django.http import HttpRequest


def site(request: HttpRequest) -> dict[str, object]:
    return {"signup": settings.SIGNUP, "sends_email": settings.SENDS_EMAIL}
