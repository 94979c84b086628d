"""The account page: tokens and bots."""

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.editing import EditForm, locked_when_posted
from accounts.models import Token, User, signed_in
from accounts.services.bots import create_bot, make_primary, rename_bot, retire_bot
from accounts.services.tokens import issue_token, redirect_with_tokens, render_with_tokens, revoke_tokens


class TokenForm(forms.Form):
    name = forms.CharField(label="Token name", max_length=100, help_text="Where it will be used, such as “laptop”.")
    holder = forms.ModelChoiceField(User.objects.none(), label="Acts as", empty_label=None)


class BotForm(forms.Form):
    username = forms.CharField(label="Bot name", max_length=150)

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        return name if name == self.initial.get("username") else get_adapter().clean_username(name)


class RenamingForm(BotForm, EditForm):
    pass


@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    token_data = request.POST if "create_token" in request.POST else None
    token_form = TokenForm(token_data, initial={"holder": request.GET.get("for")})
    token_form.fields["holder"].queryset = user.household().filter(is_active=True)  # type: ignore[attr-defined]
    bot_form = BotForm(request.POST if "create_bot" in request.POST else None)
    if token_form.is_valid():
        holder, name = token_form.cleaned_data["holder"], token_form.cleaned_data["name"]
        return redirect_with_tokens(request, request.path, [(holder, issue_token(holder, name))])
    if bot_form.is_valid():
        try:
            bot = create_bot(user, bot_form.cleaned_data["username"])
            messages.success(request, f"Added {bot}. Now give it a token.")
            return redirect(reverse("account", query={"for": bot.pk}))
        except ValidationError as error:
            bot_form.add_error("username", error.messages[0])
    context = {
        "token_form": token_form,
        "bot_form": bot_form,
        "api_url": request.build_absolute_uri("/api/v1/"),
        "tokens": Token.objects.filter(user__in=user.household(), revoked_at=None).select_related("user"),
        "bots": user.bots.order_by("-is_active", "id"),
    }
    return render_with_tokens(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk, user__in=signed_in(request).household())
    revoke_tokens(Token.objects.filter(pk=token.pk))
    messages.success(request, f"Revoked “{token.name}”.")
    return redirect("account")


@login_required
@require_POST
def choose_primary_bot(request: HttpRequest, pk: int) -> HttpResponse:
    make_primary(get_object_or_404(signed_in(request).bots, pk=pk, is_active=True))
    return redirect("account")


def _lock_bot(request: HttpRequest, pk: int) -> None:
    get_object_or_404(signed_in(request).bots.select_for_update(no_key=True), pk=pk)


@login_required
@locked_when_posted(_lock_bot)
def bot_page(request: HttpRequest, pk: int) -> HttpResponse:
    bot = get_object_or_404(signed_in(request).bots, pk=pk, is_active=True)
    name = bot.username
    if "retire" in request.POST:
        retire_bot(bot)
        messages.success(request, f"Retired {bot}.")
        return redirect("account")
    form = RenamingForm(request.POST or None, initial={"username": name})
    if form.is_valid():
        try:
            rename_bot(bot, form.cleaned_data["username"])
            messages.success(request, f"{name} is now called {bot}.")
            return redirect("account")
        except ValidationError as error:
            form.add_error("username", error.messages[0])
    return render(request, "accounts/bot.html", {"name": name, "form": form})
