import json
import math
import re
from random import Random

import pytest

from scoring.presenting.formats import addends_text, score_text, skill_text
from scoring.services.boards import update_board
from scoring.views import reports as report_views
from tests.harness.factories import account, api, ask, column, days, errors, forecast, imported, rescored, settle
from tests.harness.samples import files_of

BOARD = "/api/v1/tournaments/cup/leaderboards/primary/"
NIAMEY = {
    "ENS": (0.266168, 0.066072, 0.044115),
    "EPC": (0.234282, 0.022350, 0.032279),
    "EMOS": (0.232025, 0.018283, 0.030469),
    "Logistic": (0.205746, 0.017076, 0.055541),
}


def without_ids(value):
    """Ids differ between files and the database, and sums may differ in their last digits."""
    drop = lambda pairs: {name: item for name, item in pairs if name not in ("id", "entrant")}  # noqa: E731
    return json.loads(json.dumps(value), object_pairs_hook=drop, parse_float=lambda text: round(float(text), 10))


def test_the_niamey_decomposition(command):
    board = command("score", *files_of("niamey"), "--calibration", "--format", "json").json
    for name, calibration in column(board, "calibration").items():
        parts = [
            calibration["decomposition"][part] for part in ("brier", "miscalibration", "discrimination", "uncertainty")
        ]
        assert [round(part, 6) for part in parts] == [*NIAMEY[name], 0.244211]


def test_twenty_offers(command):
    board = command("score", *files_of("twenty-offers"), "--calibration", "--format", "json").json
    stated = board["entries"][1]
    assert stated["calibration"]["ordered_bins"] == board["crowd"]["calibration"]["ordered_bins"] == []
    bins = [
        (each["low"], each["count"], each["hit_rate"], each["thin"])
        for each in stated["calibration"]["bins"]
        if each["count"]
    ]
    assert bins == [(0.6, 10, pytest.approx(0.6), True), (0.9, 10, pytest.approx(0.8), True)]
    assert (stated["score"], board["baseline"]["score"]) == pytest.approx((0.205, 0.21))
    assert (stated["forecaster"], stated["verdict"]) == ("stated", "unclear")
    table = command(
        "score", *files_of("twenty-offers"), "--calibration", "--report", "stated", "--compare", "stated", "tempered"
    )
    for text in ["miscalibration 0.0050 − discrimination 0.0100", "offer-20", "could be luck"]:
        assert text in table.out


@pytest.mark.parametrize(
    "rules", [{}, {"horizon": "close"}, {"metric": "log"}, {"missing": "common"}, {"missing": "adjusted"}]
)
def test_the_api_agrees_with_score_and_the_lines_add_up(db, command, rules):
    rescored(imported("timeline", rules=rules, reference="market"))
    flags = [f"--{name}={value}" for name, value in rules.items()] + ["--reference", "market", "--calibration"]
    extras = ["--report", "updater", "--compare", "steady", "updater"]
    offline = command("score", *files_of("timeline"), *flags, *extras, "--format", "json").json
    online = api().get(f"{BOARD}?calibration=true").json()
    online["report"] = report = api().get(f"{BOARD}report/?forecaster=updater").json()
    online["comparison"] = api().get(f"{BOARD}compare/?a=steady&b=updater").json()
    for part in ("rules", "questions", "baseline", "crowd", "entries", "report", "comparison"):
        assert without_ids(online[part]) == without_ids(offline[part])
    assert sum(line["contribution"] for line in report["lines"]) + report["adjustment"] == pytest.approx(
        report["score"]
    )
    for line in report["lines"]:
        assert sum(used["share"] for used in line["forecasts"]) == pytest.approx(line["coverage"])


def test_a_past_versions_report_shows_the_outcome_it_scored(cup):
    question = ask(cup)
    forecast("alice", question, 0.8)
    for outcome in ("yes", "no"):
        settle(question, outcome)
        rescored(cup)
    [line] = api().get(f"{BOARD}report/?forecaster=alice&version=1").json()["lines"]
    assert line["loss"] == pytest.approx(0.04)
    assert list(errors(api().get(f"{BOARD}report/?forecaster=nobody"))) == ["forecaster"]


def test_disqualifying_rescores_the_crowd(cup, organiser):
    question = ask(cup, opens_at="2020-01-01")
    forecast("alice", question, 0.8), forecast("bob", question, 0.2)
    settle(question)
    assert column(rescored(cup), "peer")["alice"] > 0
    api(organiser).post("/api/v1/tournaments/cup/participants/", {"username": "bob", "disqualification": "A puppet."})
    assert column(rescored(cup), "peer")["alice"] is None


def test_numeric_questions_through_the_api(cup, organiser):
    boss, alice, url = api(organiser), api(account("alice")), "/api/v1/tournaments/cup/questions/"
    forecast("alice", ask(cup), 0.5)
    terms = {"title": "How many?", "type": "numeric", "unit": "people", "closes_at": "tomorrow", "baseline": [0, 100]}
    assert list(errors(boss.post(url, terms | {"baseline": None}))) == ["baseline"]
    asked = boss.post(url, terms).json()
    assert asked["quantiles"] == [0.05, 0.95]
    assert "mix units" in errors(boss.post(url, terms | {"unit": "EUR"}))["scale"]
    assert (
        "must not decrease"
        in errors(alice.post("/api/v1/forecasts/", {"question": asked["id"], "forecast": [9, 1]}))["forecast"]
    )
    alice.post("/api/v1/forecasts/", {"question": asked["id"], "forecast": [10, 30]})
    resolution = {"outcome": 30, "known_at": "now", "evidence": "Counted."}
    assert list(
        errors(boss.post(f"/api/v1/questions/{asked['id']}/resolutions/", resolution | {"outcome": "nan"}))
    ) == ["outcome"]
    assert boss.post(f"/api/v1/questions/{asked['id']}/resolutions/", resolution).json()["outcome"] == 30
    board = rescored(cup, "wis-window")
    [entry] = board["entries"]
    assert (board["after_the_fact"], entry["hit_rate"], entry["mean_width"], entry["score"]) == (
        False,
        1,
        20,
        pytest.approx(1),
    )
    assert {"question": asked["key"], "reason": "other_type"} in rescored(cup)["questions"]["excluded"]


def test_ordered_questions_in_calibration_and_report_cards(db, client, command):
    heading = "on the chance of each option or a lower one"
    board = rescored(imported("ordered"))
    report = api().get(f"{BOARD}report/?forecaster=far").json()
    # It gave 60% and 70% to "by the 4th" and "by the 8th", and the harbour opened on the 6th.
    [harbour] = [each for each in report["slices"]["tags"] if each["name"] == "harbour"]
    filled = [(each["mean_stated"], each["hit_rate"]) for each in harbour["ordered_bins"] if each["count"]]
    assert filled == [(0.6, 0), (0.7, 1)]
    assert sum(line["contribution"] for line in report["lines"]) == pytest.approx(0.27980952381)
    card = client.get(f"/t/cup/b/{board['slug']}/f/{report['entrant']}/").text
    assert heading in card
    assert "low 10%, medium 15%, high 15%, extreme 60%" in card
    assert heading in client.get(f"/t/cup/b/{board['slug']}/crowd/").text
    assert "Calibration of far, on ordered questions" in command("score", *files_of("ordered"), "--calibration").out


def test_a_long_report_card_has_pages_that_hold_each_line_once(client, cup, monkeypatch):
    monkeypatch.setattr(report_views, "LINES_PER_PAGE", 2)
    for number in range(3):
        question = ask(cup, f"Rain on day {number}?")
        ann = forecast("ann", question, 0.9).participant
        settle(question)
    rescored(cup)
    pages = [client.get(f"/t/cup/b/primary/f/{ann.pk}/?page={number}").text for number in (1, 2)]
    assert [re.findall(r"Rain on day (.)", page) for page in pages] == [["0", "1"], ["2"]]


@pytest.mark.parametrize("horizon", ["window", "close"])
def test_a_withdrawn_forecasts_line_says_so(client, cup, time_machine, horizon):
    update_board(cup.boards.get(is_primary=True), horizon=horizon)
    questions = [ask(cup, title, opens_at=days(0), closes_at=days(2)) for title in ("Kept?", "Dropped?", "Skipped?")]
    ann = forecast("ann", questions[0], 0.9).participant
    forecast("ann", questions[1], 0.9)
    time_machine.move_to(days(1))
    forecast("ann", questions[1])
    time_machine.move_to(days(2))
    for question in questions:
        settle(question, known_at="deadline")
    rescored(cup)
    lines = api().get(f"{BOARD}report/?forecaster=ann").json()["lines"]
    assert [line.get("withdrawn") for line in lines] == [None, True, None]
    rows = client.get(f"/t/cup/b/primary/f/{ann.pk}/").text.split("Accounting of")[1].split("<tr")
    assert ["Dropped?" in row for row in rows if "Withdrawn" in row] == [True]
    assert sum("1 unanswered" in row for row in rows) == 1


def test_calibration_says_why_its_counts_exceed_the_questions(db, client, command):
    entry = rescored(imported("timeline"))["entries"][0]
    assert "counts in every bin" in client.get(f"/t/cup/b/primary/f/{entry['entrant']}/").text
    assert "counts in every bin" in command("score", *files_of("timeline"), "--calibration").out


def test_a_figure_on_a_half_prints_one_way_however_it_was_summed():
    random = Random(0)
    for _ in range(300):
        half = random.choice([1, -1]) * (random.randrange(1, 20_000) + 0.5) / 10_000
        near = [math.nextafter(half, -9), half, math.nextafter(half, 9)]
        totals = [addends_text([each / 3, each - each / 3], each)[1] for each in near]
        assert len({*map(score_text, near), *totals}) == 1
        assert len({skill_text(each * 10) for each in near}) == 1


def test_the_terminal_gives_a_log_boards_base_clip_and_clipped_forecasts(command, tmp_path):
    (tmp_path / "f.csv").write_text("forecaster,question,forecast,outcome\nann,a,0,yes\nann,b,1,yes\nbo,a,0.6,yes\n")
    out = command("score", tmp_path / "f.csv", "--metric", "log", "--log-base", "2", "--clip", "0.01").out
    for text in ("base-2 logarithm", "at least 0.01 away", "That clipped 2 forecasts.", "Clipped"):
        assert text in out
    assert "lip" not in command("score", tmp_path / "f.csv").out
