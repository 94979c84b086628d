import json
import logging

import pytest
import time_machine
from prometheus_client.parser import text_string_to_metric_families

from accounts.services.tokens import issue_token
from brierboard.web.logs import JsonFormatter, redacted
from markets.models import Webhook
from markets.tournaments.running import renew_invitation
from scoring.pipeline.rescoring import tournaments_behind
from tests.harness.factories import ask, days, rescored, settle


def metrics(client):
    text = client.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
    return {family.name: family.samples[0].value for family in text_string_to_metric_families(text)}


def test_metrics_are_off_without_a_token_and_closed_without_the_right_one(db, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "scrape"
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401
    assert client.get("/readyz").json() == {"status": "ok"}


def test_the_lag_runs_from_the_oldest_unscored_change(cup, client, settings):
    settings.METRICS_TOKEN = "scrape"
    question = ask(cup)
    with time_machine.travel(days(1), tick=False) as clock:
        settle(question)
        tournaments_behind()
        clock.shift(60)
        settle(question, "no")
        clock.shift(30)
        assert (
            metrics(client).items() >= {"brierboard_rescoring_lag_seconds": 90, "brierboard_boards_behind": 3}.items()
        )
        rescored(cup)
        assert metrics(client).items() >= {"brierboard_rescoring_lag_seconds": 0, "brierboard_boards_behind": 0}.items()


def test_log_lines_are_json_without_credentials(cup, organiser, client, caplog):
    renew_invitation(cup)
    token, secret = issue_token(organiser, "test"), Webhook().secret
    caplog.handler.setFormatter(JsonFormatter())
    with caplog.at_level(logging.INFO):
        client.get(f"/join/{cup.invitation_code}/?token={token}", headers={"Authorization": f"Bearer {token}"})
        with pytest.raises(ValueError, match="hunter2") as caught:
            raise ValueError(f"{token} {secret} redis://:{'hunter' + '2'}@cache/0")
        logging.getLogger("any").error("Failed with %s", token, exc_info=caught.value)
    request, failure = map(json.loads, caplog.text.splitlines())
    assert request.items() >= {"method": "GET", "path": "/join/[redacted]/", "status": 200}.items()
    assert "redis://:[redacted]@cache/0" in failure["exception"]
    assert not [each for each in (token, secret, cup.invitation_code, "hunter2") if each in caplog.text]


@pytest.mark.parametrize("secret", ["/abc+def", "abc/def="])
def test_a_slash_does_not_end_a_webhooks_secret(secret):
    assert redacted(f"Signing with whsec_{secret} failed") == "Signing with whsec_[redacted] failed"
