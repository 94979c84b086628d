"""What a thumb and a keyboard do to the boxes. `fill` and `tap` never scroll, so touches are sent as a phone would."""

import pytest
from playwright.sync_api import expect

from markets.domain.typed_numbers import AmbiguousNumber, read_number
from tests.harness.pages import assert_accessible, sign_in, strict_page

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
QUESTIONS = [
    {"title": "Rain?"},
    {"title": "Match?", "type": "categorical", "options": ["home", "draw", "away", "off"]},
    {"title": "Guests?", "type": "numeric", "baseline": [0, 5000], "unit": "guests"},
    *({"title": f"Day {number}?"} for number in range(5)),
]
SWIPES = {
    "a nudge up": [(0, -6), (0, -12)],
    "a short arc": [(-14, -3), (-22, -12), (-26, -22), (-27, -30)],
    "a wide arc": [(-30, -5), (-55, -25), (-70, -50), (-80, -78)],
    "straight up": [(0, -12 * step) for step in range(1, 11)],
    "slanting": [(-5 * step, -12 * step) for step in range(1, 11)],
    "down": [(2 * step, 12 * step) for step in range(1, 11)],
    "an arc that starts sideways": [(-12, -1), (-22, -4), *((-30, -15 * step) for step in range(1, 9))],
}


@pytest.fixture(scope="module")
def question_page(site):
    admin = site.client("admin", admin=True)
    admin.create("tournaments/", {"slug": "cup", "public": True})
    admin.create("tournaments/cup/questions/", [each | {"closes_at": "2900-01-01"} for each in QUESTIONS])
    site.client("ann"), site.set_password("ann")
    return f"/t/cup/q/{admin.everything('tournaments/cup/questions/')[0]['id']}/"


@pytest.fixture
def phone(site, browser, question_page):
    with strict_page(browser, site, **PHONE) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        sign_in(page, "ann")
        yield page
        page.context.close()


def touch(page, slider, share, moves=(), ending="touchEnd"):
    """Lands that far along the slider, and makes moves that are measured from there. Returns how far it scrolled."""
    slider.evaluate("slider => slider.scrollIntoView({ block: 'center' })")
    area, scrolled = slider.bounding_box(), page.evaluate("scrollY")
    x, y = area["x"] + area["width"] * share, area["y"] + area["height"] / 2
    screen = page.context.new_cdp_session(page)
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    # The thumb rests before it lifts, so that the page does not fly on.
    for right, down in [*moves, *moves[-1:] * 6]:
        screen.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x + right, "y": y + down}]})
        page.wait_for_timeout(20)
    screen.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})
    return page.evaluate("scrollY") - scrolled


def first_slider(page):
    return page.locator("input[data-slider]").first, page.get_by_role("slider").first


@pytest.mark.parametrize("path", ["/t/cup/forecast/", "question", "/journal/"])
def test_only_a_sideways_drag_or_a_finished_tap_changes_a_value(phone, question_page, path):
    phone.goto(question_page if path == "question" else path)
    box, slider = first_slider(phone)
    for typed in ("", "20,5"):
        box.fill(typed)
        for name, moves in SWIPES.items():
            touch(phone, slider, 0.8, moves)
            assert box.input_value() == typed, name
        touch(phone, slider, 0.8, ending="touchCancel")
        assert box.input_value() == typed
    touch(phone, slider, 0.2, [(20 * step, step) for step in range(1, 9)] + [(180, 9)])
    expect(box).to_have_value("100")
    touch(phone, slider, 0.5)
    expect(box).to_have_value("50")


def test_a_swipe_from_a_slider_scrolls_and_leaves_a_saved_card_saved(phone):
    phone.goto("/t/cup/forecast/")
    card = phone.locator("article", has_text="Day 0?")
    card.locator("input[data-slider]").fill("20")
    card.get_by_role("button", name="Submit forecast").tap()
    expect(card).to_contain_text("Saved: 20%")
    for moves in SWIPES.values():
        touch(phone, card.get_by_role("slider"), 0.8, moves)
    assert touch(phone, card.get_by_role("slider"), 0.8, SWIPES["straight up"]) > 50
    expect(card.locator(".answer")).to_have_attribute("data-state", "saved")


def test_a_mouse_clicks_and_drags(site, browser, question_page):
    with strict_page(browser, site) as page:
        sign_in(page, "ann")
        page.goto(question_page)
        box, slider = first_slider(page)
        slider.scroll_into_view_if_needed()
        area = slider.bounding_box()
        x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        page.mouse.click(x, y)
        expect(box).to_have_value("50")
        page.mouse.down()
        page.mouse.move(area["x"] - 30, y + 200, steps=5)
        page.mouse.up()
        page.mouse.move(x, y)
        expect(box).to_have_value("0")


def test_commas_and_blanks_are_stored_as_the_total_shows_them(phone):
    phone.goto("/t/cup/forecast/")
    for title, keys, saved in [
        ("Match?", ["67,5", "32,5%"], "home 67.5%, draw 32.5%, away 0%, off 0%"),
        ("Guests?", ["1,5", "3,000.5 guests"], "1.5 to 3,000.5 guests"),
    ]:
        card = phone.locator("article", has_text=title)
        for number, text in enumerate(keys):
            card.locator("input[data-slider]").nth(number).press_sequentially(text)
        expect(phone.locator(".total")).to_have_text("Total 100%")
        card.get_by_role("button", name="Submit forecast").tap()
        expect(card).to_contain_text(f"Saved: {saved}")
    assert_accessible(phone)


def test_the_script_reads_numbers_as_the_server_does(phone):
    phone.goto("/journal/")
    wholes = ["", "0", "2", "12", "1234", "1,234", "1.234", "1 234", "1’234", "1,234,567", "1.234.567", "1,23", "x"]
    endings = ["", ".", ",", ".5", ",5", ".125", ",125", ",500", "e3", "%", ",5 %"]
    texts = [sign + whole + ending for sign in ("", "−", " +") for whole in wholes for ending in endings]
    script = """async ([texts, isSmall]) => {
        const { readNumber } = await import(document.querySelector("script[src*=boxes]").src);
        return texts.map((text) => readNumber(text, "%", isSmall));
    }"""
    for is_small in (False, True):
        for text, shown in zip(texts, phone.evaluate(script, [texts, is_small]), strict=True):
            try:
                number = read_number(text, "%", is_small=is_small)
            except AmbiguousNumber:
                number = None
            assert shown == (None if number is None else float(number)), text


def test_enter_in_a_journal_entrys_value_resolves_only_that_entry(phone):
    phone.goto("/journal/")
    for claim in ("Guests", "Cakes"):
        phone.get_by_text("Or a range").tap()
        for label, text in [("Claim", claim), ("Low end", "1,5"), ("High end", "3,5"), ("Due date", "2900-01-01")]:
            phone.get_by_label(label).fill(text)
        phone.get_by_role("button", name="Add to journal").tap()
        expect(phone.get_by_text(f"Saved “{claim}”: 1.5 to 3.5.")).to_be_visible()
    guests, cakes = (
        phone.locator("article", has_text=claim).get_by_label("The actual value") for claim in ("Guests", "Cakes")
    )
    cakes.fill("2")
    guests.fill("3,000")
    guests.press("Enter")
    expect(phone.get_by_text("Resolved “Guests”: 3,000.")).to_be_visible()
    expect(cakes).to_have_value("2")
