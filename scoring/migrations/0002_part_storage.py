from typing import Any

from django.db import migrations


def store_parts_cheaply(apps: Any, schema_editor: Any) -> None:
    """Compressing and logging these rows would cost more than scoring them again after a crash."""
    if schema_editor.connection.vendor == "postgresql":
        columns = ("keys", "heads", "cells", "ranges", "crowd_statements")
        changes = ", ".join(f"ALTER {column} SET STORAGE EXTERNAL" for column in columns)
        schema_editor.execute(f"ALTER TABLE scoring_scoredpart SET UNLOGGED, {changes}")


class Migration(migrations.Migration):
    dependencies = [("scoring", "0001_initial")]
    operations = [migrations.RunPython(store_parts_cheaply, migrations.RunPython.noop)]
