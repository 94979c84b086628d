"""A published folder, read as a visitor's browser would read it."""

from html.parser import HTMLParser
from urllib.parse import urlsplit

LARGEST_PAGE = 1_000_000
BLOCKS = {"p", "li", "tr", "h1", "h2", "h3", "dt", "dd", "pre", "summary", "blockquote", "figure", "nav", "div"}


class Page(HTMLParser):
    """A page's tags, links and lines of text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.fetched, self.ids, self._text = set(), [], [], set(), ""
        self.feed(html)
        self.lines = [" ".join(line.split()) for line in self._text.split("\0") if line.strip()]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.ids.add(attributes.get("id"))
        (self.links if tag == "a" else self.fetched).extend(
            attributes[each] for each in {"href", "src"} & {*attributes}
        )
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        self._text += "\0" if tag in BLOCKS or tag in ("title", "figcaption", "form", "span") else " "

    def handle_data(self, data):
        self._text += data


def files_of_site(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def checked_pages(folder):
    """Return a site's pages by path, having checked that it is whole, small and needs no server."""
    files = files_of_site(folder)
    pages = {path: Page(content.decode()) for path, content in files.items() if path.endswith(".html")}
    reached = {"index.html", ".brierboard-site.json"}
    for path, page in pages.items():
        assert len(files[path]) <= LARGEST_PAGE, path
        assert "form" not in page.tags, path
        outside = [link for link in page.links if urlsplit(link).scheme]
        for link in {*page.links, *page.fetched} - {*outside}:
            parts = urlsplit(link)
            assert not (parts.scheme or parts.query or parts.path.startswith("/")), (path, link)
            target = ((folder / path).parent / parts.path).resolve() if parts.path else (folder / path).resolve()
            target = target.relative_to(folder.resolve()).as_posix()
            assert target in files, (path, link)
            assert not parts.fragment or parts.fragment in pages[target].ids, (path, link)
            reached.add(target)
    assert {path for path in files.keys() - reached if path.startswith(("f/", "q/", "figures/"))} == set()
    return pages
