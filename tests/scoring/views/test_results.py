"""The results page, the organiser's spreadsheet, and downloads with a token."""

import csv
import html
import io
import re

import pytest
import time_machine
from openpyxl import load_workbook

from markets.domain.rounds import Rule
from markets.people.participants import add_member
from markets.questions.resolutions import resolve
from markets.rounds.rules import state_rule
from markets.tournaments.running import finish_tournament, update_tournament
from tests.harness.factories import account, api, ask, days, forecast, rescored, settle
from tests.harness.teams import join, play

RESULTS, SHEET = "/t/cup/results/", "/t/cup/manage/results"


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as clock:
        yield clock


def preview(client, path=RESULTS):
    tags = re.findall(r'property="og:(\w+)" content="([^"]*)"', client.get(path).text)
    return {name: html.unescape(content) for name, content in tags}


@pytest.mark.parametrize(("count", "verdict"), [(2, "too few questions to mean much"), (20, "the lead is real")])
def test_the_winner_comes_with_the_boards_own_verdict(cup, clock, client, count, verdict):
    update_tournament(cup, planned_questions=count)
    for _ in range(count):
        play(cup, clock, ann=0.95, bo=0.2, organiser=1)
    rescored(cup)
    assert client.get(RESULTS).url == "/t/cup/"
    finish_tournament(cup)
    awaited = client.get(RESULTS)
    assert ("being worked out" in awaited.text, "ann" in awaited.text, awaited["Refresh"]) == (True, False, "3")
    rescored(cup)
    shared = preview(client)
    assert (shared["title"], shared["url"]) == ("The Cup: ann wins", f"http://testserver{RESULTS}")
    assert shared["description"] == preview(client, "/t/cup/")["description"]
    assert verdict in shared["description"]
    assert re.findall(r'/f/\d+/">(\w+)', client.get(RESULTS).text) == ["ann", "bo"]


def test_a_tie_a_dispute_and_an_empty_board_crown_nobody_falsely(cup, organiser, clock, client):
    first = play(cup, clock, ann=0.9, bo=0.9, cy=0.1)
    second = play(cup, clock, ann=0.9, bo=0.8, cy=0.1)
    finish_tournament(cup)
    for question, outcome, title in [
        (second, "disputed", "ann and bo share first place, for now"),
        (second, "annulled", "ann and bo share first place"),
        (first, "annulled", "There is no winner"),
    ]:
        question.refresh_from_db()
        resolve(question, organiser, outcome, "", "On reflection.")
        rescored(cup)
        assert preview(client)["title"] == f"The Cup: {title}"


def test_a_tournament_of_ranges_is_decided_by_its_numeric_board(cup, clock, client):
    join(cup, ann="Red")
    question = ask(cup, type="numeric", baseline=[0, 100])
    forecast("ann", question, 40, 60)
    clock.shift(3600)
    settle(question, "50")
    rescored(finish_tournament(cup))
    assert preview(client)["title"] == "The Cup: ann wins"
    assert "<b>Red</b>" in client.get(RESULTS).text


@pytest.fixture
def classroom(cup, clock):
    join(cup, ann="Red", quiet="Red")
    add_member(cup, account("guest", email="private@example.org"))
    ann, quiet = (cup.participants.get(name=name) for name in ("ann", "quiet"))
    cup.roster.create(external_id="007", name="=SUM(A1)", email="ann@example.org", participant=ann)
    cup.roster.create(external_id="12345678901234567890", name="Zoë\x0b", participant=quiet)
    cup.roster.create(external_id="1E5", email="away@example.org", team="Blue")
    play(cup, clock, ann=0.9, guest=0.6)
    rescored(cup)


def test_the_spreadsheet_has_everyone_invited_or_taking_part(cup, organiser, classroom):
    def rows(query=""):
        return list(csv.DictReader(io.StringIO(api(organiser).get(f"{SHEET}.csv{query}").content.decode("utf-8-sig"))))

    assert {row["final"] for row in rows()} == {"no"}
    rescored(finish_tournament(cup))
    shown = ("id", "email", "forecaster", "status", "rank", "team", "team_rank", "final")
    assert [tuple(row[name] for name in shown) for row in rows()] == [
        ("007", "ann@example.org", "ann", "Ranked", "1", "Red", "1", "yes"),
        ("12345678901234567890", "", "quiet", "No scored forecast", "", "Red", "1", "yes"),
        ("1E5", "away@example.org", "", "Never joined", "", "Blue", "", "yes"),
        ("", "", "guest", "Ranked", "2", "", "", "yes"),
        ("", "", "organiser", "Organiser, not competing", "", "", "", "yes"),
    ]
    ann = rows()[0]
    assert (ann["name"], float(ann["score"]), float(ann["team_score"])) == pytest.approx(("'=SUM(A1)", 0.01, 0.13))
    assert float(rows("?board=log-window")[0]["score"]) == pytest.approx(0.10536, abs=1e-5)


def test_the_workbook_keeps_ids_and_formulas_as_text(organiser, classroom):
    workbook = load_workbook(io.BytesIO(api(organiser).get(f"{SHEET}.xlsx").content), data_only=True)
    header, *rows = map(list, workbook["Results"].values)
    assert [row[:2] for row in rows[:3]] == [["007", "=SUM(A1)"], ["12345678901234567890", "Zoë\ufffd"], ["1E5", None]]
    assert rows[0][header.index("score")] == pytest.approx(0.01)


def test_a_token_fetches_what_its_owner_may_see(cup, organiser, classroom, client, settings):
    state_rule(cup, Rule(("kalshi",)))
    rescored(update_tournament(cup, public=False))
    downloads = [f"/t/cup/b/primary/{name}" for name in ("board.csv", "board.json", "teams.csv")] + ["/t/cup/audit.zip"]
    times = dict.fromkeys(["scheduled_at", "opens_at", "closes_at"], days(1))
    drawn = cup.rounds.create(number=1, is_hand_picked=False, rule=cup.round_rules.get(), **times)
    downloads.append(f"/t/cup/rounds/{drawn.pk}/pool.csv")
    visitors = [api(organiser), api(account("ann")), api(account("outsider")), api()]
    for path in [*downloads, f"{SHEET}.csv", f"{SHEET}.xlsx"]:
        as_member = 200 if path in downloads else 404
        assert [visitor.get(path).status_code for visitor in visitors] == [200, as_member, 404, 404]
        assert visitors[0].get(path)["Cache-Control"] == "private, no-store"
        assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    client.force_login(organiser)
    assert client.get(downloads[0], headers={"Authorization": "Basic cHJveHk="}).status_code == 200
    settings.API_REQUESTS_PER_MINUTE = 1
    assert visitors[0].get(downloads[0]).status_code == 429
