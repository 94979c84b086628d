"""Small uploads that stand for vast tables get a refusal on the page, before they are expanded."""

import io
import json
import zipfile
from contextlib import suppress

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from markets.files.decoding.allowance import FOR_AN_IMPORT, Allowance, OverAllowance, reading_within
from markets.files.decoding.arrow_size import check_arrow_size
from markets.files.decoding.parquet_size import check_parquet_size
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset, read_input
from tests.brierboard.test_limits import at_most, workbook
from tests.harness.bundles import bundle_of
from tests.harness.factories import ask, forecast
from tests.harness.hubs import make_hub
from tests.harness.samples import real_data

HEADER, ROW = "question,forecaster,forecast,outcome\n", "q,ann,0.5,yes\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def sheet(rows):
    """Its cells do not say where they are, as some programs write them."""
    xml = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    return zipped(InputFile("", workbook(["A1"])).unpack() | {"xl/worksheets/sheet1.xml": xml})


def parquet(frame, **options):
    packed = io.BytesIO()
    frame.write_parquet(packed, **options)
    return packed.getvalue()


def arrow(frame, **options):
    return frame.write_ipc(None, **{"compression": "zstd"} | options).getvalue()


def wide(questions, people, title="q"):
    header = ",".join(["question", "outcome", *(f"Person {number}x" for number in range(people))])
    rows = (f"{title}{number},yes" + f",0.{number % 9 + 1}" * people for number in range(questions))
    return "\n".join([header, *rows]).encode()


def one_row(forecast):
    return {"forecaster": "ann", "forecast": forecast}


CELL = "<c><v>1</v></c>"
VAST_IMPORTS = {
    "ten million rows": (lambda: zipped({"f.csv": "question,forecast\n" + "q,1\n" * 10**7}), "5,000,000 cells"),
    "padding": (lambda: zipped({"f.csv": " " * 129_000_000}), "128,000,000 unpacked bytes"),
    "many files": (lambda: zipped({f"{number}.csv": "" for number in range(2001)}), "2,000 files"),
    "short rows": (lambda: (HEADER.strip() + ",x" * 1000 + "\n" + "q\n" * 6000).encode(), "5,000,000 cells"),
    "empty objects": (lambda: b'[{"question": "q"}' + b",{}" * 3 * 10**6 + b"]", "5,000,000 cells"),
    "a long list": (lambda: parquet(pl.select(forecast=pl.repeat(True, 6 * 10**6).implode())), "5,000,000 cells"),
    "one text in every row": (
        lambda: parquet(pl.select(question=pl.repeat(pl.lit("q" * 10**5, pl.Categorical), 3000))),
        "256,000,000 characters",
    ),
    "a long Arrow column": (lambda: arrow(pl.select(forecast=pl.repeat(None, 6 * 10**6))), "5,000,000 cells"),
    "a long Arrow text": (lambda: arrow(pl.DataFrame({"question": ["q" * 129_000_000]})), "128,000,000 unpacked bytes"),
    "one text in every Arrow row": (
        lambda: arrow(pl.select(question=pl.repeat(pl.lit("q" * 10**5, pl.Categorical), 3000))),
        "256,000,000 characters",
    ),
    "a wide sheet": (lambda: wide(5100, 200), "1,000,000 forecasts"),
    "a wide sheet with long questions": (lambda: wide(200, 100, "q" * 15_000), "256,000,000 characters"),
    "a workbook in a zip": (lambda: zipped({"f.xlsx": sheet(" " * 129_000_000)}), "128,000,000 unpacked bytes"),
    "a bundle": (
        lambda: zipped({"manifest.json": "[" + "[]," * 3 * 10**6 + "[]]", "tournament.json": ""}),
        "5,000,000 cells",
    ),
}
VAST_ROSTERS = {
    "a million rows": (lambda: sheet(f"<row>{CELL}</row>" * 10**6), "16,000,000 unpacked bytes"),
    "empty elements": (lambda: sheet("<row/>" * 2_100_000), "1,000,000 cells"),
    "one wide row": (lambda: sheet(f"<row>{CELL * 1000}</row>" + f"<row>{CELL}</row>" * 15_000), "1,000,000 cells"),
    "one text in every cell": (
        lambda: workbook([f"A{row}" for row in range(1, 200)], "x" * 10**5),
        "16,000,000 characters",
    ),
    "short lines": (lambda: b"a\n" * 30_000, "20,000 rows"),
}


@pytest.fixture
def organisers_client(client, cup, organiser):
    client.force_login(organiser)
    return client


@pytest.mark.parametrize(("make", "limit"), VAST_IMPORTS.values(), ids=VAST_IMPORTS)
def test_the_import_page_refuses_it(organisers_client, make, limit):
    files = {"forecasts": SimpleUploadedFile("f", make())}
    with at_most(150):
        page = organisers_client.post("/admin/markets/upload/", files, follow=True)
    assert f"over the limit of {limit}" in page.text and "import it from the shell" in page.text


@pytest.mark.parametrize(("make", "limit"), VAST_ROSTERS.values(), ids=VAST_ROSTERS)
def test_the_roster_refuses_it(organisers_client, make, limit):
    files = {"file": SimpleUploadedFile("f", make())}
    with at_most(50):
        assert f"over the limit of {limit}" in organisers_client.post(reverse("roster", args=["cup"]), files).text


@pytest.mark.parametrize("mark", "(:")
@pytest.mark.parametrize("line", ["Ann, {}", "{} <ann@example.org>", "name,email\nAnn,{}"])
def test_a_roster_cell_that_nests_without_end_is_refused(organisers_client, line, mark):
    page = organisers_client.post(reverse("roster", args=["cup"]), {"pasted": line.format(mark * 3000)})
    assert "Nobody was added" in page.text


def test_the_list_of_models_is_limited_without_asking(organisers_client):
    table = "name" + ",x" * 1500 + "\n" + "a\n" * 1000
    page = organisers_client.post("/t/cup/manage/", {"enter_models": "", "models": table})
    assert "over the limit of 1,000,000 cells" in page.text


def read_within(sources, options=None, **most):
    with reading_within(Allowance(FOR_AN_IMPORT.most | most, "")):
        return read_input(sources, options=options)


def four_rows(form, start):
    records = [{"question": f"q{start + number}", "outcome": "yes", **one_row(0.5)} for number in range(4)]
    frame = pl.DataFrame(records)
    cells = [frame.columns, *frame.rows()]
    rows = ["".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in cells]
    return {
        "csv": frame.write_csv().encode(),
        "json": json.dumps(records).encode(),
        "parquet": parquet(frame),
        "xlsx": sheet("".join(f"<row>{row}</row>" for row in rows)),
    }[form]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["csv", "json", "parquet", "xlsx"]), min_size=1, max_size=4), st.booleans())
def test_files_of_any_form_share_one_allowance(forms, is_zipped):
    def sources():
        files = {f"{place}.{form}": four_rows(form, 4 * place) for place, form in enumerate(forms)}
        return [InputFile(*each) for each in ({"f.zip": zipped(files)} if is_zipped else files).items()]

    needed = {"rows": 5 * len(forms), "questions": 4 * len(forms), "forecasts": 4 * len(forms), "forecasters": 1}
    assert len(read_within(sources(), **needed).log) == 4 * len(forms)
    for unit, amount in [*needed.items(), ("columns", 4 * len(forms)), ("cells", 20 * len(forms))]:
        with pytest.raises(OverAllowance, match=f"{amount - 1} {unit}"):
            read_within(sources(), **{unit: amount - 1})


@pytest.mark.parametrize(
    "document",
    [
        [{"question": "q" * 1000, "forecasts": [one_row(0.5)] * 200}],
        [{"question": "q", "k" * 1000: dict.fromkeys(map(str, range(200)))}],
    ],
    ids=["context", "key"],
)
def test_what_json_says_once_counts_wherever_it_is_repeated(document):
    with pytest.raises(OverAllowance, match="100,000 characters"):
        read_within(InputFile("f.json", json.dumps(document).encode()), characters=100_000)


def test_files_with_different_columns_count_as_the_table_that_they_make():
    files = [InputFile("f.csv", f"question,c{number}\n".encode() + b"q,1\n" * 10) for number in range(20)]
    with pytest.raises(OverAllowance, match="1,000 cells"):
        read_within(files, cells=1000)


def test_a_withdrawal_counts_as_wide_as_its_question():
    text = "question,options,forecaster,forecast,outcome\n" + "q,a|b|c,ann,withdrawn,a\n" * 10
    with pytest.raises(OverAllowance, match="29 numbers"):
        read_within(InputFile("f.csv", text.encode()), numbers=29)


def test_reading_stops_at_too_many_problems_and_shows_the_first():
    with pytest.raises(OverAllowance, match=r"(?s)row 3, column 'forecast': 'x' is not a number.*limit of 5 problems"):
        read_within(InputFile("f.csv", (HEADER + ROW + "q,ann,x,yes\n" * 6).encode()), problems=5)


def test_a_file_over_the_limit_is_never_skipped_as_a_bad_one(tmp_path):
    hub, skipping = make_hub(tmp_path / "hub"), ReadOptions(skip_bad_rows=True)
    assert read_within(InputFile.at(hub), skipping).questions
    last = sorted(hub.glob("model-output/*/*.csv"))[-1]
    last.write_text(last.read_text() + "x\n" * 5000)
    with pytest.raises(OverAllowance, match="5,000 rows"):
        read_within(InputFile.at(hub), skipping, rows=5000)


@pytest.mark.parametrize(("name", "baseline"), [("flu-hub", "Flusight-baseline"), ("forecastbench", None)])
def test_published_sets_fit(name, baseline):
    source, options = InputFile.at(real_data(name)), ReadOptions(is_import=True, baseline_from=baseline)
    count = len(read_within(source, options).questions)
    with pytest.raises(OverAllowance, match="questions"):
        read_within(source, options, questions=count - 1)


def test_a_bundle_counts_too(cup):
    forecast("ann", ask(cup), 0.5)
    bundle = InputFile("b.zip", bundle_of(cup))
    rows = sum(len(bundle.members[name].data.splitlines()) for name in ("questions.csv", "forecasts.csv"))
    assert read_within(bundle, rows=rows).questions
    with pytest.raises(OverAllowance, match=f"{rows - 1} rows"):
        read_within(bundle, rows=rows - 1)


def test_a_zip_that_cannot_be_unpacked_in_steps_is_left_to_the_shell():
    packed = zipped({"f.csv": HEADER + ROW}, zipfile.ZIP_BZIP2)
    assert read_dataset(InputFile("f.zip", packed)).questions
    with pytest.raises(InputError, match="Deflate"):
        read_within(InputFile("f.zip", packed))


@given(st.integers(1, 3000), st.integers(1, 4), st.integers(200, 3000), st.sampled_from(["uncompressed", "zstd"]))
def test_parquet_is_counted_exactly_from_its_pages(rows, length, group_size, compression):
    frame = pl.DataFrame({"text": ["a"] * rows, "list": [[0.5] * length] * rows, "pair": [{"a": 1, "b": None}] * rows})
    data = parquet(frame, row_group_size=group_size, data_page_size=500, compression=compression)
    cells = rows * (3 + length)
    with reading_within(Allowance(FOR_AN_IMPORT.most | {"cells": max(cells, len(data))}, "")):
        check_parquet_size("f", data)
    with reading_within(Allowance(FOR_AN_IMPORT.most | {"cells": cells - 1}, "")), pytest.raises(OverAllowance):
        check_parquet_size("f", data)


@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=5))
def test_damaged_parquet_headers_cause_nothing_but_a_refusal(changes):
    data = bytearray(four_rows("parquet", 0))
    for place, byte in changes:
        data[place % len(data)] = byte
    with reading_within(FOR_AN_IMPORT), suppress(InputError):
        check_parquet_size("f", bytes(data))


@given(st.integers(200, 3000), st.integers(200, 3000), st.sampled_from(["uncompressed", "lz4", "zstd"]))
def test_arrow_is_counted_exactly_from_its_batches(rows, batch_size, compression):
    frame = pl.DataFrame({"text": ["a"] * rows, "number": [0.5] * rows})
    data = arrow(frame, record_batch_size=batch_size, compression=compression)
    with reading_within(Allowance(FOR_AN_IMPORT.most | {"cells": 2 * rows}, "")):
        check_arrow_size("f", data)
    with reading_within(Allowance(FOR_AN_IMPORT.most | {"cells": 2 * rows - 1}, "")), pytest.raises(OverAllowance):
        check_arrow_size("f", data)


def test_arrow_with_nested_columns_is_left_to_the_shell():
    source = InputFile("f.arrow", arrow(pl.DataFrame({"question": ["q"], "forecast": [[0.5]], "outcome": ["yes"]})))
    assert read_dataset(source).questions
    with pytest.raises(InputError, match="lists or records"):
        read_within(source)


@given(st.lists(st.tuples(st.integers(6, 10**4), st.integers(0, 255)), min_size=1, max_size=5))
def test_damaged_arrow_headers_cause_nothing_but_a_refusal(changes):
    data = bytearray(arrow(pl.DataFrame({"question": ["q"], "forecast": [0.5]}).cast({"question": pl.Categorical})))
    for place, byte in changes:
        data[place % len(data)] = byte
    with reading_within(FOR_AN_IMPORT), suppress(InputError):
        check_arrow_size("f", bytes(data))
