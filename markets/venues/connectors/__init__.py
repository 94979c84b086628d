"""Connectors that read a question's outcome, and a market's price, from outside."""

from markets.venues.connectors.base import Connector, Venue
from markets.venues.connectors.json_url import JsonUrl
from markets.venues.connectors.kalshi import Kalshi
from markets.venues.connectors.manifold import Manifold
from markets.venues.connectors.polymarket import Polymarket

VENUES: dict[str, Venue] = {"manifold": Manifold(), "polymarket": Polymarket(), "kalshi": Kalshi()}
CONNECTORS: dict[str, Connector] = {**VENUES, "json": JsonUrl()}
