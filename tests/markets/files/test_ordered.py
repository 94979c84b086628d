"""Ordered questions, as people write them."""

import io
from datetime import date, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset

NEW_YORK = ZoneInfo("America/New_York")
ENDS_OF_DAYS = ("2024-02-02T04:59:59.999999Z", "2024-03-16T03:59:59.999999Z")
GUESTS = "question,edges,unit,outcome\nQ,10|20,guests,15\n"


def read(forecasts, questions=None, known=None, **options):
    asked = InputFile("questions.csv", questions.encode()) if questions else None
    return read_dataset(InputFile("forecasts.csv", forecasts.encode()), asked, ReadOptions(**options), known)


def question(edges, outcome="", unit="", separator="\t", **options):
    """With a forecast that says nothing about decimal marks."""
    forecast = "|".join(["1", *["0"] * len(edges.split("|"))])
    rows = [("question", "edges", "unit", "outcome"), ("Q", edges, unit, outcome)]
    questions = "\n".join(separator.join(row) for row in rows)
    [row] = read(f"forecaster,question,forecast\nann,Q,{forecast}\n", questions, **options).questions
    return row


def forecasts_in(dataset):
    log = dataset.log
    return [log.values[start : start + length].tolist() for start, length in zip(log.start, log.length, strict=True)]


@pytest.mark.parametrize(
    ("edges", "outcome", "expected"),
    [
        ("-5 | 0 | 1e3", "−2", ((-5, 0, 1000), "-2")),
        ("0,5|1,5", "1,250", ((0.5, 1.5), "1.25")),
        ("1,000|2,000", "1,500.5", ((1000, 2000), "1500.5")),
        ("500,000|1,000,000", "750,000", ((5e5, 1e6), "750000")),
        ("500.000|1.000.000", "750.000", ((5e5, 1e6), "750000")),
        ("1 000|2 000", "1 500", ((1000, 2000), "1500")),
        ("$10|$20", "$1", ((10, 20), "1")),
        ("$1,000|$2,000", "$950.50", ((1000, 2000), "950.5")),
        ("$500,000|$1,000,000", "$750,000", ((5e5, 1e6), "750000")),
        ("0,5 €|1,250 €", "1 €", ((0.5, 1.25), "1")),
        ("2%|3%", "2.5%", ((2, 3), "2.5")),
    ],
)
def test_numbers(edges, outcome, expected):
    row = question(edges, outcome)
    assert (row.terms.type, (row.terms.edges, row.outcome)) == ("ordered", expected)


@pytest.mark.parametrize(
    ("edges", "outcome"),
    [
        ("2024-02-01|2024-03-15", "2024-03-02"),
        ("2024/02/01|2024/03/15", "2024/03/02"),
        ("01/02/2024|15/03/2024", "02/03/2024"),
        ("2/1/24|3/15/24", "3/2/24"),
        ("1.2.2024|15.3.2024", "2.3.2024"),
        ("1 Feb 2024|March 15, 2024", "2nd March 2024"),
    ],
)
def test_a_date_alone_is_the_end_of_that_day_in_the_zone(edges, outcome):
    row = question(edges, outcome, zone=NEW_YORK)
    assert (row.terms.edges, row.outcome) == (ENDS_OF_DAYS, "2024-03-03T04:59:59.999999Z")


def test_the_outcome_can_show_that_days_come_first():
    assert question("01/02/2024|01/03/2024", "20/02/2024").terms.edges[0] == "2024-02-01T23:59:59.999999Z"


@pytest.mark.parametrize(
    ("edges", "unit", "outcome", "stored"),
    [
        ("10|20", "guests", "15 guests", "15"),
        ("10|20", "guests", "15 Guests", "15"),
        ("10 mm|20mm", "mm", "over 20 mm", "highest"),
        ("10|20", "guests", "Lowest", "lowest"),
        ("10|20", "guests", "Over 20 guests", "highest"),
        ("10|2000", "m²", "over 2,000 m²", "highest"),
        ("2024-02-01|2024-03-15", "", "after 15 Mar 2024", "highest"),
        ("2024-02-01|2024-03-15", "", "2024-02-03 14:30", "2024-02-03T19:30:00Z"),
        ("10|20", "", "TBD", ""),
        ("10|20", "", "void", "annulled"),
    ],
)
def test_outcomes(edges, unit, outcome, stored):
    assert question(edges, outcome, unit, zone=NEW_YORK).outcome == stored


@pytest.mark.parametrize(
    ("edges", "outcome", "message"),
    [
        ("10, 20, 30", "", "column 'edges': '10, 20, 30' is neither a number nor a date. Write edges like 10|20|30"),
        ("10|many", "", "'many' is neither a number nor a date"),
        ("10||20", "", "'' is neither a number nor a date"),
        ("20|10", "", "Each edge must be higher"),
        ("10|2024-01-01", "", "all numbers, or all dates"),
        ("March 2024|June 2024", "", "not a whole date"),
        ("01/02/2024|01/03/2024", "", "--dates day-first"),
        ("1,000|2,000", "", "--decimal"),
        ("$1,000|$2,000", "$950", "--decimal"),
        ("£\N{NO-BREAK SPACE}1,000|2,000", "950", "--decimal"),
        ("−1,000|1,000", "950", "--decimal"),
        ("1,000|2,000", "over 2,000", "--decimal"),
        ("10|20", "yes", "column 'outcome': 'yes' is no outcome of this question. Use a finite number"),
        ("10|20", "over 10, up to 20", "Give the number or date itself"),
        ("10|20", "2024-01-01", "this question's edges are numbers"),
        ("2024-02-01|2024-03-15", "never", "lowest, highest"),
        ("2024-02-01|2024-03-15", "20", "not a whole date"),
        ("2024-02-01 12:00|2024-03-15", "2024-02-01", "Give the time too"),
    ],
)
def test_what_is_refused(edges, outcome, message):
    with pytest.raises(InputError) as refusal:
        question(edges, outcome)
    [cause] = refusal.value.causes
    assert cause.startswith("questions.csv, row 2") and message in str(refusal.value)


def test_dots_in_a_date_do_not_make_thousands_into_decimals():
    questions = "question;edges;outcome\nQ;1.000|2.000;950\nWhen;01.02.2024|15.03.2024;20.02.2024\n"
    forecasts = "forecaster,question,forecast\nann,Q,20|30|50\n"
    with pytest.raises(InputError, match="--decimal"):
        read(forecasts, questions)
    assert read(forecasts, questions, decimal="comma").questions[0].terms.edges == (1000, 2000)


@pytest.mark.parametrize(
    "forecasts",
    [
        "forecaster,question,forecast\nann,Q,0.5|49.5|50",
        "forecaster;question;forecast\nann;Q;0,5 % | 49,5 % | 50 %",
        "question,Ann (%)\nQ,0.5|49.5|50",
        "question,option,p\nQ,highest,50\nQ,10,0.5\nQ,20.0,49.5",
        "question,option,p\nQ,lowest,0.005\nQ,20,0.495\nQ,Over 20 guests,0.5",
        'question,option,p\nQ,up to 10 guests,0.5%\nQ,"over 10 guests, up to 20 guests",49.5%\nQ,over 20 guests,50%',
    ],
)
def test_forecasts(forecasts):
    assert forecasts_in(read(forecasts, GUESTS)) == [pytest.approx([0.005, 0.495, 0.5])]


def test_a_row_per_date_in_one_file():
    rows = "question,edges,option,p,outcome\nQ,2024-02-01|2024-03-15,15 Mar 2024,0.7,highest\nQ,,highest,0.3,\n"
    assert forecasts_in(read(rows, zone=NEW_YORK)) == [[0, 0.7, 0.3]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Q,10,0.5\nQ,15,0.5", "'15' is no option of this question. Name each option by its upper edge"),
        ("Q,10,0.5\nQ,lowest,0.5", "two rows for one option"),
    ],
)
def test_bad_rows_per_option(rows, message):
    with pytest.raises(InputError, match=message):
        read(f"question,option,p\n{rows}", GUESTS)


def test_the_order_of_options_is_never_taken_from_the_rows():
    rows = "question,option,p,outcome\nQ,high,0.1,0\nQ,low,0.7,1\nQ,medium,0.2,0\n"
    with pytest.raises(InputError, match="needs options from low to high"):
        read(rows, "question,type\nQ,ordinal\n")
    dataset = read(rows, "question,type,options\nQ,ordered,low|medium|high\n")
    assert (forecasts_in(dataset), dataset.questions[0].outcome) == ([[0.7, 0.2, 0.1]], "low")


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [("question", "edges", "forecast", "outcome"), *rows]:
        book.active.append(row)
    book.save(saved)
    return read_dataset(InputFile("book.xlsx", saved.getvalue()), options=ReadOptions(zone=NEW_YORK))


def test_a_workbook_with_real_numbers_and_dates():
    dataset = workbook(
        ("A", 1.125, "40|60", 2.375),
        ("B", date(2024, 2, 1), "40|60", date(2024, 3, 15)),
        ("C", "1 Feb 2024|15 Mar 2024", "40|50|10", datetime.fromisoformat("2024-02-03T14:30")),
        ("D", "2%|3%", "40|50|10", "2.5%"),
    )
    assert [(row.terms.edges, row.outcome) for row in dataset.questions] == [
        ((1.125,), "2.375"),
        (ENDS_OF_DAYS[:1], ENDS_OF_DAYS[1]),
        (ENDS_OF_DAYS, "2024-02-03T19:30:00Z"),
        ((2, 3), "2.5"),
    ]


def test_a_workbook_cell_that_shows_a_percentage_is_not_misread():
    with pytest.raises(InputError, match=r"could be 0\.025% or 2\.5%"):
        workbook(("Inflation", "2%|3%", "40|50|10", 0.025))


def test_outcomes_alone_are_read_in_the_files_zone():
    earlier = read(
        "forecaster,question,forecast\nann,A,1|0|0\n",
        "question,type,edges,options\nA,,10|20,\nB,,2024-02-01|2024-03-15,\nC,,2024-02-01,\nD,ordered,,low|high\n",
    )
    known = {row.terms.key: row for row in earlier.questions}
    later = read("question;outcome\na;12,5\nb;20.02.2024\nc;highest\nd;HIGH\n", known=known, zone=NEW_YORK)
    assert [row.outcome for row in later.questions] == ["12.5", "2024-02-21T04:59:59.999999Z", "highest", "high"]
    assert [row.terms for row in later.questions] == [row.terms for row in earlier.questions]
