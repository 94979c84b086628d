"""Plain-text messages: their lines, for mail or chat, and news for Slack and Discord.

Both services read markup, mentions and links out of a message, so users' text is escaped.
"""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

# Control characters, and the bidirectional marks that would reverse the rest of a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LONGEST_LINE = 200

MOST_ITEMS = 10
# Discord's limit. Slack's is higher, but nobody wants a longer message there.
LONGEST_MESSAGE = 2000
ZERO_WIDTH_SPACE = "\u200b"
DISCORD_MARKUP = re.compile(r"[\\*_~`|<>\[\]#]")
DISCORD_SUPPRESS_EMBEDS = 1 << 2


def one_line(text: str, longest: int = LONGEST_LINE) -> str:
    """Flatten and shorten users' text, since only the site may start a new line in a message."""
    line = " ".join(UNPRINTABLE.sub(" ", text).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def local_text(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


class Item(NamedTuple):
    title: str
    detail: str
    url: str


class News(NamedTuple):
    heading: str
    # The first few, of `total`.
    items: Sequence[Item]
    total: int
    footer: str
    url: str


@dataclass(frozen=True)
class Chat:
    address: re.Pattern[str]
    escape: Callable[[str], str]
    link_form: str
    wrap: Callable[[str], dict[str, Any]]

    def body(self, news: News) -> dict[str, Any]:
        """Return the JSON to post for this news.

        Whole items are left out until it fits, so that no link or escape is cut in two.
        """
        shown = min(len(news.items), MOST_ITEMS)
        while shown and _utf16_length(self._text(news, shown)) > LONGEST_MESSAGE:
            shown -= 1
        return self.wrap(self._text(news, shown))

    def _text(self, news: News, shown: int) -> str:
        lines = [self._escape_line(news.heading)]
        for item in news.items[:shown]:
            lines.append(f"• {self._escape_line(item.title)} — {self._escape_line(item.detail)}{self._link(item.url)}")
        if news.total > shown:
            lines.append(f"…and {news.total - shown:,} more.")
        lines.append(self._escape_line(news.footer) + self._link(news.url))
        return "\n".join(lines)

    def _escape_line(self, text: str) -> str:
        """Escape users' text, and put it on one line.

        Neither service has an escape for a mention or an address, so each is broken by a zero-width
        space.
        """
        unmentioned = one_line(text).replace("@", f"@{ZERO_WIDTH_SPACE}")
        return self.escape(unmentioned.replace("://", f":{ZERO_WIDTH_SPACE}//"))

    def _link(self, url: str) -> str:
        return self.link_form.format(url) if url else ""


def _utf16_length(text: str) -> int:
    """Count UTF-16 code units. This is the stricter way to count, in which an emoji is two."""
    return len(text.encode("utf-16-le")) // 2


def _escape_for_slack(text: str) -> str:
    return html.escape(text, quote=False)


def _slack_body(text: str) -> dict[str, Any]:
    # Slack cannot escape * or _, so formatting is off altogether.
    return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _escape_for_discord(text: str) -> str:
    return DISCORD_MARKUP.sub(r"\\\g<0>", text)


def _discord_body(text: str) -> dict[str, Any]:
    return {"content": text, "allowed_mentions": {"parse": []}, "flags": DISCORD_SUPPRESS_EMBEDS}


CHATS = {
    "slack": Chat(
        address=re.compile(r"https://hooks\.slack(-gov)?\.com/services/", re.IGNORECASE),
        escape=_escape_for_slack,
        link_form=" {}",
        wrap=_slack_body,
    ),
    "discord": Chat(
        address=re.compile(r"https://(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/", re.IGNORECASE),
        escape=_escape_for_discord,
        link_form=" <{}>",
        wrap=_discord_body,
    ),
}


def chat_for_url(url: str) -> str | None:
    return next((name for name, chat in CHATS.items() if chat.address.match(url)), None)
