"""Whether there is enough to train on. It reads no audio and needs no torch."""

from kws.manifest import Manifest, Segment, Source, Split
from kws.spelling import same_word
from kws.training.settings import Settings

MIN_TAKES = 3  # where no synthetic voice says the word


def is_usable(segment: Segment, word: str) -> bool:
    """A sentence that holds the word and does not say where is neither a positive nor a negative."""
    return segment.source is not Source.POSITIVE or same_word(segment.text, word) or bool(segment.timed_spans_s(word))


def missing_for(manifest: Manifest, settings: Settings) -> list[str]:
    """What a retrain still lacks, in sentences for an organiser. With synthetic voices, that is nothing."""
    takes = sum(is_usable(each, settings.word) for each in manifest.select(Source.POSITIVE, split=Split.TRAIN))
    if settings.synthesise or takes >= MIN_TAKES:
        return []
    return [
        f"Without synthetic voices, training needs at least {MIN_TAKES} clips of «{settings.word}» in the train split; "
        f"it has {takes}."
    ]
