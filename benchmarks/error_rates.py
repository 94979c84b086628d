"""How often a board's verdicts and ranges are wrong: python -m benchmarks.error_rates [RUNS]"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

from benchmarks.worlds import ALIKE, ENTRANTS, NUMERIC_WORLDS, PROBABILITY_WORLDS
from scoring.core.rules import Rules

WORLDS = PROBABILITY_WORLDS | NUMERIC_WORLDS
SIZES = (20, 30, 50, 100, 500)


@cache
def truth_of(name):
    # Those worlds give the baseline the entrants' own skill.
    return np.zeros(ENTRANTS) if WORLDS[name].kinds == ALIKE else WORLDS[name].truth()


def error_rates(name, count, runs):
    """Each error rate is that of the entrant for whom it is worst; entrants who are alike are pooled."""
    world, truth, random = WORLDS[name], truth_of(name), np.random.default_rng([count, len(name)])
    # Equals hold every rank that they share, but a range is only promised to cover one: theirs by number.
    true_rank = np.argsort(np.argsort(truth, kind="stable")) + 1
    tallies = defaultdict(lambda: defaultdict(list))
    for _ in range(runs):
        for entry in world.draw(random, count).board(Rules(metric=world.metric))["entries"]:
            who = entry["entrant"]
            tally = {
                "false better": entry["verdict"] == "better" and truth[who] >= 0,
                "range misses": not entry["rank_range"][0] <= true_rank[who] <= entry["rank_range"][1],
                "best is out": truth[who] == truth.min() and not entry["contender"],
            }
            if entry["verdict"] != "too_few":
                tally["covered"] = entry["interval"][0] <= truth[who] <= entry["interval"][1]
            if truth[who] == truth.min() < 0:
                tally["best is found"] = entry["verdict"] == "better"
            for measure, happened in tally.items():
                tallies[measure][world.kinds[who]].append(happened)
    means = {measure: [np.mean(each) for each in kinds.values()] for measure, kinds in tallies.items()}
    rates = {measure: max(values) for measure, values in means.items() if measure != "covered"}
    if "covered" in means:
        rates |= {"mean coverage": np.mean(means["covered"]), "worst coverage": min(means["covered"])}
    return rates


def summary(name, runs):
    by_size = [error_rates(name, count, runs) for count in SIZES]

    def span(measure):
        values = [100 * rates[measure] for rates in by_size if measure in rates]
        return f"{min(values):.0f}–{max(values):.0f}%"

    worst = [max(rates[measure] for rates in by_size) for measure in ("false better", "range misses", "best is out")]
    found = ", ".join(f"{rates['best is found']:.0%}" for rates in by_size if "best is found" in rates)
    cells = [name, *(f"{rate:.1%}" for rate in worst), span("mean coverage"), span("worst coverage"), found or "–"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| World | False `better` | Range misses | Best not a contender | Coverage | Worst entrant's | Best found |")
    print("|---" * 7 + "|")
    with ProcessPoolExecutor() as pool:
        runs = int(sys.argv[1]) if sys.argv[1:] else 1000
        print(*pool.map(summary, WORLDS, [runs] * len(WORLDS)), sep="\n")
