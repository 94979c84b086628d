import pytest
import time_machine

from accounts.models import Token
from accounts.services.tokens import issue_token, revoke_tokens
from tests.harness.factories import account, api

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("scheme", ["Bearer", "Token"])
def test_a_token_works_until_it_is_revoked_and_is_never_stored(client, scheme):
    secret = issue_token(account("alice"), "laptop")
    headers = {"Authorization": f"{scheme} {secret}"}
    assert secret not in str(Token.objects.values().get())
    assert client.get("/api/v1/forecasts/", headers=headers).status_code == 200
    revoke_tokens(Token.objects.all())
    assert client.get("/api/v1/forecasts/", headers=headers).status_code == 401


def test_deactivating_an_account_stops_its_tokens_and_its_bots():
    owner = account("alice", is_active=False)
    for user in (owner, account("robot", owner=owner)):
        assert api(user).get("/api/v1/forecasts/").status_code == 401


@time_machine.travel("2030-01-01 00:00:10+00:00", tick=False)
def test_each_token_has_its_own_throttle(settings):
    settings.API_REQUESTS_PER_MINUTE = 2
    first, second = api(account("alice")), api(account("alice"))
    responses = [first.get("/api/v1/forecasts/") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert responses[-1]["Retry-After"] == "50"
    assert second.get("/api/v1/forecasts/").status_code == 200
