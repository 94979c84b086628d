"""Receipts: what the instance signs when it accepts a forecast. docs/audit.md describes the format.

The forecasts of one request are the leaves of a Merkle tree whose root is signed, so a batch costs one
signature, and each receipt still stands alone. Each leaf's first sibling is the hash of its context.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from typing import Any

from markets.domain.signing import RECEIPT_CONTEXT, Signer, is_signed
from markets.domain.terms import Terms
from markets.domain.times import iso

VERSION = 1
SIGNED_FIELDS = ("version", "tournament", "question", "terms", "entrant", "forecaster", "forecast", "submitted_at")
CONTEXT_FIELDS = ("stored_at", "kind", "secondary_bot", "sole_name")
# The digest in an old receipt must stay valid. So this list is not derived from `Terms`, and a term
# that was added later counts only if it is given.
FROZEN_TERMS = (
    *("key", "title", "criteria", "source_name", "source_url", "source_instructions", "source_fallback"),
    *("type", "options", "quantiles", "unit", "scale", "opens_at", "closes_at"),
    *("baseline", "baseline_source", "weight", "weight_reason", "group", "edges", "due_at"),
)
ONLY_IF_GIVEN = ("edges", "due_at")
Receipt = dict[str, Any]
_encode = json.JSONEncoder(separators=(",", ":")).encode


def terms_digest(terms: Terms) -> str:
    names = [name for name in FROZEN_TERMS if getattr(terms, name) or name not in ONLY_IF_GIVEN]
    return sha256(_encode([_canonical(getattr(terms, name)) for name in names]).encode()).hexdigest()


def sign_receipts(statements: Sequence[Receipt], signer: Signer) -> list[Receipt]:
    """Turn statements into receipts under one signature.

    Each statement has the SIGNED_FIELDS and a `context`.
    """
    contexts: list[bytes] = []
    # A batch's statements nearly always share one context, which is then hashed once.
    for shared, sharing in groupby(statement["context"] for statement in statements):
        contexts += [_context_hash(shared)] * len(list(sharing))
    level = [_parent(_leaf(statement), context) for statement, context in zip(statements, contexts, strict=True)]
    siblings = []
    while len(level) > 1:
        level += level[-1:] * (len(level) % 2)
        siblings.append([node.hex() for node in level])
        level = [_parent(left, right) for left, right in zip(level[::2], level[1::2], strict=True)]
    signature = signer.sign(RECEIPT_CONTEXT + level[0])
    receipts = []
    for place, (statement, context) in enumerate(zip(statements, contexts, strict=True)):
        path = [context.hex(), *(nodes[(place >> depth) ^ 1] for depth, nodes in enumerate(siblings))]
        receipts.append(statement | {"path": path, "signature": signature})
    return receipts


def is_genuine(receipt: Receipt, public_key: str) -> bool:
    if "context" in receipt and receipt["path"][:1] != [_context_hash(receipt["context"]).hex()]:
        return False
    # JSON tools may rewrite 1.0 as 1.
    node = _leaf(receipt | {"forecast": [float(value) for value in receipt["forecast"]]})
    for sibling in receipt["path"]:
        node = _parent(node, bytes.fromhex(sibling))
    return is_signed(public_key, RECEIPT_CONTEXT + node, receipt["signature"])


def _leaf(statement: Receipt) -> bytes:
    return sha256(b"\0" + _encode([statement[name] for name in SIGNED_FIELDS]).encode()).digest()


def _context_hash(context: dict[str, Any]) -> bytes:
    return sha256(b"\2" + _encode([context[name] for name in CONTEXT_FIELDS]).encode()).digest()


def _parent(one: bytes, other: bytes) -> bytes:
    return sha256(b"\1" + min(one, other) + max(one, other)).digest()


def _canonical(value: Any) -> Any:
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, tuple):
        return [_canonical(item) for item in value]
    return iso(value) if isinstance(value, datetime) else float(value)
