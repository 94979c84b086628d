from datetime import timedelta

import time_machine

from brierboard.importing.running import ImportPlan, import_dataset
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.journal.entries import find_journal
from markets.models import Tournament
from markets.tournaments.running import update_tournament
from scoring.models import BoardVersion
from scoring.presenting.board import Scale
from scoring.services.boards import create_board, update_board
from tests.harness.bundles import load
from tests.harness.factories import account, api, ask, days, errors, forecast, rescored, settle


def test_the_page_explains_the_boards_own_settings(client, cup):
    update_board(cup.boards.first(), brier_scale="full", min_coverage=0.25)
    question = ask(cup, weight=2, weight_reason="The final counts double.", baseline=[0.3])
    forecast("alice", question, 0.8)
    settle(question)
    settle(ask(cup, "Will it snow?"), "annulled")
    rescored(cup)
    page = client.get("/t/cup/").text
    for text in ["alice", "0.0800", "0.9800", "+91.8%", "from 0 (perfect) to 2", "less than 25%"]:
        assert text in page
    for text in ["The final counts double.", "Annulled", "Will it snow?"]:
        assert text in page


def test_a_private_board_is_not_found(client, cup, organiser):
    update_tournament(cup, public=False)
    assert client.get("/t/cup/").status_code == 404
    assert "The Cup" not in client.get("/").text
    client.force_login(organiser)
    assert client.get("/t/cup/").status_code == 200


def test_a_tournament_of_only_ranges_opens_on_their_board(client, cup):
    question = ask(cup, type="numeric", baseline=[0, 10])
    forecast("alice", question, 4, 6)
    settle(question, "5")
    rescored(cup)
    assert client.get("/t/cup/").url == "/t/cup/b/wis-window/"
    assert "alice is the only ranked entrant" in client.get("/").text


def field_of(cup, size, ahead):
    question = ask(cup)
    for number in range(size):
        forecast(f"person-{number:03}", question, 0.9 - number / 1000 if number < ahead else 0.3)
    settle(question)
    rescored(cup)


def test_the_baseline_has_a_row_only_in_its_own_place(cup, client):
    field_of(cup, 55, ahead=52)
    first, second, embed = (client.get(f"/t/cup/{end}").text for end in ("", "?page=2", "b/primary/embed/"))
    assert ["fixed in advance</small>" in page for page in (first, second, embed)] == [False, True, False]
    assert "The top 52 do as well or better" in first
    assert "Top 10 of 55" in embed


def test_each_side_of_the_bar_has_room_for_its_label():
    scale = Scale([{"difference": -0.2, "interval": [-0.21, -0.19]}])
    assert scale.at(-0.21) < 25 < scale.at(0) < 75


def test_a_tournament_of_numbers_shows_its_own_board_whatever_is_drafted(cup, client):
    question = ask(cup, type="numeric", baseline=[1, 9])
    ask(cup, published=False)
    forecast("ann", question, 2, 4)
    settle(question, "3")
    rescored(cup)
    assert "ann is the only ranked entrant" in client.get("/t/cup/", follow=True).text
    assert "The weighted interval score is" in client.get("/t/cup/rules/").text


def test_an_empty_common_board_says_why(cup, client):
    board = create_board(cup, missing="common")
    for name in ("ann", "bo"):
        question = ask(cup)
        forecast(name, question, 0.9)
        settle(question)
    rescored(cup)
    assert "none of the 2 resolved so far was" in client.get(board.get_absolute_url()).text


def test_a_past_version_says_so_on_every_page_and_a_pruned_one_is_explained(cup, client):
    for _ in range(3):
        field_of(cup, 2, ahead=1)
    base = "/t/cup/b/brier-window/"
    for path in ("?", "crowd/?", "topics/?", "compare/?a=person-000&b=person-001&"):
        assert "A past version, number 2" in client.get(f"{base}{path}version=2").text
    assert "Audit bundle of the latest" in client.get(f"{base}?version=2").text
    assert "cup-brier-window-version-2.csv" in client.get(f"{base}board.csv?version=2")["Content-Disposition"]
    BoardVersion.objects.filter(number=1).delete()
    ends = ("", "embed/", "versions/", "teams/", "topics/", "crowd/", "compare/", "f/1/", "board.csv", "topics.csv")
    for path in ("/t/cup/", "/t/cup/rules/", *(base + end for end in ends)):
        pruned = client.get(f"{path}?version=1")
        assert (pruned.status_code, "See version 2" in pruned.text) == (410, True), path
    assert "no longer kept" in errors(api().get("/api/v1/tournaments/cup/leaderboards/primary/?version=1"), 404)[None]
    assert client.get(f"{base}?version=9").status_code == 404


def test_nobody_is_compared_with_themselves(cup, client):
    field_of(cup, 2, ahead=1)
    assert "two different" in client.get("/t/cup/b/primary/compare/?a=person-000&b=PERSON-000").text


def test_a_miss_gives_the_loss_of_the_forecast_that_it_quotes(cup, client):
    with time_machine.travel(days(0), tick=False) as clock:
        question = ask(cup, opens_at=days(0))
        entrant = forecast("ann", question, 0.1).participant_id
        clock.shift(timedelta(days=5))
        forecast("ann", question, 0.9)
        clock.shift(timedelta(days=6))
        settle(question)
        rescored(cup)
    page = client.get(f"/t/cup/b/primary/f/{entrant}/").text
    assert "lost 0.8100, and stood for 50% of the time. Over the whole question they lost 0.4100" in page


def load_all_yes(count, says, **plan):
    """`says` gives each forecaster's forecasts, from the first question on."""
    questions = "question,outcome\n" + "".join(f"q{n},yes\n" for n in range(count))
    rows = "".join(f"{name},q{n},{each}\n" for name, stated in says.items() for n, each in enumerate(stated))
    sources = (
        InputFile("f.csv", f"forecaster,question,forecast\n{rows}".encode()),
        InputFile("q.csv", questions.encode()),
    )
    import_dataset(read_dataset(*sources), ImportPlan("cup", public=True, **plan))
    return rescored(Tournament.objects.get(slug="cup"))


def test_a_head_to_head_with_the_reference_says_what_the_card_says(client, db):
    """Ann is ahead on those that she answered, but the coin flip that fills her gaps undoes it."""
    [ann] = load_all_yes(42, {"ann": [0.9] * 30, "market": [0.7] * 42}, reference="market")["entries"]
    assert api().get("/api/v1/tournaments/cup/leaderboards/primary/compare/?a=ann&b=market").json()["interval"][1] < 0
    assert "<h2>Could be luck" in client.get(f"/t/cup/b/primary/f/{ann['entrant']}/").text
    for first, second in [("ann", "market"), ("market", "ann")]:
        page = client.get("/t/cup/b/primary/compare/", {"a": first, "b": second}).text
        assert f"The gap between {first} and {second} could be luck." in page


def test_a_spread_that_would_repeat_is_not_passed_off_as_a_settled_order(client, db):
    close = {f"close{n}": [0.8 + n / 100, 0.8 - n / 100] * 20 for n in range(10)}
    assert load_all_yes(40, close | {"far": [0.1] * 40})["repeatable"] > 0.95
    page = client.get("/t/cup/").text
    assert "10 of 11 entrants could still be the best" in page
    assert "does not settle the order at the top" in page


def test_a_boards_title_says_that_it_has_a_reference(db):
    board = load_all_yes(1, {"ann": [0.9], "market": [0.7]}, reference="market")
    assert board["title"] == "Brier score, whole window, against the reference"


def test_a_journals_ranges_without_a_baseline_are_not_said_to_face_a_coin_flip(client, db):
    ann = account("ann")
    dataset = read_dataset(InputFile("f.csv", b"claim,low,high,outcome\nGuests,1,9,5\n"), None)
    import_dataset(dataset, ImportPlan("", find_journal=ann))
    journal = find_journal(ann)
    rescored(journal, "wis-open")
    client.force_login(ann)
    page = client.get(f"/t/{journal.slug}/b/wis-open/").text
    assert "Nobody is ranked" in page
    assert "The baseline is a coin flip" not in page


def test_the_front_page_names_a_tie_in_the_boards_order_and_nobody_is_starred_too_early(client, cup):
    update_board(cup.boards.get(is_primary=True), horizon="close")
    question = ask(cup, closes_at=days(1))
    for name in ("zed", "mo", "ann"):
        forecast(name, question, 0.9)
    with time_machine.travel(days(2)):
        settle(question, known_at="deadline")
        rescored(cup)
    for path in ("/", "/t/cup/"):
        page = client.get(path).text
        assert "ann and 2 more share the lead, but it is too early to mean much" in page
        assert 'class="star"' not in page


def test_long_names_that_differ_only_in_the_middle_can_be_told_apart(db, client):
    names = [f"anthropic/claude-3-5-sonnet-{date} (scratchpad with freeze values)" for date in (20241022, 20240620)]
    rows = f"forecaster,question,forecast,outcome\n{names[0]},q,0.9,yes\n{names[1]},q,0.8,yes\n"
    rescored(load(rows.encode(), "models", public=True)[0])
    assert f">{names[1]}</a>" in client.get("/t/models/b/primary/embed/").text
    assert f"{names[0]} leads" in client.get("/").text
