"""The import page in a browser, with a real worker."""

import gzip
import sqlite3
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from tests.harness.instance import PASSWORD, Instance, instance_in, part_of
from tests.harness.pages import assert_accessible, sign_in, strict_page
from tests.harness.samples import ROOT
from tests.harness.services import wait_until

SHEET = "question,Priya,Tom,notes,outcome\nWill it snow in March?,50,30,Cold year,yes\n{},{},40,,{}\n"
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with instance_in(tmp_path_factory.mktemp("site"), BRIERBOARD_SWEEP_SECONDS="1") as instance:
        instance.start()
        instance.python(f"User.objects.create_superuser('admin', password={PASSWORD!r})")
        yield instance


def preview(page, text, slug):
    page.goto(f"/admin/markets/upload/?of={slug}")
    file = {"name": "sheet.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Files", exact=True).set_input_files(file)
    page.get_by_role("button", name="Preview").click()


def finish(page):
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Go to the tournament")).to_be_visible(timeout=90_000)


def test_a_sheet_and_its_later_copy(site, browser):
    with strict_page(browser, site, java_script_enabled=False) as page:
        sign_in(page, "admin")
        preview(page, SHEET.format("Will the brige open on time?", 10, ""), "office")
        expect(page.get_by_text("This makes a new tournament")).to_be_visible()
        page.get_by_label("Make it public").check()
        page.get_by_label("Tournament", exact=True).press("Enter")
        expect(page.get_by_text("(public)")).to_be_visible()
        finish(page)
    with strict_page(browser, site, viewport=PHONE) as page:
        sign_in(page, "admin")
        preview(page, SHEET.format("Will the bridge open on time?", 60, "yes"), "office")
        expect(page.get_by_label("Will the bridge open on time?")).to_have_value("Will the brige open on time?")
        expect(page.get_by_role("row", name="1 Priya")).to_contain_text("0.2050")
        # In a tab of its own, since axe copies the admin's imported styles inline, which the policy forbids.
        with page.context.new_page() as tab:
            tab.goto(page.url)
            assert_accessible(tab)
        finish(page)
    entries = site.client().current_board("office")["entries"]
    assert {each["forecaster"]: each["score"] for each in entries} == pytest.approx({"Priya": 0.205, "Tom": 0.425})


def is_stopped_midway(importer, page):
    """It stands still while the page is read, so that it cannot finish unseen."""
    importer.suspend()
    if "Storing forecasts" in page.request.get(page.url).text():
        return True
    importer.resume()
    return False


@pytest.mark.on_postgresql
def test_an_import_whose_worker_is_killed_is_done_once_by_the_next(site, browser):
    rows = (f"p{person},q{question},0.8,yes\n" for person in range(400) for question in range(200))
    text = "forecaster,question,forecast,outcome\n" + "".join(rows)
    importer = part_of(psutil.Process(site.processes[0].pid), "importer")
    with strict_page(browser, site) as page:
        page.set_default_timeout(120_000)
        sign_in(page, "admin")
        preview(page, text, "large")
        page.get_by_role("button", name="Import", exact=True).click()
        wait_until(lambda: is_stopped_midway(importer, page), "the import to be under way", seconds=120)
        importer.kill()
        expect(page.get_by_text("Imported 200 question(s), 80,000 forecast(s)")).to_be_visible(timeout=120_000)
    assert site.python("print(Upload.objects.latest('pk').attempts)").strip() == "2"


def test_an_upload_from_the_first_release_survives(tmp_path):
    database = tmp_path / "data/brierboard.sqlite3"
    database.parent.mkdir()
    database.write_bytes(gzip.decompress((ROOT / "tests/released/database-1-edges.sqlite3.gz").read_bytes()))
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "INSERT INTO markets_upload (user_id, forecasts_name, forecasts, questions_name, questions, created_at) "
            "SELECT min(id), 'f.csv', ?, 'q.csv', ?, '2026-01-01' FROM accounts_user",
            [b"forecasts", b"questions"],
        )
    instance = Instance(tmp_path)
    instance.run("manage", "migrate")
    listing = "print([(f.name, f.holds_questions, bytes(f.content)) for f in Upload.objects.get().files.all()])"
    assert instance.python(listing).strip() == "[('f.csv', False, b'forecasts'), ('q.csv', True, b'questions')]"
