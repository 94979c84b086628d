from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0025_earlier_acts"),
    ]

    operations = [migrations.DeleteModel(name="Removal")]
