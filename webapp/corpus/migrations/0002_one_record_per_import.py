import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def keep_own_voices_publishable(apps, schema_editor):
    """Only voices from a synthesis engine stay publishable. Those that a data set called synthetic are an import."""
    origins = apps.get_model("corpus", "Origin").objects
    origins.filter(name__endswith=" (synthetic)").update(synthetic=False)
    origins.filter(synthetic=True).update(republish=True)


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0002_pronunciations"),
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="origin",
            options={"verbose_name": "import", "verbose_name_plural": "imports"},
        ),
        migrations.RemoveConstraint(
            model_name="origin",
            name="one_origin_per_name",
        ),
        migrations.AddField(
            model_name="clip",
            name="file_name",
            field=models.CharField(blank=True, max_length=300, verbose_name="file"),
        ),
        migrations.AddField(
            model_name="origin",
            name="created_at",
            field=models.DateTimeField(default=django.utils.timezone.now, verbose_name="created"),
        ),
        migrations.AddField(
            model_name="origin",
            name="credit",
            field=models.CharField(
                blank=True, help_text="Who made this audio. Releases name them.", max_length=500, verbose_name="credit"
            ),
        ),
        migrations.AddField(
            model_name="origin",
            name="finished",
            field=models.BooleanField(default=True, verbose_name="finished"),
        ),
        migrations.AddField(
            model_name="origin",
            name="report",
            field=models.TextField(blank=True, verbose_name="report"),
        ),
        migrations.AddField(
            model_name="origin",
            name="republish",
            field=models.BooleanField(
                default=False,
                help_text="Tick this only if the licence lets you put this audio in a public release.",
                verbose_name="may be republished",
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="origin",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="clips",
                to="corpus.origin",
                verbose_name="import",
            ),
        ),
        migrations.AlterField(
            model_name="origin",
            name="licence",
            field=models.CharField(
                blank=True, help_text="If known, e.g. CC0-1.0.", max_length=200, verbose_name="licence"
            ),
        ),
        migrations.AlterField(
            model_name="origin",
            name="name",
            field=models.CharField(max_length=200, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="origin",
            name="wake_word",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="origins",
                to="campaigns.wakeword",
                verbose_name="wake word",
            ),
        ),
        migrations.RunPython(keep_own_voices_publishable, migrations.RunPython.noop),
    ]
