from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="wakeword",
            name="pronunciations",
            field=models.TextField(
                blank=True,
                help_text="How synthetic voices should say the word: one variant a line, as a respelling or in IPA.",
                max_length=1000,
                verbose_name="pronunciations",
            ),
        ),
    ]
