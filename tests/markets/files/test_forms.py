"""The twenty offers, kept as one person's journal, in each form that people save it."""

import csv
import json
import zipfile
from datetime import date

import openpyxl
import pytest

from tests.harness.factories import column

OFFERS = [(f"Offer é{n}", 0.9 if n < 10 else 0.6, n % 10 < (8 if n < 10 else 6)) for n in range(20)]


def text(header="question,probability,outcome", sep=",", end="\n", number=str, words=("no", "yes"), more=lambda n: []):
    rows = [[name, number(p), words[y], *more(n)] for n, (name, p, y) in enumerate(OFFERS)]
    return end.join([header.replace(",", sep), *(sep.join(row) for row in rows), ""])


def percent(p):
    return f"{p * 100:.0f}"


def dated(pattern):
    return text(
        "question,probability,outcome,date,notes", more=lambda n: [date(2024, 3, n + 1).strftime(pattern), "Hm"]
    )


TEXTS = {
    "plain": text(),
    "tabs": text(sep="\t"),
    "semicolons and decimal commas": text(sep=";", number=lambda p: str(p).replace(".", ",")),
    "quoted decimal commas": text(number=lambda p: f'"{p}"'.replace(".", ",")),
    "windows line ends": text(end="\r\n"),
    "old mac line ends": text(end="\r"),
    "spaces": text(sep=" , "),
    "capitals": text().upper(),
    "other names": text("Claim,Confidence,Resolution", words=("FALSE", "TRUE")),
    "prediction as the wording": text("Prediction,Probability,obs", words=("0", "1")),
    "percent signs": text(number=lambda p: f"{percent(p)} %"),
    "bare percentages": text(number=percent),
    "percent in the header": text("question,Probability (%),outcome", number=percent),
    "a title and empty rows": "My forecasts, 2024\n\n" + text().replace("\n", "\n,,\n\n"),
    "a separator hint and a total": "sep=;\n" + text(sep=";") + "Total;15;\n",
    "unresolved rows": text() + "Later,0.5,\nLater still,0.5,NA\nVoid,0.5,annulled\n",
    "day-first dates": dated("%d/%m/%Y"),
    "month-first dates": dated("%m/%d/%y 3:05 PM"),
    "month names": dated("%d %b %Y"),
    "json lines": "\n".join(json.dumps({"question": name, "probability": p, "outcome": y}) for name, p, y in OFFERS),
}


def assert_scores(command, path, *flags):
    board = command("score", path, "--format", "json", *flags).json
    assert (board["questions"]["scored"], board["entries"][0]["score"]) == (20, pytest.approx(0.205))
    return board


@pytest.mark.parametrize("form", TEXTS)
def test_text(command, tmp_path, form):
    (tmp_path / "journal").write_bytes(TEXTS[form].encode())
    assert_scores(command, tmp_path / "journal")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(command, tmp_path, encoding):
    (tmp_path / "journal.csv").write_bytes((text() + "Zoë’s café,0.5,\n").encode(encoding))
    assert assert_scores(command, tmp_path / "journal.csv")["questions"]["excluded"][0]["question"] == "Zoë’s café"


def test_a_workbook(command, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Journal")
    for row in [
        ["My journal"],
        [],
        ["Question", "Chance (%)", "Outcome", "Date"],
        *([*row, date(2024, 3, 1)] for row in OFFERS),
    ]:
        sheet.append(row)
    workbook.save(tmp_path / "journal.xlsx")
    assert "--probabilities" in command("score", tmp_path / "journal.xlsx").err
    assert_scores(command, tmp_path / "journal.xlsx", "--probabilities", "fraction")
    sheet["XFD1000000"] = "far away"
    workbook.save(tmp_path / "journal.xlsx")
    assert "over the limit" in command("score", tmp_path / "journal.xlsx").err


def test_column_maps_any_header(command, tmp_path):
    (tmp_path / "journal.csv").write_text(text("Thema,Tipp,Ausgang"))
    assert "--column" in command("score", tmp_path / "journal.csv").err
    flags = ["--column=question=Thema", "--column=forecast=tipp", "--column=Ausgang=outcome"]
    assert "Took 'Thema' as question" in assert_scores(command, tmp_path / "journal.csv", *flags)["notes"][1]


FATEBOOK = (
    "Question title,Multiple choice option,Forecast created by,Forecast (scale = 0-1),Forecast created at,"
    "Question created by,Question created at,Question resolve by,Resolution,Resolved at,"
)
PERSONAL = (
    "Your Brier score for this question,Your relative Brier score for this question,Question notes,"
    "Question shared with,Question shared publicly,Question comments,Question tags"
)


def fatebook_row(title, p, outcome, option="", created="2024-03-01 09:05:7"):
    return f'"{title}",{option},"Me",{p},{created},"Me",{created},2024-04-01 00:00:0,"{outcome}",2024-04-02 10:00:3,'


@pytest.mark.parametrize(
    ("before", "header", "rest"),
    [
        ("", FATEBOOK + PERSONAL, '0.02,,"Why","",false,"","work; money"'),
        ('"Cup",', f"Tournament name,{FATEBOOK}Question notes", ""),
    ],
)
def test_fatebook(command, tmp_path, before, header, rest):
    rows = [fatebook_row(name, p, "YES" if y else "NO") for name, p, y in OFFERS]
    rows += [fatebook_row(OFFERS[0][0], 0.1, "AMBIGUOUS", created="2024-03-02 09:05:7")]
    rows += [fatebook_row("Who?", 0.7, "", option) for option in ("Ann", "Bo")]
    (tmp_path / "export.csv").write_text("\n".join([header, *(before + row + rest for row in rows)]))
    excluded = assert_scores(command, tmp_path / "export.csv")["questions"]["excluded"]
    assert [(each["question"], each["reason"]) for each in excluded] == [
        ("Offer é0 (2024-03-02 09:05:7)", "annulled"),
        ("Who?: Ann", "unresolved"),
        ("Who?: Bo", "unresolved"),
    ]


def metaculus_zip(path, questions, people, forecasts):
    with zipfile.ZipFile(path, "w") as archive:
        header = "Question ID,Question Title,Question Type,MC Options (All),Resolution,Open Time,Scheduled Close Time,"
        window = ",2024-01-01 00:00:00+00:00,2024-01-11 00:00:00+00:00,2024-01-12 00:00:00+00:00,1.0"
        rows = [f"{header}Resolution Known Time,Question Weight", *(row + window for row in questions)]
        archive.writestr("question_data.csv", "\r\n".join(rows))
        header = f"Question ID,{people},Start Time,End Time,Probability Yes,Probability Yes Per Category"
        archive.writestr("forecast_data.csv", "\r\n".join([header, *forecasts]))
    return path


@pytest.mark.parametrize(
    ("people", "person", "aggregate"),
    [
        ("Forecaster ID,Forecaster Username", "7,me", ",recency_weighted"),
        ("Forecaster (Anonymized)", "ab12", "unweighted"),
    ],
)
def test_metaculus(command, tmp_path, people, person, aggregate):
    questions = [f"{n},{name},binary,,{'yes' if y else 'no'}" for n, (name, _, y) in enumerate(OFFERS)]
    forecasts = [
        f"{n},{who},2024-01-01 00:00:00+00:00,,{p},"
        for n, (_, p, _) in enumerate(OFFERS)
        for who in (person, aggregate)
    ]
    board = assert_scores(
        command, metaculus_zip(tmp_path / "m.zip", [*questions, "99,How many?,numeric,,5"], people, forecasts)
    )
    assert len(board["entries"]) == 1
    assert "Skipped 1 question(s)" in " ".join(board["notes"])


def test_metaculus_options_updates_and_withdrawals(command, tmp_path):
    forecasts = [
        '1,7,me,2024-01-01 00:00:00+00:00,2024-01-03 00:00:00.500000+00:00,,"[0.7, 0.3, None]"',
        '1,7,me,2024-01-03 00:00:00.500000+00:00,2024-01-06 00:00:00+00:00,,"[0.7, 0.3, 0.0]"',
    ]
    questions = ["1,Who?,multiple_choice,\"['Ann', 'Bo, Jr', 'Cy']\",Ann"]
    path = metaculus_zip(tmp_path / "m.zip", questions, "Forecaster ID,Forecaster Username", forecasts)
    board = command("score", path, "--format", "json").json
    assert (column(board, "coverage"), column(board, "own_score")) == ({"me": 0.5}, {"me": pytest.approx(0.09)})


def test_a_long_cell_is_read_without_changing_the_csv_modules_limit(score):
    pythons_own_limit = 131_072
    rows = f'question,p,outcome,page\nA,0.8,yes,"{"x" * 2 * pythons_own_limit}"\n'
    assert column(score(rows).json, "score") == {"me": pytest.approx(0.04)}
    assert csv.field_size_limit() == pythons_own_limit


def test_a_fatebook_export_with_twins_and_a_nameless_forecaster(score):
    rows = [fatebook_row("Rain?", 0.8, "YES"), fatebook_row("Rain?", 0.1, "NO"), fatebook_row("Rain?", 0.9, "YES")]
    rows.append(fatebook_row("Rain?", 0.5, "NO").replace('"Me"', "", 1))
    board = score("\n".join([f"{FATEBOOK}Question notes", *rows])).json
    assert column(board, "answered") == {"Me": 3, "(no name)": 1}
    assert board["entries"][0]["score"] == pytest.approx(0.02)
