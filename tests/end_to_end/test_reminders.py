"""Reminders and a chat, through real workers, on a phone."""

import json
import os
import re
import signal

from playwright.sync_api import expect

from tests.harness.factories import days
from tests.harness.instance import PASSWORD, instance_in
from tests.harness.mail_server import MailServer
from tests.harness.mock_server import MockServer
from tests.harness.pages import assert_accessible, sign_in, strict_page
from tests.harness.services import wait_until

PHONE = {"width": 375, "height": 700}
SET_UP = f"""
from allauth.account.models import EmailAddress
from markets.tournaments.running import create_tournament
from accounts.services.tokens import issue_token
ann = User.objects.create_user("ann", "ann@example.org", "{PASSWORD}", is_staff=True)
EmailAddress.objects.create(user=ann, email=ann.email, primary=True)
create_tournament(ann, slug="cup", title="The Cup", organisers_compete=True)
print(issue_token(ann, "test"))
"""


def test_a_digest_survives_a_crash_unrepeated_and_a_chat_that_is_gone_shows(tmp_path, browser):
    with MailServer() as mail, MockServer() as chat, instance_in(tmp_path) as site:
        site.environment |= {
            "EMAIL_URL": f"smtp://127.0.0.1:{mail.port}",
            "BRIERBOARD_URL": site.url,
            "BRIERBOARD_ALLOW_HOSTS": f"127.0.0.1:{chat.server_port}",
            "BRIERBOARD_SWEEP_SECONDS": "0.5",
            "BRIERBOARD_REMINDER_SECONDS": "0.5",
            "WEB_CONCURRENCY": "1",
        }
        site.start("serve", "--only", "web")
        site.spawn("serve", "--only", "scheduler")
        worker = site.spawn("serve", "--only", "worker")
        api = site.client_with(site.python(SET_UP).strip())
        chat.replies = {"/hook": {}}

        def ask(title):
            api.create("tournaments/cup/questions/", {"title": title, "closes_at": days(1).isoformat()})

        with strict_page(browser, site, viewport=PHONE) as page:
            sign_in(page, "ann")
            page.goto("/admin/markets/webhook/add/")
            page.get_by_label("Tournament").select_option(label="The Cup")
            page.get_by_label("Address").fill(f"{chat.url}/hook")
            page.get_by_label("Format").select_option(label="Discord")
            page.get_by_role("button", name="Save", exact=True).click()
            expect(page.get_by_text("On, as Discord")).to_be_visible()
            wait_until(lambda: chat.requests, "the greeting")
            chat.replies = {"/hook": (410, {}, b"")}
            ask("Will it rain?")
            wait_until(lambda: "was turned off" in page.goto("/t/cup/manage/").text(), "the webhook to be turned off")
            assert f"<{site.url}/t/cup/q/" in json.loads(chat.requests[1].body)["content"]

            page.goto("/accounts/me/")
            assert_accessible(page)
            page.get_by_role("button", name="Send me a link to confirm it").click()
            [confirmation] = wait_until(lambda: list(mail.inbox), "the link")
            mail.inbox.clear()
            mail.hangs_at = "receipt"
            page.goto(re.search(r"http://\S+", confirmation.get_content())[0])
            page.get_by_role("button", name="Confirm").click()
            expect(page.get_by_text("You have confirmed")).to_be_visible()

        [digest] = wait_until(lambda: list(mail.inbox), "the digest")
        os.killpg(worker.pid, signal.SIGKILL)
        mail.hangs_at = None
        site.spawn("serve", "--only", "worker")
        # In place of waiting a day.
        site.python("Subscription.objects.update(next_look_at='2020-01-01T00:00Z')")
        ask("Will it snow?")
        wait_until(lambda: len(mail.inbox) > 1, "the next digest")
        listed = [re.findall(r"\* (.*\?)", message.get_content()) for message in mail.inbox]
        assert listed == [["Will it rain?"], ["Will it snow?"]]

        with strict_page(browser, site, viewport=PHONE) as page:
            page.goto(digest["List-Unsubscribe"].strip(" <>"))
            assert_accessible(page)
            page.get_by_role("button", name="Stop reminders").click()
            expect(page.get_by_role("heading", name="Reminders are off")).to_be_visible()
            sign_in(page, "ann")
            page.goto("/accounts/me/")
            page.get_by_role("button", name="Turn reminders on").click()
            expect(page.locator("#reminders")).to_contain_text("They are on, and go to ann@example.org")
