"""The classifiers, and the ways of splitting the table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from kws.errors import InputError
from kws.evaluation.ranking import Confusion, Ranking
from kws.formats.feature_table import FeatureTable
from kws.manifest import Split

Mask: TypeAlias = NDArray[np.bool_]

FOREST, BOOSTING = "Random forest", "Gradient boosting"
_FOLDS = 5
_MIN_ROWS = 2 * _FOLDS  # of each label
_NEIGHBOURS = 15
_KERNEL_POINTS = 600  # an exact RBF kernel grows with the square of the rows
_MAX_TREE_ROWS = 10_000
_BINS = 63


def _weighted(seed: int) -> dict[str, Any]:
    return {"class_weight": "balanced", "random_state": seed}


# Each takes the number of training rows, and a seed.
CLASSIFIERS: dict[str, Callable[[int, int], Any]] = {
    "Logistic regression": lambda rows, seed: make_pipeline(
        StandardScaler(), LogisticRegression(max_iter=500, **_weighted(seed))
    ),
    "SVM": lambda rows, seed: make_pipeline(
        StandardScaler(),
        Nystroem(n_components=min(_KERNEL_POINTS, rows), random_state=seed),
        LinearSVC(C=10, **_weighted(seed)),
    ),
    "k-NN": lambda rows, seed: make_pipeline(StandardScaler(), KNeighborsClassifier(min(_NEIGHBOURS, rows))),
    FOREST: lambda rows, seed: RandomForestClassifier(
        min_samples_leaf=2, max_samples=min(rows, _MAX_TREE_ROWS), n_jobs=-1, **_weighted(seed)
    ),
    BOOSTING: lambda rows, seed: HistGradientBoostingClassifier(max_bins=_BINS, **_weighted(seed)),
}


@dataclass(frozen=True, slots=True)
class Fit:
    """A classifier's scores on the test rows; above 0 is a yes."""

    labels: Mask
    scores: NDArray[np.float64]
    importances: NDArray[np.float64] | None = None

    @property
    def confusion(self) -> Confusion:
        return Confusion.of(self.labels, self.scores > 0)

    @property
    def ranking(self) -> Ranking:
        return Ranking(self.labels, self.scores)


def fit(name: str, table: FeatureTable, *, train: Mask, test: Mask, seed: int) -> Fit:
    features = _binned(table.features, train) if name == BOOSTING else table.features
    classifier = CLASSIFIERS[name](int(train.sum()), seed).fit(features[train], table.labels[train])
    if hasattr(classifier, "decision_function"):
        scores = classifier.decision_function(features[test])
    else:
        # k-NN has no class weights; asking for more than the positives' share of the votes has the same effect.
        needed = table.labels[train].mean() if name == "k-NN" else 0.5
        scores = classifier.predict_proba(features[test])[:, 1] - needed
    return Fit(table.labels[test], scores, getattr(classifier, "feature_importances_", None))


def _binned(features: NDArray[np.float32], train: Mask) -> NDArray[np.float32]:
    """Each value's quantile among the training rows. With class weights, scikit-learn's own binning takes seconds."""
    ordered = np.sort(features[train], axis=0)
    edges = ordered[np.arange(1, _BINS) * len(ordered) // _BINS]
    return np.column_stack([np.searchsorted(*each) for each in zip(edges.T, features.T, strict=True)]).astype("f4")


def random_test_rows(table: FeatureTable, seed: int) -> Mask:
    if min(table.labels.sum(), (~table.labels).sum()) < _MIN_ROWS:
        raise InputError(
            f"Baselines need at least {_MIN_ROWS} rows of each label; "
            f"the table has {table.labels.sum()} positives and {(~table.labels).sum()} negatives."
        )
    splitter = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed)
    return _first_usable(table, splitter.split(table.labels, table.labels))


def speaker_test_rows(table: FeatureTable, seed: int) -> Mask | None:
    """The table's own validation and test splits, or else a fifth of the speakers. None if they are unknown."""
    if table.speakers is None or table.splits is None:
        return None
    given = np.isin(table.splits, [Split.VALIDATION, Split.TEST])
    covers = set(table.sources[given]) == set(table.sources)  # background often has no split, and must be tested too
    if covers and _has_both_labels(table, given) and set(table.speakers[given]).isdisjoint(table.speakers[~given]):
        return given
    folds = min(_FOLDS, len(set(table.speakers)))
    splitter = StratifiedGroupKFold(max(folds, 2), shuffle=True, random_state=seed)
    return _first_usable(table, splitter.split(table.labels, _strata(table), table.speakers) if folds > 1 else ())


def _strata(table: FeatureTable) -> NDArray[np.str_]:
    """The sources; one too rare to reach every fold goes with its label."""
    names, counts = np.unique(table.sources, return_counts=True)
    return np.where(np.isin(table.sources, names[counts >= _FOLDS]), table.sources, table.labels.astype(str))


def _first_usable(table: FeatureTable, folds: Any) -> Mask:
    for _, rows in folds:
        if _has_both_labels(table, test := np.isin(np.arange(len(table.labels)), rows)):
            return test
    raise InputError("Too few speakers say the word to put some on each side of a split. It takes at least two.")


def _has_both_labels(table: FeatureTable, test: Mask) -> bool:
    return all(len(np.unique(table.labels[side])) == 2 for side in (test, ~test))
