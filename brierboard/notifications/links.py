"""Links for messages that leave the site. A worker has no request from which to learn the site's address."""

from django.conf import settings

from markets.domain.validity import is_web_address

NO_ADDRESS = "whoever runs this site has not set BRIERBOARD_URL to its address"


def knows_own_address() -> bool:
    return is_web_address(settings.SITE_URL)


def absolute_url(path: str) -> str:
    """Return the path's full URL, or "" if the site's address is unknown."""
    return settings.SITE_URL + path if knows_own_address() else ""
