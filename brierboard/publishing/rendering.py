"""Renders the live site's templates with no database, in pages of a bounded size."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, QueryDict
from django.template import Engine, RequestContext

from brierboard.publishing.addresses import Addresses
from scoring.core.figures import Json

LARGEST_PAGE = 1_000_000
STAND_INS = "brierboard.publishing.tags"


class File(NamedTuple):
    path: str
    content: bytes


@cache
def template_engine() -> Engine:
    if not settings.configured:
        settings.configure(USE_I18N=False, TIME_ZONE="UTC")
    libraries = {
        "figures": "scoring.templatetags.figures",
        "questions": "markets.templatetags.questions",
        "humanize": "django.contrib.humanize.templatetags.humanize",
        **dict.fromkeys(("static", "notices", "readers_own"), STAND_INS),
    }
    folders: list[Any] = [str(files(package) / "templates") for package in ("brierboard", "scoring", "markets")]
    return Engine(dirs=folders, libraries=libraries, builtins=[STAND_INS])


def render(template: str, address: str, context: Json) -> str:
    """Render a template as it would be for a stranger at this address."""
    engine, request = template_engine(), HttpRequest()
    request.path, _, query = address.partition("?")
    request.GET = QueryDict(query)
    # `organises` is read in every row of a list, and a template is slow to find that a name is missing.
    values = context | {"request": request, "is_static": True, "organises": False}
    return engine.get_template(template).render(RequestContext(request, values, use_l10n=False, use_tz=False))


class Renderer:
    """Turns templates into the files of one site. Every page gets the `shared` context."""

    def __init__(self, addresses: Addresses, shared: Json) -> None:
        self._addresses, self._shared = addresses, shared

    def file(self, address: str, content: bytes) -> File:
        return File(self._addresses.file_of(address), content)

    def page(self, template: str, address: str, context: Json) -> File:
        html = render(template, address, self._shared | context)
        return self.file(address, self._addresses.relink(html, address).encode(errors="replace"))

    def pages(
        self, template: str, address: str, items: Sequence[Any], size: int, context_of: Callable[[Page], Json]
    ) -> list[File]:
        """Spread items over pages of this size, or of a smaller one if any page would be too large."""
        paginator, found = Paginator(items, size), []
        for page in paginator:
            query = f"{'&' if '?' in address else '?'}page={page.number}" if page.number > 1 else ""
            found.append(self.page(template, address + query, {"page": page} | context_of(page)))
            if len(found[-1].content) > LARGEST_PAGE and size > 1:
                return self.pages(template, address, items, max(len(page) // 2, 1), context_of)
        return found
