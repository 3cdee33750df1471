"""Clips as the library sees them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from kws.manifest import Recording, Segment, Source, Split
from webapp.campaigns.models import WakeWord
from webapp.corpus import permitted
from webapp.corpus.choices import UNREADABLE, Kind, Review
from webapp.corpus.models import Clip, features_name
from webapp.storage.backend import store

_FIELDS = ("pk", "audio_name", "kind", "origin__name", "speaker__key", "source", "text", "split", "duration_s")
_PAGE = 500


def usable_clips(word: WakeWord) -> QuerySet[Clip]:
    """Only accepted clips train or test, so that a stranger cannot poison the model."""
    accepted = permitted.learnable(word.clips.filter(review=Review.ACCEPTED)).exclude(faults=[UNREADABLE])
    return accepted.filter(~Q(kind=Kind.DONATED) | Q(split=Split.TRAIN))


def segments_of(
    clips: QuerySet[Clip], *more_fields: str, scratch: Path, with_features: bool = False
) -> Iterator[tuple[Segment, Any]]:
    """One segment for each clip, with the clip's primary key as its id, and the row that it was made from.

    Files in a bucket are fetched into `scratch`. It reads a page at a time: a query left open would keep SQLite from
    emptying its log after a withdrawal.
    """
    ids = np.fromiter(clips.order_by("pk").values_list("pk", flat=True).iterator(), np.int64)
    for first in range(0, len(ids), _PAGE):
        page = Clip.objects.filter(pk__in=ids[first : first + _PAGE].tolist()).order_by("pk")
        rows: list[Any] = list(page.values_list(*_FIELDS, "word_start_s", "word_end_s", *more_fields, named=True))
        names = [clip.audio_name for clip in rows]
        root = store.mirror([*names, *map(features_name, names)] if with_features else names, scratch / "fetched")
        for clip in rows:
            source, name, path = Source(clip.source), str(clip.pk), root / clip.audio_name
            recording = Recording(name, path, clip.origin__name or "volunteers", clip.kind == Kind.SYNTHETIC)
            yield (
                Segment(name, recording, clip.speaker__key, source, clip.text, *_span_s(clip), Split(clip.split)),
                clip,
            )


def _span_s(clip: Any) -> tuple[float, float | None]:
    """Where its text is said. A clip with no text, such as a false alarm from the demo, counts whole."""
    if Source(clip.source).is_background or not clip.text:
        return 0.0, clip.duration_s
    return clip.word_start_s or 0.0, clip.word_end_s
