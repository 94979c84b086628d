from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scoring", "0010_reference_time")]

    operations = [
        migrations.AddField(
            model_name="board",
            name="min_answered",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="For adjusted: the independent answers that a rank takes, 500 for a new board. For those "
                "still playing, half the busiest entrant's are enough.",
                null=True,
            ),
        ),
    ]
