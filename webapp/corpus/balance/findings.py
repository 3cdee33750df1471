"""What is wrong with a wake word's data, in words, most urgent first, each with its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from django.urls import reverse
from django.utils.translation import gettext as _

from kws.evaluation.gate import MIN_POSITIVES, MIN_SPEAKERS, MIN_SPEECH_S
from kws.manifest import Source, Split
from kws.splits import VALIDATION_BACKGROUND_S
from webapp.campaigns.models import WakeWord
from webapp.corpus.balance.clip_counts import ClipCounts, Tally, Wanted, total
from webapp.corpus.balance.tables import clips_url
from webapp.corpus.choices import SPLITS, AgeBand, Gender, Region, Review
from webapp.corpus.real_speech import held_out_speech_s

# With 80/10/10, a smaller group need not reach every split.
_GROUP_THAT_SHOULD_SPREAD = 10
_MAX_LEAKS = 3  # of each kind; mending them brings the next ones up
_DOMINANT_SHARE, _DOMINANT_OVER_EVEN = 0.3, 1.6


class Urgency(IntEnum):
    LEAK = 0
    BLOCKING = 1
    ADVICE = 2


@dataclass(frozen=True, slots=True)
class Finding:
    urgency: Urgency
    problem: str
    remedy: str
    url: str = ""


def find(word: WakeWord, clip_counts: ClipCounts) -> list[Finding]:
    checks = (_leaks, _too_few, _background, _negatives, _dominant, _empty_groups, _unreviewed)
    return sorted(
        (finding for check in checks for finding in check(word, clip_counts)), key=lambda found: found.urgency
    )


def _in_all(clip_counts: ClipCounts, wanted: Wanted) -> Tally:
    return total(clip_counts.count(wanted).values())


def _leaks(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    remedy = _("Training refuses to start. Reject the copies in all splits but one.")
    for speaker_id in clip_counts.speakers_in_two_splits()[:_MAX_LEAKS]:
        url = clips_url(word, speaker__id__exact=speaker_id)
        yield Finding(Urgency.LEAK, _("One speaker has clips in two splits."), remedy, url)
    for sha256 in clip_counts.audio_in_two_splits(_MAX_LEAKS):
        url = clips_url(word, sha256__exact=sha256)
        yield Finding(Urgency.LEAK, _("The same audio is in two splits."), remedy, url)


def _too_few(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    if not _in_all(clip_counts, lambda group: group.is_real_positive).speakers:
        yield Finding(Urgency.BLOCKING, _("Nobody has recorded the wake word yet."), _("Share the campaign's link."))
        return
    held = clip_counts.count(lambda group: group.is_real_positive and group.review == Review.ACCEPTED)[Split.VALIDATION]
    if held.speakers < MIN_SPEAKERS or held.clips < MIN_POSITIVES:
        problem = _("Validation is too small to judge a model. Real speakers: %(speakers)d; accepted takes: %(clips)d.")
        remedy = _("It needs %(speakers)d speakers and %(clips)d accepted takes. Recruit more, and review what waits.")
        yield Finding(
            Urgency.BLOCKING,
            problem % {"speakers": held.speakers, "clips": held.clips},
            remedy % {"speakers": MIN_SPEAKERS, "clips": MIN_POSITIVES},
        )


def _background(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    held_s = held_out_speech_s(word)
    if held_s < 0.8 * VALIDATION_BACKGROUND_S:  # whole files seldom add up to it, and not all of one is speech
        problem = _("Validation has %(minutes)d min of real speech: too little to count false alarms reliably.")
        yield Finding(
            Urgency.BLOCKING if held_s < MIN_SPEECH_S else Urgency.ADVICE,
            problem % {"minutes": held_s / 60},
            _("Only real speech counts, not noise. Add 4 hours at least, and 9 at best: a third is held out."),
            reverse("admin:corpus_import", args=[word.slug]),
        )


def _negatives(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    positives = _in_all(clip_counts, lambda group: group.source == Source.POSITIVE).clips
    if _in_all(clip_counts, lambda group: group.is_speech and group.source != Source.POSITIVE).clips < 2 * positives:
        remedy = _("Give the campaign more similar words and sentences, or import other words.")
        yield Finding(Urgency.ADVICE, _("Each take of the word has fewer than two other clips."), remedy)


def _dominant(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    views: list[Wanted] = [lambda group: group.is_real_positive, lambda group: group.is_real_speech]
    totals = {wanted: clip_counts.count(wanted) for wanted in views}
    for split, name in SPLITS.items():
        for wanted in views:
            leader, whole = clip_counts.leader(wanted, split), totals[wanted][split]
            if whole.speakers > 1 and leader.clips / whole.clips >= max(
                _DOMINANT_SHARE, _DOMINANT_OVER_EVEN / whole.speakers
            ):
                problem = _("One speaker gave %(percent)d%% of the split «%(split)s».")
                yield Finding(
                    Urgency.ADVICE,
                    problem % {"percent": round(100 * leader.clips / whole.clips), "split": name},
                    _("Its figures describe that one voice. Recruit more people, and ask each for one session."),
                    clips_url(word, speaker__id__exact=leader.speaker_id),
                )
                break


def _empty_groups(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    everyone, genders = clip_counts.count(lambda group: group.is_real_speech), clip_counts.real_speech_by("gender")
    remedy = _("Recruit more of them: newcomers go to the split that most needs someone like them.")
    if total(everyone.values()).speakers > total(genders[""].values()).speakers:
        lacks = {
            Gender.FEMALE: _("The split «%(split)s» has no women."),
            Gender.MALE: _("The split «%(split)s» has no men."),
        }
        for gender, problem in lacks.items():
            voices = genders[gender]
            for split in (split for split in SPLITS if everyone[split].speakers and not voices[split].speakers):
                yield Finding(Urgency.ADVICE, problem % {"split": SPLITS[split]}, remedy)
    for trait, choices in (("age_band", AgeBand.choices), ("region", Region.choices)):
        by_value = clip_counts.real_speech_by(trait)
        for value, label in choices:
            voices = by_value[value]
            if total(voices.values()).speakers >= _GROUP_THAT_SHOULD_SPREAD:
                for split in (split for split in SPLITS if not voices[split].speakers):
                    problem = _("The split «%(split)s» has nobody from the group «%(group)s».")
                    yield Finding(Urgency.ADVICE, problem % {"split": SPLITS[split], "group": label}, remedy)


def _unreviewed(word: WakeWord, clip_counts: ClipCounts) -> Iterator[Finding]:
    if pending := _in_all(clip_counts, lambda group: group.review == Review.PENDING).clips:
        problem = _("Clips waiting for review: %(count)d.") % {"count": pending}
        yield Finding(Urgency.ADVICE, problem, _("Only accepted clips train a model."), reverse("admin:review"))
