from typing import Any

from django.db import migrations, models


def copy_to_questions(apps: Any, schema_editor: Any) -> None:
    for tournament in apps.get_model("markets", "Tournament").objects.exclude(newest_version=None):
        tournament.questions.exclude(resolution=None).update(newest_version=tournament.newest_version)


class Migration(migrations.Migration):
    dependencies = [("markets", "0030_revisions")]

    operations = [
        migrations.AddField("question", "newest_version", models.DateField(editable=False, null=True)),
        migrations.RunPython(copy_to_questions, migrations.RunPython.noop),
        migrations.RemoveField("tournament", "newest_version"),
    ]
