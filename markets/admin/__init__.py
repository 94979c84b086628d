from markets.admin import forecasts, participants, questions, sources, tournaments, webhooks

__all__ = ["forecasts", "participants", "questions", "sources", "tournaments", "webhooks"]
