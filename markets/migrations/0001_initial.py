import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import markets.models.webhooks


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Forecast",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("submitted_at", models.DateTimeField(null=True)),
                ("packed_values", models.BinaryField()),
                ("is_imported", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="HostTurn",
            fields=[
                ("host", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("free_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Its name in files. Made from the title if empty.", max_length=300
                    ),
                ),
                ("title", models.CharField(blank=True, help_text="The question, in full.", max_length=1000)),
                (
                    "criteria",
                    models.TextField(
                        blank=True,
                        help_text="What exactly counts, so that two strangers would resolve it the same way.",
                        max_length=20000,
                    ),
                ),
                ("source_name", models.CharField(blank=True, max_length=200)),
                ("source_url", models.CharField(blank=True, max_length=1000, verbose_name="source address")),
                (
                    "source_instructions",
                    models.TextField(blank=True, max_length=2000, verbose_name="what to read there"),
                ),
                ("source_fallback", models.TextField(blank=True, max_length=2000, verbose_name="if the source fails")),
                (
                    "type",
                    models.CharField(
                        choices=[("binary", "binary"), ("categorical", "categorical"), ("numeric", "numeric")],
                        default="binary",
                        max_length=12,
                    ),
                ),
                ("options", models.JSONField(blank=True, default=list)),
                ("quantiles", models.JSONField(blank=True, default=list)),
                ("unit", models.CharField(blank=True, max_length=50)),
                (
                    "scale",
                    models.FloatField(
                        blank=True,
                        help_text="Its loss is divided by this, so that different units can share a board.",
                        null=True,
                    ),
                ),
                ("opens_at", models.DateTimeField(blank=True, null=True)),
                ("closes_at", models.DateTimeField(blank=True, null=True)),
                ("baseline", models.JSONField(blank=True, default=list)),
                (
                    "baseline_source",
                    models.CharField(
                        blank=True,
                        help_text="Where the baseline came from: which past cases, and by what rule.",
                        max_length=1000,
                    ),
                ),
                (
                    "weight",
                    models.FloatField(default=1, help_text="0 marks practice questions and those used for tuning."),
                ),
                (
                    "weight_reason",
                    models.CharField(blank=True, help_text="Public. Needed unless the weight is 1.", max_length=1000),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True,
                        help_text="Questions that stand or fall together share a group, and count as one piece of evidence.",
                        max_length=200,
                    ),
                ),
                ("tags", models.JSONField(blank=True, default=list)),
                (
                    "published",
                    models.BooleanField(
                        default=True,
                        help_text="A published question takes forecasts at once. Only organisers see a draft.",
                    ),
                ),
                ("frozen_at", models.DateTimeField(editable=False, null=True)),
                ("first_resolved_at", models.DateTimeField(editable=False, null=True)),
                ("has_imported_forecasts", models.BooleanField(default=False, editable=False)),
                ("revision", models.PositiveBigIntegerField(default=1, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SigningKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("secret", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Tournament",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its address, /t/slug/. Cannot change later.", max_length=80, unique=True
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True, max_length=5000)),
                (
                    "public",
                    models.BooleanField(
                        default=False,
                        help_text="Anyone can read it and any account can forecast. Otherwise, members only.",
                    ),
                ),
                (
                    "timezone",
                    models.CharField(
                        default="UTC",
                        help_text="For times typed without one, e.g. Europe/Paris.",
                        max_length=64,
                        verbose_name="time zone",
                    ),
                ),
                (
                    "organisers_compete",
                    models.BooleanField(
                        default=False,
                        help_text="Organisers decide outcomes, so they are normally unranked. If they compete, the board says so and other people's forecasts are sealed from them too. Fixed by the first forecast.",
                    ),
                ),
                (
                    "open_crowd",
                    models.BooleanField(
                        default=False,
                        help_text="Show everyone's forecasts while questions are open, which lets people copy each other. Fixed by the first forecast.",
                    ),
                ),
                ("aliases", models.JSONField(blank=True, default=list)),
                ("invitation_code", models.CharField(blank=True, db_index=True, editable=False, max_length=40)),
                ("is_simulated", models.BooleanField(default=False, editable=False)),
                ("is_journal", models.BooleanField(default=False, editable=False)),
                ("is_being_erased", models.BooleanField(default=False, editable=False)),
                ("boards_frozen_at", models.DateTimeField(editable=False, null=True)),
                ("revision", models.PositiveBigIntegerField(default=1, editable=False)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "ordering": ["-created_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="Rationale",
            fields=[
                (
                    "forecast",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="rationale",
                        serialize=False,
                        to="markets.forecast",
                    ),
                ),
                ("text", models.TextField()),
                ("is_hidden", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField(max_length=200000)),
                ("is_hidden", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "forecast",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="markets.forecast"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("imported_as", models.CharField(blank=True, editable=False, max_length=64)),
                (
                    "kind",
                    models.CharField(
                        choices=[("human", "Human"), ("bot", "Bot"), ("imported", "Imported"), ("market", "Market")],
                        default="human",
                        max_length=10,
                    ),
                ),
                (
                    "is_organiser",
                    models.BooleanField(
                        default=False,
                        help_text="Can write and resolve questions. Unless organisers compete, this unranks them for good.",
                        verbose_name="organiser",
                    ),
                ),
                ("has_organised", models.BooleanField(default=False, editable=False)),
                ("is_secondary_bot", models.BooleanField(default=False, editable=False)),
                (
                    "disqualification",
                    models.CharField(
                        blank=True,
                        help_text="A reason here disqualifies them and is shown on the boards.",
                        max_length=500,
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tournament",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="markets.tournament",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="forecast",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="forecasts", to="markets.participant"
            ),
        ),
        migrations.AddField(
            model_name="forecast",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="forecasts", to="markets.question"
            ),
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("earlier_closes_at", models.DateTimeField(null=True)),
                ("closes_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="markets.participant",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="amendments", to="markets.question"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Resolution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outcome", models.CharField(blank=True, max_length=200)),
                ("known_at", models.DateTimeField(null=True)),
                ("evidence", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="markets.participant",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="resolutions", to="markets.question"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="question",
            name="resolution",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="markets.resolution",
            ),
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("manifold", "Manifold"),
                            ("polymarket", "Polymarket"),
                            ("kalshi", "Kalshi"),
                            ("json", "Any JSON address"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "market",
                    models.CharField(
                        blank=True, help_text="The market's id or, at Kalshi, its ticker.", max_length=200
                    ),
                ),
                (
                    "yes_means",
                    models.CharField(
                        blank=True, help_text="For Polymarket outcomes other than Yes and No.", max_length=200
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=1000, verbose_name="address")),
                (
                    "expression",
                    models.CharField(blank=True, help_text="JMESPath, such as daily.rain[0].", max_length=500),
                ),
                (
                    "comparison",
                    models.CharField(
                        blank=True,
                        choices=[(">", ">"), (">=", ">="), ("<", "<"), ("<=", "<="), ("=", "="), ("!=", "!=")],
                        help_text="For a yes-or-no question: it is yes if the value compares so with the threshold.",
                        max_length=2,
                    ),
                ),
                (
                    "threshold",
                    models.CharField(
                        blank=True, help_text="A number or, with = and !=, text, true or false.", max_length=200
                    ),
                ),
                ("read_from", models.DateTimeField(blank=True, null=True)),
                (
                    "time_expression",
                    models.CharField(
                        blank=True,
                        help_text="Picks when the outcome became knowable. If empty, the time to read from.",
                        max_length=500,
                    ),
                ),
                (
                    "auto_confirm",
                    models.BooleanField(
                        default=False,
                        help_text="Only plain outcomes. Anything doubtful still waits for you.",
                        verbose_name="confirm automatically",
                    ),
                ),
                (
                    "next_poll_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now, editable=False, null=True),
                ),
                ("polled_at", models.DateTimeField(editable=False, null=True)),
                ("failures", models.PositiveIntegerField(default=0, editable=False)),
                ("last_report", models.TextField(blank=True, editable=False)),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connected_source",
                        to="markets.question",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="question",
            name="tournament",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="markets.tournament"
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("forecasts_name", models.CharField(max_length=255)),
                ("forecasts", models.BinaryField()),
                ("questions_name", models.CharField(blank=True, max_length=255)),
                ("questions", models.BinaryField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "import files",
            },
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "url",
                    models.CharField(
                        help_text="Told when a question opens or resolves, or a board is published.",
                        max_length=1000,
                        verbose_name="address",
                    ),
                ),
                ("secret", models.CharField(default=markets.models.webhooks.new_secret, editable=False, max_length=64)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                (
                    "tournament",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="webhooks", to="markets.tournament"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("body", models.TextField()),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("next_attempt_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="markets.webhook"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outcome", models.CharField(blank=True, max_length=200)),
                ("known_at", models.DateTimeField(null=True)),
                ("pinned_at", models.DateTimeField(null=True)),
                ("summary", models.TextField()),
                ("raw_reply", models.TextField()),
                ("is_alert", models.BooleanField(default=False)),
                ("is_pending", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="proposals", to="markets.question"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_pending", True)), fields=["question"], name="pending_proposals"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SubmissionKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("fingerprint", models.CharField(max_length=64)),
                ("forecast_ids", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "key"), name="one_submission_per_key")],
            },
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("tournament", "key"), name="one_question_per_key"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("tournament", "name"), name="one_participant_per_name"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("tournament", "user"), name="one_participant_per_user"),
        ),
    ]
