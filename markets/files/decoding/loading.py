"""Detects a file's format and encoding, and reads its tables."""

import io

import chardet
import polars as pl

from markets.files.decoding.allowance import check_room_to_split
from markets.files.decoding.arrow_size import check_arrow_size
from markets.files.decoding.delimited import read_delimited
from markets.files.decoding.grids import check_size, read_frame
from markets.files.decoding.json_records import is_json, read_json
from markets.files.decoding.parquet_size import check_parquet_size
from markets.files.decoding.sources import InputFile
from markets.files.decoding.workbooks import read_workbook
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import Table

# The encodings that spreadsheets save in. Given all that it knows, chardet often picks a rare one.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949"),
]
ARROW_START = b"ARROW1"


def read_tables(source: InputFile, options: ReadOptions) -> dict[str, Table]:
    """Return a file's tables, by the lower-case name of their sheet or JSON list, or else by ""."""
    if isinstance(source.content, pl.DataFrame):
        return {"": read_frame(source.name, source.content, "a data frame", options)}
    loaded = source if isinstance(source.content, bytes) else InputFile(source.name, source.data)
    if loaded.is_workbook:
        return read_workbook(loaded, options)
    if loaded.data.startswith(b"PAR1"):
        return {"": read_frame(source.name, _read_parquet(loaded), "Parquet", options)}
    if loaded.data.startswith(ARROW_START):
        return {"": read_frame(source.name, _read_arrow(loaded), "Arrow", options)}
    text, encoding = decode_text(loaded, options)
    if is_json(text):
        return read_json(source.name, text, options)
    return {"": read_delimited(source.name, text, encoding, options)}


def decode_text(source: InputFile, options: ReadOptions) -> tuple[str, str]:
    """Return a file's text, and its encoding as the report names it."""
    data = source.data
    if not data.strip():
        raise InputError(f"{source.name}: the file is empty.")
    check_room_to_split(source.name, data)
    encoding = options.encoding or chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
    # chardet calls a file with a control character binary, and gives it no encoding.
    encoding = (encoding or "utf-8").lower()
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise InputError(f"{source.name}: not {encoding} text. Save it as CSV or xlsx, or give --encoding.") from None
    if options.encoding:
        # Some encodings write the separators as other bytes.
        check_room_to_split(source.name, text.encode(errors="replace"))
    # A few names are too little to tell the older encodings apart, so the report says that it is an assumption.
    is_sure = options.encoding or encoding.startswith(("utf", "ascii"))
    return text, encoding if is_sure else f"probably {encoding} (see --encoding)"


def _read_parquet(source: InputFile) -> pl.DataFrame:
    check_parquet_size(source.name, source.data)
    try:
        lazy = pl.scan_parquet(io.BytesIO(source.data))
        check_size(source.name, lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()))
        return lazy.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source.name}: not a readable Parquet file: {error}.") from None


def _read_arrow(source: InputFile) -> pl.DataFrame:
    check_arrow_size(source.name, source.data)
    try:
        return pl.read_ipc(io.BytesIO(source.data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source.name}: not a readable Arrow file: {error}.") from None
