"""Earlier releases took vowel signs for word breaks, and missed the word in Turkish capitals, Chinese and Arabic."""

from django.db import migrations

from kws.manifest import Source, source_of
from webapp.corpus.models.clips import label_of

_BATCH = 500


def relabel(apps, schema_editor):
    for word in apps.get_model("campaigns", "WakeWord").objects.all():
        for prompt in apps.get_model("campaigns", "Prompt").objects.filter(campaign__wake_word=word):
            if source_of(prompt.text, word.text, given=Source(prompt.source)) in (Source.POSITIVE, None):
                prompt.delete()
        clips = apps.get_model("corpus", "Clip").objects.filter(wake_word=word).exclude(text="")
        last = 0
        while batch := list(
            clips.filter(pk__gt=last).order_by("pk").values_list("pk", "text", "label", "source")[:_BATCH]
        ):
            last = batch[-1][0]
            for pk, text, label, source in batch:
                _relabel_clip(clips.filter(pk=pk), text, label, Source(source), word.text)


def _relabel_clip(clip, text, label, source, word):
    if label_of(text) != label:
        clip.update(label=label_of(text))
    right = source_of(text, word, given=source)
    if right is None:  # it may be the word: it trains nothing until a reviewer has heard it
        clip.filter(review="accepted").update(review="pending", doubt=1, reviewer=None, reviewed_at=None)
    elif right is not source:
        clip.update(source=right.value, score=None)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0005_apply_the_rule")]

    operations = [migrations.RunPython(relabel, migrations.RunPython.noop)]
