"""Starting a benchmark, previewing its pool, and dismissing a round's error."""

import re
from datetime import timedelta

import pytest

from markets.models import PoolPreview, Tournament
from markets.people.model_entrants import enter_models
from markets.rounds import api as rounds_api
from markets.rounds import pool_previews
from markets.rounds.forms import RuleForm
from markets.rounds.rules import checked_rule, request_round, state_rule
from markets.venues.connectors import VENUES
from tests.harness.benchmarks import run_scheduler, stock
from tests.harness.factories import account, api, ask

NEW = "/new/benchmark/"


@pytest.fixture
def browsing(client, organiser):
    client.force_login(organiser)
    return client


def filled(**typed):
    return RuleForm().initial | {"title": "Bench", "slug": "bench", "public": "yes", "timezone": "UTC"} | typed


def requests_sent(venues):
    return sum(len(venues.requests(venue)) for venue in VENUES)


@pytest.mark.parametrize("page", [NEW, "/t/cup/manage/rule/"])
def test_the_worker_searches_for_a_preview_and_the_form_keeps_what_was_typed(cup, venues, browsing, page):
    stock(venues, 2, topics=["sport"])
    venues.fail("kalshi", 503)
    waiting = browsing.post(page, filled(preview="", topics="sport, chess", count=3), follow=True)
    assert (requests_sent(venues), waiting.has_header("Refresh")) == (0, True)
    address = waiting.redirect_chain[-1][0]
    assert 'value="sport, chess"' in browsing.get(f"{address}&edit").text
    run_scheduler()
    shown = browsing.get(address)
    assert not shown.has_header("Refresh")
    for words in ("4 markets meet", "would ask 3", "Kalshi could not be", "topic “chess”", 'value="sport, chess"'):
        assert words in shown.text
    assert ('value="Bench"' in shown.text, Tournament.objects.count(), cup.round_rules.count()) == (page == NEW, 1, 0)


def test_a_program_that_outwaits_a_preview_sends_it_again(cup, venues, organiser, monkeypatch):
    monkeypatch.setattr(rounds_api, "PREVIEW_WAIT_SECONDS", 0)
    own, path = api(organiser), "/api/v1/tournaments/cup/rule/preview/"
    for first in (1, 2):
        stock(venues, 1, first)
        sent = requests_sent(venues)
        assert [own.post(path, {"count": 4}).status_code for _ in range(2)] == [202, 202]
        assert (requests_sent(venues), PoolPreview.objects.filter(result__isnull=True).count()) == (sent, 1)
        run_scheduler()
        preview = own.post(path, {"count": 4}).json()
        assert (len(preview["markets"]), preview["round_size"]) == (3 * first, min(3 * first, 4))
    assert not cup.rounds.exists()


def test_previews_take_turns_outlive_a_lost_task_and_expire(venues, browsing, clock):
    addresses = [browsing.post(NEW, filled(preview="", count=count)).url for count in (1, 2, 3)]
    assert [len(list(pool_previews.PREVIEWS.claim())) for _ in range(2)] == [2, 0]
    clock.shift(timedelta(minutes=31))
    for _ in range(2):
        run_scheduler()
    assert all("0 markets meet" in browsing.get(address).text for address in addresses)
    clock.shift(timedelta(hours=1))
    run_scheduler()
    assert not PoolPreview.objects.exists()
    assert all("has expired" in browsing.get(address).text for address in (addresses[0], f"{NEW}?preview=x"))


def test_a_dismissed_error_stays_away_until_it_changes(cup, venues, browsing, clock):
    def shown():
        return browsing.get("/t/cup/manage/").text.count("could not be opened")

    venues.fail("kalshi", 503)
    state_rule(cup, checked_rule(venues=["kalshi"]))
    request_round(cup, ["https://manifold.markets/someone/nothing"])
    run_scheduler()
    assert shown() == 2
    for round in cup.rounds.all():
        browsing.post(f"/t/cup/manage/rounds/{round.pk}/dismiss/")
    clock.shift(timedelta(hours=1))
    run_scheduler()
    assert (shown(), [(each.name, each.failures) for each in cup.rounds.all()]) == (0, [("1", 2)])
    venues.fail("kalshi", 500)
    clock.shift(timedelta(hours=1))
    run_scheduler()
    assert shown() == 1


def forecast_status(sender, slug="bench"):
    key = Tournament.objects.get(slug=slug).questions.first().key
    return sender.post(f"/api/v1/tournaments/{slug}/forecasts/", [{"key": key, "forecast": 0.6}]).status_code


@pytest.mark.parametrize(("typed", "strangers_status"), [({}, 403), ({"entry": "open"}, 201)])
def test_the_form_enters_the_models_before_anyone_can_forecast(venues, browsing, typed, strangers_status):
    stock(venues, 1)
    page = browsing.post(NEW, filled(models="small\nlarge", **typed), follow=True).text
    run_scheduler()
    assert forecast_status(api(account("stranger"))) == strangers_status
    tokens = re.search(r'id="tokens"[^>]*>(.*?)</pre>', page, re.DOTALL)[1].split()
    assert (tokens[1::2], Tournament.objects.get().models_compete) == (["small", "large"], True)
    model = api()
    model.credentials(HTTP_AUTHORIZATION=f"Bearer {tokens[0]}")
    assert forecast_status(model) == 201


def test_a_refused_model_starts_nothing_and_models_can_come_later(venues, browsing):
    assert "is taken in this tournament" in browsing.post(NEW, filled(models="twin\ntwin")).text
    assert not Tournament.objects.exists()
    assert "Enter your models" in browsing.post(NEW, filled(), follow=True).text
    assert Tournament.objects.get().entry == "invited"


@pytest.mark.parametrize("way", ["rule", "round", "command"])
@pytest.mark.parametrize(("chosen", "entry"), [({}, "invited"), ({"entry": "open"}, "open")])
def test_a_program_s_new_benchmark_is_by_invitation_unless_it_says_otherwise(
    venues, organiser, command, monkeypatch, way, chosen, entry
):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    own, path = api(organiser), "/api/v1/tournaments/bench/"
    own.post("/api/v1/tournaments/", {"slug": "bench", "public": True} | chosen)
    if way == "rule":
        own.put(f"{path}rule/", {})
    elif way == "round":
        own.post(f"{path}rounds/", {"addresses": ["https://manifold.markets/someone/rain"]})
    else:
        assert ("by invitation" in command("rounds", "rule", "bench").out) == (entry == "invited")
    assert own.get(path).json()["entry"] == entry


@pytest.mark.parametrize("having", ["questions", "models", "chosen"])
def test_entry_is_left_alone_where_it_is_in_use_or_was_chosen(cup, organiser, having):
    if having == "questions":
        ask(cup)
    elif having == "models":
        enter_models(cup, organiser, [{"name": "small"}])
    else:
        api(organiser).patch("/api/v1/tournaments/cup/", {"entry": "open"})
    state_rule(cup, checked_rule(venues=["kalshi"]))
    assert Tournament.objects.get().entry == "open"
