from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0004_hostturn_tournament_aliases_alter_note_text_source_and_more"),
    ]

    operations = [
        migrations.AlterField(
            model_name="participant",
            name="imported_as",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
    ]
