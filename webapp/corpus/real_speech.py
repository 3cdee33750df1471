"""How much real speech a wake word's background holds. The gate measures the same clips in the same way."""

import contextlib

from django.db.models import Sum

from kws.errors import InputError
from kws.evaluation.speech_time import speech_seconds
from kws.manifest import Source, Split
from webapp.campaigns.models import WakeWord
from webapp.corpus import files
from webapp.corpus.choices import Kind
from webapp.corpus.manifests import usable_clips
from webapp.corpus.models import Clip


def measure(clip: Clip) -> None:
    """Fill in `speech_s` of a background clip."""
    with contextlib.suppress(FileNotFoundError, InputError):  # it was erased meanwhile, or is damaged
        clip.speech_s = speech_seconds([files.load_audio(clip)])


def held_out_speech_s(word: WakeWord) -> float:
    """The seconds that count towards the gate's hour."""
    held_out = usable_clips(word).filter(source=Source.PODCAST, split=Split.VALIDATION).exclude(kind=Kind.SYNTHETIC)
    return float(held_out.aggregate(total=Sum("speech_s"))["total"] or 0)
