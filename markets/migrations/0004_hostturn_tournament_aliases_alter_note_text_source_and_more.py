import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import markets.models.webhooks


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0003_signingkey_participant_imported_as_upload"),
    ]

    operations = [
        migrations.CreateModel(
            name="HostTurn",
            fields=[
                ("host", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("free_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="tournament",
            name="aliases",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AlterField(
            model_name="note",
            name="text",
            field=models.TextField(max_length=200000),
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
    ]
