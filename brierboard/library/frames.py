"""Takes paths and pandas or polars frames as input, and builds frames of the same library."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl
from narwhals.typing import IntoFrame

from markets.files.decoding.grids import cell_text
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError

Input = str | PathLike[str] | IntoFrame
Inputs = Input | Sequence[Input]


def input_files(inputs: Inputs | None, name: str) -> list[InputFile]:
    """Wrap each path or frame for the reader. `name` is what messages call a frame."""
    listed = _listed(inputs)
    return [
        InputFile.at(Path(each).expanduser())
        if isinstance(each, str | PathLike)
        else InputFile(f"{name} {number}" if len(listed) > 1 else name, _as_polars(each, name))
        for number, each in enumerate(listed, 1)
    ]


def check_is_no_input(output: str | PathLike[str], option: str, *inputs: Inputs | None) -> None:
    """Refuse to write over a file that is being read."""
    paths = (Path(each) for given in inputs for each in _listed(given) if isinstance(each, str | PathLike))
    if Path(output).expanduser().resolve() in (each.expanduser().resolve() for each in paths):
        raise InputError(f"--{option}: {output} is one of the files to score. Give another name.")


def frame_library(*inputs: Inputs | None) -> nw.Implementation:
    """Choose pandas if any input is a pandas frame, or else polars, which is always installed."""
    uses_pandas = any(nw.dependencies.is_pandas_dataframe(each) for given in inputs for each in _listed(given))
    return nw.Implementation.PANDAS if uses_pandas else nw.Implementation.POLARS


def build_frame(columns: Mapping[str, Any], library: nw.Implementation) -> Any:
    return nw.from_dict(columns, backend=library).to_native()  # type: ignore[arg-type]


def convert_frame(frame: pl.DataFrame, library: nw.Implementation) -> Any:
    if library is nw.Implementation.POLARS:
        return frame
    # to_pandas needs pyarrow, which someone who has pandas may lack.
    return build_frame({column.name: column.to_numpy() for column in frame}, library)


def _listed(inputs: Any) -> list[Any]:
    return list(inputs) if isinstance(inputs, list | tuple) else [] if inputs is None else [inputs]


def _as_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not nw.dependencies.is_pandas_dataframe(frame):
        raise InputError(f"{name}: give a path, or a pandas or polars frame, not a {type(frame).__name__}.")
    # An index that is more than row numbers, such as the questions after a pivot, is data.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    headers = [" ".join(map(str, each)).strip() if isinstance(each, tuple) else str(each) for each in frame.columns]
    if len(set(headers)) < len(headers):
        raise InputError(f"{name}: two columns have the same name.")
    # pl.from_pandas needs pyarrow, which someone who has pandas may lack.
    return pl.DataFrame({header: _column(frame.iloc[:, place]) for place, header in enumerate(headers)})


def _column(column: Any) -> pl.Series:
    values = column.to_numpy()
    if values.dtype.kind in "biufM":
        return pl.Series(values.astype("datetime64[us]") if values.dtype.kind == "M" else values, nan_to_null=True)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series(["" if is_null else cell_text(cell) for cell, is_null in cells], dtype=pl.String)
