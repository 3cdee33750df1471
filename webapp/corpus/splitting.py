"""The split that a new volunteer goes to."""

from collections import Counter
from collections.abc import Mapping, Sequence

from django.db.models import Count, Exists, OuterRef

from kws.manifest import Split
from kws.splits import TARGET_SHARES, choose_split
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import Kind, Review
from webapp.corpus.models import Clip, Speaker
from webapp.corpus.traits import BALANCED_TRAITS

# A model is judged on validation, so a small campaign fills it first: with one volunteer in three, up to this many.
FIRST_VALIDATION_SPEAKERS = 7


def split_for_volunteer(speaker: Speaker, word: WakeWord) -> Split:
    """Hold `lock_word` from before this call until the speaker's first clip is stored.

    A speaker who is blocked, or whose clips were all rejected, fills no place in a split.
    """
    recorded = Clip.objects.filter(wake_word=word, speaker=OuterRef("pk"), kind=Kind.RECORDED)
    counted = Speaker.objects.filter(Exists(recorded.exclude(review=Review.REJECTED)), blocked=False)
    everyone: Counter[Split] = Counter()
    alike: dict[str, Counter[Split]] = {trait: Counter() for trait in BALANCED_TRAITS if getattr(speaker, trait)}
    for group in counted.values("split", *BALANCED_TRAITS).annotate(count=Count("pk")):
        for counts in (everyone, *(alike[trait] for trait in alike if group[trait] == getattr(speaker, trait))):
            counts[Split(group["split"])] += group["count"]
    return choose_volunteer_split(everyone, list(alike.values()))


def choose_volunteer_split(speakers: Mapping[Split, int], alike: Sequence[Mapping[Split, int]] = ()) -> Split:
    """As `kws.splits.choose_split`, but validation is filled first, and then test catches up."""
    total, validation = sum(speakers.values()) + 1, speakers.get(Split.VALIDATION, 0)
    if not speakers.get(Split.TRAIN):
        return Split.TRAIN
    if validation < FIRST_VALIDATION_SPEAKERS:
        turn = 3 * (validation + 1)
        if alike and 2 * alike[0].get(Split.VALIDATION, 0) < validation:
            turn -= 1  # validation lacks people like this one, so they take the next person's place
        return Split.VALIDATION if total >= turn else Split.TRAIN
    if speakers.get(Split.TEST, 0) + 1 <= round(TARGET_SHARES[Split.TEST] * total, 6):
        return Split.TEST
    return choose_split(speakers, alike)
