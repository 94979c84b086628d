import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("markets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("swept_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="MarketQuestion",
            fields=[],
            options={
                "verbose_name_plural": "question from a market",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("markets.question",),
        ),
        migrations.CreateModel(
            name="QueuedQuestion",
            fields=[],
            options={
                "verbose_name": "question to resolve",
                "verbose_name_plural": "resolution queue",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("markets.question",),
        ),
        migrations.CreateModel(
            name="Board",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.SlugField(blank=True, help_text="Its address. Made from the rules if empty.", max_length=80),
                ),
                ("title", models.CharField(blank=True, help_text="Made from the rules if empty.", max_length=100)),
                (
                    "is_primary",
                    models.BooleanField(
                        default=False, help_text="The board that decides the tournament.", verbose_name="primary"
                    ),
                ),
                (
                    "metric",
                    models.CharField(
                        choices=[("brier", "brier"), ("log", "log"), ("interval", "interval"), ("wis", "wis")],
                        default="brier",
                        help_text="brier and log score probabilities; interval and wis score ranges.",
                        max_length=12,
                    ),
                ),
                (
                    "horizon",
                    models.CharField(
                        default="window",
                        help_text="window, close, open, or an offset such as close-7d or open+24h.",
                        max_length=20,
                    ),
                ),
                (
                    "missing",
                    models.CharField(
                        choices=[("baseline", "baseline"), ("common", "common"), ("adjusted", "adjusted")],
                        default="baseline",
                        help_text="baseline: it stands in for missing forecasts. common: only questions everyone answered. adjusted: an estimate, for entrants who join at different times.",
                        max_length=12,
                    ),
                ),
                (
                    "min_coverage",
                    models.FloatField(default=0, help_text="From 0 to 1. Entrants who cover less are unranked."),
                ),
                (
                    "brier_scale",
                    models.CharField(
                        choices=[("half", "half"), ("full", "full")],
                        default="half",
                        help_text="half runs from 0 to 1, full from 0 to 2.",
                        max_length=12,
                    ),
                ),
                ("log_base", models.CharField(choices=[("e", "e"), ("2", "2")], default="e", max_length=12)),
                (
                    "clip",
                    models.FloatField(
                        blank=True, default=1e-06, help_text="For log loss. If empty, 0% can cost infinity.", null=True
                    ),
                ),
                (
                    "level",
                    models.FloatField(default=0.9, help_text="The central interval that numeric boards look at."),
                ),
                (
                    "bins",
                    models.CharField(
                        choices=[("deciles", "deciles"), ("confidence", "confidence")],
                        default="deciles",
                        help_text="How calibration is tabulated.",
                        max_length=12,
                    ),
                ),
                ("after_the_fact", models.BooleanField(default=False, editable=False)),
                ("revision", models.PositiveBigIntegerField(default=1, editable=False)),
                ("scored_revision", models.PositiveBigIntegerField(default=0, editable=False)),
                ("behind_since", models.DateTimeField(editable=False, null=True)),
                ("error", models.TextField(blank=True, editable=False)),
                ("failed_at", models.DateTimeField(editable=False, null=True)),
                (
                    "reference",
                    models.ForeignKey(
                        blank=True,
                        help_text="Measure skill against this forecaster, who is then not ranked.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="markets.participant",
                    ),
                ),
                (
                    "tournament",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="boards", to="markets.tournament"
                    ),
                ),
            ],
            options={
                "ordering": ["tournament_id", "-is_primary", "id"],
            },
        ),
        migrations.CreateModel(
            name="BoardVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("published_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("standings", models.TextField()),
                ("scored_questions", models.TextField()),
                ("last_forecast_id", models.BigIntegerField()),
                ("earlier_ranks", models.TextField(default="null")),
                ("digest", models.CharField(max_length=64)),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="scoring.board"
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.AddField(
            model_name="board",
            name="published",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="scoring.boardversion",
            ),
        ),
        migrations.CreateModel(
            name="ScoredPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stamp", models.CharField(max_length=64)),
                ("keys", models.BinaryField()),
                ("heads", models.BinaryField()),
                ("cells", models.BinaryField()),
                ("ranges", models.BinaryField()),
                ("crowd_statements", models.BinaryField()),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.board"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="boardversion",
            constraint=models.UniqueConstraint(fields=("board", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="board",
            constraint=models.UniqueConstraint(fields=("tournament", "slug"), name="one_board_per_slug"),
        ),
        migrations.AddConstraint(
            model_name="board",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_primary", True)), fields=("tournament",), name="one_primary_board"
            ),
        ),
    ]
