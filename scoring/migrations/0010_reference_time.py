from typing import Any

from django.db import migrations, models
from django.db.models import F


def put_boards_behind(apps: Any, schema_editor: Any) -> None:
    """Any board's claims can change."""
    apps.get_model("markets", "Tournament").objects.update(revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("scoring", "0009_teams")]

    operations = [
        migrations.AddField(model_name="scoredpart", name="retimed_cells", field=models.BinaryField(default=b"")),
        migrations.RunPython(put_boards_behind, migrations.RunPython.noop),
    ]
