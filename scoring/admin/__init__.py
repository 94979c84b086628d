from scoring.admin import boards, resolving, uploads

__all__ = ["boards", "resolving", "uploads"]
