"""Headers in words that the reader does not know still mark where the table is."""

import json

import pytest

from markets.files.decoding.loading import read_tables
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from tests.markets.files.test_rosters import workbook

HEADERS = ["stelling", "zekerheid", "afloop", "soort"]
ROWS = [["regen", "0.8", "ja", "weer"], ["match", "0.1", "nee", "high"]]
RECORDS = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]
CSV = "\n".join(map(",".join, [HEADERS, *ROWS]))


def tables(data, **options):
    source = InputFile("f", data.encode() if isinstance(data, str) else data)
    return read_tables(source, ReadOptions(**options))


@pytest.mark.parametrize(
    "data",
    [
        CSV,
        "Mijn lijst\n\n" + CSV,
        "Date,2027-03-01,,\n" + CSV,
        CSV.replace(",", ";"),
        json.dumps({"aantal": 2, "rijen": RECORDS}),
        json.dumps({header: {"0": first, "1": second} for header, first, second in zip(HEADERS, *ROWS, strict=True)}),
        workbook(blad=[["Mijn lijst"], HEADERS, *ROWS]),
    ],
    ids=["plain", "title", "known word in the title", "semicolons", "JSON list", "JSON by column", "workbook"],
)
def test_the_table_is_found(data):
    [table] = tables(data).values()
    assert table.frame.select(table.columns).to_dicts() == RECORDS


def test_commas_in_the_text_do_not_outvote_the_separator():
    [table] = tables("vraag;kans\nregen, wind, hagel of sneeuw;0,8\nzon;0,1\n").values()
    assert table.columns == ["vraag", "kans"]


@pytest.mark.parametrize("spill", ["0,8", "0,8,x,y"])
def test_a_row_that_spills_over_is_not_taken_for_the_header(spill):
    with pytest.raises(InputError, match="row 3, column 'kans': More cells follow"):
        tables(f"vraag,kans\nzon,0.1\nregen,{spill}\nwind,0.3\n")


def test_rs_header_is_found_though_it_is_shorter_than_the_rows():
    [table] = tables('"vraag" "kans"\n"1" "zon" 0.9\n"2" "regen" 0.4\n').values()
    assert table.columns == ["(column 1)", "vraag", "kans"]


def test_every_sheet_is_offered_if_no_table_has_a_known_header():
    assert list(tables(workbook(uitleg=[["Notes"], ["tekst"]], blad=[HEADERS, ROWS[0]]))) == ["uitleg", "blad"]


def test_a_sheet_that_is_asked_for_needs_no_known_header():
    data = workbook(een=[["question", "p"], ["a", 1]], twee=[HEADERS, ROWS[0]])
    assert (list(tables(data)), list(tables(data, sheet="Twee"))) == (["een"], ["een", "twee"])
