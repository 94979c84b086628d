"""Single sign-on, against a real OpenID provider on loopback and against broken ones."""

import importlib
import json
import threading
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
import requests
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import serializers
from django.db import connection
from oidc_provider_mock import User as Person
from oidc_provider_mock import run_server_in_thread

from accounts.models import User
from tests.harness.factories import account, downloaded_data
from tests.harness.instance import instance_in
from tests.harness.mock_server import MockServer
from tests.harness.services import free_port
from tests.harness.visitor import Visitor

LOGIN, DISCOVERY = "/accounts/oidc/sso/login/", "/.well-known/openid-configuration"
PROFILE = {
    "name": "Dana Quillfeather",
    "family_name": "Quillfeather",
    "preferred_username": "quillfeather",
    "email": "quillfeather@example.org",
    "email_verified": True,
}


@pytest.fixture(scope="module")
def provider():
    with run_server_in_thread(user_claims=[Person(sub="42", claims=PROFILE)]) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def use_issuer(settings, db):
    def configure(url):
        app = {"provider_id": "sso", "client_id": "id", "secret": "secret", "settings": {"server_url": url}}
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}

    return configure


@pytest.mark.parametrize("ending", ["", "/", DISCOVERY])
def test_the_issuer_may_be_written_in_any_usual_way(tmp_path, provider, ending):
    with instance_in(tmp_path, OIDC_ISSUER=provider + ending, OIDC_CLIENT_ID="id", OIDC_CLIENT_SECRET="secret") as site:
        site.start("serve", "--only", "web")
        for is_new in (True, False):
            visitor = Visitor(site)
            assert "Single sign-on" in visitor.get("/accounts/login/").text
            consent = visitor.submit(LOGIN)
            assert parse_qs(urlsplit(consent.url).query)["scope"] == ["openid"]
            returned = visitor.post(consent.url, {"sub": "42"})
            if is_new:
                visitor.submit(returned.url, username="dana")
            assert "<h1>dana</h1>" in visitor.get("/accounts/me/").text


def sign_on(client, **fields):
    """Here allauth's default scopes apply, so the provider tells all that it knows, as some do unasked."""
    consent = client.post(LOGIN, fields).url
    return client.get(requests.post(consent, {"sub": "42"}, allow_redirects=False, timeout=60).headers["Location"])


def assert_no_profile_is_stored():
    models = [model for app in ("accounts", "account", "socialaccount") for model in apps.all_models[app].values()]
    stored = [serializers.serialize("json", model.objects.all()) for model in models]
    stored += [str(session.get_decoded()) for session in Session.objects.all()]
    assert [text for text in stored if "quillfeather" in text.lower() or "id_token" in text] == []


def test_signing_up_and_in_keeps_only_the_identifier(client, provider, use_issuer):
    use_issuer(provider)
    form = sign_on(client).url
    assert_no_profile_is_stored()
    client.post(form, {"username": "dana", "email": "chosen@example.org"})
    assert_no_profile_is_stored()
    client.logout()
    sign_on(client)
    assert_no_profile_is_stored()
    data = json.loads(downloaded_data(client))
    assert data["single_sign_on"] == [{"provider": "sso", "uid": "42", "extra_data": {}}]
    assert data["emails"] == ["chosen@example.org"]


def test_connecting_an_account_keeps_only_the_identifier(client, provider, use_issuer):
    use_issuer(provider)
    client.force_login(account("dana"))
    sign_on(client, process="connect")
    assert SocialAccount.objects.get().user.username == "dana"
    assert "You can sign in to your account using" in client.get("/accounts/3rdparty/").text
    assert_no_profile_is_stored()


def test_the_migration_erases_stored_profiles_and_signs_nobody_out(client, provider, use_issuer, settings):
    use_issuer(provider)
    current_key, settings.SECRET_KEY = settings.SECRET_KEY, "an earlier key"
    unreadable = SessionStore()
    unreadable["socialaccount_sociallogin"] = PROFILE
    unreadable.create()
    settings.SECRET_KEY = current_key
    # allauth's own adapter stores what the first release did.
    ours = settings.SOCIALACCOUNT_ADAPTER
    settings.SOCIALACCOUNT_ADAPTER = "allauth.socialaccount.adapter.DefaultSocialAccountAdapter"
    sign_on(type(client)())
    client.force_login(account("dana"))
    sign_on(client, process="connect")
    settings.SOCIALACCOUNT_ADAPTER = ours
    assert "Quillfeather" in str(SocialAccount.objects.get().extra_data)
    assert sum("Quillfeather" in str(session.get_decoded()) for session in Session.objects.all()) == 1

    migration = importlib.import_module("accounts.migrations.0002_forget_provider_profiles")
    migration.forget_profiles(apps, SimpleNamespace(connection=connection))

    assert_no_profile_is_stored()
    assert not Session.objects.filter(pk=unreadable.session_key).exists()
    assert "<h1>dana</h1>" in client.get("/accounts/me/").text
    client.logout()
    sign_on(client)
    assert "<h1>dana</h1>" in client.get("/accounts/me/").text


@pytest.fixture
def scripted(use_issuer):
    """A working provider whose issuer ends in a slash, for a test to break."""
    with MockServer() as server:
        endpoints = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")}
        claims = {"iss": f"{server.url}/", "aud": "id", "sub": "42"}
        server.replies = {
            DISCOVERY: {"issuer": claims["iss"], "jwks_uri": f"{server.url}/keys", **endpoints},
            "/token": {"access_token": "granted", "id_token": jwt.encode(claims, "k" * 32)},
            "/userinfo": {"sub": "42"},
        }
        use_issuer(server.url)
        yield server


def callback_after(redirect):
    asked = parse_qs(urlsplit(redirect.url).query)
    return f"{asked['redirect_uri'][0]}?code=c&state={asked['state'][0]}"


def assert_clear_failure(response, caplog):
    assert response.status_code in (401, 502)
    assert "<h1>Single sign-on failed</h1>" in response.text
    assert "Single sign-on failed" in caplog.text
    assert not User.objects.exists()


def test_an_issuer_that_calls_itself_by_a_name_ending_in_a_slash(client, scripted):
    assert client.get(callback_after(client.post(LOGIN))).url == "/accounts/3rdparty/signup/"


RUBBISH = [(503, {}, b"Down"), (200, {}, b"<html>"), [], {}, "text", None]


@pytest.mark.parametrize("reply", RUBBISH, ids=str)
@pytest.mark.parametrize("path", [DISCOVERY, "/token", "/userinfo"])
def test_a_provider_that_answers_rubbish_gives_a_clear_page(client, scripted, caplog, path, reply):
    callback = callback_after(client.post(LOGIN))
    scripted.replies[path] = reply
    if path == "/userinfo":
        del scripted.replies["/token"]["id_token"]
    assert_clear_failure(client.get(callback), caplog)
    if path == DISCOVERY:
        assert_clear_failure(client.post(LOGIN), caplog)


def test_a_provider_that_is_down_gives_a_clear_page(client, use_issuer, caplog):
    use_issuer(f"http://127.0.0.1:{free_port()}")
    assert_clear_failure(client.post(LOGIN), caplog)


def test_a_provider_that_hangs_gives_a_clear_page(client, scripted, settings, caplog):
    settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 0.2
    finished = threading.Event()
    scripted.replies[DISCOVERY] = lambda handler: finished.wait(60)
    assert_clear_failure(client.post(LOGIN), caplog)
    finished.set()


def test_an_unknown_provider_is_not_found(client, scripted):
    assert client.post("/accounts/oidc/other/login/").status_code == 404
