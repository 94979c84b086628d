"""Stands in for the template tags that need a server or a reader who is signed in."""

from django import template

register = template.Library()

PATHS = {
    "home": "/",
    "results": "/results/",
    "questions": "/questions/",
    "rules": "/rules/",
    "changes": "/changes/",
    "bundle": "/audit.zip",
    "board": "/b/{}/",
    "team_board": "/b/{}/teams/",
    "report": "/b/{}/f/{}/",
    "question": "/q/{}/",
}


@register.simple_tag
def url(name: str, tournament: str = "", *arguments: object) -> str:
    """Return a page's address, less its tournament. It fails for a page that a published site lacks."""
    return PATHS[name].format(*arguments)


@register.simple_tag
def static(path: str) -> str:
    return f"/static/{path.removeprefix('brierboard/')}"


for name in ("readers_own", "notices", "barred"):
    register.simple_tag(lambda *arguments: "", name=name)
