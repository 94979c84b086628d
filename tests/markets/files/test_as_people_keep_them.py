"""Files in the shapes that people keep, each of which gives the right board at once."""

import io
import json
import os
import shutil
import subprocess
import sys

import polars as pl
import pytest

from markets.files.decoding.sources import InputFile
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from tests.harness.factories import column

ANN_AND_BO = {"Ann": 0.025, "Bo": 0.205}
# The forecasts, any questions, and the right scores.
AT_ONCE = {
    "a column of errors": (
        "question,outcome,model_prob,model_sq_err\na,1,0.2,0.64\nb,1,0.3,0.49\nc,0,0.4,0.16\n",
        None,
        {"model_prob": 0.43},
    ),
    "errors under any name": (
        "question,outcome,Ann,x\na,1,0.2,0.64\nb,1,0.3,0.49\nc,0,0.4,0.16\n",
        None,
        {"Ann": 0.43},
    ),
    "a score for each person": ("question,Ann,Ann score,outcome\na,80,96,yes\nb,10,99,no\n", None, {"Ann": 0.025}),
    "row numbers, a note and a last row of scores": (
        "Nr,Question,Ann,Bo,Notes,Outcome\n1,rain,80,60,Bo was away,yes\n2,snow,10,50,,no\n"
        ",Brier score,0.025,0.205,,\n",
        None,
        ANN_AND_BO,
    ),
    "row numbers, years and prices under any name": (
        "Lfd,Saison,Volumen,question,Ann,outcome\n1,2020,1500,a,80,yes\n2,2020,900,b,10,no\n3,2021,12000,c,50,\n",
        None,
        {"Ann": 0.025},
    ),
    "each person's own scale": ("question,Ann,Bo,outcome\nrain,80,0.6,yes\nsnow,10,0.5,no\n", None, ANN_AND_BO),
    "a model named mean": (
        "forecaster,question,forecast,outcome\nAnn,rain,0.8,yes\nmean,rain,0.6,yes\nAnn,snow,0.1,no\nmean,snow,0.2,no\n",
        None,
        {"Ann": 0.025, "mean": 0.1},
    ),
    "two spellings of an outcome": (
        "forecaster,question,forecast,outcome\nAnn,a,0.8,1\nBo,a,0.6,1.0\nCy,a,1,Yes\n",
        None,
        {"Cy": 0, "Ann": 0.04, "Bo": 0.16},
    ),
    "percentiles on one scale": (
        "forecaster,question,percentile,value,observed\nAnn,a,0.5,0,10\nAnn,a,99.5,40,10\n",
        None,
        {"Ann": 0.2},
    ),
    "confidence in a pick": (
        "date,market,prediction,confidence,outcome\n2024-01-01,a,yes,0.9,yes\n2024-01-02,b,no,0.9,no\n2024-01-03,c,no,0.8,no\n",
        None,
        {"me": 0.02},
    ),
    "whether the pick was right": (
        "question,prediction,confidence,correct\na,no,90,1\nb,yes,80,0\n",
        None,
        {"me": 0.325},
    ),
    "a class beside the chance of yes": ("id,predicted,probability,label\n1,1,0.8,1\n2,0,0.1,0\n", None, {"me": 0.025}),
    "picks of a team": (
        "name,game,prediction,confidence,winner\nAnn,g1,Reds,80,Reds\nBo,g1,Blues,40,Reds\nAnn,g2,Golds,90,Golds\nBo,g2,Golds,50,Golds\n",
        None,
        ANN_AND_BO,
    ),
    "a winner's name": (
        "home,away,home_prob,winner\nReds,Blues,0.8,Reds\nGolds,Reds,0.1,Reds\n",
        None,
        {"home_prob": 0.025},
    ),
    "no key": (
        "season,home,away,probability,outcome\n2020,Reds,Blues,0.8,1\n2021,Reds,Blues,0.4,0\n",
        None,
        {"me": 0.1},
    ),
    "teams are no forecasters": (
        "season,team,probability,won\n2020,Reds,0.8,1\n2020,Blues,0.1,0\n2021,Reds,0.1,0\n2021,Blues,0.8,1\n",
        None,
        {"me": 0.025},
    ),
    "teams are forecasters": (
        "team,city,probability,outcome\nAnn,Oslo,0.8,1\nBo,Oslo,0.6,1\nAnn,Rome,0.1,0\nBo,Rome,0.5,0\n",
        None,
        ANN_AND_BO,
    ),
    "a key of several columns, beside a row's id": (
        "id,model,city,day,prob,outcome\n1,Ann,Oslo,1,0.8,1\n2,Bo,Oslo,1,0.6,1\n3,Ann,Oslo,2,0.1,0\n4,Bo,Oslo,2,0.5,0\n",
        None,
        ANN_AND_BO,
    ),
    "a day and a clock": (
        "forecaster,question,forecast,date,time\nAnn,rain,0.8,2024-01-01,11:00\nAnn,rain,0.1,2024-01-01,9:30\n",
        "question,outcome\nrain,yes\n",
        {"Ann": 0.04},
    ),
    "a type and a time that are something else": (
        "question,probability,outcome,type,time\na,0.8,yes,friendly,3.2\n",
        None,
        {"me": 0.04},
    ),
    "ids that the questions' file calls id": (
        "user,question_id,prob\nAnn,7,0.8\nAnn,9,0.1\n",
        "id,question,resolution\n7,Will it rain?,YES\n9,Will it snow?,NO\n",
        {"Ann": 0.025},
    ),
    "a key that two files share": (
        "season,game,prob\n2020,1,0.8\n2021,1,0.1\n",
        "season,game,result\n2020,1,1\n2021,1,0\n",
        {"me": 0.025},
    ),
    "a form's export": (
        "Timestamp,Name,1,2\n1/15/2024 10:00:00,Ann,0.8,0.1\n1/16/2024 11:00:00,Bo,0.6,0.5\n",
        "question,outcome\n1,yes\n2,no\n",
        ANN_AND_BO,
    ),
    "a form with numbered wordings": (
        "Your name,Age,1. Rain?,2. Snow?\nAnn,31,80,10\nBo,45,60,50\n",
        "question,outcome\nQ1,yes\nQ2,no\n",
        ANN_AND_BO,
    ),
    "a form with a row of outcomes": ("Name,Rain?,Snow?\nAnn,80,10\nBo,60,50\nOutcome,yes,no\n", None, ANN_AND_BO),
    "a column per option": ("question,p_home,p_draw,p_away,outcome\nA v B,0.7,0.2,0.1,home\n", None, {"me": 0.07}),
    "options in another order than the question's": (
        "question,away,home,draw\nm,10,70,20\n",
        "question,options,outcome\nm,home|draw|away,home\n",
        {"me": 0.07},
    ),
    "options for each of two models": (
        "match,result,a_H,a_A,b_H,b_A\nm,H,0.8,0.2,0.6,0.4\nn,A,0.1,0.9,0.5,0.5\n",
        None,
        {"a": 0.025, "b": 0.205},
    ),
    "classes and goals beside probabilities": (
        "y_true,lr_pred,lr_proba,tree_proba,predicted_goals\n1,1,0.8,1.0,3\n0,0,0.1,1.0,0\n",
        None,
        {"lr_proba": 0.025, "tree_proba": 0.5},
    ),
    "a class beside a probability by another name": (
        "id,prediction,pred_prob,label\n1,1,0.8,1\n2,0,0.1,0\n",
        None,
        {"pred_prob": 0.025},
    ),
    "a confidence beside the market's probability": (
        "question,confidence,market_prob,outcome\na,80,0.6,yes\n",
        None,
        {"me": 0.04},
    ),
    "a model that averages ranks": ("y,rank_blend,rank\n1,0.8,7\n0,0.1,2\n", None, {"rank_blend": 0.025}),
    "a share of the vote beside probwin": (
        "candidate,voteshare,probwin,probwin_outcome\nA,52.3,0.8,1\nB,41.9,0.1,0\n",
        None,
        {"probwin": 0.025},
    ),
    "a flag for each side": (
        "game,prob1,prob1_outcome,probtie,probtie_outcome,prob2,prob2_outcome\na,0.7,1,0.2,0,0.1,0\nb,0.1,0,0.7,1,0.2,0\n",
        None,
        {"me": 0.07},
    ),
    "an outcome that the forecast's header names": (
        "day,p_up,result\nMon,0.8,up\nTue,0.1,down\n",
        None,
        {"p_up": 0.025},
    ),
    "a predicted winner, and whether it was correct": (
        "home,away,predicted_winner,home_prob,actual_winner,correct\nA,B,A,0.8,A,1\nC,D,D,0.1,D,1\n",
        None,
        {"home_prob": 0.025},
    ),
    "goals that are mostly nil": (
        "game,win_prob,against,outcome\na,0.8,0,1\nb,0.1,14,0\nc,0.5,0,\n",
        None,
        {"win_prob": 0.025},
    ),
    "win and lose": ("candidate,probability,result\nA,0.8,Win\nB,0.1,Lose\n", None, {"me": 0.025}),
    "options that the questions only describe": (
        "user,question,answer_option,value,expertise\nAnn,q,a,0.8,3\nAnn,q,b,0.2,3\n",
        'question,options,outcome\nq,"(a) Yes, (b) No",a\n',
        {"Ann": 0.04},
    ),
    "forecasts deep inside their questions": (
        '[{"event": "a", "outcome": "right", "responses": [{"user": "Bo", "actions": {"comment": "Hm"}}, '
        '{"user": "Ann", "actions": {"credence": 80}}]}]',
        None,
        {"Ann": 0.04},
    ),
    "lists as JSON": (
        'question,options,forecast,outcome\nm,"[""a"", ""b, c""]","[0.2, 0.8]","b, c"\n',
        None,
        {"me": 0.04},
    ),
    "lists as Python": ("question,options,forecast,outcome\nm,\"['a', 'b']\",\"[20, 80]\",b\n", None, {"me": 0.04}),
    "records in an object": (
        '{\n "count": 1, "data": {"results": [{"question": "a", "probability": 0.8, "outcome": true}]}\n}',
        None,
        {"me": 0.04},
    ),
    "two lists in an object": (
        '{"questions": [{"question": "a", "outcome": 1}], '
        '"forecasts": [{"user": "Ann", "question": "a", "prob": 0.8}]}',
        None,
        {"Ann": 0.04},
    ),
    "forecasts inside their questions": (
        '[{"question": "a", "outcome": 1, "forecasts": [{"user": "Ann", "prob": 0.8}, {"user": "Bo", "prob": 0.6}]}]',
        None,
        {"Ann": 0.04, "Bo": 0.16},
    ),
    "records by id": ('{"a": {"prob": 0.8, "outcome": 1}, "b": {"prob": 0.1, "outcome": 0}}', None, {"me": 0.025}),
    "a frame as JSON": ('{"question": {"0": "a"}, "prob": {"0": 0.8}, "outcome": {"0": 1}}', None, {"me": 0.04}),
    "loose quotation marks": ('question, p, outcome\n"a, b" , "0.8" , yes\n5" of snow, 0.1, no', None, {"me": 0.025}),
}


@pytest.mark.parametrize("shape", AT_ONCE)
def test_it_gives_the_right_board_at_once(score, shape):
    forecasts, questions, scores = AT_ONCE[shape]
    board = score(forecasts, questions).json
    assert column(board, "score") == pytest.approx(scores), board["notes"]


def test_a_note_on_a_sheets_row_is_nobodys_reasoning():
    dataset = read_dataset(InputFile("f", b"question,Ann,Bo,notes,outcome\nrain,80,60,Bo was away,yes\n"))
    assert (dataset.rationales, "Ignored the column(s) 'notes'" in dataset.notes[0]) == ({}, True)


def test_every_row_that_is_left_out_is_counted(score):
    header = "question,probability,outcome,year\n"
    rows = f"{header}# a remark\na,0.8,yes,2020\n{header}b,0.9,no,2021\nTotal,1.7,,\n"
    board = score(rows, None, "--where", "year=2020.0").json
    notes = " ".join(board["notes"])
    assert column(board, "score") == {"me": pytest.approx(0.04)}
    for count in ("skipped 2 row(s) that are remarks", "row 6: skipped 'Total'", "--where left out 1 row(s)"):
        assert count in notes


def test_where_on_the_questions_takes_their_forecasts_too(score):
    questions = "question,outcome,kind\na,1,x\nb,0,y\nc,0,z\n"
    board = score("question,prob\na,0.8\nb,0.1\nc,1\n", questions, "--where", "kind=x", "--where", "Kind=Y").json
    assert column(board, "score") == {"me": pytest.approx(0.025)}
    assert "The column 'kind' has 'x', 'y', 'z'" in score("question,prob\na,1\n", questions, "--where", "kind=q").err


def test_skipping_counts_by_cause_and_takes_only_what_is_bad(score):
    forecasts = (
        "user,question,prob,date\nAnn,a,0.8,2020-01-01\nAnn,b,0.1,2020-01-01\nAnn,c,0.5,2020-01-01\n,a,0.5,2020-01-01\n"
        "NULL,a,0.5,2020-01-01\nBo,a,0.5,2020-02-31\nBo,a,0.5,9999-01-01\nBo,b,0.5,2020-01-01,spilled\n"
    )
    board = score(forecasts, "question,outcome,closes_at\na,1,\nb,0,\nc,1,0000-00-00\n", "--skip-bad-rows").json
    assert column(board, "score") == {"Ann": pytest.approx(0.025)}
    skipped = [note for note in board["notes"] if note.startswith("Skipped")]
    assert sorted(int(note.split()[1]) for note in skipped) == [1, 1, 1, 1, 1, 2]
    sheet = score("question,Ann,Bo,outcome\na,0.8,0.6,1\nb,0.1,dunno,0\n", None, "--skip-bad-rows").json
    assert (column(sheet, "answered"), column(sheet, "score")) == ({"Ann": 2, "Bo": 1}, pytest.approx(ANN_AND_BO))
    assert "--dates" in score("question,p,outcome,date\na,0.8,1,01/02/2024\nb,0.1,0,\n", None, "--skip-bad-rows").err


@pytest.mark.parametrize("given", ["files", "folder", "zip"])
def test_several_files_of_any_form(command, tmp_path, given):
    folder = tmp_path / "entries"
    folder.mkdir()
    (folder / "Ann.csv").write_text("id,pred\nrain,0.8\nsnow,0.1\n")
    pl.DataFrame({"ID": ["snow", "rain"], "probability": [0.5, 0.6]}).write_parquet(folder / "Bo.parquet")
    (folder / "README.md").write_text("Entries")
    (tmp_path / "asked.json").write_text(json.dumps([{"id": "rain", "tags": ["wet"]}, {"id": "snow"}]))
    (tmp_path / "outcomes.csv").write_text("id,result\nrain,1\nsnow,0\n")
    paths = {
        "files": [folder / "Ann.csv", folder / "Bo.parquet"],
        "folder": [folder],
        "zip": [shutil.make_archive(folder, "zip", folder)],
    }
    questions = ["--questions", tmp_path / "asked.json", "--questions", tmp_path / "outcomes.csv"]
    board = command("score", *paths[given], *questions, "--format", "json").json
    assert column(board, "score") == pytest.approx(ANN_AND_BO)
    assert ("did not read 'README.md'" in " ".join(board["notes"])) == (given != "files")


def test_one_journal_in_two_files_and_a_fault_in_the_second(command, tmp_path):
    (tmp_path / "2023.csv").write_text("question,p,outcome\nrain,0.8,yes\n")
    (tmp_path / "2024.csv").write_text("question,p,outcome\nsnow,0.1,no\nhail,oops,no\n")
    assert command("score", tmp_path).err.startswith("2024.csv, row 3, column 'p'")
    assert column(command("score", tmp_path, "--skip-bad-rows", "--format", "json").json, "answered") == {"me": 2}


def test_standard_input_and_a_name_with_an_accent_under_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    rows = "forecaster,question,forecast,outcome\nŁukasz,rain,0.8,yes\n".encode("cp1250")
    command = [sys.executable, "-m", "brierboard", "score", "-"]
    done = subprocess.run(command, input=rows, env=environment, capture_output=True, check=True)
    assert "Łukasz  " in done.stdout.decode()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["José", "François", "Søren", "Peña", "Hélène", "Åsa", "Müller", "João", "Niccolò"]),
        ("cp1250", ["Łukasz", "Małgorzata", "Dvořák"]),
        ("cp1251", ["Иван"]),
    ],
)
def test_older_encodings_name_by_name(encoding, names):
    for name in names:
        source = InputFile("f", f"forecaster,question,forecast,outcome\n{name},rain,0.8,yes\n".encode(encoding))
        assert read_dataset(source).forecasters[0].name == name


def test_an_encoding_that_is_given_is_used(monkeypatch):
    monkeypatch.delattr("chardet.detect")
    source = InputFile("f", "forecaster,question,forecast,outcome\nŁukasz,rain,0.8,yes\n".encode("iso8859-2"))
    assert read_dataset(source, None, ReadOptions(encoding="iso8859-2")).forecasters[0].name == "Łukasz"


def test_a_stray_quotation_mark_swallows_no_rows(score):
    rows = 'question,p,outcome,notes\na,0.8,yes,"so they say\nb,0.1,no,\nc,0.5,no,a 5" nail\n'
    assert "row 2: a quotation mark" in score(rows).err
    assert "row 2: a quotation mark" in score('question,p,outcome,notes\na,0.8,yes,"open').err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"question": "a", "outcome": 1, "probability": ' + "[" * 600 + "]" * 600 + "}]", "is not a number"),
        ('{"forecasts": []}', "empty"),
        ("question,Ann,Bo,outcome\n", "no question or forecast"),
        ("a" * 2**21, "a cell has over"),
        (",".join(f"c{number}" for number in range(20_000)), "20,000 columns are over the limit"),
    ],
    ids=["deep lists", "no records", "only a header", "a huge cell", "too many columns"],
)
def test_input_with_nothing_to_score_is_refused_by_its_cause(score, text, cause):
    assert cause in score(text).err


def test_a_remark_about_the_result_is_not_taken_for_it(score):
    assert "no column says what happened" in score("game,prob,result_known\na,0.8,false\nb,0.1,true\n").err


def test_a_damaged_parquet_file_is_refused(command, tmp_path):
    packed = io.BytesIO()
    pl.DataFrame({"question": ["a"]}).write_parquet(packed)
    (tmp_path / "f.parquet").write_bytes(packed.getvalue()[:-20])
    assert "not a readable Parquet file" in command("score", tmp_path / "f.parquet").err
