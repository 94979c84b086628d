"""Rate-limited requests. Every process shares each host's limit."""

import time
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from markets.models import HostTurn
from markets.venues.connectors import outbound
from markets.venues.connectors.outbound import FetchError

# Four requests a second is under every venue's stated limit.
SPACING = timedelta(seconds=0.25)
LONGEST_QUEUE = timedelta(seconds=5)
# For a 429 that names no wait, as Kalshi's never does. It doubles with each retry.
FIRST_BACKOFF = timedelta(seconds=0.5)
MOST_RETRIES = 4


class HostIsBusy(FetchError):
    """A request that the rate limit held back. Nothing was sent, so the source is not at fault."""


def get(url: str, limits: outbound.Limits | None = None) -> bytes:
    """Fetch a URL within its host's rate limit, retrying if the host asks for a short wait.

    A long wait raises FetchError with `retry_after`. Call it outside any transaction.
    """
    host, retries = outbound.host_and_port(url), 0
    while True:
        _wait_for_slot(host)
        try:
            return outbound.get(url, limits)
        except FetchError as error:
            if error.retry_after is not None:
                wait = timedelta(seconds=error.retry_after)
            elif error.status == 429 and retries < MOST_RETRIES:
                wait = FIRST_BACKOFF * 2**retries
            else:
                raise
            _pause_host(host, wait)
            if wait > LONGEST_QUEUE or retries == MOST_RETRIES:
                raise
            retries += 1


def _wait_for_slot(host: str) -> None:
    with transaction.atomic():
        limit, _ = HostTurn.objects.select_for_update().get_or_create(host=host, defaults={"free_at": timezone.now()})
        now = timezone.now()
        wait = max(limit.free_at - now, timedelta(0))
        if wait > LONGEST_QUEUE:
            seconds = wait.total_seconds()
            raise HostIsBusy(f"It cannot be asked again for {seconds:,.0f} seconds.", retry_after=seconds)
        limit.free_at = now + wait + SPACING
        limit.save()
    time.sleep(wait.total_seconds())


def _pause_host(host: str, wait: timedelta) -> None:
    until = timezone.now() + wait
    HostTurn.objects.filter(host=host, free_at__lt=until).update(free_at=until)
