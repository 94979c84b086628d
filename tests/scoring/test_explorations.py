"""Lead times, details and blends are the same from the command, the library, the API and the pages."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import brierboard
from markets.models import Tournament
from tests.harness.bundles import bundle_of
from tests.harness.factories import api, column, errors, rescored

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"
RULES = [
    [],
    ["--horizon", "close", "--reference", "market"],
    ["--missing", "adjusted", "--min-answered", "0"],
    ["--missing", "adjusted", "--min-answered", "0", "--reference", "market"],
    ["--missing", "common", "--metric", "log"],
]


@pytest.fixture
def files(tmp_path):
    """A market that knows nothing, its echo, a bold insider, and a latecomer whose name is a formula."""
    random = np.random.default_rng(0)
    questions, forecasts = ["question,opens_at,closes_at,due_at,known_at,outcome,tags"], []
    for n in range(240):
        chance = random.choice([0.25, 0.75])
        known = f"2025-01-{random.integers(12, 29)}T12:00Z"
        outcome = "yes" if random.random() < chance else "no"
        questions.append(f"q{n},2025-01-0{1 + n % 4},2025-01-20,2025-01-30,{known},{outcome},kind:{'ab'[n % 2]}|plain")
        said = {"market": 0.5, "echo": 0.51, "insider": round(chance + (chance - 0.5) * 0.98, 3)}
        said |= {"=late": 0.4} if n % 4 > 1 else {}
        forecasts += [f"{who},q{n},2025-01-0{5 + n % 2},{value}" for who, value in said.items()]
        forecasts.append(f"echo,q{n},2025-01-11,0.49")
    (tmp_path / "questions.csv").write_text("\n".join(questions))
    (tmp_path / "forecasts.csv").write_text("\n".join(["forecaster,question,submitted_at,forecast", *forecasts]))
    return [tmp_path / "forecasts.csv", "--questions", tmp_path / "questions.csv"]


def publish(command, files, rules):
    assert command("import", *files, "--tournament", "cup", "--public", *rules).status == 0
    return rescored(Tournament.objects.get(slug="cup"))


def without_ids(points):
    return json.loads(
        json.dumps([point | {"entries": [each | {"entrant": 0} for each in point["entries"]]} for point in points]),
        parse_float=lambda text: round(float(text), 10),
    )


@pytest.mark.parametrize("rules", RULES)
def test_a_curve_is_the_same_everywhere(db, command, client, files, rules, monkeypatch):
    monkeypatch.setattr("markets.storage.bulk.FORECASTS_PER_BATCH", 500)
    publish(command, files, rules)
    curve = command("score", *files, *rules, "--lead-times", "1d,10d", "--format", "json").json["lead_times"]
    served = api().get(f"{BOARD}lead-times/?lead_times=10d,1d").json()
    assert (served["questions"], without_ids(served["points"])) == (curve["questions"], without_ids(curve["points"]))
    # The questions that were known early stay in, although a board at the deadline leaves them out.
    assert curve["questions"] == (120 if "common" in rules else 240)
    assert curve["points"][1]["known"] > 0
    figure = f"{curve['points'][0]['entries'][0]['score']:.4f}"
    assert figure in client.get("/t/cup/b/primary/lead-times/?lead_times=10d,1d").text
    assert figure in command("score", *files, *rules, "--lead-times", "1d,10d").out


def test_lead_times_are_chosen_where_none_are_given(db, command, client, files):
    publish(command, files, [])
    served = [point["before"] for point in api().get(f"{BOARD}lead-times/").json()["points"]]
    frame = brierboard.score(files[0], files[2]).lead_times()
    assert served == frame["before"].unique(maintain_order=True).to_list() == ["14d", "7d", "3d", "1d", "0h"]
    assert "At the deadline" in client.get("/t/cup/b/primary/lead-times/").text
    assert list(errors(api().get(f"{BOARD}lead-times/?lead_times=soon"))) == ["lead_times"]
    assert client.get("/t/cup/b/primary/lead-times/?lead_times=soon").status_code == 400
    assert "--lead-times: 'soon'" in command("score", *files, "--lead-times", "soon").err
    rows = pd.read_csv(io.StringIO(command("score", *files, "--lead-times", "14d,7d", "--format", "csv").out))
    assert rows["score"].tolist() == pytest.approx(frame.filter(pl.col("days") >= 7)["score"].to_list())


def test_bands_of_lead_time_are_served(db, command, client, files):
    publish(command, files, [])
    assert [each["tag"] for each in api().get(f"{BOARD}topics/?by=lead").json()["topics"]] == ["lead:7-30d"]
    page = client.get("/t/cup/b/primary/topics/?by=lead").text
    assert "7-30d" in page
    assert "tag=lead" not in page


@pytest.mark.parametrize("rules", RULES)
def test_the_details_add_up_to_the_board_everywhere(db, command, client, files, rules, tmp_path):
    scores = column(publish(command, files, rules), "score")
    assert command("score", *files, *rules, "--details", tmp_path / "all.parquet").status == 0
    details = pl.read_parquet(tmp_path / "all.parquet")
    for (name,), own in details.group_by("forecaster"):
        mean = np.average(own["loss"], weights=own["weight"])
        assert mean == pytest.approx(own["contribution"].sum())
        assert mean + (own["adjustment"][0] if "adjusted" in rules else 0) == pytest.approx(scores.pop(name))
    assert not scores
    assert details.filter(question="q2").select("tags", "kind").row(0) == ("kind:a|plain", "a")
    served = pl.read_parquet(api().get(f"{BOARD}details/?format=parquet").content)
    downloaded = pl.read_csv(client.get("/t/cup/b/primary/details.csv").content)
    assert "'=late" in downloaded["forecaster"]
    for table in (served, downloaded):
        assert table.columns == details.columns
        assert table["loss"].to_list() == pytest.approx(details["loss"].to_list())


def test_details_can_be_narrowed_and_are_refused_past_the_limit(db, command, files, monkeypatch):
    publish(command, files, [])
    own = pl.read_csv(api().get(f"{BOARD}details/?tag=kind:a&forecaster=echo").content)
    assert own["contribution"].sum() == pytest.approx(column(api().get(f"{BOARD}?tag=kind:a").json(), "score")["echo"])
    monkeypatch.setattr("scoring.services.explorations.MOST_DETAILS", 300)
    assert "limit of 300 rows" in str(errors(api().get(f"{BOARD}details/")))


def test_details_go_to_a_frame_and_never_over_the_input(command, files):
    frame = brierboard.score(pd.read_csv(files[0]), files[2]).details
    assert (type(frame), len(frame)) == (pd.DataFrame, 4 * 240)
    before = files[0].read_text()
    assert "one of the files to score" in command("score", *files, "--details", files[0]).err
    assert "ends in .csv or .parquet" in command("score", *files, "--details", files[0].with_suffix(".xlsx")).err
    assert files[0].read_text() == before


def test_the_command_writes_the_figures_that_the_library_returns(command, files, tmp_path):
    flags = ["--reference", "market", "--title", "Spring <trial>", "--report", "insider", "--lead-times", "10d,1d"]
    assert command("score", *files, *flags, "--figures", tmp_path / "out").status == 0
    board = brierboard.score(files[0], files[2], reference="market", title="Spring <trial>", lead_times="10d,1d")
    assert {"scores", "lead-times", "season", "calibration"} <= board.figures.keys()
    for name, figure in board.figures.items():
        assert (tmp_path / "out" / f"{name}.svg").read_text() == figure.svg
        assert "Spring &lt;trial&gt;" in figure.svg
        assert (tmp_path / "out" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "out" / "report-calibration.csv").exists()
    assert "--figures: cannot write" in command("score", *files, "--figures", files[0]).err


def test_a_board_leads_with_its_answer_about_the_reference(db, command, client, files, verify):
    board = publish(command, files, ["--reference", "market"])
    blends = column(board, "blend")
    assert (blends["insider"]["verdict"], board["crowd"]["verdict"]) == ("adds", "better")
    share = f"{blends['insider']['weight']:.0%}"
    title = "No ranked entrant is proven to beat market, but insider is proven to improve it"
    page, printed = client.get("/t/cup/").text, command("score", *files, "--reference", "market").out
    for text in (page, printed, brierboard.score(files[0], files[2], reference="market")._repr_html_()):
        assert title in text
        assert f"but improves it: the best blend is {share} this forecaster" in text
        assert "Only echoes it" in text
    assert title in client.get("/").text
    assert page.count(">echo</span>") == 1
    assert "blend_weight,blend_verdict" in client.get("/t/cup/b/primary/board.csv").text
    assert verify(bundle_of(Tournament.objects.get())).status == 0


def test_figures_replace_figures_but_never_the_input(command, files, tmp_path):
    season = files[0].rename(tmp_path / "season.csv")
    before = season.read_text()
    assert "would overwrite" in command("score", season, *files[1:], "--figures", tmp_path).err
    assert season.read_text() == before
    assert not list(tmp_path.glob("*.svg"))
    assert [command("score", season, *files[1:], "--figures", tmp_path / "out").status for _ in range(2)] == [0, 0]


def test_the_headline_does_not_deny_what_an_unranked_entrant_proved():
    rows = [(who, n, said, "yes") for n in range(100) for who, said in (("market", 0.5), ("dull", 0.4))]
    rows += [("star", n, 0.9, "yes") for n in range(40)]
    forecasts = pd.DataFrame(rows, columns=["forecaster", "question", "forecast", "outcome"])
    board = brierboard.score(forecasts, reference="market", min_coverage=0.5)
    assert column(board.to_dict(), "verdict")["star"] == "better"
    assert "No ranked entrant is proven to beat market" in repr(board)
    assert "</b> dull is the only ranked entrant." in board._repr_html_()


def test_a_curve_draws_no_bar_that_belongs_to_another_score(files):
    board = brierboard.score(files[0], files[2], missing="adjusted", min_answered=0, lead_times="10d,1d")
    figure = board.figures["lead-times"]
    assert all(row["interval"] for row in figure.rows)
    assert {row["forecaster"] for row in figure.rows if not row["bar"]} == {"=late"}
    assert "A point has no bar" in figure.caption


def test_a_flat_curve_says_that_forecasts_may_have_no_times(command, files):
    assert "No score changes" not in command("score", *files, "--lead-times", "10d,1d").out
    files[0].write_text("forecaster,question,forecast,outcome\nann,a,0.9,yes\n")
    assert "have no times" in command("score", files[0], "--closes-at", "2025-01-20", "--lead-times", "10d,1d").out


def test_a_bare_number_is_no_lead_time(files):
    with pytest.raises(brierboard.InputError, match="'7' is not a lead time"):
        brierboard.score(files[0], files[2], lead_times=7)


def test_a_common_boards_curve_takes_back_only_questions_that_everyone_answered(files):
    board = brierboard.score(files[0], files[2], missing="common", horizon="close", lead_times="10d,1d").to_dict()
    assert board["questions"]["scored"] < board["lead_times"]["questions"] == 120
