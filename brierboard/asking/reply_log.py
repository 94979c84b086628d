"""Keeps every reply that was paid for, as one line of JSON, so that none is asked for twice."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from markets.files.errors import InputError


class Reply(NamedTuple):
    """What a model said. If it was cut short, any forecast in it may be only a draft."""

    text: str
    is_cut_short: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class ReplyLog:
    """The replies so far, by id. Only one from `locked_log` can be added to."""

    def __init__(self, path: Path, file: BinaryIO | None = None) -> None:
        self._file, self.replies = file, dict[str, Reply]()
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            # A kill can leave half a line.
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                self.replies[record["id"]] = Reply(*(record[name] for name in Reply._fields))

    def add(self, reply_id: str, model: str, question: str, reply: Reply) -> None:
        assert self._file
        record = {"id": reply_id, "model": model, "question": question, **reply._asdict()}
        # One unbuffered write, so that threads cannot mix their lines. The line break goes first, to end any half.
        self._file.write(f"\n{json.dumps(record)}".encode())
        self.replies[reply_id] = reply


@contextmanager
def locked_log(path: Path) -> Iterator[ReplyLog]:
    """Open the log for one run at a time, since two would each pay for every answer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run of `ask` is still using {path}. Let it finish.") from None
        yield ReplyLog(path, file)
