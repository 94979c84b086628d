from markets.admin import forecasts, questions, sources
from markets.people import admin as participants
from markets.tournaments import admin as tournaments

__all__ = ["forecasts", "participants", "questions", "sources", "tournaments"]
