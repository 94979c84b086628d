import pytest
import time_machine

from markets.people.naming import hide_name
from markets.tournaments.running import update_tournament
from scoring.pipeline import publishing
from tests.harness.factories import account, ask, days, forecast, rescored, settle

PATHS = ["/t/cup/", "/api/v1/tournaments/cup/leaderboards/primary/"]


@pytest.fixture
def question(cup):
    question = ask(cup)
    forecast("alice", question, 0.8)
    settle(question)
    rescored(cup)
    return question


@pytest.mark.parametrize("path", PATHS)
def test_an_unchanged_board_costs_one_query_and_no_body(
    client, question, path, django_assert_max_num_queries, stopped_clock
):
    first = client.get(path)
    with django_assert_max_num_queries(2):
        assert client.get(path).content == first.content
        assert client.get(path, headers={"If-None-Match": first["ETag"]}).status_code == 304


@pytest.mark.parametrize("path", PATHS)
def test_every_change_shows_at_once(client, cup, question, path):
    tags = [client.get(path)["ETag"]]
    for change in (
        lambda: settle(question, "no"),
        lambda: rescored(cup),
        lambda: hide_name(cup.participants.get(name="alice")),
    ):
        change()
        response = client.get(path, headers={"If-None-Match": tags[-1]})
        assert response.status_code == 200
        tags.append(response["ETag"])
    assert "0.64" in response.text
    assert "alice" not in response.text
    update_tournament(cup, public=False)
    assert client.get(path).status_code == 404


def test_what_a_signed_in_reader_saw_is_not_served_to_strangers(client, organiser, question):
    client.force_login(organiser)
    assert "/t/cup/manage/" in client.get("/t/cup/").text
    client.cookies.clear()
    assert "/t/cup/manage/" not in client.get("/t/cup/").text


def test_signed_in_readers_share_a_page_that_is_neither_a_strangers_nor_an_organisers(
    client, organiser, question, django_assert_max_num_queries, stopped_clock
):
    def page_for(user, most_queries=100):
        client.force_login(user)
        with django_assert_max_num_queries(most_queries):
            return client.get("/t/cup/").text

    assert "Sign in" in client.get("/t/cup/").text
    shared = page_for(account("alice"))
    assert ("Sign in" in shared, "/manage/" in shared, "csrf" in shared) == (False, False, False)
    for user in (organiser, account("root", is_superuser=True)):
        assert "/t/cup/manage/" in page_for(user)
    assert page_for(account("bob"), most_queries=3) == shared


def test_the_latest_versions_are_kept_and_the_last_of_the_latest_days(cup, question, monkeypatch):
    monkeypatch.setattr(publishing, "RECENT_VERSIONS", 2)
    monkeypatch.setattr(publishing, "DAILY_VERSIONS", 3)
    for day in range(1, 5):
        with time_machine.travel(days(day).replace(hour=12)):
            for outcome in ("no", "annulled", "yes"):
                settle(question, outcome)
                rescored(cup)
    assert list(cup.boards.get(is_primary=True).versions.values_list("number", flat=True)) == [13, 12, 10, 7]
