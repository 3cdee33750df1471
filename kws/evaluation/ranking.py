"""The measures of detection and spotting, from a score and a label for each utterance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Confusion:
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def of(cls, present: ArrayLike, found: ArrayLike) -> "Confusion":
        present, found = np.asarray(present, bool), np.asarray(found, bool)
        return cls(
            *(int(np.sum(each)) for each in (present & found, ~present & found, present & ~found, ~present & ~found))
        )

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def f1(self) -> float:
        return 2 * self.true_positives / max(2 * self.true_positives + self.false_positives + self.false_negatives, 1)


class Ranking:
    """Utterances by falling score, of which some are positive and some not. Equal scores count together."""

    def __init__(self, present: ArrayLike, scores: ArrayLike) -> None:
        scores = np.asarray(scores)
        order = np.argsort(-scores, kind="stable")
        ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # of each run of equal scores
        self._ranks = np.r_[0, ends + 1]
        self._hits = np.r_[0, np.cumsum(np.asarray(present, bool)[order])[ends]]
        self.positives = int(self._hits[-1])
        self.recalls: NDArray[Any] = self._hits / self.positives
        self.false_positive_rates: NDArray[Any] = (self._ranks - self._hits) / (len(scores) - self.positives)
        self.precisions: NDArray[Any] = np.r_[1, self._hits[1:] / self._ranks[1:]]

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(self.recalls, self.false_positive_rates))

    @property
    def pr_auc(self) -> float:
        """Average precision."""
        return float(np.diff(self.recalls) @ self.precisions[1:])

    @property
    def equal_error_rate(self) -> float:
        """Where the ROC curve has as many misses as false positives."""
        rates = self.false_positive_rates
        return float(np.interp(0, rates - (1 - self.recalls), rates))

    def precision_at(self, count: int) -> float:
        """Among the first so many, or all if there are fewer. A tie across that place counts in proportion."""
        count = min(count, int(self._ranks[-1]))
        return float(np.interp(count, self._ranks, self._hits)) / count

    def recall_at(self, false_positive_rate: float) -> float:
        return float(self.recalls[self.false_positive_rates <= false_positive_rate].max())
