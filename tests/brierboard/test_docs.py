"""Links to the docs lead somewhere."""

import re

import pytest

from tests.harness.samples import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose(page))]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/.*?\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")}


@pytest.mark.parametrize("package", ["accounts", "brierboard", "markets", "scoring"])
def test_every_page_that_the_source_names_exists(package):
    files = [file for file in (ROOT / package).rglob("*") if file.suffix in (".py", ".html")]
    named = [(file, page) for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())]
    assert [(file, page) for file, page in named if not (ROOT / page).exists()] == []
