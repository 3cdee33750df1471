"""What a model might have made of held-out audio, for tests of what is decided and shown."""

import numpy as np

from kws.evaluation.gate import Hearing
from kws.evaluation.metrics import Background, Trial
from kws.evaluation.scoring import Scores

HIT, MISS = 0.99, 0.3  # the scores, on either side of any usual threshold


def hearing(missed=(2, 2, 2, 2, 2), *, takes=10, alarms=0, fired=0, hours=1.0, speech_s=None, threshold=0.5, **more):
    """`missed` is by speaker, and `fired` is of 50 confusables. By default, all the background is speech."""
    positives = [
        Trial(f"s{speaker}", "clean", MISS if take < count else HIT)
        for speaker, count in enumerate(missed)
        for take in range(takes)
    ]
    posteriors = np.zeros(round(hours * 3600), np.float32)
    posteriors[: 5 * alarms : 5] = HIT
    negatives = [Trial("s0", "confusable", HIT if number < fired else 0.0) for number in range(50)]
    scores = Scores(positives, negatives, Background([posteriors], 1.0))
    ids = tuple(map(str, range(len(positives))))
    return Hearing(scores, threshold, ids, speech_s=3600 * hours if speech_s is None else speech_s, **more)
