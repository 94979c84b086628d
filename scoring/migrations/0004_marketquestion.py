from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0004_hostturn_tournament_aliases_alter_note_text_source_and_more"),
        ("scoring", "0003_boardversion_earlier_ranks_alter_board_reference"),
    ]

    operations = [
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
    ]
