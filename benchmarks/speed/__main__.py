"""make bench: each target beside its yardstick, on a throwaway PostgreSQL and Redis. Needs Linux."""

import os
import tempfile
from pathlib import Path

import django

from benchmarks.speed import answers, asking, default_install, files, interference, rescoring, serving, workers
from benchmarks.speed.data import SIZES, rolling, synthetic, write_files
from tests.harness.services import PostgreSQL, Redis

PAIRS = 5


def load():
    from django.core.management import call_command
    from django.db import connection

    from brierboard.importing.running import ImportPlan, import_dataset
    from scoring.models import Board

    call_command("migrate", verbosity=0)
    for size in SIZES:
        import_dataset(synthetic(size), ImportPlan(size, public=True))
    import_dataset(rolling(), ImportPlan("rolling", public=True, rules={"horizon": "close", "missing": "adjusted"}))
    # A new tournament has three other boards, and the target is for this one.
    Board.objects.filter(tournament__slug="rolling", is_primary=False).delete()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def measure(folder, database_url):
    print("| Work | Median | Beside | Median | Ratio | Target |\n|---|---|---|---|---|---|")
    rescoring.report(PAIRS)
    workers.report_spreading()
    write_files(synthetic("usual"), folder)
    with serving.running_server() as port:
        live = serving.live_tournament()
        serving.report_admin_lists(port, 2 * PAIRS)
        serving.report(port, live, PAIRS)
        interference.report(port, live, folder)
    default_install.report()
    files.report_score(folder, PAIRS)
    files.report_hub(folder / "hub")
    answers.report(folder, "usual", 3)
    answers.report(folder, "large", 1)
    files.report_publishing(folder / "usual", "usual", 3)
    files.report_publishing(folder / "large", "large", 1)
    asking.report_backtest(folder)
    asking.report_backtest(folder, concurrency=64)
    asking.report_live(folder)
    files.report_import(folder, database_url)


if __name__ == "__main__":
    with PostgreSQL() as postgresql, Redis() as redis, tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DATABASE_URL=postgresql.url,
            REDIS_URL=redis.url,
            BRIERBOARD_DATA_DIR=folder,
            DJANGO_SETTINGS_MODULE="benchmarks.speed.settings",
        )
        django.setup()
        load()
        measure(Path(folder), postgresql.url)
