import os

from brierboard.loading import frozen_imports
from markets.domain.errors import Refused

MIGRATION_LOCK = 0x42524D47


def start_django(migrate: bool = True) -> None:
    """Set Django up with Brierboard's settings, whatever the environment names, and migrate."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "brierboard.settings"
    set_up_django(migrate)


def set_up_django(migrate: bool, repair: bool = False) -> None:
    """Set Django up and migrate. With `repair`, an up-to-date database has its triggers and permissions restored."""
    with frozen_imports():
        import django
        from django.core.management import call_command
        from django.db import DatabaseError, connection
        from django.db.migrations.executor import MigrationExecutor

        django.setup()
    if migrate:
        try:
            with connection.cursor() as cursor:
                # Hosts that start together migrate one after another.
                if connection.vendor == "postgresql":
                    cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
                executor = MigrationExecutor(connection)
                if repair or executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    call_command("migrate", verbosity=0, skip_checks=True)
                if connection.vendor == "postgresql":
                    cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
        except DatabaseError as error:
            raise Refused(None, f"Cannot use the database: {error}") from None
