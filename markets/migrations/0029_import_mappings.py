from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0028_hidings_and_mended_titles"),
    ]

    operations = [
        migrations.AddField(
            model_name="tournament",
            name="import_mappings",
            field=models.JSONField(default=list, editable=False),
        ),
    ]
