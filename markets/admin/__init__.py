from markets.admin import forecasts, participants, questions, tournaments

__all__ = ["forecasts", "participants", "questions", "tournaments"]
