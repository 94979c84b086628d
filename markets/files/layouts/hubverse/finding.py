"""Finds and opens a hub's files: model output, target data, configuration and model metadata."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import polars as pl
import yaml

from markets.domain.attributes import Attributes, read_attributes
from markets.domain.errors import Refused
from markets.files.decoding.arrow_size import check_arrow_schema_size
from markets.files.decoding.loading import ARROW_START, read_tables
from markets.files.decoding.parquet_size import check_footer_size
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError, quoted
from markets.files.headers import header_role
from markets.files.layouts.base import Findings
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.names import CONFIG_FILES, METADATA, MODEL_OUTPUT, OUTPUT_COLUMNS, TARGET_DATA
from markets.files.options import ReadOptions
from markets.files.table import Table

SUFFIXES = (".csv", ".parquet", ".arrow")
# Several files are checked for a hub's headers, since one team's may be broken.
FILES_GLANCED_AT = 5
STANDARD_TARGET_NAME = re.compile(r"(?i)(time[-_]series|oracle[-_]output)(\.csv|\.parquet|\.arrow)?")
ROUND_AND_MODEL = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})-(.+)")
METADATA_SUFFIXES = (".yml", ".yaml")
LARGEST_METADATA = 2**16


class HubFile(NamedTuple):
    """A file of a hub. `path` starts with the folder that was given, which may be a model's."""

    source: InputFile
    path: PurePosixPath

    @property
    def is_table(self) -> bool:
        return self.path.suffix.lower() in SUFFIXES

    @property
    def is_named_as_target_data(self) -> bool:
        return self.is_table and any(map(STANDARD_TARGET_NAME.fullmatch, self.path.parts))

    @property
    def model(self) -> str:
        for folder in self.path.parents:
            is_the_models = folder.parent.name == MODEL_OUTPUT or self.path.stem.partition("-")[2] == folder.name
            if is_the_models and folder.name not in ("", MODEL_OUTPUT):
                return folder.name.removeprefix("model_id=")
        named = ROUND_AND_MODEL.fullmatch(self.path.stem)
        return named[2] if named else self.path.stem

    @property
    def round(self) -> str:
        named = ROUND_AND_MODEL.fullmatch(self.path.stem)
        return named[1] if named else ""

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that folders such as as_of=2027-03-01 stand for."""
        return dict(folder.split("=", 1) for folder in self.path.parent.parts if "=" in folder)


@dataclass
class HubFiles:
    outputs: list[HubFile] = field(default_factory=list)
    targets: list[HubFile] = field(default_factory=list)
    config: dict[str, InputFile] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)


def is_a_hub(given: Given) -> bool:
    files = [file for source in given.forecasts for file in _files_in(source)]
    files = [file for file in files if file.is_table and MODEL_OUTPUT in file.path.parts] or files
    tables = [file for file in files if file.is_table or file.source in given.forecasts]
    outputs = [file for file in tables if not file.is_named_as_target_data and TARGET_DATA not in file.path.parts]
    if any(_is_model_output(file.source) for file in outputs[:FILES_GLANCED_AT]):
        return True
    return not outputs and bool(given.known) and any(file.is_named_as_target_data for file in files)


def _is_model_output(file: InputFile) -> bool:
    """Return whether a file has a hub's output columns, and no questions or outcomes of its own."""
    headers = _peek_at_headers(file)
    return set(OUTPUT_COLUMNS) <= headers and set(map(header_role, headers)).isdisjoint(["outcome", "question"])


def find_hub_files(given: Given) -> HubFiles:
    """Sort the given files by their part in the hub.

    Target data that is given as the questions replaces the hub's own.
    """
    found = HubFiles()
    for source in given.forecasts:
        for file in _within_hub(source):
            if file.path.name in CONFIG_FILES:
                found.config[file.path.name] = file.source
            elif file.is_named_as_target_data:
                found.targets.append(file)
            elif TARGET_DATA not in file.path.parts and (file.is_table or file.source is source):
                found.outputs.append(file)
            elif MODEL_OUTPUT in file.path.parts and file.path.suffix.lower() != ".md":
                found.unread.append(file.source.name)
    asked: list[HubFile] = []
    for source in given.questions:
        files = _within_hub(source)
        found.config |= {file.path.name: file.source for file in files if file.path.name in CONFIG_FILES}
        files = [file for file in files if file.path.name not in CONFIG_FILES]
        tables = [file for file in files if file.source is source or (file.is_table and TARGET_DATA in file.path.parts)]
        # Among several files with names of their own, nothing says which target each is about.
        asked += [file for file in files if file.is_named_as_target_data] or (tables if len(tables) == 1 else [])
    found.targets = asked or found.targets
    return found


def _files_in(source: InputFile) -> list[HubFile]:
    folder = PurePosixPath(source.path.stem if source.is_zip else source.name) if source.is_container else None
    return [HubFile(file, folder / file.path if folder else file.path) for file in source.files]


def _within_hub(source: InputFile) -> list[HubFile]:
    """Return the files of the outermost hub, or every file if there is no hub.

    A hub's repository also holds archives, and test hubs further down.
    """
    files = _files_in(source)
    outputs = [file.path.parts for file in files if MODEL_OUTPUT in file.path.parts[:-1]]
    roots = sorted({parts[: parts.index(MODEL_OUTPUT)] for parts in outputs}, key=lambda root: (len(root), root))
    if not roots:
        return files
    if len(roots) > 1 and len(roots[0]) == len(roots[1]):
        names = quoted([root[-1] for root in roots if len(root) == len(roots[0])])
        raise InputError(f"{source.name}: it holds several hubs, {names}. Give one of them.")
    folders = [(*roots[0], name) for name in (MODEL_OUTPUT, TARGET_DATA, "hub-config")]
    return [file for file in files if file.path.parts[: len(roots[0]) + 1] in folders]


def _peek_at_headers(file: InputFile) -> set[str]:
    """Return a file's headers from its start or schema, so that a large file is not parsed twice."""
    if isinstance(file.content, pl.DataFrame):
        return set(map(str.lower, file.content.columns))
    data = file.data
    if data.startswith(b"PAR1"):
        check_footer_size(file.name, data)
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return set(map(str.lower, pl.read_parquet_schema(io.BytesIO(data))))
    if data.startswith(ARROW_START):
        check_arrow_schema_size(file.name, data)
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return set(map(str.lower, pl.read_ipc_schema(io.BytesIO(data))))
    [first_line, *_] = data[:4096].replace(b"\x00", b"").splitlines() or [b""]
    return {word.decode().lower() for word in re.findall(rb"\w+", first_line)}


def read_hub_table(file: HubFile, options: ReadOptions) -> Table:
    """Read a hub's file, with lower-case headers and without R's or pandas' row numbers."""
    tables = list(read_tables(file.source, options).values())
    if len(tables) != 1:
        raise InputError(f"{file.source.name}: a hub's file holds one table.")
    [table] = tables
    frame = table.frame
    if numbering := [name for name in table.columns if name.startswith(("(column ", "Unnamed: ", "__index_level_"))]:
        frame = frame.drop(numbering)
    if renamed := {name: name.lower() for name in frame.columns if name.lower() not in table}:
        if len(set(renamed.values())) < len(renamed):
            raise InputError(f"{table.name}: two headers differ only in their capitals.")
        frame = frame.rename(renamed)
    if partitions := {name: pl.lit(value) for name, value in file.partitions.items() if name not in frame.columns}:
        frame = frame.with_columns(**partitions)
    return table.with_frame(frame)


def read_model_attributes(given: Given, models: set[str], findings: Findings) -> dict[str, Attributes]:
    """Read the models' attributes from the hub's model-metadata folder.

    No score depends on these, so one team's broken file stops nobody.
    """
    files = [
        file
        for file in given.files
        if file.path.parent.name == METADATA and file.path.suffix.lower() in METADATA_SUFFIXES
    ]
    found = {}
    # A repository may hold archives and test hubs further down.
    for file in sorted(files, key=lambda file: len(file.path.parts)):
        if file.path.stem in models and file.path.stem not in found:
            try:
                found[file.path.stem] = _read_metadata(file)
            except (yaml.YAMLError, RecursionError, Refused):
                findings.count(f"Could not read {{}} file(s) in {METADATA}.")
    return found


def _read_metadata(file: InputFile) -> Attributes:
    data = file.data
    # This loader makes only text, lists and mappings.
    document = yaml.load(data, yaml.BaseLoader) if len(data) <= LARGEST_METADATA else None
    if not isinstance(document, dict) or not isinstance(document.get("team_name", ""), str):
        raise Refused(None, "It does not describe a model.")
    return read_attributes({"organisation": document.get("team_name")})
