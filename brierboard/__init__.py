"""Score forecasts from files or data frames, with no database or server. docs/files.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brierboard.library import Board, InputError, score

__all__ = ["Board", "InputError", "score"]


def __getattr__(name: str) -> Any:
    """Import the library on first use.

    The server and every command import this package too, and most have no use for the file readers.
    """
    if name not in __all__:
        raise AttributeError(f"module 'brierboard' has no attribute '{name}'")
    return getattr(import_module("brierboard.library"), name)


def __dir__() -> list[str]:
    return __all__
