import csv
import hashlib
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from markets.domain.errors import Conflict, Refused
from markets.models import PriceLookup
from markets.people.participants import add_member
from markets.questions.amendments import amend
from markets.questions.asking import delete_question, update_question
from markets.rounds import opening as rounds
from markets.rounds.rules import checked_rule, request_round, state_rule, stop_rounds
from markets.venues.connectors import VENUES
from markets.venues.connectors.outbound import FetchError
from markets.venues.sources import drafts_from_market
from tests.harness.benchmarks import poll_sources, run_scheduler, stock
from tests.harness.bundles import OWN_KEY, bundle_of, files_in, load, repacked
from tests.harness.factories import account, api, ask, column, days, errors, forecast, rescored

HOUR = timedelta(hours=1)


def start(tournament, **terms):
    stated = state_rule(tournament, checked_rule(**{"venues": list(VENUES)} | terms))
    run_scheduler()
    return stated


def asked(tournament, **where):
    return set(tournament.questions.filter(**where).values_list("key", flat=True))


def test_a_round_asks_the_first_markets_by_hash_with_few_from_one_event(cup, venues):
    plain = stock(venues, 4)
    family = [venues.add("kalshi", f"KXWHO-27-{name}", volume=5000, event="KXWHO-27") for name in "ABCDE"]
    venues.add("polymarket", 90, volume=10)
    venues.add("polymarket", 91, volume=5000, price=0.99)
    venues.add("polymarket", 92, volume=5000, settles_at=days(60))
    venues.add("polymarket", 93, volume=5000, settles_at=days(1.5))
    stated = start(cup, count=13, per_event=2)

    round = cup.rounds.get()
    assert {each.market for each in round.candidates} == {market.key for market in plain + family}
    order = sorted(plain + family, key=lambda each: hashlib.sha256(f"{stated.seed}:1:{each.key}".encode()).hexdigest())
    surplus = [market for market in order if market in family][2:]
    assert asked(cup) == {market.key for market in [each for each in order if each not in surplus][:13]}
    question = cup.questions.filter(key__contains="KXWHO").first()
    assert (question.baseline, question.group) == ([0.5], "kalshi:KXWHO-27")
    assert {"round:1", "venue:kalshi"} <= set(question.tags)
    assert 24 * HOUR <= question.closes_at - question.opens_at < 24.02 * HOUR
    assert (question.closes_at.second, question.closes_at.microsecond, question.due_at) == (0, 0, family[0].settles_at)
    assert [(board.title, board.is_primary) for board in cup.boards.all()] == [
        ("Against the market", True),
        ("Log loss and growth", False),
    ]


def test_rounds_keep_their_schedule_and_never_repeat_a_market(cup, venues, clock):
    stock(venues, 3, settles_at=days(29))
    stated = start(cup, count=3, every_days=2)
    run_scheduler()
    assert cup.rounds.count() == 1
    clock.shift(timedelta(days=7))
    for _ in range(2):
        run_scheduler()
    assert [each.scheduled_at - stated.first_round_at for each in cup.rounds.all()] == [timedelta(days=6), timedelta(0)]
    assert len(asked(cup)) == 6
    stop_rounds(cup)
    clock.shift(timedelta(days=7))
    run_scheduler()
    assert cup.rounds.count() == 2


def test_a_draw_cannot_be_rolled_again(cup, venues):
    stock(venues, 3)
    first = state_rule(cup, checked_rule(venues=list(VENUES), count=2), "tomorrow")
    assert state_rule(cup, first.rule) == first
    second = state_rule(cup, checked_rule(venues=list(VENUES), count=3))
    assert (second.number, second.seed, second.next_round_at) == (2, first.seed, first.next_round_at)
    request_round(cup)
    run_scheduler()
    assert [(each.name, each.chosen) for each in cup.rounds.all()] == [("hand-1", "by_hand")]
    question = cup.questions.first()
    with pytest.raises(Conflict):
        delete_question(question)
    with pytest.raises(Conflict):
        update_question(question, published=False)


def test_a_retry_reuses_the_pool_and_a_repeated_task_doubles_nothing(cup, venues, clock, monkeypatch, client):
    markets = stock(venues, 2)

    def refuse(listing):
        raise FetchError("It answered with HTTP 429.", 429, 3600)

    with monkeypatch.context() as patch:
        patch.setattr(VENUES["manifold"], "details", refuse)
        start(cup)
    round = cup.rounds.get()
    assert (round.status, round.pool_size, asked(cup)) == ("retrying", 6, set())
    assert api().get("/api/v1/tournaments/cup/rounds/").json()["results"] == []
    client.force_login(account("organiser"))
    assert all("HTTP 429" in client.get(page).text for page in ("/t/cup/rounds/", "/t/cup/manage/"))

    stock(venues, 2, first=10)
    stop_rounds(cup)
    clock.shift(HOUR / 2)
    run_scheduler()
    assert asked(cup) == set()
    clock.shift(HOUR)
    run_scheduler()
    rounds.open_round(round.pk)
    assert asked(cup) == {market.key for market in markets}
    assert cup.rounds.get().closes_at - timezone.now() > 23.9 * HOUR


def test_a_venue_that_stays_down_is_left_out_in_public(cup, venues, clock, verify):
    stock(venues, 2)
    venues.fail("kalshi", 500)
    start(cup)
    assert (cup.rounds.get().error, asked(cup)) == ("Kalshi: It answered with HTTP 500.", set())
    clock.shift(7 * HOUR)
    run_scheduler()
    assert len(asked(cup)) == 4
    assert "Round 1 went without Kalshi" in verify(bundle_of(cup)).out


def test_a_draft_cannot_take_a_market_out_of_the_draw_unseen(cup, venues, verify):
    unwanted, *others = stock(venues, 1)
    [draft] = drafts_from_market(cup, unwanted.url)
    start(cup)
    delete_question(draft)
    assert (cup.rounds.get().pool_size, asked(cup)) == (3, {market.key for market in others})
    assert f"Round 1 went without {unwanted.key}" in verify(bundle_of(cup)).out


def test_details_that_never_come_do_not_hold_up_every_round(cup, venues, clock, monkeypatch):
    def refuse(listing):
        raise FetchError("It answered with HTTP 403.", 403)

    markets = stock(venues, 2)
    monkeypatch.setattr(VENUES["manifold"], "details", refuse)
    start(cup)
    assert asked(cup) == set()
    clock.shift(7 * HOUR)
    run_scheduler()
    assert asked(cup) == {market.key for market in markets}


def test_loosening_a_rule_that_found_nothing_opens_the_round_at_once(cup, venues):
    stock(venues, 1)
    start(cup, min_volume=1e9)
    start(cup)
    assert (cup.rounds.get().name, len(asked(cup))) == ("1", 3)


def test_sending_back_an_edited_rule_opens_no_extra_round(cup, venues, organiser):
    stock(venues, 2)
    start(cup, count=2)
    own, path = api(organiser), "/api/v1/tournaments/cup/rule/"
    stated = own.get(path).json()
    edited = own.put(path, stated | {"count": 3}).json()
    run_scheduler()
    assert (edited["count"], edited["next_round_at"], cup.rounds.count()) == (3, stated["next_round_at"], 1)


def test_an_empty_pool_is_tried_again(cup, venues, clock):
    start(cup)
    assert "No market" in cup.rounds.get().error
    stock(venues, 1)
    clock.shift(timedelta(days=7, hours=1))
    run_scheduler()
    assert (cup.rounds.get().name, len(asked(cup))) == ("1", 3)


def test_copying_the_live_price_gains_nothing_even_after_an_outage(cup, venues, clock, verify):
    *priced, unpriced = [*stock(venues, 1), venues.add("polymarket", 77, volume=5000)]
    add_member(cup, account("copier"))
    start(cup)
    poll_sources()
    clock.shift(23.9 * HOUR)
    for market in priced:
        venues.set_price(market.venue, market.id, 0.8)
    for question in cup.questions.all():
        forecast("copier", question, 0.8)
    earlier = bundle_of(cup)
    clock.shift(HOUR)
    for market in [*priced, unpriced]:
        venues.set_price(market.venue, market.id, 0.97)
        venues.settle(market.venue, market.id, "yes", at=days(1))
    venues.forget_history("polymarket", 77)
    clock.shift(timedelta(days=3))
    poll_sources()
    assert rescored(cup)["questions"]["scored"] == 0
    venues.fail("kalshi", 503, times=1)
    for _ in range(8):
        run_scheduler()
        clock.shift(6 * HOUR)

    board = rescored(cup)
    assert board["questions"] == {"scored": 3, "excluded": [{"question": unpriced.key, "reason": "no_price"}]}
    assert board["baseline"]["score"] == pytest.approx(0.04)
    assert (column(board, "difference"), column(board, "distance")) == (pytest.approx({"copier": 0}),) * 2
    assert (board["imported"], PriceLookup.objects.count()) == (False, 0)
    checked = verify(bundle_of(cup), since=earlier)
    assert (checked.status, checked.out.count("gained the market's price of 0.8, with the claimed time")) == (0, 3)
    copy, _ = load(bundle_of(cup), "copy")
    assert rescored(copy)["entries"][0]["score"] == board["entries"][0]["score"]


def test_an_extension_moves_the_price_too(cup, venues, clock, verify):
    market = venues.add("manifold", "m1", volume=5000)
    start(cup)
    question = cup.questions.get()
    amend(question, None, "The models were down.", days(2).isoformat())
    venues.set_price("manifold", market.id, 0.7, at=days(1.5))
    for _ in range(2):
        clock.shift(26 * HOUR)
        run_scheduler()
    assert [each.stated for each in question.forecasts.all()] == [(0.7,)]
    assert verify(bundle_of(cup)).status == 0


def test_a_round_from_addresses_says_what_it_left_out(cup, venues, organiser):
    wanted = [*stock(venues, 1), venues.add("kalshi", "KXSOON-27-Y", settles_at=days(0.5))]
    addresses = [market.url for market in wanted] + ["https://manifold.markets/someone/nothing"]
    client, path = api(organiser), "/api/v1/tournaments/cup/rounds/"
    assert "example.org" in errors(client.post(path, {"addresses": ["https://example.org/a"]}))["addresses"]
    assert client.post(path, {"addresses": addresses, "closes_at": "tomorrow"}).status_code == 202
    assert client.post(path, {"addresses": addresses}).status_code == 409
    run_scheduler()
    [round] = api().get(path).json()["results"]
    assert (round["hand_picked"], round["chosen"], round["status"], round["questions"]) == (
        True,
        "addresses",
        "open",
        3,
    )
    assert sorted(round["left_out"]) == [wanted[-1].title, addresses[-1]]
    assert api().get(f"/api/v1/tournaments/cup/questions/?round={round['id']}").json()["count"] == 3

    client.post(path, {"addresses": addresses[:1]})
    run_scheduler()
    again = client.get(path).json()["results"][0]
    assert (again["status"], "already asks it" in again["error"]) == ("failed", True)


def test_the_rule_through_the_api(cup, venues, organiser, client):
    stock(venues, 2)
    own, path = api(organiser), "/api/v1/tournaments/cup/rule/"
    for name, value in {"venues": [], "count": 0, "max_price": 95, "settles_within_days": 2, "seed": "a"}.items():
        assert name in errors(own.put(path, {name: value}))
    stated = own.put(path, {"count": 4}).json()
    assert own.put(path, stated).json() == api().get(path).json() == stated
    run_scheduler()
    rows = list(csv.DictReader(client.get(f"/t/cup/rounds/{cup.rounds.get().pk}/pool.csv").text.splitlines()))
    assert [row["asked"] for row in rows] == ["yes"] * 4 + ["no"] * 2
    assert stated["seed"] in client.get("/t/cup/rounds/").text
    assert (own.delete(path).status_code, own.get(path).status_code) == (204, 404)


def test_rounds_leave_a_tournaments_own_boards_alone(cup, venues):
    ask(cup)
    start(cup)
    assert (cup.boards.count(), cup.boards.get(is_primary=True).reference) == (5, None)
    with pytest.raises(Refused, match="shorter than"):
        checked_rule(venues=["kalshi"], every_days=0.0001)


def swap_seed(record):
    record["rules"][0]["seed"] = "0" * 32


def drop_from_pool(record):
    round = record["rounds"][0]
    round["pool"] = [each for each in round["pool"] if each["market"] != round["questions"][0]]


def slip_into_pool(record):
    record["rounds"][0]["pool"][0]["volume"] = 1


def move_off_schedule(record):
    record["rounds"][0]["scheduled_at"] = days(0.1).isoformat()


def drop_round(record):
    record["rounds"].clear()


def trim_pool(record):
    round = record["rounds"][0]
    round["pool"] = [each for each in round["pool"] if each["market"] in round["questions"]]


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (swap_seed, "not the ones that its draw gives"),
        (drop_from_pool, "not the ones that its draw gives"),
        (slip_into_pool, "does not meet its rule"),
        (move_off_schedule, "not its turn"),
        (drop_round, "disagree on the act round_opened"),
        (trim_pool, "changed or removed"),
    ],
)
def test_verify_repeats_the_draw(cup, venues, verify, tamper, message):
    stock(venues, 12)
    start(cup, count=8)
    honest = bundle_of(cup)
    assert "Rounds whose draw was repeated from the recorded pool: 1." in verify(honest).out
    files = files_in(honest)
    record = json.loads(files["rounds.json"])
    tamper(record)
    forged = repacked(files | {"rounds.json": json.dumps(record).encode()}, OWN_KEY)
    checked = verify(forged, since=repacked(files, OWN_KEY))
    assert (checked.status, message in checked.err) == (1, True), checked.err


def test_verify_lists_a_new_rule_and_a_hand_picked_round(cup, venues, verify):
    stock(venues, 2)
    start(cup, count=2)
    earlier = bundle_of(cup)
    start(cup, count=3)
    request_round(cup)
    run_scheduler()
    out = verify(bundle_of(cup), since=earlier).out
    assert all(words in out for words in ("Rule 1 of the rounds was ended", "draw 3 markets", "hand-1 was hand-picked"))


def test_the_queue_warns_before_a_question_drops_off_the_primary_board(cup, venues, client, organiser):
    market = venues.add("kalshi", "KXEARLY-27-Y", volume=5000)
    start(cup)
    question = cup.questions.get()
    question.connected_source.auto_confirm = False
    question.connected_source.save()
    venues.settle("kalshi", market.id, "yes")
    poll_sources()
    client.force_login(organiser)
    page = client.post("/admin/scoring/queuedquestion/", {"action": "review", "_selected_action": question.pk}).text
    assert all(
        words in page for words in ("leaves 1 of these out", "Left out of the primary board", "closes it for good")
    )


@pytest.mark.parametrize("comes_back", [True, False])
def test_an_empty_history_is_asked_for_again_but_not_for_long(cup, venues, clock, comes_back):
    market = venues.add("polymarket", 1, volume=5000, price=0.3)
    start(cup)
    history = market.history
    market.history = [(days(99), 0.3)]
    clock.shift(timedelta(days=3))
    for hour in range(16):
        run_scheduler()
        if hour == 4:
            assert PriceLookup.objects.get().error.startswith("Polymarket: ")
            market.history = history if comes_back else market.history
        clock.shift(HOUR)
    assert not PriceLookup.objects.exists()
    assert [each.stated for each in cup.questions.get().forecasts.all()] == ([(0.3,)] if comes_back else [])
