"""A simulated benchmark of models against a market.

Its rule has ended and its questions have no source, so it calls no venue.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from scipy.special import expit

from accounts.models import User
from markets.domain.log import Log
from markets.domain.rounds import Candidate, Rule, draw
from markets.domain.times import to_microseconds
from markets.models import Question, Resolution, Round, RoundRule, Tournament
from markets.people.model_entrants import enter_models
from markets.questions.asking import create_questions
from markets.questions.resolutions import append_resolutions
from markets.rounds.rules import state_rule
from markets.storage.bulk import append_imported
from markets.storage.changes import freeze
from markets.tournaments.running import create_tournament
from markets.venues.sources import market_forecaster
from scoring.pipeline.rescoring import rescore

SLUG = "market-bench"
RULE = Rule(("manifold", "polymarket", "kalshi"), count=60, per_event=2, settles_within_days=6)
ROUNDS, POOL_SIZE = 8, 150
# In log-odds: how the true chances spread, and how far the market errs at the opening and at the deadline.
SPREAD, EARLY_ERROR, MARKET_ERROR = 1.5, 0.6, 0.9
# Noise in log-odds, since no model says quite the same thing twice.
ANSWER_NOISE = 0.05
SUBJECTS = {
    "economy": "Will Brierton's {} index end the week higher?",
    "sport": "Will the Brierton {} club win its next match?",
    "politics": "Will the council pass the {} motion?",
}
NOUNS = ("harbour", "orchard", "railway", "market", "meadow", "bridge", "mill", "valley")


@dataclass(frozen=True)
class Model:
    """A simulated model, which mixes the market's price with its own view.

    Its own view errs by `error`.
    """

    name: str
    organisation: str
    trust_in_market: float
    error: float
    cost: float
    first_round: int = 1
    turnout: float = 1.0
    # Its log-odds are multiplied by this. An overconfident model can lose to a market that it could improve.
    boldness: float = 1.0


MODELS = [
    Model("real-edge", "Heron Labs", trust_in_market=0.2, error=0.25, cost=0.4),
    Model("echo", "Finch AI", trust_in_market=1, error=0, cost=0.02),
    Model("overconfident", "Finch AI", trust_in_market=0, error=0.6, cost=0.1, boldness=3),
    Model("no-search", "Plover Research", trust_in_market=0, error=1.6, cost=0.01),
    Model("newcomer", "Heron Labs", trust_in_market=0.5, error=0.9, cost=0.6, first_round=5),
    Model("skipper", "Plover Research", trust_in_market=0.5, error=0.9, cost=0.05, turnout=0.3),
]


def seed_benchmark(admin: User, random: np.random.Generator, now: datetime) -> None:
    tournament = create_tournament(
        admin,
        "close",
        slug=SLUG,
        title="Models against the market",
        description=(
            "Weekly rounds of invented markets. One model only echoes the price, one has a real edge, and some lose to "
            "the market but improve it."
        ),
        public=True,
        is_simulated=True,
    )
    start = now - RULE.interval * ROUNDS
    stated = state_rule(tournament, RULE)
    stated.stated_at, stated.first_round_at, stated.ended_at, stated.seed = start, start, now, random.bytes(16).hex()
    stated.save()
    entries = [
        {"name": each.name, "attributes": {"organisation": each.organisation, "cost": each.cost}} for each in MODELS
    ]
    entrants = [entrant.pk for entrant, _ in enter_models(tournament, admin, entries)]
    for number in range(1, ROUNDS + 1):
        _play_round(tournament, stated, number, dict(zip(entrants, MODELS, strict=True)), random)
    rescore(tournament.pk)


def _play_round(
    tournament: Tournament, stated: RoundRule, number: int, models: dict[int, Model], random: np.random.Generator
) -> None:
    opens_at = stated.first_round_at + RULE.interval * (number - 1)
    deadline, settles_at = opens_at + RULE.time_to_answer, opens_at + timedelta(days=5)
    truth = random.normal(0, SPREAD, POOL_SIZE)
    # The market sees the truth through noise, and discounts what it sees as a calibrated forecaster would.
    closing = (truth + random.normal(0, MARKET_ERROR, POOL_SIZE)) * SPREAD**2 / (SPREAD**2 + MARKET_ERROR**2)
    opening = _probabilities(closing + random.normal(0, EARLY_ERROR, POOL_SIZE))
    listed = [
        _simulated_market(number, place, price, settles_at, random) for place, price in enumerate(opening.tolist())
    ]
    pool = [candidate for candidate in listed if RULE.admits(candidate, opens_at)]
    round = tournament.rounds.create(
        number=number,
        is_hand_picked=False,
        rule=stated,
        pool=[candidate.to_json() for candidate in pool],
        pool_size=len(pool),
        closes_at=deadline,
        next_try_at=None,
        **dict.fromkeys(("scheduled_at", "pooled_at", "opens_at"), opens_at),
    )
    drawn = draw(pool, RULE, stated.seed, round.name)
    questions = create_questions(tournament, [_question_draft(round, candidate, random) for candidate in drawn])
    places = [listed.index(candidate) for candidate in drawn]
    truth, closing, ids = truth[places], closing[places], np.array([question.pk for question in questions])
    _store_forecasts(market_forecaster(tournament.pk).pk, ids, deadline, closing)
    for entrant, model in models.items():
        own_view = truth + random.normal(0, model.error, len(ids))
        belief = model.trust_in_market * closing + (1 - model.trust_in_market) * own_view
        belief *= model.boldness
        belief += random.normal(0, ANSWER_NOISE, len(ids))
        answered = (random.random(len(ids)) < model.turnout) & (number >= model.first_round)
        _store_forecasts(entrant, ids[answered], deadline - timedelta(minutes=5), belief[answered])
    freeze(questions)
    Question.objects.filter(round=round).update(has_imported_forecasts=True)
    outcomes = np.where(random.random(len(ids)) < expit(truth), "yes", "no").tolist()
    resolutions = [
        Resolution(question=question, outcome=outcome, known_at=settles_at, evidence="Drawn by the simulation.")
        for question, outcome in zip(questions, outcomes, strict=True)
    ]
    append_resolutions(tournament.pk, resolutions)


def _simulated_market(
    number: int, place: int, price: float, settles_at: datetime, random: np.random.Generator
) -> Candidate:
    venue, volume = RULE.venues[place % len(RULE.venues)], float(random.integers(1000, 100_000))
    return Candidate(f"{venue}:sim-{number}-{place}", f"{venue}:sim-{number}-{place // 6}", price, volume, settles_at)


def _question_draft(round: Round, candidate: Candidate, random: np.random.Generator) -> dict:
    topic = str(random.choice(list(SUBJECTS)))
    return {
        "key": candidate.market,
        "title": f"{SUBJECTS[topic].format(random.choice(NOUNS))} ({candidate.market.partition(':sim-')[2]})",
        "criteria": "As the simulated market settles.",
        "source_name": "The simulation",
        "round": round,
        "opens_at": round.opens_at,
        "closes_at": round.closes_at,
        "due_at": candidate.settles_at,
        "baseline": [candidate.price],
        "baseline_source": "The simulated market's opening price.",
        "group": candidate.event,
        "tags": [round.tag, f"venue:{candidate.venue}", f"topic:{topic}"],
    }


def _store_forecasts(entrant: int, questions: np.ndarray, moment: datetime, log_odds: np.ndarray) -> None:
    if count := len(questions):
        entrants, times = np.full(count, entrant), np.full(count, to_microseconds(moment))
        append_imported(Log.end_to_end(questions, entrants, times, np.ones(count, int), _probabilities(log_odds)))


def _probabilities(log_odds: np.ndarray) -> np.ndarray:
    return np.round(expit(log_odds), 2).clip(0.01, 0.99)
