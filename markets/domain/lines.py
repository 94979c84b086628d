"""The parts of a plain message, by mail or in a chat, where only the site may start a new line."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

# Control characters, and the bidirectional marks that would reverse the rest of a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LONGEST_LINE = 200


def one_line(text: str, longest: int = LONGEST_LINE) -> str:
    line = " ".join(UNPRINTABLE.sub(" ", text).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def local_text(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"
