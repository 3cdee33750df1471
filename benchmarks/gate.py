"""How often does the gate err? Simulates campaigns in which the two models' true miss rates are known.

    python benchmarks/gate.py [--volunteers 15 25 100] [--campaigns 1000] [--seed 0]

No audio is used. A try's score is a sum of normal effects of its speaker, its take and its condition. Both models share
most of each effect, as two retrains do. Both fire on 3% of confusables, and give 0.5 false alarms an hour.
"""

import argparse
import os
from collections import Counter
from statistics import NormalDist

import django
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from kws.evaluation import gate
from kws.evaluation.metrics import Background, Trial
from kws.evaluation.scoring import Scores
from kws.manifest import Source, Split

TAKES, CONFUSABLES, CONDITIONS = 7, 12, 4  # in a session
REJECTED_SHARE = 0.1
SPEAKER_VARIANCE, TAKE_VARIANCE, CONDITION_VARIANCE = 0.4, 0.3, 0.3
SHARED = 0.75  # of each variance
FIRED_SHARE, ALARMS_PER_HOUR = 0.03, 0.5
# The true shares missed by the live model and by the new one.
RETRAINS = [(0.1, 0.2), (0.1, 0.15), (0.1, 0.1), (0.15, 0.1), (0.2, 0.1), (0.3, 0.1)]
FIRST_VOICES = [(0.1, 0.3), (0.2, 0.3), (0.5, 0.2), (0.9, 0.3)]


def scores(rng: Generator, speakers: int, takes: int, conditions: int) -> NDArray[np.float64]:
    """Standard normal, as (model, speaker, take, condition)."""
    effects = [
        (SPEAKER_VARIANCE, (speakers, 1, 1)),
        (TAKE_VARIANCE, (speakers, takes, 1)),
        (CONDITION_VARIANCE, (speakers, takes, conditions)),
    ]
    total = np.zeros((2, speakers, takes, conditions))
    for variance, shape in effects:
        total += rng.normal(0, np.sqrt(variance * SHARED), shape)
        total += rng.normal(0, np.sqrt(variance * (1 - SHARED)), (2, *shape))
    return total


def hearings(rng: Generator, speakers: int, miss_rates: tuple[float, float]) -> list[gate.Hearing]:
    words, others = scores(rng, speakers, TAKES, CONDITIONS), scores(rng, speakers, CONFUSABLES, 1)
    accepted = np.argwhere(rng.random((speakers, TAKES)) > REJECTED_SHARE).tolist()
    ids = tuple(f"{speaker}-{take}" for speaker, take in accepted for _ in range(CONDITIONS))
    both = []
    for model, miss_rate in enumerate(miss_rates):
        heard = (words[model] > NormalDist().inv_cdf(miss_rate)).tolist()
        fired = (others[model] < NormalDist().inv_cdf(FIRED_SHARE)).ravel().tolist()
        positives = [Trial(str(speaker), "", hit) for speaker, take in accepted for hit in heard[speaker][take]]
        negatives = [Trial("", Source.CONFUSABLE, each) for each in fired]
        hour = (rng.random(3600) < ALARMS_PER_HOUR / 3600).astype(np.float32)
        both.append(gate.Hearing(Scores(positives, negatives, Background([hour], 1.0)), 0.5, ids, speech_s=3600))
    return both


def goes_live(rng: Generator, speakers: int, miss_rates: tuple[float, float], *, first_voices: bool) -> bool:
    live, new = hearings(rng, speakers, miss_rates)
    if first_voices:
        return not gate.first_voices_objections(gate.Candidate(b"", b"", new, live, new))
    return not gate.objections(new, live)


def validation_speakers(volunteers: int) -> int:
    from webapp.corpus.splitting import choose_volunteer_split  # once Django is set up

    counts: Counter[Split] = Counter()
    for _ in range(volunteers):
        counts[choose_volunteer_split(counts)] += 1
    return counts[Split.VALIDATION]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--volunteers", type=int, nargs="+", default=[15, 25, 100])
    parser.add_argument("--campaigns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
    django.setup()
    rng = np.random.default_rng(options.seed)

    def show(title: str, speakers: int, cases: list[tuple[float, float]], *, first_voices: bool) -> None:
        print(f"{title}, {speakers} held out")
        for live, new in cases:
            count = sum(
                goes_live(rng, speakers, (live, new), first_voices=first_voices) for _ in range(options.campaigns)
            )
            print(f"  live misses {live:.0%}, new {new:.0%}: goes live in {count / options.campaigns:.1%}")

    for volunteers in options.volunteers:
        show(f"{volunteers} volunteers", validation_speakers(volunteers), RETRAINS, first_voices=False)
    show("The first voices", gate.MIN_FIRST_SPEAKERS, FIRST_VOICES, first_voices=True)


if __name__ == "__main__":
    main()
