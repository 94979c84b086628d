import zipfile

import pytest

from markets.domain.times import from_microseconds, iso
from markets.files.decoding import sources
from markets.files.decoding.sources import InputFile
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from tests.harness.factories import column
from tests.harness.samples import assert_matches, real_data, runs_of


def test_the_niamey_file_as_it_is(command):
    assert_matches(command("score", real_data("niamey") / "wide.csv", "--format", "json").json, runs_of("niamey")[0])


def test_a_column_per_forecaster(score):
    board = score("Question,Ann (%),Bo,Remarks,Outcome\nA,80,NA,dull,yes\nB,30,0.5,,no\n").json
    assert column(board, "score") == pytest.approx({"Ann": 0.065, "Bo": 0.25})
    assert "Ignored the column(s) 'Remarks'" in board["notes"][1]
    assert "1 blank" in board["notes"][2]
    assert "row 2, column 'Bo'" in score("question,Ann,Bo,outcome\nA,0.8,oops,yes\nB,0.1,0.1,no\n").err


@pytest.mark.parametrize("outcomes", [("A", "", "a"), ("1", "0", "0")])
def test_a_row_per_option(score, outcomes):
    rows = [f"f,Q,{option},{p},{y}" for option, p, y in zip("ABC", (70, 20, 10), outcomes, strict=True)]
    board = score("\n".join(["forecaster,question,option,probability,outcome", *rows, "g,Q,b,50,", "g,Q,A,50,"])).json
    assert column(board, "score") == pytest.approx({"f": 0.07, "g": 0.25})


def test_a_row_per_quantile_in_any_order(score):
    forecasts = "model,question,quantile,value\nf,Q,0.95,140\nf,Q,0.05,80\n"
    board = score(forecasts, "question,type,baseline,outcome\nQ,numeric,50|150,150\n", "--metric", "interval").json
    assert column(board, "score") == {"f": pytest.approx(260)}
    assert "two rows for one quantile" in score(forecasts + "f,Q,0.05,90\n", "question,outcome\nQ,150\n").err


def test_lower_and_upper_beside_probabilities(score):
    journal = "question,confidence,lower,upper,outcome\nGuests,80%,10,20,25\nRain,80%,,,yes\n"
    assert column(score(journal, None, "--metric", "wis").json, "interval_score") == {"me": pytest.approx(60)}
    assert column(score(journal).json, "score") == {"me": pytest.approx(0.04)}


def test_names_match_whatever_their_case_and_the_report_counts(score):
    forecasts = (
        "forecaster,question,forecast,time\nAnn,rain,0.1,2020-01-02\nANN,Rain,0.8,2020-01-02\nBo,RAIN,1,2020-02-01\n"
    )
    board = score(forecasts, "question,closes_at,outcome\nRain,2020-01-05,yes\nSnow,2020-01-05,\n").json
    assert column(board, "score") == {"Ann": pytest.approx(0.04)}
    assert "1 too late, 1 duplicated, 0 blank; 1 question(s) unresolved" in " ".join(board["notes"])


@pytest.mark.parametrize(
    ("rows", "message", "flags"),
    [
        ("question,p,outcome\nA,80,yes\nB,0.5,no\n", "--probabilities", ["--probabilities", "percent"]),
        ("question,p,outcome,date\nA,0.8,yes,01/02/2024\n", "--dates day-first", ["--dates", "day-first"]),
        ('question,low,high,outcome\nA,1,"1,234",5\n', "--decimal", ["--decimal", "comma"]),
        ("question,chance,confidence,outcome\nA,0.8,0.9,yes\n", "--column", ["--column", "forecast=chance"]),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(score, rows, message, flags):
    assert message in score(rows).err
    assert score(rows, None, *flags).json["questions"]["scored"] > 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("question,outcome,p\nA,yes,0,8\n", "row 2, column 'p': More cells follow"),
        ('question,p,outcome,notes\nA,0.8,yes,"open\nB,0.5,no,\n', "row 2: a quotation mark"),
        ("question,p,outcome\nA,0.8,yes\nA,0.9,no\n", "row 3, column 'outcome': 'no' contradicts 'yes' in row 2"),
        ("question,p,outcome,date\nA,0.8,yes,13/02/2024\nB,0.8,yes,02/13/2024\n", "--dates"),
        ("question,p,outcome,date\nA,0.8,yes,March 2024\n", "not a whole date"),
        ("question,p,outcome,date\nA,0.8,yes,1 Mar 2024 10:00 CST\n", "not a whole date"),
        ("question,p,p,outcome\nA,0.8,0.7,yes\n", "'p (2)' could hold forecasts too"),
        ("question,p,outcome\n", "no question or forecast"),
        ("\n", "empty"),
        ('{"question": "A"}\n[1]\n', "row 2: expected an object"),
    ],
)
def test_bad_files(score, rows, message):
    status, _, err = score(rows)
    assert (status, message in err) == (2, True), err


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-01 09:05:7",
        "2024/03/01 09:05:07",
        "1 March 2024 11:05:07 UTC+2",
        "20240301T090507Z",
        "1709283907",
        "45352.378553241",
    ],
)
def test_times(written):
    dataset = read_dataset(InputFile("f", f"question,p,outcome,time\nA,0.8,yes,{written}\n".encode()))
    assert iso(from_microseconds(int(dataset.log.time[0]))) == "2024-03-01T09:05:07Z"


@pytest.mark.parametrize("written", ["-1234.5", "−1,234.5", "-1.234,5", "-1 234,5", "(1234.5)", "-1.2345e3"])
def test_numbers(written):
    source = InputFile("f", f"question\tlow\thigh\toutcome\nA\t{written}\t1\t0\n".encode())
    assert read_dataset(source, None, ReadOptions()).log.values[-2] == -1234.5


def test_size_limits(command, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(sources.LARGEST_FILE + 1)
    assert "over the limit of 1,024 MiB" in command("score", tmp_path / "huge.csv").err
    monkeypatch.setattr(sources, "LARGEST_UNPACKED", 2**20)
    with zipfile.ZipFile(tmp_path / "packed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("forecasts.csv", "0" * (2**20 + 1))
    assert "unpacked, it is over the limit" in command("score", tmp_path / "packed.zip").err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("question;lower;upper;outcome\nA;1.000;2.000;950\n", "--decimal"),
        ("question,p,base rate,outcome\nA,80,1,yes\nB,30,0.5,no\n", "could be 1% or 100%"),
        ("id,question,p,outcome\n1,Gym,0.9,yes\n2,Gym,0.2,yes\n", "--column question=id"),
    ],
)
def test_more_that_is_not_guessed(score, rows, message):
    assert message in score(rows).err


@pytest.mark.parametrize(
    ("rows", "flags", "scores"),
    [
        ("Name:,Sam,Date:,2024-03-01\n\nquestion,p,outcome,notes\nA,0.8,yes,\n", [], {"me": 0.04}),
        ('question\tp\toutcome\n"Dune" wins\t0.8\tyes\n', [], {"me": 0.04}),
        ("question,p,weight,outcome\nA,0.8,50%,yes\nB,0.3,1,no\n", [], {"me": 0.11 / 1.5}),
        ("id,question,p,outcome\n1,Gym,0.9,yes\n2,Gym,0.2,yes\n", ["--column", "question=id"], {"me": 0.325}),
        (
            "question,outcome,Week,Max,Chance,Average\nA,yes,7,0.8,0.6,0.7\n",
            ["--column", "person=Chance"],
            {"Max": 0.04, "Chance": 0.16},
        ),
        ("question,p,baseline,outcome\nA,80,0.7,yes\nB,,0.7,yes\n", ["--probabilities", "percent"], {"me": 0.065}),
    ],
)
def test_untidy_but_clear_files(score, rows, flags, scores):
    assert column(score(rows, None, *flags).json, "score") == pytest.approx(scores)


def test_two_files_cannot_disagree_on_an_outcome(score):
    assert (
        "'0' contradicts 'yes'" in score("forecaster,question,p,outcome\nf,A,0.8,0\n", "question,outcome\nA,yes\n").err
    )


def test_a_real_number_is_not_subject_to_a_guess_about_decimal_marks():
    lines = b'{"question": "A", "low": 1.125, "high": 2.375, "outcome": "0,5"}'
    assert read_dataset(InputFile("f", lines)).log.values[-2:].tolist() == [1.125, 2.375]
