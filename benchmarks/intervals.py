"""How often a board's descriptions are wrong, at one look: python -m benchmarks.intervals [RUNS]"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.worlds import WORLDS
from scoring.core.rules import Rules

ENTRANTS = 10
SIZES = (20, 30, 50, 100, 500)


def description_errors(name, count, runs):
    """Return how often each of a board's descriptions is wrong.

    Each rate is that of the entrant for whom it is worst; entrants with the same true score are
    pooled.
    """
    world, random = WORLDS[name], np.random.default_rng([count, len(name)])
    traits, truth = world.field(ENTRANTS)
    # Equals hold every rank that they share, but a range is only promised to cover one: theirs by number.
    true_rank = np.argsort(np.argsort(truth, kind="stable")) + 1
    tallies = defaultdict(lambda: defaultdict(list))
    for _ in range(runs):
        for entry in world.draw(random, count, traits).board(Rules(metric=world.metric))["entries"]:
            who = entry["entrant"]
            tally = {
                "range misses": not entry["rank_range"][0] <= true_rank[who] <= entry["rank_range"][1],
                "best is out": truth[who] == truth.min() and not entry["contender"],
            }
            if entry["verdict"] != "too_few":
                tally["covered"] = entry["interval"][0] <= truth[who] <= entry["interval"][1]
            for measure, happened in tally.items():
                tallies[measure][truth[who]].append(happened)
    means = {measure: [np.mean(each) for each in kinds.values()] for measure, kinds in tallies.items()}
    rates = {measure: max(values) for measure, values in means.items() if measure != "covered"}
    if "covered" in means:
        rates |= {"mean coverage": np.mean(means["covered"]), "worst coverage": min(means["covered"])}
    return rates


def summary(name, runs):
    by_size = [description_errors(name, count, runs) for count in SIZES]

    def span(measure):
        values = [100 * rates[measure] for rates in by_size if measure in rates]
        return f"{min(values):.0f}–{max(values):.0f}%"

    worst = [max(rates[measure] for rates in by_size) for measure in ("range misses", "best is out")]
    cells = [name, *(f"{rate:.1%}" for rate in worst), span("mean coverage"), span("worst coverage")]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| World | Range misses | Best not a contender | Coverage | Worst entrant's |")
    print("|---" * 5 + "|")
    with ProcessPoolExecutor() as pool:
        runs = int(sys.argv[1]) if sys.argv[1:] else 500
        print(*pool.map(summary, WORLDS, [runs] * len(WORLDS)), sep="\n")
