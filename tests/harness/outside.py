"""Fixtures that stand in for other people's servers."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from markets.venues.connectors import rate_limit
from tests.harness.mock_server import MockServer
from tests.harness.venues import Venues


@pytest.fixture
def server(db, settings, monkeypatch):
    monkeypatch.setattr(rate_limit, "SPACING", timedelta(0))
    with MockServer() as mock:
        settings.ALLOWED_OUTBOUND_HOSTS = [f"127.0.0.1:{mock.server_port}"]
        settings.MARKET_APIS = dict.fromkeys(settings.MARKET_APIS, mock.url)
        yield mock


@pytest.fixture
def venues(db):
    with Venues(minute=60) as stand_ins, stand_ins.in_process():
        yield stand_ins


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller
