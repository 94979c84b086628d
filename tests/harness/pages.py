"""A browser page that fails the test on any script error, policy violation or request to another host."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe

from tests.harness.instance import PASSWORD


@contextmanager
def strict_page(browser, site, **options):
    page, problems = browser.new_context(base_url=site.url, **options).new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith((site.url, "data:")) or problems.append(request.url))
    yield page
    assert problems == []


def sign_up(page, name):
    page.locator("[name=username]").fill(name)
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill(PASSWORD)
    page.get_by_role("button", name="Sign Up").click()


def sign_in(page, name):
    page.goto("/accounts/login/")
    page.locator("[name=login]").fill(name)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in violations] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
