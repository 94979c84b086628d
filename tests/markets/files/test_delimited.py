from hypothesis import example, given, settings
from hypothesis import strategies as st

from markets.files.decoding import delimited
from markets.files.decoding.grids import _clean_column, rows_to_frame
from markets.files.options import ReadOptions

PIECES = st.sampled_from([",", ",", "\n", "\r\n", "\r", '"', '"a"', '""', " ", "a", "é", "\0", "\x0b", "\u2028"])


def filled_rows(frame):
    rows = ([(cell or "").strip(" ") for cell in row] for row in frame.iter_rows())
    return [(number, [*row[:-1], row[-1].replace(" ", "")]) for number, row in enumerate(rows) if any(row)]


@settings(max_examples=500)
@given(st.lists(PIECES, min_size=1, max_size=12).map("".join), st.integers(1, 3))
@example('a,"b"\r\n\n"",c,d,e', 2)
def test_the_quick_split_agrees_with_the_csv_module_wherever_it_applies(text, width):
    quick = delimited._split_plainly("f", text, ",", width)
    has_long_row = any(line.count(",") > width for line in text.split("\n"))
    assert quick is not None or '"' in text or "\r" in text or has_long_row
    if quick is not None:
        assert filled_rows(quick) == filled_rows(rows_to_frame("f", delimited._rows("f", text, ",", tidy=True), width))


@settings(max_examples=500)
@given(st.lists(PIECES | st.sampled_from(["a b", "\t", "'="]), min_size=1, max_size=5).map("".join))
@example("a b,c\r\n")
def test_a_text_that_passes_as_clean_has_no_cell_to_tidy(text):
    if delimited._is_clean(text, ","):
        for column in rows_to_frame("f", delimited._rows("f", text, ",", tidy=False), 6):
            assert _clean_column(column, tidy=True).equals(column)


def test_a_text_that_starts_like_a_packed_file_is_read_as_text():
    table = delimited.read_delimited("f", "x^2,forecast\n4,0.5\n", "ascii", ReadOptions())
    assert table.frame.select("x^2", "forecast").rows() == [("4", "0.5")]
