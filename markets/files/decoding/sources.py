"""Opens files, folders and zips, within the size limits."""

import io
import sys
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

import polars as pl

from markets.files.decoding.allowance import check_room, check_room_to_split, is_limited, spend
from markets.files.decoding.site_listing import published_under
from markets.files.errors import InputError

LARGEST_FILE = 2**30
LARGEST_UNPACKED = 2**30
MOST_MEMBERS = 20_000
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
# The bytes that start each entry in a zip's list of files.
MEMBER_MARK = b"PK\x01\x02"
# With any other compression, Python unpacks a whole block before it stops at the declared size.
STEPWISE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
STANDARD_INPUT = "-"
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".xlsx")


class DamagedZip(InputError):
    pass


@dataclass(frozen=True, eq=False)
class InputFile:
    """A named input: a file, a folder, a zip or a data frame.

    A path is read only when its `data` is asked for, and each time, so a large folder is never all
    in memory.
    """

    name: str
    content: bytes | Path | pl.DataFrame

    @classmethod
    def at(cls, path: Path) -> "InputFile":
        if str(path) == STANDARD_INPUT:
            return cls("standard input", _within_limit("standard input", sys.stdin.buffer.read(LARGEST_FILE + 1)))
        return cls(path.resolve().name, path) if path.is_dir() else cls(path.name, _read(path))

    @property
    def data(self) -> bytes:
        assert not isinstance(self.content, pl.DataFrame)
        return self.content if isinstance(self.content, bytes) else _read(self.content)

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def is_zip(self) -> bool:
        return isinstance(self.content, bytes) and self.content.startswith(b"PK\x03\x04")

    @cached_property
    def members(self) -> dict[str, "InputFile"]:
        """The files inside a folder or a zip, each named by its path there. Any other source has none."""
        if isinstance(self.content, Path) and self.content.is_dir():
            return _files_under(self.content)
        return {name: InputFile(name, data) for name, data in self.unpack().items()} if self.is_zip else {}

    @property
    def is_workbook(self) -> bool:
        return self.is_zip and "xl/workbook.xml" in self.members

    @property
    def is_container(self) -> bool:
        is_folder = isinstance(self.content, Path) and self.content.is_dir()
        return is_folder or (self.is_zip and not self.is_workbook)

    @property
    def files(self) -> list["InputFile"]:
        """The file itself, or a container's files less the hidden ones that file managers leave."""
        if not self.is_container:
            return [self]
        return [member for name, member in sorted(self.members.items()) if not _is_hidden(member.path)]

    def unpack(self) -> dict[str, bytes]:
        """Unpack a zip into memory, so that a member's name can lead nowhere on disk.

        No member unpacks past its declared size.
        """
        data = self.data
        check_room(self.name, files=data.count(MEMBER_MARK))
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                size = sum(member.file_size for member in members)
                spend(self.name, files=len(members), unpacked=size)
                if len(members) > MOST_MEMBERS or size > LARGEST_UNPACKED:
                    raise InputError(
                        f"{self.name}: unpacked, it is over the limit of {LARGEST_UNPACKED // 2**20:,} MiB "
                        f"or {MOST_MEMBERS:,} files."
                    )
                if len({member.filename for member in members}) < len(members):
                    raise DamagedZip(f"{self.name}: it holds two files of one name.")
                if is_limited() and any(member.compress_type not in STEPWISE_METHODS for member in members):
                    raise InputError(f"{self.name}: zip it again with the usual compression, which is Deflate.")
                files = {member.filename: archive.open(member).read(member.file_size) for member in members}
        except ZIP_FAULTS as error:
            raise DamagedZip(f"{self.name}: not a readable zip: {error}.") from None
        check_room_to_split(self.name, *files.values())
        return files


def _read(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if size > LARGEST_FILE:
            raise _too_large(path.name)
        with path.open("rb") as file:
            # A pipe has no size to look at first.
            return _within_limit(path.name, file.read(size or LARGEST_FILE + 1))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _within_limit(name: str, data: bytes) -> bytes:
    if len(data) > LARGEST_FILE:
        raise _too_large(name)
    return data


def _too_large(name: str) -> InputError:
    return InputError(f"{name}: the file is over the limit of {LARGEST_FILE // 2**20:,} MiB.")


def _files_under(folder: Path) -> dict[str, InputFile]:
    published = published_under(folder)
    paths = (path for path in folder.rglob("*") if path.is_file() and path not in published)
    inside = (PurePosixPath(path.relative_to(folder)) for path in paths)
    names = [str(name) for name in islice((name for name in inside if not _is_hidden(name)), MOST_MEMBERS + 1)]
    if len(names) > MOST_MEMBERS:
        raise InputError(f"{folder}: it is over the limit of {MOST_MEMBERS:,} files.")
    return {name: InputFile(name, folder / name) for name in names}


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
