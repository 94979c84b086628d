import csv

import pytest

from tests.harness.samples import NAMES, assert_matches, files_of, runs_of


@pytest.mark.parametrize("name", NAMES)
def test_every_run_gives_its_expected_figures(command, name):
    for run in runs_of(name):
        assert_matches(command("score", *files_of(name), *run["flags"], "--format", "json").json, run)


def test_the_table_shows_the_baseline_and_says_that_there_is_no_horizon(command):
    out = command("score", *files_of("twenty-offers")).out
    assert "stated      0.2050" in out
    assert "(baseline)  0.2100" in out
    assert "no horizon" in out


def test_names_cannot_act_in_a_spreadsheet_or_a_terminal(command, tmp_path):
    (tmp_path / "q.csv").write_text("question,outcome\nA,yes\n")
    (tmp_path / "f.csv").write_text("forecaster,question,forecast\n=1+1,A,0.8\n\x1b[2Jx,A,0.1\n")
    files = [tmp_path / "f.csv", "--questions", tmp_path / "q.csv"]
    rows = list(csv.DictReader(command("score", *files, "--format", "csv").out.splitlines()))
    assert rows[0]["forecaster"] == "'=1+1"
    assert "\x1b" not in command("score", *files).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--horizon", "soon"], "--horizon: 'soon' is not a horizon"),
        (["--clip", "tiny"], "--clip: 'tiny' is neither"),
        (["--reference", "nobody"], "--reference: There is no forecaster 'nobody'"),
        (["--timezone", "Mars/Base"], "--timezone: 'Mars/Base' is not a time zone"),
    ],
)
def test_a_bad_flag_exits_2(command, flags, message):
    status, out, err = command("score", *files_of("timeline"), *flags)
    assert (status, out) == (2, "")
    assert message in err
