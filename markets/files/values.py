"""Single cells as numbers and lists."""

from markets.errors import Refused


def split_list(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split("|")) if text else ()


def read_number(text: str, field: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise Refused(field, f"'{text}' is not a number.") from None


def read_numbers(text: str, field: str) -> tuple[float, ...]:
    return tuple(read_number(part, field) for part in split_list(text))
