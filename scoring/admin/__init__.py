from scoring.admin import boards, drafting, resolving

__all__ = ["boards", "drafting", "resolving"]
