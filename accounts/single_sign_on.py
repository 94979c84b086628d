"""Single sign-on, which keeps the provider's identifier for a person and nothing else that it says of them."""

import logging
from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """Drop the provider's profile data and email addresses.

        This is called on every return from the provider, before allauth saves anything.
        """
        sociallogin.account.extra_data = {}
        sociallogin.email_addresses = []
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Drop the provider's tokens.

        They can spell out a name and an email address, and would wait in the session during
        sign-up.
        """
        sociallogin.token = None
        sociallogin.state.pop("id_token", None)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if exception:
            logger.error("Single sign-on failed: %r", exception)


class ProviderFailureMiddleware(MiddlewareMixin):
    """Middleware that shows an error page for any exception during single sign-on.

    A missing or malformed reply can raise an error of any type, since allauth uses the provider's
    replies unchecked.
    """

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_sign_on = request.resolver_match and request.resolver_match.view_name.startswith("openid_connect_")
        if not is_sign_on or isinstance(error, Http404 | PermissionDenied):
            return None
        logger.error("Single sign-on failed: %r", error, exc_info=error)
        return render(request, "socialaccount/authentication_error.html", status=502)
