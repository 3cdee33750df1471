"""Earlier versions served a release whatever became of its clips, and took a phrase's loudest word for all of it."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q


def take_offline(apps: Apps, schema_editor: object) -> None:
    Bar, Clip, Export = (apps.get_model("corpus", name) for name in ("Bar", "Clip", "Export"))
    barred = Q(speaker__blocked=True) | Q(review="rejected", reason__in=("child", "abuse"))
    Bar.objects.bulk_create(Bar(clip_id=pk) for pk in Clip.objects.filter(barred).values_list("pk", flat=True))
    forbidden = Clip.objects.filter(barred | Q(origin__republish=False))
    holding = Export.clips.through.objects.filter(clip__in=forbidden).values("export")
    Export.objects.filter(internal=False, pk__in=holding).exclude(file_name="").update(offline=True)


def check_phrases_again(apps: Apps, schema_editor: object) -> None:
    Clip = apps.get_model("corpus", "Clip")
    phrases = Clip.objects.filter(Q(text__contains=" ") | Q(kind="donated", text="")).exclude(word_end_s=None)
    phrases.exclude(origin=None).update(checked_at=None)  # the check tells a data set's own times from ours
    phrases.filter(origin=None).update(checked_at=None, word_start_s=None, word_end_s=None)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0004_recalls")]

    operations = [
        migrations.RunPython(take_offline, migrations.RunPython.noop),
        migrations.RunPython(check_phrases_again, migrations.RunPython.noop),
    ]
