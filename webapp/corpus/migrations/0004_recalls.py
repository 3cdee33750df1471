import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0003_speech_seconds"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bar",
            fields=[
                (
                    "clip",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="corpus.clip"
                    ),
                ),
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
                ("recalled", models.BooleanField(default=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="erasure",
            name="expired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="export",
            name="offline",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="export",
            name="recalled_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="export",
            name="replaces",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="removal",
            name="expired",
            field=models.BooleanField(default=False),
        ),
    ]
