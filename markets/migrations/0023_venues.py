import uuid

from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone


def mark_opened_rounds(apps: Apps, schema_editor: object) -> None:
    apps.get_model("markets", "Round").objects.exclude(opens_at=None).update(predates_notice=True)


class Migration(migrations.Migration):
    dependencies = [("markets", "0022_own_forecasts")]

    operations = [
        migrations.AddField("round", "predates_notice", models.BooleanField(default=False)),
        migrations.AddField("pricelookup", "empty_replies", models.PositiveIntegerField(default=0)),
        migrations.AddField("round", "search", models.JSONField(default=dict)),
        migrations.AddField("round", "is_dismissed", models.BooleanField(default=False)),
        migrations.AddField("tournament", "is_entry_chosen", models.BooleanField(default=False, editable=False)),
        migrations.CreateModel(
            "PoolPreview",
            [
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("tournament", models.ForeignKey("markets.tournament", models.CASCADE, null=True, related_name="+")),
                ("terms", models.JSONField()),
                ("typed", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("next_try_at", models.DateTimeField(default=timezone.now, null=True)),
                ("result", models.JSONField(null=True)),
                ("is_collected", models.BooleanField(default=False)),
            ],
        ),
        migrations.RunPython(mark_opened_rounds, migrations.RunPython.noop),
    ]
