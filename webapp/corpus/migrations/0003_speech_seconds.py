from django.db import migrations, models


def check_background_again(apps, schema_editor):
    """A worker then measures how much of each clip is speech."""
    apps.get_model("corpus", "Clip").objects.filter(source__in=["podcast", "noise"]).update(checked_at=None)


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_one_record_per_import"),
    ]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="speech_s",
            field=models.FloatField(null=True),
        ),
        migrations.RunPython(check_background_again, migrations.RunPython.noop),
    ]
