"""The broker that needs no server: kombu's folder of message files, written atomically.

Kombu's own channel creates a message's file before filling it, and a worker that polls in between
dies on the empty file. It also keeps a routing table on disk, which a single queue does not need.
"""

import hashlib
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    supports_fanout = False
    get_table = virtual.Channel.get_table

    @property
    def data_folder_in(self) -> Path:
        folder = Path(self.transport_options["folder"])
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # Messages are taken a few a second, so a burst of equal ones would keep other tournaments waiting.
        call = hashlib.sha256(f"{payload['headers']['task']}{payload['body']}".encode()).hexdigest()
        if any(self.data_folder_in.glob(f"*_{call}.{queue}.msg")):
            return
        draft = self.data_folder_in / f"{time.time_ns()}_{uuid.uuid4()}_{call}.draft"
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
