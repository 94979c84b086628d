from django import template

from markets.models import Tournament
from scoring.services.reading import find_version, main_board, read_board

register = template.Library()


@register.simple_tag
def finishing_warning(tournament: Tournament) -> str:
    """Return a warning if finishing now would name no winner.

    It is a tag because the page's view is in an app below this one.
    """
    board = main_board(tournament.boards.select_related("tournament").get(is_primary=True))
    if any(entry["rank"] for entry in read_board(board, find_version(board))["entries"]):
        return ""
    if board.is_stale:
        return f"The deciding board, “{board}”, is being scored. So far it ranks nobody, so there may be no winner."
    return f"The deciding board, “{board}”, ranks nobody. If you finish now, there will be no winner."
