"""Turns the options of `score` and `import`, as keywords, into a board's rules and a dataset.

It also turns a refusal into advice on which keywords to pass.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from brierboard.library.frames import input_files
from markets.domain.errors import Refused
from markets.domain.times import zone_named
from markets.files.cells.outcomes import parse_meaning
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import InputFile
from markets.files.errors import Choice, InputError
from markets.files.mapping import Document, with_document
from markets.files.options import CHOICES, REPEATABLE, ReadOptions
from markets.files.reader import read_input
from scoring.core.rules import RuleError, Rules

Keywords = Mapping[str, Any]
# One NAME=VALUE, a list of them, or a dictionary whose values may be lists.
Pairs = str | Sequence[str] | Mapping[Any, Any] | None
AS_GIVEN = (*CHOICES, "closes_at", "encoding", "sheet", "skip_bad_rows", "baseline_from", "revisions")

NAMED_AS_FIELDS = ("reference", "timezone", "report", "compare", "by", "lead_times", "details", "revisions")
OPTION_BY_FIELD = {"slug": "tournament"} | {name: name for name in NAMED_AS_FIELDS}


def as_texts(pairs: Pairs) -> tuple[str, ...]:
    if isinstance(pairs, Mapping):
        return tuple(f"{name}={each}" for name, value in pairs.items() for each in _listed(value))
    return tuple(_listed(pairs or ()))


def chosen_rules(keywords: Keywords) -> dict[str, Any]:
    """Return the rules that were given. A bundle or the questions settle the rest."""
    chosen = {rule.name: keywords[rule.name] for rule in fields(Rules) if keywords[rule.name] not in (None, (), [])}
    if "tag" in chosen:
        chosen["tag"] = _listed(chosen["tag"])
    if "log_base" in chosen:
        chosen["log_base"] = str(chosen["log_base"])
    if "clip" in chosen:
        try:
            chosen["clip"] = None if str(chosen["clip"]).lower() == "none" else float(chosen["clip"])
        except ValueError:
            raise RuleError("clip", f"'{chosen['clip']}' is neither a number nor none.") from None
    return chosen


def read_files(
    keywords: Keywords,
    zone: str = "UTC",
    known: dict[str, QuestionRow] | None = None,
    remembered: Sequence[Document] = (),
    stated_revisions: str = "",
) -> Dataset:
    """Read the files that the keywords name into a dataset.

    For an import, `known` are the tournament's questions, `zone` is its time zone, and the rest are its mappings
    and its rule for revisions.
    """
    options = ReadOptions(
        zone_named(keywords["timezone"] or zone),
        as_texts(keywords["column"]),
        where=as_texts(keywords["where"]),
        topics=as_texts(keywords["by"]),
        outcomes=_meanings(keywords["outcome"]),
        remembered=tuple(remembered),
        stated_revisions=stated_revisions,
        is_import=known is not None,
        level=Rules(**chosen_rules(keywords)).level,
        **{name: keywords[name] for name in AS_GIVEN},
    )
    forecasts, questions = (input_files(keywords[name], name) for name in ("forecasts", "questions"))
    if not forecasts and not questions:
        raise InputError("Give a file, a folder or a zip of forecasts.")
    if keywords["mapping"]:
        options = with_document(options, _read_mapping(Path(keywords["mapping"])))
    with _progress_bar() as on_progress:
        dataset = read_input(forecasts, questions, replace(options, on_progress=on_progress), known)
    if keywords["save_mapping"]:
        _write_mapping(Path(keywords["save_mapping"]), dataset.mapping)
    return dataset


def _meanings(pairs: Pairs) -> tuple[str, ...]:
    texts, meanings = as_texts(pairs), dict[str, str]()
    for value, meaning in map(parse_meaning, texts):
        if meanings.setdefault(value.casefold(), meaning).casefold() != meaning.casefold():
            raise InputError(f"--outcome: '{value}' cannot mean both '{meanings[value.casefold()]}' and '{meaning}'.")
    return texts


def _read_mapping(path: Path) -> Document:
    import tomllib

    try:
        return tomllib.loads(decode_text(InputFile.at(path), ReadOptions())[0])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"--mapping: {path.name} is not valid TOML: {error}.") from None


def _write_mapping(path: Path, document: Document) -> None:
    import tomli_w

    if path.suffix.lower() != ".toml":
        # A slip here would otherwise write over a file of forecasts.
        raise InputError(f"--save-mapping: give a name that ends in .toml, not '{path.name}'.")
    try:
        path.write_text(tomli_w.dumps(document), "utf-8")
    except OSError as error:
        raise InputError(f"--save-mapping: cannot write {path}: {error.strerror}.") from None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yield a `ReadOptions.on_progress` that draws a bar on standard error, if it is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Reading files", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", visible=False)
        yield lambda done, total: progress.update(task, completed=done, total=total, visible=True)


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
        advice = [line for choice in refusal.choices for line in (_advice(choice, keywords), *choice.explanation)]
        refusal.args = ("\n".join([*refusal.causes, *advice]),)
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
