"""A class is invited by mail and looked after, on a phone with a slow connection."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.harness.instance import instance_in
from tests.harness.mail_server import MailServer
from tests.harness.pages import assert_accessible, sign_in, sign_up, strict_page
from tests.harness.services import wait_until

CLASS = "Name\tE-mail\tStudent ID\tTeam\nAnn Müller\tann.mueller@school.example\t007\tRed\nBo Li\tbo@school\t008\tBlue"
SLOW = {"offline": False, "latency": 120, "downloadThroughput": -1, "uploadThroughput": -1}


@contextmanager
def phone(browser, site):
    with strict_page(browser, site, viewport={"width": 375, "height": 667}, has_touch=True) as page:
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", SLOW)
        yield page


def invite_the_class(page):
    page.goto("/t/class/manage/")
    page.get_by_role("button", name="Let only invited people forecast").click()
    page.get_by_role("link", name="Add a roster").click()
    page.get_by_label("Paste a list").fill(CLASS)
    page.get_by_role("button", name="Add to the roster").click()
    expect(page.get_by_text("row 3: 'bo@school' is not an email address")).to_be_in_viewport()
    expect(page.get_by_label("Paste a list")).to_have_value(CLASS)
    page.get_by_label("Paste a list").fill(CLASS.replace("bo@school", "bo@school.example"))
    page.get_by_role("button", name="Add to the roster").click()
    page.get_by_role("button", name="Email 2 unsent invitations").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Emailing 2 invitations")
    assert_accessible(page)


def test_from_a_pasted_roster_to_a_removal(tmp_path, browser):
    with (
        MailServer() as mail,
        instance_in(tmp_path, EMAIL_URL=f"smtp://127.0.0.1:{mail.port}", BRIERBOARD_SWEEP_SECONDS="1") as site,
    ):
        site.start()
        admin = site.client("teacher", admin=True)
        site.set_password("teacher")
        admin.create("tournaments/", {"slug": "class", "title": "Class 4b", "public": True})
        question = admin.create("tournaments/class/questions/", {"title": "Snow?", "closes_at": "2900-01-01"})
        asked = f"/t/class/q/{question['id']}/"
        with phone(browser, site) as teacher, phone(browser, site) as pupil:
            sign_in(teacher, "teacher")
            invite_the_class(teacher)

            pupil.goto(f"/accounts/signup/?next={asked}")
            sign_up(pupil, "annie")
            expect(pupil.locator("#forecast")).to_contain_text("Only people who are invited")
            wait_until(lambda: len(mail.inbox) == 2, "the worker to send the invitations")
            pupil.goto(re.search(r"http\S+", mail.inbox[0].get_content())[0])
            pupil.get_by_role("button", name="Join as annie").dblclick()
            expect(pupil.get_by_text("You have joined Class 4b")).to_be_visible()
            pupil.get_by_label("Chance of yes").first.fill("70")
            pupil.keyboard.press("Enter")
            wait_until(lambda: admin.everything(f"questions/{question['id']}/forecasts/"), "the forecast")

            teacher.reload()
            expect(teacher.get_by_role("row", name="Ann Müller")).to_contain_text("007")
            teacher.get_by_role("link", name="annie").click()
            teacher.get_by_role("link", name="Remove from the tournament").click()
            teacher.get_by_label("Reason for removing").fill("Changed schools.")
            teacher.get_by_role("button", name="Remove").dblclick()
            expect(teacher.get_by_role("row", name="annie")).to_contain_text("Removed")
            assert_accessible(teacher)

            pupil.goto(asked)
            expect(pupil.locator("#forecast")).to_contain_text("An organiser removed you")
            pupil.goto("/t/class/")
            expect(pupil.locator(".message", has_text="was removed")).to_contain_text("Changed schools.")
            pupil.get_by_role("link", name="Changes").click()
            assert_accessible(pupil)
            expect(pupil.locator("blockquote")).to_have_text("Changed schools.")
        assert len(mail.inbox) == 2
