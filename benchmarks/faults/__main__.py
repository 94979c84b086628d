"""make faults: runs a season on a throwaway PostgreSQL and Redis, while breaking its own processes at random."""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults import checks
from benchmarks.faults.breaking import Breaker
from benchmarks.faults.season import Season
from tests.harness.instance import Instance
from tests.harness.services import PostgreSQL, Redis

FAULTS_PER_STRETCH = 10
BUNDLES = 10


def run(fault_count, seed, folder):
    """Run a season while injecting faults, and then check it.

    The seed fixes the faults and the forecasts. The machine decides what each fault interrupts.
    """
    started, done, bundles = time.monotonic(), Counter(), []
    with (
        PostgreSQL() as postgresql,
        Redis() as redis,
        Instance(folder, DATABASE_URL=postgresql.url, REDIS_URL=redis.url, BRIERBOARD_SWEEP_SECONDS="1") as instance,
    ):
        instance.start()
        with Season(instance, seed) as season, Breaker(instance, postgresql, redis, random.Random(seed)) as breaker:
            while done.total() < fault_count:
                if done.total() >= len(bundles) * fault_count / BUNDLES:
                    bundles.append(season.download_bundle(f"{len(bundles)}.zip"))
                done.update(breaker.strike() for _ in range(min(FAULTS_PER_STRETCH, fault_count - done.total())))
                season.carry_on()
                print(f"{done.total():,} faults, {len(season.acknowledged):,} forecasts", flush=True)
        forecast_count = checks.each_forecast_is_stored_once(postgresql.url, season.acknowledged)
        latest = season.download_bundle("latest.zip")
        version_count = checks.each_version_equals_a_recomputation(postgresql.url)
        checks.the_bundle_only_adds(instance, latest, bundles)
    for fault, count in sorted(done.items()):
        print(f"{count:5,}  {fault}")
    print(
        f"{done.total():,} faults in {(time.monotonic() - started) / 60:.0f} minutes. Requests had to be sent again "
        f"{season.retries:,} times. All {forecast_count:,} acknowledged forecasts are stored once, all "
        f"{version_count} kept versions equal a recomputation, and the last bundle only adds to {len(bundles)} earlier."
    )
    return forecast_count, version_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="brierboard-faults-"))
    print(f"The server's log and the bundles are kept in {folder}")
    run(arguments.faults, arguments.seed, folder)
