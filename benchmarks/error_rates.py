"""How often a board's claims are false, and how often it finds real skill: python -m benchmarks.error_rates"""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from benchmarks.blends import print_blend_rates
from benchmarks.seasons import Replay
from benchmarks.worlds import GRADED_FIELD, WORLDS
from markets.domain.length import Length
from scoring.core.claims.season import Season
from scoring.core.rules import Rules

# Seasons for each size of field. Large ones are slow, and their rates are near 0.
RUNS = {1: 2000, 2: 2000, 36: 500, 1000: 100}
QUESTIONS, LONG_SEASON = 200, 1000
METHODS = ("running", "finished")
POWER_AT = (100, 200, 500)
CHOSEN_FINISH, LONG = "an organiser who picks the finish", f"equal skills, {LONG_SEASON:,} questions"


def false_claims(name, size, runs, count=QUESTIONS):
    """Return the rates of false claims, by method and claim.

    A running board is read after every resolution, and a finished one at the end.
    """
    world, random = WORLDS[name], np.random.default_rng([size, len(name)])
    traits, truth = world.field(size)
    errors = defaultdict(list)
    for _ in range(runs):
        running = Replay.of(world.draw(random, count, traits), Rules(metric=world.metric))
        for replay in (running, running.read_at([count], "finished")):
            for claim, error in _errors([replay], truth).items():
                errors[replay.method, claim].append(error)
    return {key: np.mean(each) for key, each in errors.items()}


def false_claims_at_a_chosen_finish(size, runs):
    """Measure false claims when the organiser chooses the moment to finish.

    Equals, whose organiser declared 200 questions, but finishes at the first moment that gives a
    claim.

    They annul the questions that are left, and the product decides which method each moment gets.
    """
    world, random = WORLDS["equal skills"], np.random.default_rng(size)
    traits, truth = world.field(size)
    questions = world.draw(random, QUESTIONS, traits).questions
    methods = np.array([_method_if_finished_after(count, questions) for count in range(1, QUESTIONS + 1)])
    errors = defaultdict(list)
    for _ in range(runs):
        running = Replay.of(world.draw(random, QUESTIONS, traits), Rules())
        chances = [running.read_at(np.flatnonzero(methods == method) + 1, method) for method in METHODS]
        for claim, error in _errors(chances, truth).items():
            errors["finished", claim].append(error)
    return {key: np.mean(each) for key, each in errors.items()}


def best_is_found(runs):
    """Return how often the best entrant is found, by method and number of questions."""
    random, found = np.random.default_rng(0), defaultdict(list)
    for _ in range(runs):
        replay = Replay.of(GRADED_FIELD.draw(random, max(POWER_AT), np.array(GRADED_FIELD.traits)), Rules())
        for method in METHODS:
            for count, side in zip(POWER_AT, replay.read_at(POWER_AT, method).verdicts()[:, 0], strict=True):
                found[method, count].append(side == -1)
    return {key: np.mean(each) for key, each in found.items()}


def _errors(replays, truth):
    """Return the share of those ever called better who are not.

    Where nobody is better, that is 1 if anyone is called so at all.
    """
    verdicts = np.concatenate([replay.verdicts() for replay in replays])
    errors = {}
    for claim, side in (("better", -1), ("worse", +1)):
        called = (verdicts == side).any(axis=0)
        errors[claim] = (called & (side * truth <= 0)).sum() / max(called.sum(), 1)
    if len(truth) > 1:
        leaders = {leader for replay in replays for leader in replay.real_leaders().tolist()} - {-1}
        errors["lead"] = any((truth <= truth[leader]).sum() > 1 for leader in leaders)
    if len(truth) == 2:
        winners = np.concatenate([replay.head_to_head() for replay in replays])
        errors["head to head"] = ((winners != 0) & (winners != np.sign(truth[1] - truth[0]))).any()
    return errors


def _method_if_finished_after(count, questions):
    settled = [*questions[:count], *(replace(question, status="annulled") for question in questions[count:])]
    now = datetime.now(UTC)
    return Season.of(settled, now, Length(len(questions), None, now)).method


def _row(name):
    by_field = []
    for size, runs in RUNS.items():
        if name == CHOSEN_FINISH:
            by_field.append(false_claims_at_a_chosen_finish(size, runs))
        elif name == LONG:
            by_field.append(false_claims("equal skills", size, runs // 4, LONG_SEASON) if size < 1000 else {})
        else:
            by_field.append(false_claims(name, size, runs))

    def cell(method, claims):
        rates = [[each[method, claim] for claim in claims if (method, claim) in each] for each in by_field]
        return ", ".join(f"{100 * max(each):.1f}" if each else "–" for each in rates) if any(rates) else "–"

    cells = [cell(method, claims) for method in METHODS for claims in (("better", "worse"), ("lead", "head to head"))]
    return f"| {' | '.join([name, *cells])} |"


if __name__ == "__main__":
    for (method, count), rate in best_is_found(2000).items():
        print(f"The best of 36 is found, {method} at {count} questions: {rate:.0%}")
    print("| World | Running: verdict | Running: lead or pair | Finished: verdict | Finished: lead or pair |")
    print("|---" * 5 + "|")
    with ProcessPoolExecutor() as pool:
        for row in pool.map(_row, [CHOSEN_FINISH, *WORLDS, LONG]):
            print(row, flush=True)
    print_blend_rates()
