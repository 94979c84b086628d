from scoring.admin import boards, resolving

__all__ = ["boards", "resolving"]
