"""Forecast hubs in the hubverse's layout. docs/files.md describes it."""

from markets.files.layouts.hubverse.layout import Hubverse

__all__ = ["Hubverse"]
