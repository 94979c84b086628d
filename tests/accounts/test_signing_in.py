import re
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from accounts.models import User
from markets.services.tournaments import renew_invitation
from tests.harness.factories import account
from tests.harness.instance import PASSWORD, instance_in
from tests.harness.mock_server import MockServer

SIGNUP = {"username": "dana", "email": "dana@example.org", "password1": PASSWORD, "password2": PASSWORD}


@pytest.mark.parametrize(
    ("mode", "invited", "accounts"),
    [("open", False, 1), ("invited", False, 0), ("invited", True, 1), ("closed", True, 0)],
)
def test_the_operator_decides_who_signs_up(client, settings, cup, mode, invited, accounts):
    settings.SIGNUP = mode
    renew_invitation(cup)
    if invited:
        client.get(f"/join/{cup.invitation_code}/")
    client.post("/accounts/signup/", SIGNUP)
    assert User.objects.filter(username="dana").count() == accounts


def test_guessing_is_rate_limited_and_the_admin_offers_no_way_round(client, db):
    User.objects.create_superuser("dana", password=PASSWORD)
    for _ in range(5):
        client.post("/accounts/login/", {"login": "dana", "password": "guess"})
    assert "Too many failed" in client.post("/accounts/login/", {"login": "dana", "password": PASSWORD}).text
    assert client.post("/admin/login/", {"username": "dana", "password": PASSWORD}).url.startswith("/accounts/login/")


def test_password_reset(client, db, settings, mailoutbox):
    assert "not set up to send email" in client.get("/accounts/password/reset/").text
    settings.SENDS_EMAIL = True
    User.objects.create_user("dana", "dana@example.org", "forgotten")
    client.post("/accounts/password/reset/", {"email": "dana@example.org"})
    form_url = client.get(re.search(r"http://\S+", mailoutbox[0].body)[0]).url
    client.post(form_url, {"password1": PASSWORD, "password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)


def test_bots_belong_to_their_owner(client, db):
    client.force_login(account("alice"))
    for name in ("one", "two", "ALICE"):
        client.post("/accounts/me/", {"create_bot": "", "username": name})
    assert list(account("alice").bots.order_by("id").values_list("username", "is_primary_bot")) == [
        ("one", True),
        ("two", False),
    ]
    client.post(f"/accounts/me/bots/{account('two').pk}/primary/")
    assert (account("one").is_primary_bot, account("two").is_primary_bot) == (False, True)
    for holder, issued in [(account("two"), 1), (account("bob"), 0)]:
        client.post("/accounts/me/", {"create_token": "", "name": "t", "holder": holder.pk})
        assert holder.tokens.count() == issued


def test_single_sign_on(tmp_path):
    with MockServer() as provider:
        endpoints = {f"{name}_endpoint": f"{provider.url}/{name}" for name in ("authorization", "token", "userinfo")}
        provider.replies = {
            "/.well-known/openid-configuration": {"issuer": provider.url, **endpoints},
            "/token": {"access_token": "granted"},
            "/userinfo": {"sub": "42", "preferred_username": "dana"},
        }
        with instance_in(tmp_path, OIDC_ISSUER=provider.url, OIDC_CLIENT_ID="id", OIDC_CLIENT_SECRET="secret") as site:
            site.start("serve", "--only", "web")
            visitor = requests.Session()

            def post(path, **fields):
                fields["csrfmiddlewaretoken"] = visitor.cookies["csrftoken"]
                return visitor.post(site.url + path, fields, allow_redirects=False)

            assert "Single sign-on" in visitor.get(f"{site.url}/accounts/login/").text
            asked = parse_qs(urlsplit(post("/accounts/oidc/sso/login/").headers["Location"]).query)
            form = visitor.get(asked["redirect_uri"][0], params={"code": "c", "state": asked["state"][0]})
            post(urlsplit(form.url).path, username="dana")
            assert "<h1>dana</h1>" in visitor.get(f"{site.url}/accounts/me/").text
