import csv
import io

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from markets.files.decoding import delimited
from markets.files.decoding.grids import _clean_column
from markets.files.decoding.loading import read_tables
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import ROW

PIECES = st.sampled_from([",", ",", "\n", "\r\n", "\r", '"', '"a"', '""', " ", "a", "é", "\0", "\x0b", "\u2028"])
TEXTS = st.lists(PIECES, min_size=1, max_size=14).map("".join)


def table(text):
    return read_tables(InputFile("f", text.encode()), ReadOptions())[""]


def rows(text):
    frame = table(text).frame.drop(ROW)
    return [frame.columns, *map(list, frame.rows())]


def filled_rows(rows):
    stripped = ([(cell or "").strip(" ") for cell in row] for row in rows)
    return [(number, row) for number, row in enumerate(stripped) if any(row)]


@settings(max_examples=1000)
@given(TEXTS)
@example('a,"b"\r\n\n"",c,d,e')
def test_rows_are_split_as_the_csv_module_splits_them_or_a_stray_mark_is_named(text):
    def expected(strict):
        return list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, strict=strict))

    try:
        found = delimited.split_rows("f", text, ",")
    except InputError as refusal:
        assert "a quotation mark" in str(refusal)
        with pytest.raises(csv.Error):
            expected(strict=True)
    else:
        assert filled_rows(found) == filled_rows(expected(strict=False))


@settings(max_examples=500)
@given(st.lists(PIECES | st.sampled_from(["a b", "\t", "'="]), min_size=1, max_size=5).map("".join))
@example("a b,c\r\n")
def test_a_text_that_passes_as_tidy_has_no_cell_to_clean(text):
    if delimited._is_tidy(text, ","):
        cells = pl.Series([cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row], dtype=pl.String)
        assert _clean_column(cells, is_exact=False).equals(cells)


@pytest.mark.parametrize("before", [0, 1, 60, 200_000])
@pytest.mark.parametrize("extra", [",x", ",,,x", ',,"x,\ny"'])
def test_text_beyond_the_header_is_found_in_any_row(before, extra):
    text = "question,p\n" + "a,1\n" * before + f"b,1{extra}\n" + 'c,1,,""\n'
    with pytest.raises(InputError, match=f"row {before + 2}, column 'p': More cells follow") as refusal:
        table(text)
    assert str(refusal.value).count("More cells") == 1


def test_a_stray_mark_is_placed_by_rows_and_not_by_lines():
    with pytest.raises(InputError, match="row 3: a quotation mark"):
        table('question,p\r\n"a\r\nb",1\r\n"c,1\r\n"d",1\r\n')


def test_a_byte_order_mark_alone_is_an_empty_file():
    with pytest.raises(InputError, match="empty"):
        table("\ufeff")


def test_a_text_that_starts_like_a_packed_file_is_read_as_text():
    assert rows("x^2,forecast\n4,0.5\n") == [["x^2", "forecast"], ["4", "0.5"]]


@pytest.mark.parametrize(
    "text",
    [
        "day p won\nmon 0.9 1\ntue 0.4 0\n",
        "  day     p  won \r\n  mon   0.9    1\r\n\r\n  tue   0.4    0  \r\n",
        '"day" "p" "won"\n"mon" 0.9 1\n"tue" 0.4 0\n',
        "Forecasts\nday p won\nmon 0.9 1\ntue 0.4 0\n",
    ],
)
def test_columns_between_spaces(text):
    assert rows(text) == [["day", "p", "won"], ["mon", "0.9", "1"], ["tue", "0.4", "0"]]


def test_rs_row_names_get_a_column_of_their_own():
    assert rows('"day" "p"\n"1" "a,  b" 0.9\n"2" "c" 0.4\n')[:2] == [["(column 1)", "day", "p"], ["1", "a,  b", "0.9"]]


def test_a_gap_between_spaces_shifts_no_cell():
    with pytest.raises(InputError, match="row 3: a cell is missing"):
        table("day Ann Bo\nmon 0.9 0.1\ntue     0.4\nwed 0.2 0.3\n")


@pytest.mark.parametrize(
    "text", ["Volledige naam\nAnn Lee\nBo Li\n", "Question title\nRace 1\nRace 2\n", "Vraag\nRace 1\nRace 2\n"]
)
def test_a_list_with_spaces_stays_one_column(text):
    assert rows(text) == [[line] for line in text.splitlines()]


def test_repeated_headers_are_numbered():
    assert rows("Q1,Q1,Q1 (3),Q1,Q2\n1,1,2,3,4\n")[0] == ["Q1", "Q1 (2)", "Q1 (3)", "Q1 (4)", "Q2"]
