from scoring.admin import boards, drafting, resolving, uploads

__all__ = ["boards", "drafting", "resolving", "uploads"]
