"""The live model's score for each clip. It orders the review queue and weighs the prompts; it never rejects."""

from django.db import transaction
from django.db.models import Count, Q

from kws import Detector
from kws.errors import InputError
from kws.evaluation.scoring import TAIL
from kws.manifest import Source, Split
from webapp.campaigns.models import Prompt, WakeWord
from webapp.corpus import files
from webapp.corpus.choices import Review
from webapp.corpus.models import Clip
from webapp.corpus.recording.featurising import FAULT_DOUBT
from webapp.jobs.queue import wake
from webapp.training.serving import live_choice

_BATCH = 50
# A confusable that always fires is asked for this many times as often as one that never does.
_MAX_WEIGHT = 5


def score_again(word: WakeWord) -> None:
    """Call this when the live model or its threshold changes."""
    word.clips.exclude(score=None).update(score=None)
    wake("webapp.training.tasks.score")


def score_batch(word: WakeWord) -> int:
    """Score some of the volunteers' clips that the live model has not heard, and return their number."""
    unscored = word.clips.filter(score=None, origin=None).exclude(checked_at=None)
    if not (choice := live_choice(word)) or not (clips := list(unscored.order_by("-pk")[:_BATCH])):
        return 0
    detector = choice.load()
    scores = [_peak(detector, clip) for clip in clips]
    with transaction.atomic():
        if live_choice(word) == choice:
            for clip, score in zip(clips, scores, strict=True):
                Clip.objects.filter(pk=clip.pk).update(score=score, doubt=_doubt(clip, score, detector.threshold))
    if len(clips) < _BATCH or not unscored.exists():
        _weigh_prompts(word, detector.threshold)
    return len(clips)


def _peak(detector: Detector, clip: Clip) -> float:
    try:
        samples = files.load_audio(clip)
    except (FileNotFoundError, InputError):
        return 0.0  # erased since, or already marked unreadable
    return float(detector.scan([samples, TAIL]).max())


def _doubt(clip: Clip, score: float, threshold: float) -> float:
    """From 0.5 up where the detector disputes the label, and the more so the surer it is."""
    side = (score - threshold) / max(threshold if score < threshold else 1 - threshold, 1e-6)  # -1 to 1
    dispute = 0.5 + (-side if clip.source == Source.POSITIVE else side) / 2
    return max(dispute, FAULT_DOUBT if clip.faults else 0)


def _weigh_prompts(word: WakeWord, threshold: float) -> None:
    # Only train speakers count, so that validation and test decide nothing about what is collected.
    heard = word.clips.filter(source=Source.CONFUSABLE, split=Split.TRAIN).exclude(score=None)
    rows = heard.exclude(review=Review.REJECTED).values_list("text")
    counts = rows.annotate(all=Count("pk"), fired=Count("pk", filter=Q(score__gt=threshold)))
    # Adding two to the count keeps a prompt with one unlucky clip from filling every session.
    rates = {text: fired / (count + 2) for text, count, fired in counts}
    prompts = list(Prompt.objects.filter(campaign__wake_word=word, source=Source.CONFUSABLE))
    for prompt in prompts:
        prompt.weight = 1 + (_MAX_WEIGHT - 1) * rates.get(prompt.text, 0)
    Prompt.objects.bulk_update(prompts, ["weight"])
