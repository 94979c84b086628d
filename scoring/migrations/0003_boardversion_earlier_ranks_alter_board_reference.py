import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0002_tournament_invitation_code_note"),
        ("scoring", "0002_heartbeat"),
    ]

    operations = [
        migrations.AddField(
            model_name="boardversion",
            name="earlier_ranks",
            field=models.TextField(default="null"),
        ),
        migrations.AlterField(
            model_name="board",
            name="reference",
            field=models.ForeignKey(
                blank=True,
                help_text="Measure skill against this forecaster, who is then not ranked.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="markets.participant",
            ),
        ),
    ]
