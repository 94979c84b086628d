import pytest

from markets.files.decoding.sources import InputFile
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from markets.models import Tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import column, rescored

FORECASTS = """forecaster,question,forecast,submitted_at,rationale
Market,A,0.9,2024-01-05,
Market,A,0.6,2024-01-02,Thin
ann,A,0.8,2024-01-01,Sure
ann,B,0.3,2024-01-01,
Market,C,0.99,2024-02-01,
ann,C,0.3,2024-01-01,
"""
QUESTIONS = "question,outcome,closes_at,baseline\nA,yes,2024-01-10,0.2\nB,no,2024-01-10,0.2\nC,yes,2024-01-10,\n"


def assert_is_right(board):
    assert column(board, "score") == {"ann": pytest.approx(0.04)}
    assert board["baseline"]["score"] == pytest.approx(0.16)
    assert board["questions"]["excluded"] == [{"question": key, "reason": "no_baseline"} for key in "BC"]


def test_their_first_forecast_in_time_is_the_baseline(score):
    assert_is_right(score(FORECASTS, QUESTIONS, "--baseline-from", "market").json)


def test_rationales_stay_with_their_forecasts():
    sources = InputFile("f", FORECASTS.encode()), InputFile("q", QUESTIONS.encode())
    dataset = read_dataset(*sources, ReadOptions(baseline_from="Market"))
    assert (dataset.rationales, dataset.log.values_of(0)) == ({0: "Sure"}, [0.8])


def test_a_mistyped_name_gets_a_suggestion(score):
    assert "add: --baseline-from Market\n" in score(FORECASTS, QUESTIONS, "--baseline-from", "Markte").err


def test_on_the_server_and_through_a_bundle(db, client, command, verify, tmp_path):
    (tmp_path / "f.csv").write_text(FORECASTS)
    (tmp_path / "q.csv").write_text(QUESTIONS)
    flags = "--questions", tmp_path / "q.csv", "--baseline-from", "Market", "--tournament", "cup", "--public"
    for added in ("3 forecast(s) and 3 outcome(s)", "0 forecast(s) and 0 outcome(s)"):
        assert added in command("import", tmp_path / "f.csv", *flags).out
    cup = Tournament.objects.get(slug="cup")
    assert_is_right(rescored(cup))
    assert "its forecaster skipped this" in client.get(cup.questions.get(key="B").get_absolute_url()).text
    bundle = bundle_of(cup)
    assert verify(bundle).status == 0
    assert_is_right(rescored(load(bundle, "copy")[0]))
    against_ann = command("score", tmp_path / "b.zip", "--baseline-from", "ann", "--format", "json").json
    assert (against_ann["questions"]["scored"], against_ann["claims"]) == (3, None)
