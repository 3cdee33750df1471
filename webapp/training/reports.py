"""A model's figures, in the form in which they are stored. They name no clip and no speaker."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from kws.evaluation.gate import Hearing
from kws.evaluation.metrics import wilson
from kws.evaluation.suite import sweep
from webapp.corpus.models import Speaker
from webapp.corpus.traits import TRAITS
from webapp.training.models import Mistake, TrainedModel

_WORST = 8


def summarise(hearing: Hearing) -> dict[str, Any]:
    scores, point = hearing.scores, hearing.scores.at(hearing.threshold)
    missed, fired = hearing.misses_by_speaker().total(), sum(count.count for count in point.fired.values())
    return asdict(point) | {
        "speakers": len({trial.speaker for trial in scores.positives}),
        "positives": len(set(hearing.positive_ids)),
        "synthetic": hearing.synthetic,
        "hours": scores.background.hours,
        "speech_s": hearing.speech_s,
        "confusion": {
            "hit": len(scores.positives) - missed,
            "missed": missed,
            "fired": fired,
            "quiet": len(scores.negatives) - fired,
        },
        "groups": _misses_by_group(hearing),
        "sweep": list(map(asdict, sweep(scores, hearing.threshold))),
    }


def keep_worst_errors(model: TrainedModel, hearing: Hearing) -> None:
    lowest: dict[str, float] = {}
    for clip_id, trial in zip(hearing.positive_ids, hearing.scores.positives, strict=True):
        lowest[clip_id] = min(trial.score, lowest.get(clip_id, 1))
    misses = sorted((score, clip_id, 0.0) for clip_id, score in lowest.items() if score <= hearing.threshold)
    negatives = [
        (trial.score, id, 0.0) for id, trial in zip(hearing.negative_ids, hearing.scores.negatives, strict=True)
    ]
    background = [(score, clip_id, time_s) for clip_id, time_s, score in hearing.loudest_background]
    alarms = sorted((found for found in negatives + background if found[0] > hearing.threshold), reverse=True)
    Mistake.objects.bulk_create(
        Mistake(model=model, clip_id=int(clip_id), score=score, time_s=time_s)
        for score, clip_id, time_s in misses[:_WORST] + alarms[:_WORST]
    )


def _misses_by_group(hearing: Hearing) -> list[dict[str, Any]]:
    tried, missed = Counter(trial.speaker for trial in hearing.scores.positives), hearing.misses_by_speaker()
    members = defaultdict(list)
    for speaker in Speaker.objects.filter(key__in=tried):
        for trait in TRAITS:
            if value := getattr(speaker, trait):
                members[trait, value].append(speaker.key)
    return [
        {"trait": trait, "value": value, "speakers": len(keys)}
        | {"missed": asdict(wilson(sum(missed[key] for key in keys), sum(tried[key] for key in keys)))}
        for (trait, value), keys in sorted(members.items())
    ]
