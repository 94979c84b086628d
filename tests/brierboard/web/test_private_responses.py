"""What a browser or a proxy may keep."""

import shutil

import pytest
from playwright.sync_api import Error, expect

from accounts.services.tokens import issue_token
from tests.conftest import CHROMIUM_NAMES
from tests.harness.factories import account, ask, forecast, rescored, settle
from tests.harness.pages import sign_in, strict_page
from tests.harness.services import wait_until

API_BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"
PAGES = ["/", "/journal/", "/forecast/", "/accounts/me/", "/accounts/email/", "/admin/", "/t/cup/manage/", "/missing/"]
BOARDS = ["/t/cup/", "/t/cup/b/primary/embed/", API_BOARD]
DOWNLOADS = ["/accounts/me/data.json", "/t/cup/audit.zip", "/t/cup/b/primary/board.csv", "/t/cup/resolutions.atom"]


@pytest.fixture
def scored_cup(cup):
    question = ask(cup)
    forecast("alice", question, 0.8)
    settle(question)
    rescored(cup)


def may_be_stored(response):
    return "no-store" not in response.get("Cache-Control", "")


def test_nothing_sent_to_a_signed_in_reader_may_be_stored(client, organiser, scored_cup):
    client.force_login(organiser)
    assert [path for path in PAGES + BOARDS + DOWNLOADS if may_be_stored(client.get(path))] == []


@pytest.mark.parametrize("path", ["/api/v1/journal/", "/api/v1/forecasts/", "/api/metaculus/users/me/", API_BOARD])
def test_nothing_sent_to_a_token_may_be_stored(client, scored_cup, path):
    response = client.get(path, headers={"Authorization": f"Bearer {issue_token(account('alice'), 'script')}"})
    assert response.status_code == 200
    assert not may_be_stored(response)


def test_a_token_can_still_poll_a_board(client, scored_cup):
    bearer = {"Authorization": f"Bearer {issue_token(account('alice'), 'script')}"}
    unchanged = client.get(API_BOARD, headers=bearer | {"If-None-Match": client.get(API_BOARD, headers=bearer)["ETag"]})
    assert unchanged.status_code == 304
    assert not may_be_stored(unchanged)


@pytest.mark.parametrize("path", BOARDS)
def test_a_stranger_keeps_a_public_board_for_one_query(
    client, scored_cup, path, django_assert_max_num_queries, stopped_clock
):
    client.get(path)
    # On PostgreSQL the one query goes straight to the driver, where Django does not count it.
    with django_assert_max_num_queries(1):
        assert client.get(path)["Cache-Control"] == "private, no-cache"


def test_a_signed_in_reader_keeps_the_style_sheets(client, organiser):
    client.force_login(organiser)
    response = client.get("/static/brierboard/site.css")
    assert response.status_code == 200
    assert may_be_stored(response)


@pytest.fixture
def everyday_browser(browser):
    """Playwright turns off the back-forward cache, which people's own browsers have on."""
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)))
    return browser.browser_type.launch(executable_path=path, ignore_default_args=["--disable-back-forward-cache"])


def go_back(page, steps, until):
    """Playwright's own go_back waits for a load, which a page restored from the cache never has."""
    page.evaluate(f"history.go(-{steps})")
    wait_until(lambda: page.evaluate(until), until, seconds=30, ignoring=Error)


def test_back_after_signing_out_shows_no_journal(site, everyday_browser):
    site.client("dana").create("journal/", {"claim": "Dear diary", "forecast": 0.7, "due": "2900-01-01"})
    site.set_password("dana")
    with strict_page(everyday_browser, site) as page:
        page.goto("/")
        page.evaluate("window.wasKept = true")
        page.get_by_role("link", name="Sign in").click()
        expect(page.locator("h1")).to_have_text("Sign In")
        # A public page comes back alive, which shows that the cache is on.
        go_back(page, 1, until="window.wasKept")

        sign_in(page, "dana")
        page.get_by_role("link", name="Journal").click()
        expect(page.locator("main")).to_contain_text("Dear diary")
        page.get_by_role("link", name="Account").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("main")).to_contain_text("You have signed out")
        go_back(page, 2, until="location.href.includes('/journal/') && document.readyState == 'complete'")
        shown = page.evaluate("document.body.innerText")
        assert "Dear diary" not in shown
        assert "Sign In" in shown
