from markets.services.tournaments import update_tournament
from scoring.services.boards import update_board
from tests.harness.factories import ask, forecast, rescored, settle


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
    assert "<b>alice</b> leads" in client.get("/").text
