from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0006_compare_spellings_anew"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="card_offset",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
