"""Forecasters, organisers and journal keepers, in a real browser."""

import re
import subprocess

from playwright.sync_api import expect

from tests.harness.instance import Client
from tests.harness.pages import assert_accessible, sign_in, sign_up, strict_page


def test_a_forecaster_from_sign_up_to_their_name_on_the_board(site, browser):
    admin = site.client("admin", admin=True)
    admin.create("tournaments/", {"slug": "open", "public": True})
    kinds = [
        {"title": "Rain?"},
        {"title": "Match?", "type": "categorical", "options": ["home", "away"]},
        {"title": "Guests?", "type": "numeric", "baseline": [0, 100]},
    ]
    asked = admin.create("tournaments/open/questions/", [kind | {"closes_at": "2900-01-01T12:00Z"} for kind in kinds])
    with strict_page(browser, site, timezone_id="Asia/Tokyo") as page:
        page.goto("/t/open/")
        page.get_by_role("link", name="Forecast", exact=True).click()
        page.get_by_role("link", name="sign up", exact=True).click()
        sign_up(page, "dana")
        expect(page.locator("time").first).to_contain_text("1 Jan 2900, 21:00")
        assert_accessible(page)
        for values in (["80"], ["80", "30"], ["80", "20"], ["10", "30"]):
            form = page.locator("article:not(:has([data-state=saved]))").first
            for number, value in enumerate(values):
                form.locator(f"[name$=value{number}]").fill(value)
            form.get_by_role("button", name="Submit forecast").click()
            expect(page.get_by_text("Saving…")).to_have_count(0)
            if values == ["80", "30"]:
                expect(page.locator(".errorlist")).to_contain_text("add up to 110%")
                assert_accessible(page)
        page.reload()
        expect(page.locator("main")).to_contain_text("Nothing is waiting for you")
        for question, outcome in zip(asked, ["yes", "home", 20], strict=True):
            body = {"outcome": outcome, "known_at": "now", "evidence": "Seen."}
            admin.create(f"questions/{question['id']}/resolutions/", body)
        admin.current_board("open"), admin.current_board("open", "wis-window")
        page.goto("/t/open/")
        expect(page.get_by_role("row", name="dana")).to_contain_text("0.0400")
        page.get_by_role("link", name="dana").click()
        expect(page.locator("main")).to_contain_text("1 of 1")

        page.get_by_role("link", name="Account").click()
        page.get_by_label("Token name").fill("laptop")
        page.get_by_role("button", name="Create token").dblclick()
        expect(page.locator("#secret")).to_be_visible()
        assert_accessible(page)
        secret, curl = page.locator("#secret").inner_text(), page.locator("#curl").inner_text()
        assert '"count":3' in subprocess.run(curl, shell=True, capture_output=True, text=True).stdout
        page.reload()
        expect(page.locator("main")).not_to_contain_text(secret)
        page.get_by_role("button", name="Revoke").click()
        expect(page.locator("main")).not_to_contain_text(secret)
        assert Client(site.url, secret).get("forecasts/").status_code == 401


def test_an_organiser_starts_a_private_tournament_and_an_invited_member_joins(site, browser):
    site.client("teacher", admin=True)
    site.set_password("teacher")
    with strict_page(browser, site, timezone_id="Europe/Paris") as page:
        sign_in(page, "teacher")
        page.get_by_role("link", name="New tournament").click()
        page.get_by_label("Title").fill("Our class")
        page.get_by_label("Address").fill("our-class")
        assert_accessible(page)
        page.get_by_role("button", name="Create, and add questions").click()
        page.get_by_label("Question:").fill("Will it snow?")
        page.get_by_label("Deadline").fill("2900-01-01")
        assert_accessible(page)
        page.get_by_role("button", name="Save and invite people").click()
        expect(page.get_by_role("status").last).to_contain_text("until 1 Jan 2900, 23:59 CET")
        assert_accessible(page)
        link = page.locator("#invitation").inner_text()
    with strict_page(browser, site, java_script_enabled=False) as page:
        assert page.goto("/t/our-class/").status == 404
        page.goto(link)
        page.get_by_role("link", name="Sign up to join").click()
        sign_up(page, "pupil")
        page.get_by_label("Chance of yes").fill("7")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Will it snow?”: 7%")


def test_a_journal(site, browser):
    with strict_page(browser, site, timezone_id="Pacific/Honolulu") as page:
        page.goto("/accounts/signup/?next=/journal/")
        assert_accessible(page)
        sign_up(page, "keeper")
        page.get_by_label("Claim").fill("The offer is accepted")
        page.get_by_label("Probability").fill("90")
        page.get_by_label("Base rate").fill("70")
        page.get_by_label("Due date").fill("2900-01-01")
        page.get_by_label("Reasoning").fill("They sounded keen.")
        page.get_by_role("button", name="Add to journal").click()
        expect(page.locator("time").last).to_have_attribute("datetime", "2900-01-02T09:59:59.999999Z")
        page.get_by_role("button", name="It did not").click()
        page.get_by_text("Add a review note").click()
        page.get_by_label("Review note").fill("Keen is not signed.")
        page.get_by_role("button", name="Save note").click()
        expect(page.locator("article blockquote").last).to_contain_text("Keen is not signed.")
        assert_accessible(page)
        page.get_by_role("link", name="My report card").click()
        expect(page.locator("main")).to_be_visible()
        card = page.url
        site.client("keeper").current_board(re.search("journal-[0-9a-f]+", card)[0])
        page.reload()
        for text in ("0.8100", "0.4900", "90–100%", "They sounded keen."):
            expect(page.locator("main")).to_contain_text(text)
    site.client("operator", admin=True)
    site.set_password("operator")
    with strict_page(browser, site) as page:
        sign_in(page, "operator")
        assert page.goto(card).status == 404
