import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0026_no_removals"),
    ]

    operations = [
        migrations.CreateModel(
            name="Guesses",
            fields=[
                (
                    "forecast",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="guesses",
                        serialize=False,
                        to="markets.forecast",
                    ),
                ),
                ("values", models.JSONField()),
            ],
            options={
                "verbose_name_plural": "guesses",
            },
        ),
    ]
