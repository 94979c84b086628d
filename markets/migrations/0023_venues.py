from django.db import migrations, models


def mark_opened_rounds(apps, schema_editor):
    apps.get_model("markets", "Round").objects.exclude(opens_at=None).update(predates_notice=True)


class Migration(migrations.Migration):
    dependencies = [("markets", "0022_own_forecasts")]

    operations = [
        migrations.AddField("round", "predates_notice", models.BooleanField(default=False)),
        migrations.AddField("pricelookup", "empty_replies", models.PositiveIntegerField(default=0)),
        migrations.AddField("round", "search", models.JSONField(default=dict)),
        migrations.RunPython(mark_opened_rounds, migrations.RunPython.noop),
    ]
