from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_handlers_by_kind"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("retrain", "Retraining"),
                    ("synthesise", "Making synthetic voices"),
                    ("import", "Import"),
                    ("fetch_speech", "Getting ordinary speech"),
                    ("export", "Export"),
                ],
                max_length=20,
                verbose_name="kind",
            ),
        ),
    ]
