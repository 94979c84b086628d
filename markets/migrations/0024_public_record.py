import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0023_venues"),
    ]

    operations = [
        migrations.RenameField(model_name="teammember", old_name="removed_elsewhere_at", new_name="left_at"),
        migrations.AddField(
            model_name="participant",
            name="is_asked_to_organise",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="participant", name="keeps_rank", field=models.BooleanField(default=False, editable=False)
        ),
        migrations.AlterField(
            model_name="participant",
            name="is_organiser",
            field=models.BooleanField(
                default=False,
                help_text="Can write and resolve questions. Before the finish, that unranks them for good unless organisers compete, so someone who has forecast is asked first.",
                verbose_name="organiser",
            ),
        ),
        migrations.AddField(
            model_name="tournament", name="copied_as_of", field=models.DateTimeField(editable=False, null=True)
        ),
        migrations.AddField(
            model_name="tournament", name="copied_boards", field=models.JSONField(default=list, editable=False)
        ),
        migrations.CreateModel(
            name="RecordedAct",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("act", models.CharField(max_length=20)),
                ("what", models.TextField()),
                ("reason", models.CharField(blank=True, max_length=500)),
                ("people", models.ManyToManyField(related_name="recorded_acts", to="markets.participant")),
                (
                    "question",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="markets.question"
                    ),
                ),
                (
                    "tournament",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recorded_acts",
                        to="markets.tournament",
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
    ]
