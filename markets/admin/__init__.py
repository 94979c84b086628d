from markets.admin import forecasts, participants, questions, sources, tournaments

__all__ = ["forecasts", "participants", "questions", "sources", "tournaments"]
