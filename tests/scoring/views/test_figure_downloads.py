"""Figures on the site, and their downloads."""

import html
import re

import pytest

from markets.models import Participant, Tournament
from markets.people.model_entrants import enter_models
from markets.tournaments.running import update_tournament
from scoring.services.boards import update_board
from tests.harness.drawings import Drawing, rows_of
from tests.harness.factories import api, ask, days, forecast, rescored, settle
from tests.harness.hubs import make_hub

BOARD = "/t/cup/b/brier-window/"
HOSTILE = '=1+1"\r\n</svg><script>x</script>'


@pytest.fixture
def rain(cup, organiser, time_machine):
    """The first of two resolved questions. The price moves on its second day."""
    wanted = [{"name": name, "attributes": {"cost": cost}} for name, cost in (("edge", 4), ("echo", 1), ("price", 0))]
    models = {model.name: model for model, _ in enter_models(cup, organiser, wanted)}
    update_board(cup.boards.get(is_primary=True), reference=models["price"])
    questions = [ask(cup, "Rain?", tags=["wet"]), ask(cup, "Snow?")]
    for question in questions:
        for name, said in (("edge", 0.9), ("echo", 0.5), ("price", 0.4)):
            forecast(models[name].user, question, said, rationale="My reasons")
    time_machine.move_to(days(1))
    forecast(models["price"].user, questions[0], 0.6)
    time_machine.move_to(days(1))
    settle(questions[0])
    settle(questions[1], "no")
    rescored(cup)
    return questions[0]


def downloads(client, page):
    links = re.findall(r'href="([^"]*figures/[a-z-]+\.[^"]+)"', client.get(page).text)
    return {link.partition("?")[0].rpartition("/")[2]: client.get(html.unescape(link)) for link in links}


def test_every_chart_on_a_page_downloads_in_three_forms(client, cup, rain):
    pages = {
        "/t/cup/": ["season"],
        f"{BOARD}figures/": ["scores", "cost", "season", "calibration"],
        f"{BOARD}crowd/": ["calibration"],
        f"{BOARD}f/{cup.participants.get(name='edge').pk}/": ["prices", "calibration"],
        f"/t/cup/q/{rain.pk}/": ["history"],
    }
    for page, names in pages.items():
        files = downloads(client, page)
        assert list(files) == [f"{name}.{end}" for name in names for end in ("svg", "png", "csv")]
        for name in names:
            svg, png, table = (files[f"{name}.{end}"] for end in ("svg", "png", "csv"))
            assert re.fullmatch(f'attachment; filename="cup-[a-z0-9-]+-{name}.svg"', svg["Content-Disposition"])
            assert "The Cup" in Drawing(svg.text).words
            assert (png["Content-Type"], png.content[:4]) == ("image/png", b"\x89PNG")
            assert rows_of(table.text)
    for unknown in ("scores.exe", "scores-2.svg", "release-date.svg", "nothing.png"):
        assert client.get(f"{BOARD}figures/{unknown}").status_code == 404


def test_a_download_shows_the_slice_and_the_entrants_that_the_page_does(client, rain):
    files = downloads(client, f"{BOARD}figures/?tag=wet&forecaster=edge")
    [row] = rows_of(files["scores.csv"].text)
    assert (row["forecaster"], float(row["score"])) == ("edge", pytest.approx(0.01, abs=1e-4))
    assert (
        "wet: Brier score, whole window · 1 question · all entrants are the organiser's"
        in Drawing(files["scores.svg"].text).words
    )
    filled = [row for row in rows_of(files["calibration.csv"].text) if row["hit_rate"]]
    assert [(row["low"], row["count"], row["hit_rate"]) for row in filled] == [("0.9", "1", "1.0")]
    assert "season.svg" not in files
    assert client.get(f"{BOARD}figures/?forecaster=nobody").status_code == 400


def test_a_question_has_its_forecasts_the_price_and_the_outcome(client, rain):
    files = downloads(client, f"/t/cup/q/{rain.pk}/")
    rows = [(row["kind"], row["series"], row["value"]) for row in rows_of(files["history.csv"].text)]
    assert [row for row in rows if row[0] != "crowd"] == [
        *(("price", "price", "0.4"), ("price", "price", "0.6")),
        *(("forecast", "edge", "0.9"), ("forecast", "echo", "0.5"), ("outcome", "yes", "1.0")),
    ]
    assert [value for kind, _, value in rows if kind == "crowd"][-1] == "0.7"
    drawing = Drawing(files["history.svg"].text)
    (start, low), (change, _), _, (end, high) = drawing.lines("won")[0]
    assert (drawing.up(low), drawing.up(high)) == pytest.approx((40, 60), abs=0.1)
    assert (change - start) / (end - start) == pytest.approx(0.5, abs=0.01)
    assert drawing.up(drawing.lines("worse")[0][0][1]) == pytest.approx(100, abs=0.1)
    assert "My reasons" not in drawing.words


def test_with_options_the_price_has_a_line_for_each(client, cup, time_machine):
    question = ask(cup, type="categorical", options=["red", "blue"])
    forecast("ann", question, 0.3, 0.7)
    market = forecast("venue", question, 0.6, 0.4).participant
    Participant.objects.filter(pk=market.pk).update(kind="market")
    time_machine.move_to(days(1))
    settle(question, "blue")
    rows = rows_of(client.get(f"/t/cup/q/{question.pk}/figures/history.csv").text)
    assert [(row["series"], row["value"]) for row in rows] == [
        *(("blue", "0.7"), ("venue: blue", "0.4"), ("red", "0.3"), ("venue: red", "0.6"), ("blue", "")),
    ]


def test_a_sealed_question_has_no_picture_and_a_late_forecast_no_dot(client, cup, time_machine):
    question = ask(cup)
    own = forecast("ann", question, 0.8)
    time_machine.move_to(days(1))
    known_at = days(-0.5).isoformat()
    forecast("late", question, 0.99)
    address = f"/t/cup/q/{question.pk}/figures/history.csv"
    client.force_login(own.participant.user)
    assert client.get(address).status_code == 404
    assert downloads(client, f"/t/cup/q/{question.pk}/") == {}
    settle(question, known_at=known_at)
    assert [row["series"] for row in rows_of(client.get(address).text) if row["kind"] == "forecast"] == ["ann"]


def test_a_script_reads_a_private_board_with_its_token(cup, organiser, rain):
    update_tournament(cup, public=False)
    assert [api(user).get(f"{BOARD}figures/scores.svg").status_code for user in (None, organiser)] == [404, 200]


def test_hostile_text_stays_text(client, cup, rain):
    Participant.objects.filter(name="edge").update(name=HOSTILE)
    rescored(update_tournament(cup, title="<script>y</script>"))
    for page in (f"{BOARD}figures/", f"{BOARD}f/{cup.participants.get(name=HOSTILE).pk}/", f"/t/cup/q/{rain.pk}/"):
        assert "<script>" not in client.get(page).text
        for name, file in downloads(client, page).items():
            assert re.fullmatch(r'attachment; filename="[a-z0-9.-]+"', file["Content-Disposition"])
            if name.endswith("svg"):
                assert not Drawing(file.text).find("script")
            if name.endswith("csv"):
                assert not [cell for row in rows_of(file.text) for cell in row.values() if cell.startswith("=")]


def test_a_card_offers_each_place_of_a_hub(db, client, command, tmp_path):
    command("import", make_hub(tmp_path / "hub"), "--baseline-from", "hub-baseline", "--tournament", "hub", "--public")
    rescored(Tournament.objects.get(slug="hub"))
    card = f"/t/hub/b/primary/f/{Participant.objects.get(name='a-arima').pk}/"
    places = re.findall('<option value="([^"]+)"', client.get(card).text)
    assert places == [f"horizon:1, location:{place}, target:cases" for place in ("06", "US")]
    rows = rows_of(downloads(client, f"{card}?place={places[1]}")["ranges.csv"].text)
    assert [(row["outcome"], row["q0.95"]) for row in rows] == [("1000.0", "1350.0"), ("700.0", "1350.0")]
    assert client.get(f"{card}?place=Mars").status_code == 400


def test_a_board_with_no_scores_says_so(client, cup):
    assert "nothing to draw yet" in client.get(f"{BOARD}figures/").text
    assert client.get(f"{BOARD}figures/scores.svg").status_code == 404
