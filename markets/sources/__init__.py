"""Connectors that read a question's outcome, and a market's price, from outside."""

from markets.sources.base import Connector, Venue
from markets.sources.json_url import JsonUrl
from markets.sources.kalshi import Kalshi
from markets.sources.manifold import Manifold
from markets.sources.polymarket import Polymarket

VENUES: dict[str, Venue] = {"manifold": Manifold(), "polymarket": Polymarket(), "kalshi": Kalshi()}
CONNECTORS: dict[str, Connector] = {**VENUES, "json": JsonUrl()}
