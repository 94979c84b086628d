from markets.admin import forecasts, questions, sources, tournaments
from markets.people import admin as participants

__all__ = ["forecasts", "participants", "questions", "sources", "tournaments"]
