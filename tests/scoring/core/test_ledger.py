import pytest

from scoring.core.inputs import Roles
from tests.scoring.core.builders import board, by_entrant, head_to_head_of, ledger, question


def filled(bins):
    return {each["low"]: (each["count"], round(each["hit_rate"], 9)) for each in bins if each["count"]}


def test_edges_go_to_the_higher_bin_in_both_schemes():
    stated = [0.7, 0.3, 1, 0, 0.5, 0.29999]
    accounts = ledger([question(str(n)) for n in range(6)], [(n, 1, 0, value) for n, value in enumerate(stated)])
    assert list(filled(accounts.calibration(1, "deciles")["bins"])) == [0, 0.2, 0.3, 0.5, 0.7, 0.9]
    assert filled(accounts.calibration(1, "confidence")["bins"]) == {0.5: (1, 1), 0.7: (3, 0.333333333), 0.9: (2, 0.5)}


def test_updating_adds_no_evidence_and_the_stand_in_is_not_counted():
    questions = [question("a"), question("b")]
    once = ledger(questions, [(0, 1, 5, 0.72)]).calibration(1, "deciles")["bins"]
    often = ledger(questions, [(0, 1, 5 + n / 10, 0.71 + n % 2 / 50) for n in range(50)]).calibration(1, "deciles")[
        "bins"
    ]
    assert filled(once) == filled(often) == {0.7: (1, 1)}
    assert often[7]["mean_stated"] == pytest.approx(0.72)
    assert [*often[7]["interval"], *once[7]["interval"]] == pytest.approx([0.2065493, 1] * 2)


def test_categorical_questions_have_their_own_table():
    accounts = ledger([question(outcome=0, type="categorical", width=3)], [(0, 1, 0, [0.7, 0.15, 0.15])])
    calibration = accounts.calibration(1, "deciles")
    assert (calibration["bins"], calibration["decomposition"]) == ([], None)
    assert filled(calibration["categorical_bins"]) == {0.1: (1, 0), 0.7: (1, 1)}


def test_slices_carry_the_baseline_of_their_own_questions():
    questions = [
        question("easy", known_at=20, baseline=(0.9,), tags=("sport", "local")),
        question("hard", known_at=100, tags=("local",)),
    ]
    slices = ledger(questions, [(0, 1, 0, 0.8), (1, 1, 0, 0.7)]).slices(1, "deciles")
    found = {
        each["name"]: [each["count"], each["score"], each["baseline_score"]]
        for kind in slices.values()
        for each in kind
    }
    expected = {
        "1970-Q1": [1, 0.04, 0.01],
        "1970-Q2": [1, 0.09, 0.25],
        "local": [2, 0.065, 0.13],
        "sport": [1, 0.04, 0.01],
    }
    assert found == {name: pytest.approx(figures) for name, figures in expected.items()}
    assert filled(slices["quarters"][1]["bins"]) == {0.7: (1, 1)}


def test_head_to_head_uses_only_shared_questions():
    rows = [(0, 1, 0, 0.9), (1, 1, 0, 0.6), (2, 1, 0, 0), (0, 2, 0, 0.5), (1, 2, 0, 0.7)]
    compared = head_to_head_of([question(key) for key in "abc"], rows)
    assert (compared["overlap"], compared["verdict"]) == (2, "too_few")
    assert [*compared["scores"], compared["difference"]] == pytest.approx([0.085, 0.17, -0.085])
    assert [each["question"] for each in compared["deciding"]] == ["a", "b"]


def test_judging_against_a_reference_is_a_head_to_head_with_it():
    questions = [question(str(n), n % 3 > 0, group=str(n // 2)) for n in range(60)]
    rows = [(n, who, 0, 0.2 + (n * who) % 7 / 10) for n in range(60) for who in (1, 2)]
    standings = board(questions, rows, Roles(reference=2))
    assert by_entrant(standings, "interval")[1] == pytest.approx(head_to_head_of(questions, rows)["interval"])


@pytest.mark.parametrize(("group_size", "verdict"), [(1, "better"), (2, "better"), (3, "too_few")])
def test_a_group_counts_once(group_size, verdict):
    questions = [question(str(n), group=str(n // group_size)) for n in range(40)]
    assert by_entrant(board(questions, [(n, 1, 0, 0.9) for n in range(40)]), "verdict") == {1: verdict}


def test_a_tiny_probability_on_rare_events_that_stayed_away_proves_nothing():
    questions = [question(str(n), 0, baseline=(0.03,)) for n in range(30)]
    assert by_entrant(board(questions, [(n, 1, 0, 0.001) for n in range(30)]), "verdict") == {1: "unclear"}


def test_past_the_leaders_there_is_no_range_but_still_a_contender_mark():
    questions = [question(str(n)) for n in range(60)]
    rows = [(n, who, 0, 0.9 if who < 205 else 0.1) for n in range(60) for who in range(210)]
    entries = board(questions, rows)["entries"]
    found = [(entries[place]["rank_range"], entries[place]["contender"]) for place in (0, 204, 209)]
    assert found == [([1, 205], True), (None, True), (None, False)]


def test_infinite_losses_in_peer_scores():
    standings = board([question()], [(0, 1, 0, 0), (0, 2, 0, 0.5)], metric="log", clip=None)
    assert by_entrant(standings, "peer") == {1: "-Infinity", 2: "Infinity"}
