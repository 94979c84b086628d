"""Which file stands for each address of the live site, so that its templates need no other links."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from html import unescape
from urllib.parse import parse_qsl, urlsplit

from django.utils.text import slugify

# The templates escape every quote in users' text, so these can only be their own links.
LINK = re.compile(r' (href|src)="([/?][^"]*)"')
NUMBERED = re.compile(r"/([fq])/([0-9]+)/$")
LONGEST_SLUG = 50


def file_name(text: str) -> str:
    """Name a file after someone's text, the same each time it is published, and safely on any system."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
    return f"{slugify(text)[:LONGEST_SLUG]}-{digest}".strip("-_")


class Addresses:
    """The files of one site. The front board's lie at the top, and any other's under b/.

    `names` has the entrants' names under "f" and the questions' keys under "q", by the number in an address.
    `defaults` are the path, parameter and value of each query that changes nothing.
    """

    def __init__(self, front: str, names: Mapping[str, Mapping[int, str]], defaults: set[tuple[str, str, str]]) -> None:
        self._front, self._names, self._defaults = front, names, defaults
        self.file_of = cache(self._find_file)

    def relink(self, html: str, address: str) -> str:
        """Make every link in the page at this address a relative one, to a file."""
        path, to_top = urlsplit(address).path, "../" * self.file_of(address).count("/")

        def relative(link: re.Match[str]) -> str:
            target, mark, anchor = unescape(link[2]).partition("#")
            file = self.file_of(path + target if target.startswith("?") else target)
            return f' {link[1]}="{to_top}{file}{mark}{anchor}"'

        return LINK.sub(relative, html)

    def _find_file(self, address: str) -> str:
        parts = urlsplit(address)
        path = parts.path.replace(self._front, "/", 1) if parts.path.startswith(self._front) else parts.path
        path = NUMBERED.sub(lambda found: f"/{found[1]}/{file_name(self._names[found[1]][int(found[2])])}/", path)
        stem, _, extension = (f"{path[:-1] or '/index'}.html" if path.endswith("/") else path).rpartition(".")
        choices = [
            f"{name}-{file_name(value) if name == 'by' else value}"
            for name, value in sorted(parse_qsl(parts.query))
            if (name, value) != ("page", "1") and (parts.path, name, value) not in self._defaults
        ]
        return ".".join([stem.removeprefix("/"), *choices, extension])
