from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from tests.harness.instance import Instance
from tests.harness.pages import assert_accessible, strict_page

pytestmark = pytest.mark.on_sqlite


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("demo")) as instance:
        instance.start("demo")
        yield instance


def test_a_reader_without_javascript(demo, browser):
    with strict_page(browser, demo, java_script_enabled=False) as page:
        page.goto("/")
        page.get_by_role("link", name="The Brierton Cup").click()
        expect(page.locator(".headline")).to_contain_text("leads")
        expect(page.locator("small.up").first).to_be_visible()
        page.get_by_label("Humans or bots").select_option("bots")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator(".standings tbody tr:not(.reference)")).to_have_count(4)
        page.get_by_label("Find a forecaster").fill("WREN")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="bot-wren").click()
        expect(page.get_by_role("img", name="Reliability diagram").first).to_be_visible()
        page.get_by_role("link", name="Compare with someone").click()
        page.get_by_label("Second forecaster").fill("noisy-wren")
        page.get_by_role("button", name="Compare").click()
        expect(page.locator(".headline")).to_contain_text("bot-wren beats noisy-wren")
        page.locator("tbody a").first.click()
        expect(page.get_by_role("img", name="Forecasts over time")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_public_pages_are_accessible_and_fit(demo, browser, scheme, width):
    api, board = demo.client(), "/t/brierton/b/brier-window/"
    entrant = api.current_board("brierton")["entries"][0]["entrant"]
    keys = ["rain-5", "match-6", "catch-5", "rain-33"]
    ids = [api.get(f"tournaments/brierton/questions/?key={key}").json()["results"][0]["id"] for key in keys]
    paths = ["/", "/t/brierton/", "/t/brierton/questions/", "/t/brierton/rules/", "/accounts/login/", "/nowhere/"]
    paths += [
        f"{board}{rest}"
        for rest in ("embed/", "topics/", "?tag=economy", "crowd/", "versions/", "compare/?a=bot-wren&b=late-wren")
    ]
    paths += [f"{board}f/{entrant}/", "/t/brierton/b/wis-window/", f"/t/brierton/b/wis-window/f/{entrant}/"]
    paths += [f"{board}lead-times/", "/t/market-bench/", "/t/market-bench/b/primary/topics/?by=lead"]
    with strict_page(browser, demo, color_scheme=scheme, viewport={"width": width, "height": 800}) as page:
        for path in [*paths, *(f"/t/brierton/q/{each}/" for each in ids)]:
            response = page.goto(path)
            assert response.status == (404 if path == "/nowhere/" else 200)
            assert "default-src 'none'" in response.headers["content-security-policy"]
            assert "unsafe" not in response.headers["content-security-policy"]
            assert_accessible(page)


def test_on_a_phone_nothing_that_matters_is_off_screen(demo, browser):
    entrant = demo.client().current_board("brierton")["entries"][0]["entrant"]
    with strict_page(browser, demo, viewport={"width": 340, "height": 760}) as page:
        page.goto("/t/brierton/b/wis-window/")
        expect(page.locator(".pills [aria-current]")).to_be_in_viewport(ratio=1)
        assert 'height="760"' in page.locator("pre").text_content()
        page.goto("/t/brierton/b/brier-window/embed/")
        expect(page.get_by_text("Top 10 of 36")).to_be_in_viewport(ratio=1)
        expect(page.locator("tbody tr").last).to_be_in_viewport(ratio=0.95)
        page.goto(f"/t/brierton/b/brier-window/f/{entrant}/")
        page.get_by_text("how the score adds up").click()
        assert page.evaluate(
            "[...document.querySelectorAll('.scroll')].every(each => each.scrollWidth <= each.clientWidth)"
        )


def test_long_names_leave_the_scores_on_a_phones_screen(browser, tmp_path):
    reference, tag = "R" * 150, "t" * 100
    says = {"L" * 150: 0.9, reference: 0.6} | {f"person{n}": 0.8 for n in range(10)}
    rows = "".join(f"{name},q{n},{forecast}\n" for name, forecast in says.items() for n in range(2))
    (tmp_path / "f.csv").write_text(f"forecaster,question,forecast\n{rows}")
    (tmp_path / "q.csv").write_text(f"question,outcome,tags\nq0,yes,{tag}\nq1,yes,{tag}\n")
    files = [tmp_path / "f.csv", "--questions", tmp_path / "q.csv"]
    with Instance(tmp_path) as site:
        site.start()
        site.run("import", *files, "--tournament", "cup", "--public", "--reference", reference)
        entrant = site.client().current_board("cup")["entries"][0]["entrant"]
        with strict_page(browser, site, viewport={"width": 360, "height": 760}) as page:
            for rest in ("", f"f/{entrant}/", "topics/", "embed/"):
                page.goto(f"/t/cup/b/primary/{rest}")
                assert page.evaluate(
                    "[...document.querySelectorAll('html, .scroll')].every(box => box.scrollWidth <= box.clientWidth)"
                ), rest
            expect(page.locator("tbody tr").nth(9)).to_be_in_viewport(ratio=0.95)


def test_the_offline_report_names_its_tournament_and_opens_its_cards(demo, browser, command, tmp_path):
    bundle = requests.get(f"{demo.url}/t/class-contest/audit.zip", timeout=60)
    (tmp_path / "b.zip").write_bytes(bundle.content)
    command("score", tmp_path / "b.zip", "--html", tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text("Class contest Simulated data")
    board = page.locator("table").first
    names = board.locator("th[scope=row]").all_inner_texts()
    linked = board.locator("th[scope=row] a").all_inner_texts()
    # The page stops at 1 MB, so only the highest ranked have a card to link to.
    assert len(linked) > len(names) / 2
    assert linked == [name.split()[0] for name in names[: len(linked)]]
    expect(page.get_by_text("brierboard publish writes them all")).to_be_visible()
    shown = page.get_by_role("heading", name="Report card: ")
    for name in linked:
        expect(shown).to_have_text([f"Report card: {linked[0]}"])
        board.get_by_role("link", name=name, exact=True).click()
        expect(shown).to_have_text([f"Report card: {name}"])
        expect(shown).to_be_in_viewport()
        page.get_by_role("link", name="Back to the board").click()


def test_a_published_site_works_from_disk_and_under_any_path(demo, browser, command, tmp_path):
    (tmp_path / "b.zip").write_bytes(requests.get(f"{demo.url}/t/class-contest/audit.zip", timeout=60).content)
    folder = tmp_path / "some/path"
    command("publish", tmp_path / "b.zip", "--out", folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as host:
        Thread(target=host.serve_forever, daemon=True).start()
        for url in (f"{folder.as_uri()}/", f"http://127.0.0.1:{host.server_port}/some/path/"):
            with strict_page(browser, SimpleNamespace(url=url), viewport={"width": 375, "height": 700}) as page:
                page.goto("index.html")
                assert page.locator(".headline").evaluate("card => getComputedStyle(card).borderLeftWidth") == "4px"
                page.get_by_role("link", name="noisy-wren").click()
                expect(page.get_by_role("heading", name="Report card: noisy-wren")).to_be_visible()
                assert_accessible(page)
                page.locator("h3 a").first.click()
                expect(page.get_by_role("heading", name="Forecasts", exact=True)).to_be_visible()
                page.get_by_role("link", name="Rules").click()
                assert_accessible(page)
        host.shutdown()


def test_the_api_browser_works_under_the_policy(demo, browser):
    with strict_page(browser, demo) as page:
        page.goto("/api/v1/docs/")
        expect(page.get_by_text("/api/v1/journal/").first).to_be_visible()


# Each word that is broken over two lines, and each name, star, label or verdict that is hidden or cut off.
UNREADABLE = """() => {
  const faults = [], range = document.createRange();
  const texts = document.createTreeWalker(document.querySelector("thead"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
    range.setStart(texts.currentNode, word.index);
    range.setEnd(texts.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) faults.push(word[0]);
  }
  for (const each of document.querySelectorAll("tbody :is(a, .star, .label, .said small)")) {
    const [box, cell] = [each, each.closest("th, td")].map(element => element.getBoundingClientRect());
    if (!box.width || box.right > Math.min(cell.right, innerWidth) + 1) faults.push(each.textContent);
  }
  return faults;
}"""


def test_the_embed_shows_long_names_with_their_stars_and_verdicts(browser, tmp_path):
    says = {f"anthropic/claude-sonnet-4-5-20250929-thinking-{n}k": 0.9 - n // 2 / 10 for n in range(10)}
    rows = "".join(f"{name},q{n},{chance + n % 3 / 100},yes\n" for name, chance in says.items() for n in range(60))
    (tmp_path / "f.csv").write_text(f"forecaster,question,forecast,outcome\n{rows}")
    with Instance(tmp_path) as site:
        site.start()
        site.run("import", tmp_path / "f.csv", "--tournament", "cup", "--public")
        site.client().current_board("cup")
        for width in (360, 650, 768):
            with strict_page(browser, site, viewport={"width": width, "height": 760}) as page:
                page.goto("/t/cup/b/primary/embed/")
                assert page.evaluate(UNREADABLE) == [], width
                expect(page.locator("tbody .star")).to_have_count(2)
                expect(page.get_by_text("beats the baseline by more than luck")).to_be_in_viewport(ratio=1)
                expect(page.get_by_role("link", name="thinking-9k")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [390, 1200])
def test_the_benchmark_leads_with_the_market_and_keeps_other_columns_a_click_away(demo, browser, width):
    with strict_page(browser, demo, java_script_enabled=False, viewport={"width": width, "height": 800}) as page:
        page.goto("/t/market-bench/")
        expect(page.locator(".headline h2")).to_contain_text("is proven to beat Market price")
        expect(page.locator(".headline")).to_contain_text("overconfident does not beat Market price, but improves it")
        distance = page.get_by_role("columnheader", name="Distance")
        expect(distance).to_be_hidden()
        page.get_by_label("Show all columns").check()
        expect(distance).to_be_visible()
