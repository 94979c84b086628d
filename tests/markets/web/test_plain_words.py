"""Pages and errors speak as the forms do, and show dates as people write them."""

import html
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import User
from markets.domain.errors import Conflict
from markets.domain.phrases import edges_as_typed, outcome_as_typed
from markets.domain.terms import Terms
from markets.domain.times import iso, to_instant
from markets.domain.types.ordered import read_edges
from markets.domain.validity import read_outcome
from markets.models import Question, Tournament
from markets.people.invitations import accept_invitation
from markets.people.participants import add_member
from markets.tournaments.running import create_tournament, update_tournament
from scoring.services.boards import create_board
from tests.harness.factories import account, api, ask, days, errors, forecast, settle
from tests.harness.forms import Forms, form_in

NEW_QUESTION = "/t/cup/manage/questions/new/"
ZONES = st.sampled_from(["UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe"]).map(ZoneInfo)
MOMENTS = st.datetimes(datetime.fromisoformat("1800-01-01"), datetime.fromisoformat("2100-01-01"))


@pytest.fixture
def boss(client, organiser):
    client.force_login(organiser)
    return client


def sent(client, path, **typed):
    form = Forms(client.get(path).text).forms[-1]
    return html.unescape(client.post(path, form | typed, follow=True).text)


@given(ZONES, MOMENTS, st.sampled_from(["day", "minute", "exact"]), st.integers(-30, 30))
def test_a_date_reads_back_as_the_same_instant(zone, moment, precision, hours_to_edge):
    exact = moment.replace(tzinfo=UTC)
    choices = {"day": to_instant(moment.date(), "edges", zone), "minute": exact.replace(second=0, microsecond=0)}
    instant = choices.get(precision, exact)
    edges = sorted({instant, instant + timedelta(hours=hours_to_edge)})
    terms = Terms("when", type="ordered", edges=tuple(map(iso, edges)), zone=zone)
    assert tuple(read_edges(edges_as_typed(terms), zone)) == terms.edges
    assert read_outcome(terms, outcome_as_typed(terms, iso(instant))) == iso(instant)


def test_no_page_shows_a_date_as_it_is_stored(cup, boss):
    question = ask(update_tournament(cup, timezone="America/New_York"), type="ordered", edges=["2026-01-02"])
    change, copy = f"/admin/markets/question/{question.pk}/change/", f"{NEW_QUESTION}?copy={question.pk}"
    resolve = f"/admin/scoring/queuedquestion/{question.pk}/change/"
    assert form_in(boss.get(change))["edges"] == "2026-01-02"
    assert boss.post(change, form_in(boss.get(change))).status_code == 302
    assert Question.objects.get().edges == ["2026-01-03T04:59:59.999999Z"]
    forecast("ann", question, 0.5, 0.5)
    settle(question, "2026-01-02")
    question.proposals.create(outcome=question.outcome, summary="It came.", is_pending=True)
    lists = ["/admin/markets/question/", "/admin/scoring/queuedquestion/", "/t/cup/changes/"]
    for path in (change, copy, resolve, *lists, question.get_absolute_url(), "/t/cup/questions/"):
        page = boss.get(path).text
        assert "2026-01-03" not in page, path
        assert "2 Jan 2026" in page or "2026-01-02" in page, path


def test_the_roster_follows_set_teams(cup, boss):
    entry = cup.roster.create(name="Ann", team="Red", is_founder=True)
    accept_invitation(cup, entry.code, account("ann"))
    for team in ("Blue", ""):
        sent(boss, "/t/cup/manage/teams/", **{f"team-{cup.participants.get(name='ann').pk}": team})
        assert cup.roster.get().team == team


@pytest.mark.parametrize("path", [NEW_QUESTION, "/admin/markets/question/add/?of=cup"])
def test_errors_about_a_type_name_it_as_the_menu_does(cup, boss, path):
    typed = {"title": "Who wins?", "closes_at": "2900-01-01", "options": "Home, Draw, Away"}
    page = sent(boss, path, **typed)
    assert "“Yes or no” has no options. Choose “One of several options”" in page
    assert ">One of several options</option>" in page
    assert "Home | Draw | Away" in sent(boss, path, **typed, type="categorical")


@pytest.mark.parametrize("path", ["/new/", "/new/benchmark/", "/admin/markets/tournament/add/"])
@pytest.mark.parametrize(("address", "error"), [("cup", "is taken"), ("CUP", "is taken"), ("my cup", "no spaces")])
def test_an_address_is_called_an_address(cup, boss, path, address, error):
    page = sent(boss, path, title="Another", slug=address)
    assert (error in page, "Slug" in page, "“slug”" in page, Tournament.objects.count()) == (True, False, False, 1)


def test_addresses_that_differ_only_in_case_keep_working(cup, boss, organiser):
    Tournament.objects.filter(pk=create_tournament(organiser, slug="other", title="Loud").pk).update(slug="CUP")
    change = f"/admin/markets/tournament/{cup.pk}/change/"
    assert "Slug" not in boss.get(change).text
    assert boss.post(change, form_in(boss.get(change)) | {"title": "Quiet"}).status_code == 302
    assert ("Quiet" in boss.get("/t/cup/").text, "Loud" in boss.get("/t/CUP/").text) == (True, True)


def test_add_board_offers_only_its_tournaments_people(cup, boss, organiser):
    ann = add_member(cup, account("ann"))
    add_member(create_tournament(organiser, slug="other", title="Other"), account("stranger"))
    add = "/admin/scoring/board/add/"
    assert "stranger" not in boss.get(add).text
    page = boss.get(f"{add}?_changelist_filters=of%3Dcup").text
    assert (">ann<" in page, "stranger" in page, "Slug" in page) == (True, False, False)
    sent(boss, add, tournament=cup.pk, reference=ann.pk)
    assert cup.boards.filter(reference=ann).exists()


def test_the_api_names_a_closed_question_by_its_wording(cup):
    question = ask(cup, closes_at=days(-1))
    response = api(account("ann")).post("/api/v1/forecasts/", {"question": question.pk, "forecast": 0.5}, format="json")
    assert errors(response, 409) == {"question": "“Will it rain?” no longer takes forecasts."}
    assert response.json()["errors"][0]["code"] == "closed"


def test_an_account_is_deleted_whatever_the_case_of_its_name(db, client):
    client.force_login(account("ann"))
    client.post("/accounts/me/delete/", {"username": "Ann "})
    assert not User.objects.filter(username="ann").exists()


def test_a_boards_address_differs_from_the_others_in_more_than_capitals(cup):
    with pytest.raises(Conflict, match="is taken"):
        create_board(cup, slug="Brier-Window")
