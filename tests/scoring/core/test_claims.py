"""What a board claims, against plain computations and the cases that once misled."""

from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import integrate, stats

from markets.domain.length import Length
from scoring.core.claims.evidence import Evidence, count_differing, sides_in_field, standard_scores
from scoring.core.claims.head_to_head import head_to_head
from scoring.core.claims.season import Season
from scoring.core.inputs import Roles
from scoring.presenting.claims import headline
from tests.scoring.core.builders import DAY, board, by_entrant, head_to_head_of, ledger, named, question


def running(day):
    return Season(day * DAY, is_finished=False, method="running")


def says(questions, entrant, miss, positions=None):
    """Forecasts that are each off by the same amount."""
    return [(n, entrant, 0, abs(questions[n].outcome - miss)) for n in positions or range(len(questions))]


def alternating(count, **terms):
    return [question(str(n), n % 2, **terms) for n in range(count)]


@pytest.mark.parametrize("observations", [20, 50, 500])
def test_standard_scores_have_the_tail_of_the_t_distribution(observations):
    t = np.linspace(-6, 6, 25)
    expected = np.sign(t) * stats.norm.isf(stats.t.sf(np.abs(t), observations - 1))
    assert standard_scores(2 * t, np.full(25, 4.0), np.full(25, observations)) == pytest.approx(expected, abs=0.005)


def test_the_running_p_value_is_one_over_the_mixed_likelihood_ratio():
    z, groups = 3.1, 80

    def weighted_ratio(effect):
        return np.exp(effect * z * groups**0.5 - groups * effect**2 / 2) * stats.halfnorm.pdf(effect, scale=20**-0.5)

    evidence = Evidence(np.array([z]), np.array([groups]), np.array([True]))
    assert evidence.p_values(+1, "running") == pytest.approx([1 / integrate.quad(weighted_ratio, 0, 5)[0]])
    assert evidence.p_values(-1, "running") == [1]


@pytest.mark.parametrize("seed", range(20))
def test_a_field_is_judged_by_benjamini_and_hochberg_once_anyone_differs(seed):
    z = np.random.default_rng(seed).normal(1, 1, 30)
    adjusted = stats.false_discovery_control(stats.norm.sf(z))
    expected = (adjusted <= 0.1) & (adjusted.min() <= 0.05)
    sides = sides_in_field(Evidence(z, np.full(30, 100), np.full(30, True)), "finished")
    assert (sides == 1).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(30))
def test_the_step_down_finds_what_simes_tests_one_by_one_would(seed):
    p = np.sort(stats.norm.sf(np.random.default_rng(seed).normal(2, 1.2, 12)))
    steps = [stats.false_discovery_control(p[found:]).min() <= 0.025 for found in range(12)]
    by_holm = [*(p * np.arange(12, 0, -1) <= 0.025), False].index(False)
    assert count_differing(p, 12) == [*steps, False].index(False) >= by_holm


def test_early_yeses_prove_nothing_until_their_noes_are_in():
    """Of 100 "by day 10" questions, half happen on day 5. Saying 90% is far worse than the coin flip."""
    yeses = [question(f"yes {n}", 1, known_at=5) for n in range(50)]
    rows = [(n, 1, 0, 0.9) for n in range(100)]

    def after(noes, day):
        rest = [question(f"no {n}", 0, status="resolved" if n < noes else "unresolved") for n in range(50)]
        standings = board(yeses + rest, rows, season=running(day))
        return standings["entries"][0]["verdict"], standings["claims"]

    verdict, claims = after(0, 9)
    assert (verdict, claims["questions"], claims["not_due"]) == ("too_few", 0, 50)
    assert claims["next_due"] == "1970-01-11T00:00:00Z"
    verdict, claims = after(5, 11)
    assert (verdict, claims["questions"], claims["held_back"], claims["next_due"]) == ("too_few", 0, 55, None)
    verdict, claims = after(49, 11)
    assert (verdict, claims["questions"], claims["held_back"]) == ("worse", 99, 0)


def test_an_answer_that_is_due_after_the_deadline_counts_from_then():
    questions = alternating(40, due_at=30, known_at=15)
    rows = says(questions, 1, 0.1)
    assert board(questions, rows, season=running(20))["entries"][0]["verdict"] == "too_few"
    assert head_to_head_of(questions, rows + says(questions, 2, 0.6), season=running(20))["verdict"] == "too_few"
    assert board(questions, rows, season=running(30))["entries"][0]["verdict"] == "better"


def test_overdue_questions_hold_back_only_an_end_at_which_some_ended_early():
    early = [question(f"early {n}", closes_at=5, known_at=2) for n in range(10)]
    overdue = [question(f"late {n}", status="unresolved", closes_at=5 + n % 2 * 5) for n in range(30)]
    questions = alternating(40) + early + overdue
    rows = says(questions, 1, 0.1, range(50)) + says(questions, 2, 0.6, range(50))
    standings = board(questions, rows, season=running(11))
    assert (standings["claims"]["questions"], standings["claims"]["held_back"]) == (40, 10)
    assert standings["entries"][0]["verdict"] == "better"
    assert head_to_head(ledger(questions[:50], rows), 1, 2, standings["claims"])["claimed_on"] == 40


@pytest.mark.parametrize(
    ("planned", "at_start", "annulled", "finished", "method"),
    [
        (None, 30, 0, True, "finished"),
        (30, 5, 2, True, "finished"),
        (None, 30, 0, False, "running"),
        (None, 5, 0, True, "running"),
        (40, 30, 0, True, "running"),
        (30, 30, 3, True, "running"),
    ],
)
def test_only_a_length_that_was_fixed_and_kept_brings_the_sharper_method(planned, at_start, annulled, finished, method):
    questions = [question(str(n), status="annulled" if n < annulled else "resolved") for n in range(30)]
    now = datetime.now(UTC)
    length = Length(planned, at_start, now if finished else None)
    assert Season.of([*questions, question("practice", weight=0)], now, length).method == method


def test_a_leader_with_19_answers_has_no_real_lead():
    questions = alternating(25)
    standings = board(questions, says(questions, 1, 0.02, range(19)) + says(questions, 2, 0.7))
    leader = standings["entries"][0]
    assert (standings["lead"], leader["verdict"], leader["rank_range"]) == ("too_few", "too_few", [1, 2])


def test_a_real_lead_leaves_one_contender_and_wins_every_head_to_head():
    questions = alternating(60)
    rows = [row for who, miss in enumerate([0.1, 0.3, 0.35, 0.4]) for row in says(questions, who, miss)]
    standings = board(questions, rows)
    assert standings["lead"] == "real"
    assert by_entrant(standings, "contender") == {0: True, 1: False, 2: False, 3: False}
    assert [head_to_head_of(questions, rows, 0, rival)["verdict"] for rival in (1, 2, 3)] == ["better"] * 3


def test_an_infinite_loss_loses_everywhere():
    questions = alternating(30)
    rows = says(questions, 1, 0.3) + says(questions, 2, 0.3, range(29)) + says(questions, 2, 1, [29])
    rules = {"metric": "log", "clip": None}
    standings = board(questions, rows, **rules)
    assert (standings["lead"], by_entrant(standings, "verdict")) == ("real", {1: "better", 2: "worse"})
    assert head_to_head_of(questions, rows, **rules)["verdict"] == "better"
    assert by_entrant(board(questions, rows, Roles(reference=2), **rules), "verdict") == {1: "better"}


def test_an_exploration_describes_but_does_not_claim():
    questions = alternating(60)
    rows = says(questions, 1, 0.1) + says(questions, 2, 0.6)
    standings = board(questions, rows, season=Season(is_exploration=True))
    assert (standings["lead"], standings["claims"], standings["crowd"]["verdict"]) == (None, None, None)
    assert by_entrant(standings, "verdict") == {1: None, 2: None}
    assert by_entrant(standings, "interval") == by_entrant(board(questions, rows), "interval")


@pytest.mark.parametrize("seed", range(4))
def test_repeatable_is_one_less_the_share_of_luck(seed):
    random = np.random.default_rng(seed)
    outcomes, weights = random.integers(0, 2, 90), random.choice([1, 2], 90)
    stated = np.abs(outcomes - random.random((12, 90)) * np.linspace(0.5, 1, 12)[:, None])
    answered = random.random((12, 90)) < 0.8
    questions = [question(str(n), y, weight=weights[n], group=str(n // 3)) for n, y in enumerate(outcomes)]
    rows = [(n, who, 0, stated[who, n]) for who, n in zip(*np.nonzero(answered), strict=True)]

    losses = np.where(answered, (stated - outcomes) ** 2, 0.25)
    by_group = ((losses - losses.mean(axis=0)) * weights / weights.sum()).reshape(12, 30, 3).sum(axis=2)
    group_weight = (weights / weights.sum()).reshape(30, 3).sum(axis=1)
    scores, size = by_group.sum(axis=1), 1 / (group_weight**2).sum()
    luck = ((by_group - scores[:, None] * group_weight) ** 2).sum(axis=1) * size / (size - 1)
    assert board(questions, rows)["repeatable"] == pytest.approx(1 - luck.mean() / scores.var())
    assert board(questions, [row for row in rows if row[1] < 9])["repeatable"] is None
    assert board(questions[:57], [row for row in rows if row[0] < 57])["repeatable"] is None


def in_rounds(rounds):
    """Thirty questions a round, in groups that span all rounds."""
    return [
        question(
            f"{each}-{n}", 1, opens_at=20 * each, closes_at=20 * each + 10, group=str(n), tags=("all", f"r:{each}")
        )
        for each in range(rounds)
        for n in range(30)
    ]


def test_questions_outside_an_active_period_count_nowhere():
    questions = in_rounds(2)
    rows = says(questions, 1, 0.1, range(30)) + says(questions, 2, 0.5)
    leaver = board(questions, rows, missing="adjusted")["entries"][0]
    alone = board(questions[:30], rows[:30])["entries"][0]
    assert (leaver["score"], leaver["difference"]) == pytest.approx((0.01, -0.24))
    assert leaver["interval"] == pytest.approx(alone["interval"])
    accounts = ledger(questions, rows, missing="adjusted")
    slices = {each["name"]: (each["count"], each["score"]) for each in accounts.slices(1, "deciles")["tags"]}
    assert slices == {"all": (30, pytest.approx(0.01)), "r:0": (30, pytest.approx(0.01))}
    assert sum(line["contribution"] for line in accounts.lines(1)) == pytest.approx(0.01)


def test_a_round_skipped_inside_an_active_period_takes_the_baseline():
    questions = in_rounds(3)
    rows = says(questions, 1, 0.1, [*range(30), *range(60, 90)]) + says(questions, 2, 0.5)
    assert by_entrant(board(questions, rows, missing="adjusted"), "difference")[1] == pytest.approx(-0.16)
    [skipped] = ledger(questions, rows, missing="adjusted").scores_by_tag(1, ["r:1"])
    assert (skipped["score"], skipped["answered"]) == (pytest.approx(0.25), 0)


@pytest.mark.parametrize(("busiest", "enough"), [(60, 20), (30, 15), (3, 2)])
def test_one_lucky_answer_cannot_lead_an_adjusted_board(busiest, enough):
    questions = [question(str(n), opens_at=n, closes_at=100) for n in range(busiest)]
    rows = says(questions, 1, 0.3) + says(questions, 2, 0.2, range(enough)) + says(questions, 3, 0, range(enough - 1))
    standings = board(questions, rows, missing="adjusted")
    assert by_entrant(standings, "unranked") == {2: None, 1: None, 3: "low_coverage"}


def test_a_board_selects_by_all_of_its_tags_before_any_other_reason():
    questions = [
        question("both", tags=("Town", "rain")),
        question("one", tags=("town",)),
        question("open", status="unresolved"),
    ]
    standings = board(questions, [(0, 1, 0, 0.9), (1, 1, 0, 0.1)], tag=["town", "rain"])
    assert (standings["entries"][0]["score"], standings["provisional"]) == (pytest.approx(0.01), False)
    assert [item["reason"] for item in standings["questions"]["excluded"]] == ["other_tag"] * 2


@pytest.mark.parametrize("count", range(20, 45))
def test_the_same_loss_on_every_question_has_wilsons_interval(count):
    questions = alternating(count)
    [entry] = board(questions, says(questions, 1, 0.8))["entries"]
    # Each miss loses 0.39 to the coin flip, and a hit would have gained 0.21.
    most_hits = stats.binomtest(0, count).proportion_ci(method="wilson").high
    assert entry["interval"] == pytest.approx([0.39 - 0.6 * most_hits, 0.39], abs=1e-6)
    assert entry["verdict"] == "worse"


@pytest.mark.filterwarnings("error")
def test_nobody_beats_the_reference_of_an_adjusted_board_after_it_has_left():
    questions = in_rounds(2)
    rows = says(questions, 1, 0.099) + says(questions, 2, 0.1, range(30, 60)) + says(questions, 9, 0.1, range(30))
    standings = board(questions, rows, Roles(reference=9), missing="adjusted")
    assert by_entrant(standings, "difference") == {1: pytest.approx(0.099**2 - 0.01), 2: None}
    assert by_entrant(standings, "verdict") == {1: "unclear", 2: "too_few"}
    assert by_entrant(standings, "interval")[2] is None
    accounts = ledger(questions, rows, reference=9, missing="adjusted")
    shared, later = accounts.scores_by_tag(1, ["all", "r:1"])
    assert (shared["count"], shared["baseline_score"]) == (30, pytest.approx(0.01))
    assert (later["count"], later["baseline_score"], later["skill"]) == (30, None, None)
    assert [accounts.topic(tag)["baseline_score"] for tag in ("all", "r:1")] == [pytest.approx(0.01), None]
    assert {line["baseline_loss"] for line in accounts.lines(2)} == {None}


def test_a_length_is_not_kept_by_padding_disputing_or_choosing_how_many_get_a_tag():
    now = datetime.now(UTC)

    def method(questions, played, at_start=1, **rules):
        season = Season.of(questions, now, Length(len(questions), at_start, now))
        return board(questions, says(questions, 1, 0.1, range(played)), season=season, **rules)["claims"]["method"]

    questions = alternating(60, tags=("a",))
    assert [method(questions, played) for played in (58, 57)] == ["finished", "running"]
    assert method([*questions, *(question(f"x{n}", status="disputed") for n in range(3))], 60) == "running"
    assert [method(questions, 60, at_start, tag=["a"]) for at_start in (60, 1)] == ["finished", "running"]


def test_periods_that_cut_through_every_group_still_separate_the_ranks():
    questions = in_rounds(2)
    standings = board(questions, says(questions, 1, 0.1, range(30)) + says(questions, 2, 0.5), missing="adjusted")
    assert (standings["lead"], by_entrant(standings, "rank_range")) == ("real", {1: [1, 1], 2: [2, 2]})


def test_a_board_says_how_much_its_reference_covers():
    questions = alternating(10)
    rows = says(questions, 1, 0.1) + says(questions, 2, 0.2, range(4))
    assert board(questions, rows, Roles(reference=2))["reference_coverage"] == pytest.approx(0.4)
    assert board(questions, rows, Roles(reference=3))["reference_coverage"] == 0


def test_the_headline_explains_why_a_bolder_leader_is_unproven_beside_a_proven_rival():
    questions = alternating(24)
    rows = says(questions, 1, 0.03) + says(questions, 2, 0.226)
    standings = board(questions, rows, season=running(11))
    assert by_entrant(standings, "verdict") == {1: "unclear", 2: "better"}
    assert "e1 is further ahead of the baseline than e2, yet only e2" in " ".join(headline(named(standings)).notes)
    assert "further ahead" not in " ".join(headline(named(board(questions, rows))).notes)
