"""The rules that a reference or the adjusted policy brings, wherever a board is chosen."""

import pytest

import brierboard
from brierboard.importing.running import ImportPlan, import_dataset
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import Participant, Tournament
from scoring.models import Board
from scoring.services.boards import add_board_against, create_board
from tests.harness.bundles import OWN_KEY, altered, bundle_of, load
from tests.harness.factories import api, ask, errors, forecast, settle

BOARDS = "/api/v1/tournaments/cup/leaderboards/"
SHEET = b"forecaster,question,forecast,outcome\nM,a,0.7,yes\nann,a,0.9,yes\nann,b,0.9,no\n"


@pytest.fixture
def market(cup):
    return Participant.objects.create(tournament=cup, name="M", kind=Participant.Kind.MARKET)


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "sheet.csv").write_bytes(SHEET)
    return tmp_path / "sheet.csv"


def submitted(client, url, **changes):
    """Sends the admin's form as a browser would, with these fields changed."""
    form = client.get(url).context["adminform"].form
    values = {field.name: field.value() for field in form} | changes
    reply = client.post(
        url, {name: value for name, value in values.items() if value is not None and value is not False}
    )
    assert reply.status_code == 302, reply.context["adminform"].form.errors
    return Board.objects.latest("id")


@pytest.mark.parametrize(("flags", "scored"), [([], 1), (["--no-needs-price"], 2)])
def test_a_reference_needs_a_price_in_files_unless_that_is_turned_off(sheet, command, flags, scored):
    board = command("score", sheet, "--reference", "M", *flags, "--format", "json").json
    assert board["questions"]["scored"] == scored
    assert board["entries"][0]["difference"] == pytest.approx(0.01 - 0.09)


def test_needing_a_price_follows_the_reference_in_the_api(cup, market, organiser):
    boss, url = api(organiser), f"{BOARDS}primary/"
    assert boss.post(BOARDS, {"reference": "M"}).json()["needs_price"]
    assert boss.patch(url, {"reference": "M"}).json()["needs_price"]
    assert not boss.patch(url, {"reference": None}).json()["needs_price"]
    assert not boss.patch(url, {"reference": "M", "needs_price": False}).json()["needs_price"]
    assert not boss.patch(url, {"reference": "M", "horizon": "close"}).json()["needs_price"]


def test_needing_a_price_follows_the_reference_in_the_admin(cup, market, organiser, client):
    client.force_login(organiser)
    board = submitted(client, "/admin/scoring/board/add/", tournament=cup.pk)
    url = f"/admin/scoring/board/{board.pk}/change/"
    assert not board.needs_price
    assert submitted(client, url, reference=market.pk).needs_price
    assert not submitted(client, url, needs_price=False).needs_price
    assert not submitted(client, url, title="Renamed").needs_price


def test_a_board_against_a_linked_market_needs_its_price(cup, market):
    add_board_against(market)
    assert cup.boards.get(reference=market).needs_price


@pytest.mark.parametrize("slug", ["cup", "new"])
def test_an_import_brings_the_same_defaults(cup, slug):
    import_dataset(read_dataset(InputFile("sheet.csv", SHEET)), ImportPlan(slug, reference="M"))
    assert Tournament.objects.get(slug=slug).boards.get(is_primary=True).needs_price


def test_a_frozen_board_keeps_its_rules_in_a_copy_and_when_its_bundle_is_scored(cup, tmp_path):
    question = ask(cup)
    ann = Participant.objects.create(tournament=cup, name="ann", kind=Participant.Kind.MARKET)
    frozen = create_board(cup, slug="old", reference=ann, needs_price=False, missing="adjusted", min_answered=None)
    forecast("bo", question, 0.9)
    settle(question)
    (tmp_path / "cup.zip").write_bytes(bundle_of(cup))
    assert load(bundle_of(cup), "copy")[0].boards.get(slug="old").rules == frozen.rules
    scored = brierboard.score(tmp_path / "cup.zip", reference="ann", missing="adjusted").to_dict()
    assert (scored["rules"], bool(scored["claims"])) == (frozen.rules.to_json() | {"reference": "ann"}, True)


def test_an_adjusted_board_takes_500_answers_in_files_unless_told_otherwise(sheet, command):
    def rule(*flags):
        return command("score", sheet, *flags, "--format", "json").json["rules"]["min_answered"]

    adjusted = ["--missing", "adjusted"]
    assert [rule(), rule(*adjusted), rule(*adjusted, "--min-answered", "0")] == [None, 500, 0]
    assert brierboard.score(sheet, missing="adjusted", min_answered=7).to_dict()["rules"]["min_answered"] == 7
    assert "--min-answered: Only an adjusted board" in command("score", sheet, "--min-answered", "7").err


def test_the_minimum_of_answers_follows_the_policy_in_the_api(cup, organiser):
    boss, url = api(organiser), f"{BOARDS}primary/"
    assert boss.post(BOARDS, {"missing": "adjusted", "min_answered": None}).json()["min_answered"] == 500
    assert list(errors(boss.patch(url, {"min_answered": 30}))) == ["min_answered"]
    assert boss.patch(url, {"missing": "adjusted"}).json()["min_answered"] == 500
    assert boss.patch(url, {"min_answered": 30}).json()["min_answered"] == 30
    assert boss.patch(url, {"missing": "adjusted", "horizon": "close"}).json()["min_answered"] == 30
    assert boss.patch(url, {"missing": "common"}).json()["min_answered"] is None


def test_the_minimum_of_answers_follows_the_policy_in_the_admin(cup, organiser, client):
    client.force_login(organiser)
    board = submitted(client, "/admin/scoring/board/add/", tournament=cup.pk, missing="adjusted")
    url = f"/admin/scoring/board/{board.pk}/change/"
    assert board.min_answered == 500
    assert submitted(client, url, min_answered=30).min_answered == 30
    assert submitted(client, url, min_answered=None).min_answered == 30
    assert submitted(client, url, missing="baseline").min_answered is None


def test_someone_who_stopped_early_sees_their_verdict_and_how_many_more_they_need(
    db, tmp_path, command, client, verify
):
    forecasts = "".join(f"{who},q{n},0.9\n" for who, count in [("stayer", 100), ("leaver", 50)] for n in range(count))
    questions = "".join(f"q{n},2024-01-0{1 + n // 50},2024-01-05,yes\n" for n in range(100))
    (tmp_path / "f.csv").write_text(f"forecaster,question,forecast\n{forecasts}")
    (tmp_path / "q.csv").write_text(f"question,opens_at,closes_at,outcome\n{questions}")
    files = [tmp_path / "f.csv", "--questions", tmp_path / "q.csv", "--missing", "adjusted"]
    needs = "Needs 450 more independent answers to be ranked"
    assert f"Proven better. {needs}" in command("score", *files).out
    header, _, leaver = command("score", *files, "--format", "csv").out.splitlines()
    assert (header.split(",")[-1], leaver.split(",")[-1]) == ("answers_needed", "450")

    dataset = read_dataset(InputFile.at(tmp_path / "f.csv"), InputFile.at(tmp_path / "q.csv"))
    import_dataset(dataset, ImportPlan("bench", public=True, rules={"missing": "adjusted"}))
    data = bundle_of(Tournament.objects.get(slug="bench"))
    assert needs in client.get("/t/bench/").text
    assert "takes 500 independent answers" in client.get("/t/bench/rules/").text
    assert verify(data)[::2] == (0, "")
    forged = altered(data, "boards/brier-window-2.json", '"answers_needed": 450', '"answers_needed": 1', OWN_KEY)
    assert "answers_needed" in verify(forged).err
