from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.RemoveField(model_name="job", name="handler"),
        migrations.RenameModel(old_name="Pulse", new_name="WorkerHeartbeat"),
        migrations.AddField(
            model_name="workerheartbeat",
            name="can_train",
            # A row from before may still count as fresh. To say "cannot" for it could take a live model offline.
            field=models.BooleanField(default=True),
        ),
    ]
