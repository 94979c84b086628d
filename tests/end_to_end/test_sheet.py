"""To forecast, on a phone whose connection is slow."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.harness.instance import PASSWORD
from tests.harness.pages import assert_accessible, sign_up, strict_page

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True}
SLOW = {"offline": False, "latency": 200, "downloadThroughput": -1, "uploadThroughput": -1}
QUESTIONS = [
    {"title": "Rain?"},
    {"title": "Match?", "type": "categorical", "options": ["home", "draw", "away"]},
    {"title": "Guests?", "type": "numeric", "baseline": [0, 100]},
    {"title": "Snow?"},
    {"title": "Hail?"},
]


@pytest.fixture(scope="module")
def admin(site):
    admin = site.client("admin", admin=True)
    admin.create("tournaments/", {"slug": "cup", "public": True})
    admin.create("tournaments/cup/questions/", [each | {"closes_at": "2900-01-01"} for each in QUESTIONS])
    return admin


@contextmanager
def phone_of(name, browser, site, **options):
    with strict_page(browser, site, **PHONE, **options) as page:
        page.goto("/accounts/signup/?next=/t/cup/forecast/")
        sign_up(page, name)
        page.wait_for_url("**/t/cup/forecast/")
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", SLOW)
        yield page


def fill(page, title, *values, reasoning=""):
    card = page.locator("article", has=page.get_by_role("heading", name=title))
    for number, value in enumerate(values):
        card.get_by_role("textbox").nth(number).fill(value)
    if reasoning:
        card.get_by_text("Add your reasoning").click()
        card.get_by_label("Reasoning").fill(reasoning)
    return card


def submit(card):
    card.get_by_role("button", name="Submit forecast").tap()


def shows(element, text):
    expect(element).to_contain_text(text, timeout=30_000)


def stored_by(page):
    forecasts = page.request.get("/accounts/me/data.json").json()["forecasts"]
    return [(each["question"]["title"], each["forecast"], each["rationale"]) for each in forecasts]


def test_cards_save_in_place_and_the_others_keep_their_text(site, admin, browser):
    with phone_of("ann", browser, site) as page:
        bar, snow = page.locator(".sheet-bar"), fill(page, "Snow?", reasoning="Cold enough.")
        snow.get_by_role("slider").fill("35")
        expect(snow.get_by_role("textbox").first).to_have_value("35")
        rain = fill(page, "Rain?", "12.35")
        rain.get_by_role("button", name="Submit forecast").dblclick()
        shows(rain, "Saved: 12.35%")
        shows(bar, "4 left 1 not saved")
        for value in ("60", "12.35"):
            submit(fill(page, "Rain?", value))
            shows(rain, f"Saved: {value}%")

        match = fill(page, "Match?", "50", "30", "10")
        shows(match, "Total 90%: 10% still to give")
        submit(match)
        shows(match, "add up to 90%")
        expect(match.locator(".errorlist")).to_be_in_viewport(ratio=1)
        expect(bar.get_by_text("1 to check")).to_be_in_viewport()
        assert_accessible(page)
        fill(page, "Match?", "60").get_by_role("textbox").first.press("Enter")
        expect(fill(page, "Guests?").get_by_role("textbox").first).to_be_focused(timeout=30_000)

        fill(page, "Guests?", "30", "10")
        bar.get_by_role("button", name="Submit all").dblclick()
        shows(page.locator("main"), "cannot be less than the number before it")
        expect(page.locator(".errorlist")).to_be_in_viewport(ratio=1)
        assert stored_by(page) == [
            *(("Rain?", [value], "") for value in (0.1235, 0.6, 0.1235)),
            ("Match?", [0.6, 0.3, 0.1], ""),
            ("Snow?", [0.35], "Cold enough."),
        ]


def test_neither_a_lost_reply_nor_an_expired_sign_in_loses_a_word(site, admin, browser):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    with phone_of("bo", browser, site) as page:
        rain = fill(page, "Rain?", "70", reasoning="Clouds.")
        page.route("**/forecast/", lose_the_reply, times=1)
        submit(rain)
        shows(rain, "No reply came")
        submit(rain)
        shows(rain, "Saved: 70%")

        fill(page, "Snow?", "20", reasoning="Too warm.")
        page.context.clear_cookies(name="sessionid")
        submit(fill(page, "Hail?", "5"))
        page.locator("[name=login]").fill("bo")
        expect(page.get_by_text("Your sign-in had expired")).to_have_count(1)
        page.locator("[name=password]").fill(PASSWORD)
        page.get_by_role("button", name="Sign In").click()
        page.get_by_role("button", name="Send it as bo").click()
        shows(page.locator("main"), "Saved 2 forecasts")
        assert stored_by(page) == [("Rain?", [0.7], "Clouds."), ("Snow?", [0.2], "Too warm."), ("Hail?", [0.05], "")]


def test_without_javascript_any_submit_stores_every_good_card(site, admin, browser):
    with phone_of("cy", browser, site, java_script_enabled=False) as page:
        fill(page, "Match?", "50", "30", "10", reasoning="Home form.")
        fill(page, "Hail?", "5")
        submit(fill(page, "Rain?", "70"))
        shows(page.locator("main"), "Saved 2 forecasts")
        expect(page.locator(".errorlist")).to_be_in_viewport()
        expect(fill(page, "Match?").get_by_label("Reasoning")).to_have_value("Home form.")
        assert stored_by(page) == [("Rain?", [0.7], ""), ("Hail?", [0.05], "")]


def test_leaving_unsaved_text_asks_first_and_saving_it_does_not(site, admin, browser):
    def stay(dialog):
        dialog.dismiss()

    def asks_before_leaving(page):
        page.once("dialog", stay)
        with page.expect_event("dialog") as asked:
            page.get_by_role("link", name="Account").click(no_wait_after=True)
        assert asked.value.type == "beforeunload"

    with phone_of("di", browser, site) as page:
        page.get_by_role("link", name="Match?").click()
        page.wait_for_url("**/q/*/")
        for number, value in enumerate(["50", "30", "10"]):
            page.get_by_role("textbox").nth(number).fill(value)
        asks_before_leaving(page)
        submit(page)
        shows(page.locator("main"), "add up to 90%")
        page.wait_for_load_state()
        asks_before_leaving(page)
        page.get_by_role("textbox").first.fill("60")
        # A question asked now would be answered "stay", and nothing would be saved.
        page.on("dialog", stay)
        submit(page)
        shows(page.locator("main"), "Saved for")
        page.remove_listener("dialog", stay)

        page.get_by_role("link", name="Journal").click()
        page.get_by_label("Claim").fill("The offer is accepted")
        page.wait_for_load_state()
        asks_before_leaving(page)
        expect(page.get_by_label("Claim")).to_have_value("The offer is accepted")


def test_questions_that_have_gone_are_not_called_answered(site, admin, browser):
    admin.create("tournaments/", {"slug": "brief", "public": True})
    admin.create("tournaments/brief/questions/", {"title": "Fog?", "closes_at": "2900-01-01"})
    with phone_of("ed", browser, site) as page:
        page.goto("/t/brief/forecast/")
        admin.patch("tournaments/brief/", json={"entry": "invited"}).raise_for_status()
        submit(fill(page, "Fog?", "5"))
        shows(page.locator(".sheet-bar"), "0 left 1 to check")
