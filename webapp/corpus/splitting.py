"""The split rule of `kws.splits`, applied to the speakers in the database."""

from collections import Counter

from django.db.models import Count, Exists, OuterRef

from kws.manifest import Split
from kws.splits import choose_split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Kind
from webapp.corpus.models import Clip, Speaker

_TRAITS = ("gender", "age_band")


def split_for_volunteer(speaker: Speaker, word: WakeWord) -> Split:
    """Hold `lock_word` from before this call until the speaker's first clip is stored."""
    recorded = Clip.objects.filter(wake_word=word, speaker=OuterRef("pk"), kind=Kind.RECORDED)
    everyone: Counter[Split] = Counter()
    alike: dict[str, Counter[Split]] = {trait: Counter() for trait in _TRAITS if getattr(speaker, trait)}
    for group in Speaker.objects.filter(Exists(recorded)).values("split", *_TRAITS).annotate(count=Count("pk")):
        for counts in (everyone, *(alike[trait] for trait in alike if group[trait] == getattr(speaker, trait))):
            counts[Split(group["split"])] += group["count"]
    return choose_split(everyone, list(alike.values()))
