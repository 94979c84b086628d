"""One kind of error for bad input, whose advice is in the words of whoever will read it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from brierboard.library.keywords import REPEATABLE, as_texts
from markets.domain.errors import Refused
from markets.files.errors import Choice, InputError
from scoring.core.rules import RuleError

OPTION_BY_FIELD = {"slug": "tournament"} | {name: name for name in ("reference", "timezone", "report", "compare", "by")}


def as_input_error(error: InputError | Refused | RuleError) -> InputError:
    """Turn any refusal into an InputError that names the option at fault."""
    if isinstance(error, InputError):
        return error
    option = error.field if isinstance(error, RuleError) else OPTION_BY_FIELD.get(error.field or "")
    return InputError(f"--{option.replace('_', '-')}: {error}" if option else str(error))


@contextmanager
def advising_in_python(keywords: Mapping[str, Any]) -> Iterator[None]:
    """Raise any refusal as an InputError that advises keywords instead of command-line options.

    `keywords` are those of the call, which the advice adds to.
    """
    try:
        yield
    except (InputError, Refused, RuleError) as error:
        refusal = as_input_error(error)
        refusal.args = ("\n".join([*refusal.causes, *(_advice(choice, keywords) for choice in refusal.choices)]),)
        raise refusal from None


def _advice(choice: Choice, keywords: Mapping[str, Any]) -> str:
    changed: dict[str, Any] = {}
    for option, value in choice.settings:
        name = option.replace("-", "_")
        if name in REPEATABLE:
            changed[name] = list(dict.fromkeys([*changed.get(name, as_texts(keywords.get(name))), value]))
        else:
            changed[name] = True if value is None else value
    call = ", ".join(f"{name}={value!r}" for name, value in changed.items())
    return f"{choice.condition}, pass: {call}  # {' '.join(map(str, choice.settings))}"
