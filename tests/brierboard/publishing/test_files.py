"""Sites and single pages that are made from files, with no database."""

import csv
import json
import subprocess
from random import Random

import pytest
import time_machine

from brierboard.publishing.addresses import file_name
from tests.harness.bundles import files_in
from tests.harness.hubs import make_hub
from tests.harness.instance import COMMAND
from tests.harness.samples import ROOT, files_of
from tests.harness.sites import LARGEST_PAGE, Page, checked_pages, files_of_site

pytestmark = pytest.mark.on_sqlite

NAMES = ["Ann", "ann ", "../up", "CON", "index", "李雷", "韩梅", '<i>x</i>" href="/y"', "=1+1", "a" * 200, "Zoë #1?"]
LISTING = ".brierboard-site.json"


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def pool(folder, names=("Ann", "Bo"), questions=4, seed=0, title="", reasoning=""):
    """Write a pool whose last question is still open, and return the arguments that read it."""
    random = Random(seed)
    asked = [
        {
            "question": f"q/{number}",
            "title": f"{title}<u>Is it {number}?</u>",
            "opens_at": "2024-01-01",
            "closes_at": "2024-02-01" if number < questions - 1 else "2999-01-01",
            "outcome": random.choice(["yes", "no"]) if number < questions - 1 else "",
            "tags": f"side:{number % 2}&<s>",
        }
        for number in range(questions)
    ]
    said = [
        {
            "forecaster": name,
            "question": question["question"],
            "submitted_at": f"2024-01-{random.randint(2, 30):02}",
            "forecast": random.randint(1, 99) / 100,
            "rationale": f"{reasoning}{'Told' if question['outcome'] else 'Sealed'} by {place}.",
        }
        for place, name in enumerate(names)
        for question in asked
    ]
    said.append(said[-1] | {"forecaster": "Sealed newcomer"})
    return [write(folder / "forecasts.csv", said), "--questions", write(folder / "questions.csv", asked)]


@pytest.mark.parametrize("sample", sorted(each.name for each in (ROOT / "tests/cases").iterdir() if each.is_dir()))
def test_a_site_is_whole_and_has_the_board_that_score_prints(sample, command, tmp_path):
    assert command("publish", *files_of(sample), "--out", tmp_path).status == 0

    pages = checked_pages(tmp_path)
    scored = json.loads(command("score", *files_of(sample), "--format", "json").out)
    assert json.loads((tmp_path / "board.json").read_text())["entries"] == scored["entries"]
    assert all(f"f/{file_name(entry['forecaster'])}.html" in pages for entry in scored["entries"])
    assert "Imported: times are claimed, not witnessed" in pages["index.html"].lines


@pytest.mark.parametrize("seed", range(3))
def test_any_names_stay_text_and_open_questions_stay_sealed(seed, command, tmp_path):
    names = Random(seed).sample(NAMES[1:], 7)
    options = ["--title", "<b>Cup</b>", "--introduction", "<em>Hello</em>", "--lead-times", "20d,2d", "--by", "side"]
    done = command("publish", *pool(tmp_path, names, 25, seed), "--out", tmp_path / "site", *options)

    pages, files = checked_pages(tmp_path / "site"), files_of_site(tmp_path / "site")
    assert "The forecasts on 1 open question are held back." in done.out
    assert len([path for path in pages if path.startswith("f/")]) == len(names)
    assert not {"i", "u", "s", "em"} & {tag for page in pages.values() for tag in page.tags}
    assert {"<b>Cup</b>", "<em>Hello</em>"} <= {*pages["index.html"].lines}
    assert "Told by 3." in pages[f"q/{file_name('q/0')}.html"].lines
    assert "20 days" in " ".join(pages["lead-times.html"].lines)
    assert [path for path, content in files.items() if b"Sealed" in content or str(tmp_path).encode() in content] == []
    assert {path.split("/")[0] for path in files if path.endswith(".png")} == {"figures"}


def test_the_rules_of_a_site_from_files_claim_no_freeze(command, tmp_path):
    command("publish", *pool(tmp_path), "--out", tmp_path / "site")

    rules = (tmp_path / "site/rules.html").read_text()
    assert "freeze" not in rules
    assert "cannot show whether those were edited" in rules


def test_the_same_input_gives_the_same_bytes_on_another_day_and_machine(command, tmp_path):
    arguments = pool(tmp_path, NAMES[2:], 25)
    with time_machine.travel("2025-01-01"):
        command("publish", *arguments, "--out", tmp_path / "one")
    elsewhere = {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "7", "LANG": "C", "HOME": str(tmp_path / "home")}
    subprocess.run([*COMMAND, "publish", *arguments, "--out", tmp_path / "two"], env=elsewhere, check=True)

    assert files_of_site(tmp_path / "one") == files_of_site(tmp_path / "two")
    assert not (tmp_path / "home").exists()


def test_publishing_again_removes_its_own_old_pages_and_nothing_else(command, tmp_path):
    site, outside = tmp_path / "site", tmp_path / "outside.txt"
    command("publish", *pool(tmp_path, ["Ann", "Bo", "Cy"]), "--out", site)
    own = {"CNAME": b"example.org", "f/notes.html": b"Mine.", f"f/{file_name('Cy')}.html": b"Edited."}
    for path, content in own.items():
        (site / path).write_bytes(content)
    outside.write_bytes((site / "index.html").read_bytes())
    listed = json.loads((site / LISTING).read_text())
    forged = dict.fromkeys(["../outside.txt", str(outside), "CNAME"], listed["index.html"])
    (site / LISTING).write_text(json.dumps(listed | forged))

    done = command("publish", *pool(tmp_path, ["Ann"]), "--out", site)

    command("publish", *pool(tmp_path, ["Ann"]), "--out", tmp_path / "fresh")
    assert files_of_site(site) == files_of_site(tmp_path / "fresh") | own
    assert outside.exists()
    assert "Removed 1 file" in done.out
    assert f"{file_name('Cy')}.html is no longer part of the site" in done.out


@pytest.mark.parametrize("path", ["index.html", "board.csv", "figures/scores.svg", "f"])
def test_it_overwrites_no_file_of_anyone_elses(path, command, tmp_path):
    (tmp_path / "site/figures").mkdir(parents=True)
    (tmp_path / "site" / path).write_text("Mine.")

    done = command("publish", *pool(tmp_path), "--out", tmp_path / "site")

    assert (done.status, str(tmp_path / "site" / path) in done.err) == (2, True)
    assert files_of_site(tmp_path / "site") == {path: b"Mine."}


def test_a_mistyped_tag_leaves_the_site_as_it_was(command, tmp_path):
    arguments = ["publish", *pool(tmp_path), "--out", tmp_path / "site", "--tag"]
    assert command(*arguments, "Side:0&<s>").status == 0
    before = files_of_site(tmp_path / "site")
    refused = command(*arguments, "sides:0")
    assert (refused.status, "no question has sides:0" in refused.err) == (2, True)
    assert files_of_site(tmp_path / "site") == before


def test_a_hub_can_hold_its_own_site(command, tmp_path):
    hub = make_hub(tmp_path)
    arguments = ["publish", hub, "--where", "target=cases", "--baseline-from", "hub-baseline", "--running"]
    assert command(*arguments, "--out", hub / "docs/site").status == 0
    first = files_of_site(hub / "docs/site")
    assert command(*arguments, "--out", hub / "docs/site").status == 0

    assert files_of_site(hub / "docs/site") == first
    assert "results.html" not in checked_pages(hub / "docs/site")
    assert "its own" in command(*arguments, "--out", hub).err


@pytest.mark.parametrize("out", ["", "site", "model-output", "model-output/hub-baseline", "target-data"])
def test_a_site_in_a_folder_changes_nothing_that_is_read_from_it(command, tmp_path, out):
    hub = make_hub(tmp_path / "hub")
    arguments = ["score", hub, "--where", "target=cases", "--baseline-from", "hub-baseline", "--format", "json"]
    before = command(*arguments).json
    assert command("publish", *pool(tmp_path / "pool"), "--out", hub / out).status == 0
    assert command(*arguments).json == before


def test_a_site_beside_its_own_forecasts_is_not_read_with_them(command, tmp_path):
    arguments = pool(tmp_path / "pool")
    before = command("score", tmp_path / "pool", "--format", "json").json
    assert command("publish", *arguments, "--out", tmp_path / "pool").status == 0
    assert command("score", tmp_path / "pool", "--format", "json").json == before


def test_no_page_is_over_a_megabyte_and_none_loses_a_row(command, tmp_path):
    arguments = pool(tmp_path, [f"p{number}" for number in range(60)], 2, reasoning="<" * 9000)
    command("publish", *arguments, "--out", tmp_path / "talk")
    lines = [line for path, page in checked_pages(tmp_path / "talk").items() if path[0] == "q" for line in page.lines]
    assert len([line for line in lines if "Told by" in line]) == 60

    arguments = pool(tmp_path, ["Ann"], 400, title="<" * 950)
    command("publish", *arguments, "--out", tmp_path / "long")
    links = {link for path, page in checked_pages(tmp_path / "long").items() if path[0] == "f" for link in page.links}
    assert len([link for link in links if "/q/" in link]) == 399


def test_one_page_stays_small_and_has_the_tables_that_were_asked_for(command, tmp_path):
    arguments = pool(tmp_path, [f"p{number}" for number in range(1500)], 12)
    command("score", *arguments, "--html", tmp_path / "page.html", "--by", "side", "--lead-times", "7d")

    content = (tmp_path / "page.html").read_bytes()
    page = Page(content.decode())
    assert len(content) <= LARGEST_PAGE
    assert {"Forecasting leaderboard", "By side", "By lead time"} <= {*page.lines}
    assert len({*page.links}) > 10
    assert {link.removeprefix("#") for link in page.links} <= page.ids
    assert not page.fetched
    assert b"Sealed by" not in content


@pytest.mark.parametrize(
    "bundle", sorted((ROOT / "tests/released").rglob("*.zip")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_released_bundle_is_published_and_still_verifies(bundle, command, tmp_path):
    assert command("publish", bundle, "--out", tmp_path).status == 0
    assert ("changes.html" in checked_pages(tmp_path)) == ("changes.json" in files_in(bundle.read_bytes()))
    assert command("verify", tmp_path / "audit.zip").status == 0
