import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0002_pronunciations"),
    ]

    operations = [
        migrations.AlterField(
            model_name="wakeword",
            name="language",
            field=models.CharField(default="ky", max_length=12, verbose_name="language"),
        ),
        migrations.CreateModel(
            name="FormerLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(unique=True)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_links",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
