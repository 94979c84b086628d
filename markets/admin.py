from markets.forecasts import admin as forecasts
from markets.people import admin as participants
from markets.questions import admin as questions
from markets.tournaments import admin as tournaments
from markets.venues import admin as sources

__all__ = ["forecasts", "participants", "questions", "sources", "tournaments"]
