"""From a pasted address to a board against the market, through the scheduler and both workers."""

import json
import time

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.harness.instance import instance_in
from tests.harness.mock_server import MockServer
from tests.harness.pages import sign_in, strict_page
from tests.harness.services import wait_until
from tests.harness.venue_replies import PAGES, REPLIES


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    with MockServer() as server:
        environment = {f"BRIERBOARD_{venue.upper()}_API": server.url for venue in REPLIES}
        environment |= {"BRIERBOARD_POLL_SECONDS": "0.5", "BRIERBOARD_SWEEP_SECONDS": "0.5"}
        with instance_in(tmp_path_factory.mktemp("site"), BRIERBOARD_ALLOW_HOSTS=server.url[7:], **environment) as site:
            site.start()
            admin, alice = site.client("admin", admin=True), site.client("alice")
            site.set_password("admin")
            # A source that hangs throughout must hold up none of the others.
            server.replies = {"/hang": lambda handler: time.sleep(30), "/hook": {}}
            admin.create("tournaments/", {"slug": "stuck"})
            admin.create("tournaments/stuck/questions/", {"title": "Stuck?", "closes_at": "2900-01-01"})
            site.python(
                f"Source.objects.create(question=Question.objects.get(), kind='json', url='{server.url}/hang', "
                "expression='x', read_from='2020-01-01T00:00Z')"
            )
            yield site, server, admin, alice


@pytest.mark.parametrize("venue", REPLIES)
@pytest.mark.on_postgresql
def test_who_beats_the_market(connected, browser, venue):
    site, server, admin, alice = connected
    server.replies |= REPLIES[venue](0.4)
    admin.create("tournaments/", {"slug": venue, "public": True})
    with strict_page(browser, site) as page:
        sign_in(page, "admin")
        page.goto("/admin/markets/webhook/add/")
        page.get_by_label("Tournament").select_option(label=venue)
        page.get_by_label("Address").fill(f"{server.url}/hook")
        page.get_by_role("button", name="Save", exact=True).click()
        page.goto(f"/t/{venue}/manage/")
        page.get_by_role("link", name="From a market").click()
        page.get_by_label("The market's address").fill(PAGES[venue])
        page.get_by_role("button", name="Draft the question").click()
        page.get_by_label("Published").check()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator(".messagelist")).to_contain_text("changed successfully")
        [question] = alice.get(f"tournaments/{venue}/questions/").json()["results"]

        def prices():
            return [each["forecast"] for each in admin.get(f"questions/{question['id']}/forecasts/").json()["results"]]

        wait_until(lambda: prices() == [0.4], "the first price")
        server.replies |= REPLIES[venue](0.6)
        wait_until(lambda: prices() == [0.4, 0.6], "the second price")
        alice.create("forecasts/", {"question": question["id"], "forecast": 0.9})
        server.replies |= REPLIES[venue](settled_at=timezone.now())
        wait_until(
            lambda: page.goto("/admin/scoring/queuedquestion/") and page.get_by_text("Proposes").count(), "a proposal"
        )
        page.locator("#action-toggle").check()
        page.locator("select[name=action]").select_option("review")
        page.get_by_role("button", name="Go").click()
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator(".messagelist")).to_contain_text("yes")

    board = alice.current_board(venue, "brier-window-2")
    [entry] = board["entries"]
    assert (board["rules"]["reference"], board["after_the_fact"]) == ("Market price", False)
    assert 0.16 < board["baseline"]["score"] < 0.36
    assert (entry["own_score"], entry["skill"]) == pytest.approx(
        (0.01, 1 - entry["score"] / board["baseline"]["score"])
    )

    def events():
        sent = [json.loads(request.body) for request in server.requests if request.path == "/hook"]
        return {event["type"] for event in sent if event["tournament"] == venue}

    wait_until(lambda: events() == {"question.opened", "question.resolved", "board.published"}, "the webhooks")
