from contextlib import suppress

from allauth.core import ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.decorators import rate_limit
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from accounts.models import signed_in
from accounts.services.addresses import propose_address
from brierboard.notifications.subscriptions import set_wanted
from markets.models import Subscription


class AddressForm(forms.Form):
    email = forms.EmailField(max_length=254)


@login_required
@require_POST
def switch_reminders(request: HttpRequest) -> HttpResponse:
    if "send_link" in request.POST:
        return _send_link(request)
    is_wanted = "on" in request.POST
    set_wanted(signed_in(request), is_wanted)
    messages.success(request, "Reminders are on." if is_wanted else "Reminders are off. The switch is under Account.")
    return _redirect_back(request)


@rate_limit(action="manage_email")
def _send_link(request: HttpRequest) -> HttpResponse:
    form = AddressForm(request.POST)
    if not form.is_valid():
        messages.error(request, f"“{request.POST.get('email', '')[:254]}” is not an email address.")
        return _redirect_back(request)
    address = propose_address(signed_in(request), form.cleaned_data["email"])
    if address.verified:
        messages.info(request, f"You have already confirmed {address.email}.")
    elif not ratelimit.consume(request, action="confirm_email", key=address.email):
        messages.warning(request, "A link was asked for just now. If it does not come, try again in three minutes.")
    else:
        # If the mail fails, the adapter has left a message that says so.
        with suppress(ImmediateHttpResponse):
            address.send_confirmation(request)
            messages.success(request, f"We have mailed a link to {address.email}. Open it, and reminders will start.")
    return _redirect_back(request)


def _redirect_back(request: HttpRequest) -> HttpResponse:
    path = request.GET.get("next", "")
    return redirect(path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else "account")


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def unsubscribe(request: HttpRequest, secret: str) -> HttpResponse:
    """Turn someone's digest off, from the link in its email.

    Scanners open every link in a mail, so a GET only asks. A mail program posts with no cookie and
    follows no redirect (RFC 8058). The secret stands in for both the sign-in and the CSRF token.
    """
    subscription = Subscription.objects.filter(secret=secret).select_related("user").first()
    if subscription and request.method == "POST":
        set_wanted(subscription.user, False)
        subscription.refresh_from_db()
    context = {"subscription": subscription}
    return render(request, "notifications/unsubscribe.html", context, status=200 if subscription else 404)
