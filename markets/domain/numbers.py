"""Numbers as they are stored and as people read them."""

LARGEST_NUMBER = 1e15


def number_text(value: float) -> str:
    """Return the shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def percent(probability: float) -> str:
    text = f"{probability * 100:.3g}"
    return f"{probability * 100:.10g}%" if text == "100" else f"{text}%"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:,.6g}"


def exact_amount(value: float, unit: str = "") -> str:
    return f"{value:,.15g} {unit}".strip()


def without_unit(text: str, unit: str) -> str:
    return text[: -len(unit)] if unit and text.lower().endswith(unit.lower()) else text
