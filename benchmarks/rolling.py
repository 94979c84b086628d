"""The adjusted policy on a rolling benchmark: python -m benchmarks.rolling [RUNS]"""

import sys

import numpy as np
from scipy.special import expit
from scipy.stats import spearmanr

from benchmarks.worlds import Draw
from scoring.core.inputs import Question
from scoring.core.rules import Rules

QUESTIONS, STAY = 400, 160
NOISE = np.linspace(0.2, 1.4, 16)


def rolling_board(random):
    """Simulate a rolling benchmark's board.

    Questions get easier over time. Entrants, best first, join at random.

    The last is as noisy as the middle of the field, and answers only what looks easy to them.
    """
    odds = random.normal(size=QUESTIONS) * np.linspace(0.5, 4, QUESTIONS)
    happened = random.random(QUESTIONS) < expit(odds)
    noise = np.append(NOISE, np.median(NOISE))
    stated = expit(odds + noise[:, None] * random.normal(size=(len(noise), QUESTIONS)))
    since_joining = np.arange(QUESTIONS) - random.integers(0, QUESTIONS - STAY + 1, (len(noise), 1))
    stated[(since_joining < 0) | (since_joining >= STAY)] = np.nan
    stated[-1, np.abs(stated[-1] - 0.5) < 0.4] = np.nan
    questions = [
        Question(str(n), status="resolved", outcome=float(y), opens_at=n, closes_at=n + 1)
        for n, y in enumerate(happened)
    ]
    entries = Draw(questions, stated[:, :, None]).board(Rules(missing="adjusted"))["entries"]
    return sorted(entries, key=lambda entry: entry["entrant"])


def compare_with_own_means(runs):
    """Return each ranking method's rank correlation with the truth, and how often the picker wins."""
    random = np.random.default_rng(0)
    boards = [rolling_board(random) for _ in range(runs)]
    found = {}
    for name in ("score", "own_score"):
        scores = np.array([[entry[name] for entry in entries] for entries in boards], dtype=float)
        correlation = np.mean([spearmanr(row[:-1], NOISE, nan_policy="omit").statistic for row in scores])
        found[name] = (float(correlation), float(np.mean(np.nanargmin(scores, axis=1) == len(NOISE))))
    return found


if __name__ == "__main__":
    for name, (correlation, wins) in compare_with_own_means(int(sys.argv[1]) if sys.argv[1:] else 1000).items():
        print(f"{name}: rank correlation with the truth {correlation:.2f}; the cherry-picker wins {wins:.1%}")
