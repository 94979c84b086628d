"""The data folder, which holds the secret key and, by default, the database and the task queue."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("BRIERBOARD_DATA_DIR") or user_data_path("brierboard")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def read_or_create_secret(path: Path) -> str:
    """Return the secret in this file, which is made on first use and readable only by its owner.

    The file is linked into place, so that processes that start together agree on one secret.
    """
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def private_file(path: Path) -> Path:
    """Return the path, after creating any missing file as readable only by its owner.

    The data folder may be one that others can list. SQLite gives its side files the same mode.
    """
    if not path.exists():
        path.touch(mode=0o600)
    return path
