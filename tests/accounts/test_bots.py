from accounts.services.bots import create_bot
from tests.harness.factories import account, api, ask, forecast
from tests.harness.forms import form_in


def test_a_new_token_acts_as_the_new_bot(db, client):
    client.force_login(account("ann"))
    page = client.post("/accounts/me/", {"username": "oracle", "create_bot": ""}, follow=True)
    assert f'value="{account("oracle").pk}" selected' in page.text


def test_a_renamed_bot_keeps_its_name_where_it_has_forecast(cup, client):
    bot = create_bot(account("ann"), "oracel")
    entered = forecast(bot, ask(cup), 0.7).participant
    client.force_login(account("ann"))
    opened = form_in(client.get(f"/accounts/me/bots/{bot.pk}/"))
    assert "reserved" in client.post(f"/accounts/me/bots/{bot.pk}/", opened | {"username": "Crowd"}).text
    client.post(f"/accounts/me/bots/{bot.pk}/", opened | {"username": "oracle"})
    for each in (bot, entered):
        each.refresh_from_db()
    assert (bot.username, entered.name) == ("oracle", "oracel")


def test_a_retired_bot_stops_and_makes_way_only_in_new_tournaments(cup, client):
    first, second = (create_bot(account("ann"), name) for name in ("first", "second"))
    question, as_first = ask(cup), api(first)
    forecast(first, question, 0.7)
    client.force_login(account("ann"))
    client.post(f"/accounts/me/bots/{first.pk}/", {"retire": ""})
    second.refresh_from_db()
    assert (as_first.get("/api/v1/forecasts/").status_code, second.is_primary_bot) == (401, True)
    assert forecast(second, question, 0.9).participant.is_secondary_bot
