"""Writes a site into a folder, in place of the one that it wrote there before, and touches nothing else."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from brierboard.publishing.rendering import File
from markets.files.decoding.site_listing import SITE_LISTING, read_listing
from markets.files.errors import InputError

DRAFT_PREFIX = ".brierboard-draft-"
FRONT_PAGE = "index.html"


class Written(NamedTuple):
    """What writing did. `edited` are files that left the site, but stay because someone changed them."""

    files: list[str]
    removed: int
    edited: list[str]


def write_site(files: Iterable[File], folder: Path) -> Written:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = read_listing(folder)
        # Before the work, since it is the likeliest clash.
        _check_are_ours([FRONT_PAGE], earlier, folder)
        for abandoned in folder.glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(abandoned)
        # The site is drafted whole first, so that a failure leaves the old one as it was.
        with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder) as drafts:
            hashes = _draft(files, Path(drafts))
            _check_are_ours(hashes, earlier, folder)
            for parent in {Path(path).parent for path in hashes}:
                (folder / parent).mkdir(parents=True, exist_ok=True)
            # If this is stopped half-way, the next run must know both sites' files for its own.
            _write_listing(earlier | hashes, folder, Path(drafts))
            for number, path in enumerate(hashes):
                Path(drafts, str(number)).replace(folder / path)
            removed, edited = _remove({path: earlier[path] for path in earlier.keys() - hashes.keys()}, folder)
            _write_listing(hashes, folder, Path(drafts))
    except OSError as error:
        raise InputError(f"--out: cannot write {error.filename or folder}: {error.strerror}.") from None
    return Written(list(hashes), removed, edited)


def _draft(files: Iterable[File], drafts: Path) -> dict[str, str]:
    """Write each file under its place in the order, and return their hashes by path, in that order."""
    hashes: dict[str, str] = {}
    for path, content in files:
        assert path not in hashes, path
        (drafts / str(len(hashes))).write_bytes(content)
        hashes[path] = _hash(content)
    return hashes


def _hash(content: bytes) -> str:
    # Git may change the ends of lines in a site that is kept in a repository.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _write_listing(hashes: dict[str, str], folder: Path, drafts: Path) -> None:
    draft = drafts / SITE_LISTING
    draft.write_text(json.dumps(hashes, indent=0, sort_keys=True), "utf-8")
    draft.replace(folder / SITE_LISTING)


def _check_are_ours(paths: Iterable[str], earlier: dict[str, str], folder: Path) -> None:
    for path in paths:
        if path not in earlier and (folder / path).exists():
            raise InputError(
                f"--out: that would overwrite {folder / path}, which `publish` did not write. "
                "Move it, or choose another folder."
            )


def _remove(stale: dict[str, str], folder: Path) -> tuple[int, list[str]]:
    """Delete those of these files that are still as they were written. Return their number, and the others."""
    top, removed, edited = folder.resolve(), 0, []
    for path, expected in sorted(stale.items()):
        file = (top / path).resolve()
        # The listing is only a file, which anyone with a commit to the folder can have changed.
        if not (file.is_relative_to(top) and file == top / path and file.is_file()):
            continue
        if _hash(file.read_bytes()) != expected:
            edited.append(path)
            continue
        file.unlink()
        removed += 1
        with suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (top / parent).rmdir()
    return removed, edited
