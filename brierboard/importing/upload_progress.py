"""An import's progress, which must get out of its open transaction.

On PostgreSQL it takes a connection of its own. SQLite has one writer, but also one host, so there it is a file.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connections

from brierboard.importing.storing import Progress
from markets.models import Upload


@contextmanager
def reporting_progress(upload: Upload) -> Iterator[Progress]:
    """Yield a function that publishes an import's progress from inside its open transaction.

    On PostgreSQL it takes a connection of its own. SQLite has one writer, but also one host, so
    there it writes a file.
    """
    if settings.USES_SQLITE:
        path = _progress_path(upload)

        def write(line: str) -> None:
            path.with_suffix(".draft").write_text(line, "utf-8")
            path.with_suffix(".draft").replace(path)

        try:
            yield write
        finally:
            path.unlink(missing_ok=True)
        return
    with closing(connections.create_connection("default")) as apart, apart.cursor() as cursor:
        yield lambda line: cursor.execute("UPDATE markets_upload SET progress = %s WHERE id = %s", [line, upload.pk])


def read_progress(upload: Upload) -> str:
    with suppress(FileNotFoundError):
        return _progress_path(upload).read_text("utf-8")
    return upload.progress


def _progress_path(upload: Upload) -> Path:
    return settings.DATA_DIR / f"import-{upload.pk}.progress"
