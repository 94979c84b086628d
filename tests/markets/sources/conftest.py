from datetime import timedelta

import pytest

from markets.services import polling
from tests.harness.mock_server import MockServer


@pytest.fixture
def server(settings, monkeypatch):
    monkeypatch.setattr(polling, "SPACING", timedelta(0))
    with MockServer() as mock:
        settings.ALLOWED_OUTBOUND_HOSTS = [f"127.0.0.1:{mock.server_port}"]
        settings.MARKET_APIS = dict.fromkeys(settings.MARKET_APIS, mock.url)
        yield mock
