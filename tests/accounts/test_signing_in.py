import pytest

from accounts.models import User
from markets.tournaments.running import renew_invitation
from tests.harness.factories import account
from tests.harness.instance import PASSWORD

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
