"""The vectorised core against a plain day-by-day reading of the rules."""

from statistics import mean, median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scoring.core.builders import board, by_entrant, question

submissions = st.lists(
    st.tuples(
        st.integers(0, 2),
        st.integers(0, 5),
        st.integers(-2, 12),
        st.none() | st.integers(0, 20).map(lambda n: n / 20),
    ),
    max_size=50,
)
terms = st.lists(st.tuples(st.integers(0, 1), st.integers(1, 12), st.integers(1, 3)), min_size=3, max_size=3)


def standing_on(day, place, known_at, rows):
    latest = {}
    for asked, entrant, time, stated in sorted(rows, key=lambda row: row[2]):
        if asked == place and time <= day and time < known_at:
            latest[entrant] = stated
    return {entrant: stated for entrant, stated in latest.items() if stated is not None}


def scored_days(terms, rows):
    """(weight, outcome, the standing forecasts) for each day of each question."""
    days = [
        (weight, outcome, standing_on(day, place, known_at, rows))
        for place, (outcome, known_at, weight) in enumerate(terms)
        for day in range(min(10, known_at))
    ]
    total = sum(weight for weight, _, _ in days)
    return [(weight / total, outcome, standing) for weight, outcome, standing in days]


def board_of(terms, rows):
    questions = [
        question(str(place), outcome, known_at=known_at, weight=weight, baseline=(0.3,))
        for place, (outcome, known_at, weight) in enumerate(terms)
    ]
    return board(questions, rows)


@given(terms, submissions)
def test_scores_and_coverage(terms, rows):
    days, standings = scored_days(terms, rows), board_of(terms, rows)
    entrants = {entrant for _, _, standing in days for entrant in standing}
    scores = {each: sum(w * (standing.get(each, 0.3) - y) ** 2 for w, y, standing in days) for each in entrants}
    coverage = {each: sum(w for w, _, standing in days if each in standing) for each in entrants}
    assert by_entrant(standings, "score") == pytest.approx(scores)
    assert by_entrant(standings, "coverage") == pytest.approx(coverage)


@given(terms, submissions)
def test_peer_scores_and_the_crowd(terms, rows):
    days, standings = scored_days(terms, rows), board_of(terms, rows)
    peer = dict.fromkeys(entrant for _, _, standing in days for entrant in standing)
    for w, y, standing in days:
        for entrant, stated in standing.items():
            if others := [(theirs - y) ** 2 for other, theirs in standing.items() if other != entrant]:
                peer[entrant] = (peer[entrant] or 0) + w * (mean(others) - (stated - y) ** 2)
    crowd = sum(w * (median(standing.values() or [0.3]) - y) ** 2 for w, y, standing in days)
    assert by_entrant(standings, "peer") == pytest.approx(peer)
    assert standings["crowd"]["score"] == (pytest.approx(crowd) if peer else None)
