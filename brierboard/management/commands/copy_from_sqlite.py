from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder

from accounts.models import User
from markets.models import Tournament, triggers

SOURCE = "sqlite_source"


class Command(BaseCommand):
    help = "Copies a SQLite database, with every id and the signing key, into the empty PostgreSQL at DATABASE_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if connection.vendor != "postgresql" or not file.is_file():
            raise CommandError("Set DATABASE_URL to the PostgreSQL database, and give the SQLite file.")
        call_command("migrate", verbosity=0)
        if User.objects.exists() or Tournament.objects.exists():
            raise CommandError("The PostgreSQL database is already in use. Nothing was copied.")
        settings = connections.configure_settings({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": file}})
        source = connections[SOURCE] = DatabaseWrapper(settings["default"], SOURCE)
        try:
            applied = MigrationRecorder(source).applied_migrations().keys()
        except DatabaseError as error:
            raise CommandError(f"{file}: {error}.") from None
        if applied != MigrationRecorder(connection).applied_migrations().keys():
            raise CommandError("That file is from another version. Run `brierboard manage migrate` on it first.")
        with transaction.atomic(), transaction.atomic(SOURCE):
            self._copy_everything()
        triggers.install()

    def _copy_everything(self) -> None:
        """Replace the rows of every table with the SQLite file's.

        Fixtures are not used, because they would cut times to milliseconds and so void every
        receipt.
        """
        models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
        quoted = connection.ops.quote_name
        triggers.remove()
        with connection.cursor() as cursor:
            cursor.execute(f"TRUNCATE {', '.join(quoted(model._meta.db_table) for model in models)}")
            for model in models:
                fields = model._meta.concrete_fields
                rows = model._base_manager.using(SOURCE).order_by().values_list(*(field.attname for field in fields))
                columns = ", ".join(quoted(field.column or "") for field in fields)
                with cursor.copy(f"COPY {quoted(model._meta.db_table)} ({columns}) FROM STDIN") as copy:
                    for row in rows.iterator():
                        copy.write_row(
                            [
                                field.get_db_prep_save(value, connection)
                                for field, value in zip(fields, row, strict=True)
                            ]
                        )
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
