from playwright.sync_api import expect

from tests.harness.instance import PASSWORD


def test_submit_over_http_resolve_in_a_browser_and_the_worker_changes_the_page(site, browser):
    admin, alice = site.client("admin", admin=True), site.client("alice")
    site.set_password("admin")
    admin.create("tournaments/", {"slug": "cup", "public": True})
    terms = {"title": "Will it rain?", "criteria": "Any rain at all.", "closes_at": "tomorrow"}
    question = admin.create("tournaments/cup/questions/", terms)
    alice.create("forecasts/", {"question": question["id"], "forecast": 0.8})
    reader, page = browser.new_page(), browser.new_page()
    reader.goto(f"{site.url}/t/cup/")
    expect(reader.locator("main")).not_to_contain_text("alice")

    page.goto(f"{site.url}/admin/markets/question/")
    page.get_by_label("Username").fill("admin")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Resolve", exact=True).click()
    expect(page.locator("#content")).to_contain_text("Any rain at all.")
    page.get_by_label("Yes", exact=True).check()
    page.get_by_label("When did it become knowable?").fill("now")
    page.get_by_label("On what evidence?").fill("The gauge shows 4 mm.")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#content")).to_contain_text("0 of 1 forecast will be too late")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".messagelist")).to_contain_text("being rescored")

    alice.current_board("cup")
    reader.reload()
    expect(reader.get_by_role("row", name="alice")).to_contain_text("0.0400")
