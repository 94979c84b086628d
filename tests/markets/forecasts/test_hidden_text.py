"""The author of hidden text is told, and cannot write in its place."""

import pytest
import time_machine

from accounts.services.bots import create_bot
from markets.forecasts.notes import add_note, hide_text, show_text
from tests.harness.factories import account, api, ask, days, errors, forecast


@pytest.fixture(params=["reasoning", "note"])
def hidden(request, cup):
    stored = forecast("ann", ask(cup), 0.9, rationale="Rude." if request.param == "reasoning" else "")
    if request.param == "note":
        add_note(stored, "Rude.")
    hide_text(stored, "Abuse.")
    return stored


def test_no_public_note_is_added_until_the_text_is_shown_again(hidden):
    doors = {
        f"/api/v1/forecasts/{hidden.pk}/notes/": {"text": "Ruder."},
        "/api/metaculus/comments/create/": {"on_post": hidden.question_id, "text": "Ruder."},
    }
    author = api(account("ann"))
    for path, body in doors.items():
        assert "Abuse." in str(errors(author.post(path, body | {"is_private": False}), 403))
        assert author.post(path, body | {"is_private": True}).status_code == 201
    show_text(hidden)
    for path, body in doors.items():
        assert author.post(path, body | {"is_private": False}).status_code == 201


def test_the_author_is_told_for_a_week_and_always_beside_the_forecast(client, hidden):
    def told_on():
        return [path for path in ("/", "/t/cup/questions/", sealed) if "Abuse." in client.get(path).text]

    sealed = hidden.question.get_absolute_url()
    client.force_login(account("bo"))
    assert told_on() == []
    client.force_login(account("ann"))
    assert told_on() == ["/", "/t/cup/questions/", sealed]
    with time_machine.travel(days(8)):
        assert told_on() == [sealed]
    show_text(hidden)
    assert told_on() == []


def test_a_bots_owner_is_told(client, cup):
    hide_text(forecast(create_bot(account("ann"), "annbot"), ask(cup), 0.9, rationale="Rude."), "Abuse.")
    client.force_login(account("ann"))
    assert "Abuse." in client.get("/").text
