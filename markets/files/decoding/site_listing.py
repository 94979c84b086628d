"""Reads the list of files that `publish` keeps with a site, so that none of them is taken for input."""

import json
from pathlib import Path

from markets.files.errors import InputError

SITE_LISTING = ".brierboard-site.json"


def read_listing(folder: Path) -> dict[str, str]:
    """Return the hash of each file that was published into this folder, by its path there."""
    listing = folder / SITE_LISTING
    try:
        return dict(json.loads(listing.read_bytes())) if listing.exists() else {}
    except (ValueError, TypeError):
        raise InputError(
            f"{listing} is damaged, so the site's own files are unknown. Remove that site, or use another folder."
        ) from None


def published_under(folder: Path) -> set[Path]:
    """Return the files of every site that was published into this folder, or into one inside it."""
    sites = (listing.parent for listing in folder.rglob(SITE_LISTING))
    return {site / str(path) for site in sites for path in read_listing(site)}
