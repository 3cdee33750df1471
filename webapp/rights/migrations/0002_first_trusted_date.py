"""Earlier versions kept no record of their sweeps. The last clip or consent shows when the site certainly ran."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Max
from django.utils import timezone


def trust_the_last_activity(apps: Apps, schema_editor: object) -> None:
    times = [
        apps.get_model("corpus", model).objects.aggregate(last=Max(field))["last"]
        for model, field in (("Clip", "stored_at"), ("Consent", "given_at"))
    ]
    last = max(filter(None, times), default=timezone.now())
    apps.get_model("rights", "TrustedDate").objects.create(pk=1, day=timezone.localdate(last))


class Migration(migrations.Migration):
    dependencies = [("rights", "0001_initial"), ("corpus", "0001_initial")]

    operations = [migrations.RunPython(trust_the_last_activity, migrations.RunPython.noop)]
