from typing import Any

from allauth.account.models import EmailAddress
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse

from accounts.mail import MailAdapter
from accounts.models import User, check_username

# Arguments: request. A receiver answers True if the visitor holds a working invitation.
invitation_checked = Signal()
# Arguments: request, user and the redirect that they are about to get, which a receiver may change.
signed_up = Signal()


class SignupAdapter(MailAdapter):
    def clean_username(self, username: str, shallow: bool = False) -> str:
        username = super().clean_username(User.normalize_username(username), shallow)
        check_username(username)
        return username

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        if settings.SIGNUP == "invited":
            return any(answer for _, answer in invitation_checked.send(None, request=request))
        return settings.SIGNUP == "open"

    def post_login(self, request: HttpRequest, user: User, *, signup: bool, **options: Any) -> HttpResponse:
        response = super().post_login(request, user, signup=signup, **options)
        if signup:
            signed_up.send(None, request=request, user=user, response=response)
        if signup and settings.SENDS_EMAIL and (address := EmailAddress.objects.filter(user=user).first()):
            _ask_to_confirm(request, address)
        return response


def _ask_to_confirm(request: HttpRequest, address: EmailAddress) -> None:
    """Mail a confirmation link, and tell the visitor so.

    The page reads the same if the address is someone else's, though no link goes to them.
    """
    is_due = ratelimit.consume(request, action="confirm_email", key=address.email.lower())
    if is_due and address.can_set_verified():
        address.send_confirmation(request, signup=True)
    messages.info(request, f"To confirm {address.email}, open the link that we are mailing to it.")
