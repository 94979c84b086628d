"""make bench: each target beside its yardstick, on a throwaway PostgreSQL and Redis. Needs Linux."""

import os
import tempfile
from pathlib import Path

import django

from benchmarks.speed import files, rescoring, serving
from benchmarks.speed.data import SIZES, synthetic
from tests.harness.services import PostgreSQL, Redis

PAIRS = 5


def load():
    from django.core.management import call_command
    from django.db import connection

    from scoring.services.importing import ImportPlan, import_dataset

    call_command("migrate", verbosity=0)
    for size in SIZES:
        import_dataset(synthetic(size), ImportPlan(size, public=True))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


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
        print("| Work | Median | Beside | Median | Ratio | Target |\n|---|---|---|---|---|---|")
        rescoring.report(PAIRS)
        serving.report(PAIRS)
        files.report_score(Path(folder), PAIRS)
        files.report_import(Path(folder), postgresql.url)
