from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0029_import_mappings"),
    ]

    operations = [
        migrations.AddField(
            model_name="tournament",
            name="revisions",
            field=models.CharField(
                blank=True,
                editable=False,
                help_text="Which version of a revised outcome counts: latest, first, or a count of days such as 28d.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="tournament",
            name="newest_version",
            field=models.DateField(editable=False, null=True),
        ),
    ]
