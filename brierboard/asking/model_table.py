"""Reads the table of models: what is public about each, and how to reach it."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markets.domain.attributes import Attributes
from markets.domain.validity import is_web_address
from markets.files.attributes import Listed, read_listing
from markets.files.cells.spelling import folded
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError

USUAL_KEY_VARIABLE = "OPENAI_API_KEY"
# Local servers take placeholders such as "none", and hiding those would maul ordinary words.
SHORTEST_SECRET = 8
FIT_FOR_A_HEADER = re.compile("[!-~]*")
# These attributes are also sent with each call, so that a board never shows a setting that was not used.
SETTINGS = {
    "temperature": float,
    "top_p": float,
    "seed": int,
    "max_tokens": int,
    "max_completion_tokens": int,
    "reasoning_effort": str,
}


@dataclass(frozen=True)
class Model:
    """One entrant. `provider_id` is what its provider calls it. `key_fault` says why its key cannot be used."""

    name: str
    attributes: Attributes
    settings: dict[str, Any]
    provider_id: str
    api_base: str = field(repr=False)
    key: str = field(repr=False)
    token: str = field(repr=False)
    key_fault: str = ""

    def without_secrets(self, text: str) -> str:
        """Hide the key and the token in a text, since a server may repeat what it was sent."""
        for secret in (self.key, self.token):
            if len(secret) >= SHORTEST_SECRET:
                # A reply is JSON, which may escape any character.
                spellings = (rf"(?:\\?{re.escape(each)}|(?i:\\u{ord(each):04x}))" for each in secret)
                text = re.sub("".join(spellings), "[hidden]", text)
        return text


def read_models(paths: Sequence[Path], api_base: str | None) -> list[Model]:
    """Read the first table's models. Later tables add columns, such as the tokens, to those of the same names."""
    first, *later = (read_listing(InputFile.at(path)) for path in paths)
    if not first:
        raise InputError(f"{paths[0].name}: it lists no model.")
    rows = {folded(row.name): row for row in first}
    for more in (each for table in later for each in table):
        if row := rows.get(folded(more.name)):
            row.attributes.update(more.attributes)
            row.private.update(more.private)
    return [_model(row, api_base or "") for row in first]


def _model(row: Listed, usual_api_base: str) -> Model:
    # No message repeats a private cell, since a key may have been pasted into any of them.
    api_base, token = row.private.get("api_base", usual_api_base), row.private.get("token", "")
    if not is_web_address(api_base):
        raise InputError(f"'{row.name}' needs an api_base such as https://HOST/v1. Add that column, or --api-base.")
    if "secret" in row.private and "api_key_env" not in row.private:
        raise InputError(f"'{row.name}': keys are not read from the table. Name a variable in the column api_key_env.")
    if not FIT_FOR_A_HEADER.fullmatch(token):
        raise InputError(f"'{row.name}': its token has a space or another character that no token has.")
    key, key_fault = _read_key(row.private.get("api_key_env"))
    api_base = api_base.rstrip("/").removesuffix("/chat/completions")
    provider_id = row.private.get("model", row.name)
    model = Model(row.name, row.attributes, _read_settings(row), provider_id, api_base, key, token, key_fault)
    for name, value in row.attributes.items():
        if model.without_secrets(str(value)) != str(value):
            raise InputError(f"'{row.name}': its key or token is in the column '{name}', which would be public.")
    return model


def _read_settings(row: Listed) -> dict[str, Any]:
    """Return the attributes that are settings of the call, as the provider takes them."""
    settings = {}
    for header, text in row.attributes.items():
        name = re.sub("[ -]", "_", header.lower())
        if name in SETTINGS:
            try:
                settings[name] = _read_setting(str(text), SETTINGS[name])
            except ValueError:
                example = "0.7" if SETTINGS[name] is float else "1000"
                raise InputError(f"'{row.name}': its {header} must be a number such as {example}.") from None
    return settings


def _read_setting(text: str, kind: type) -> Any:
    value = kind(text.lower())
    if kind is float and not math.isfinite(value):
        raise ValueError(text)
    return value


def _read_key(variable: str | None) -> tuple[str, str]:
    """Return the key in this variable, or why there is none. The usual one may be unset: local servers need none."""
    key = os.environ.get((variable or USUAL_KEY_VARIABLE).removeprefix("$"), "").strip()
    if variable and not key:
        return "", "Its api_key_env must name a variable that is set, and that holds the key."
    if not FIT_FOR_A_HEADER.fullmatch(key):
        return "", "Its key has a space or another character that no key has."
    return key, ""
