"""What the baselines score and what may be behind it, as figures and as the sections of a report."""

import re
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from kws.baselines.fitting import BOOSTING, FOREST, Fit, Mask
from kws.baselines.study import MAX_SOURCES, Study
from kws.evaluation.ranking import Ranking
from kws.formats.feature_table import FeatureTable
from kws.manifest import Source
from kws.reports.evaluation import curve_sections
from kws.reports.html import Axis, Chart, Note, Section, Series, Table

_PLOTTED_ROWS = 1500
_TOP_FEATURES = 12
_TELLING_AUC = 0.6  # 0.5 is chance
_MEASURE_NAMES = ("Precision", "Recall", "F1", "ROC-AUC", "PR-AUC", "Recall at 1% FPR")


def figures(study: Study) -> dict[str, Any]:
    def with_sources(each: Fit) -> dict[str, Any]:
        fired = {source: _fired_on(study, each, source) for source in study.sources}
        counts = {source: {"count": int(own.sum()), "total": len(own)} for source, own in fired.items()}
        return _measures(each) | asdict(each.confusion) | {"false_positives_by_source": counts}

    return {
        "seed": study.seed,
        "split": "by_speaker" if study.by_speaker else "random",
        "train_rows": int((~study.test).sum()),
        "test_rows": int(study.test.sum()),
        "notes": [note.text for note in notes(study)],
        "classifiers": {name: with_sources(each) for name, each in study.fits_and_floor.items()},
        "random_split": {name: _measures(each) for name, each in study.random_fits.items()},
        "source_left_out": {source: with_sources(each) for source, each in study.fits_without.items()},
        "importances": _importances(study),
    }


def notes(study: Study) -> list[Note]:
    table, test = study.table, study.test
    return [_split_note(table, test, study.by_speaker), *_synthetic_warning(table, test, study.fits[BOOSTING])]


def sections(study: Study) -> list[Section]:
    found = [
        Section("Detection", [measures_table(study)]),
        Section("Confusion matrices", [_confusions(study.fits_and_floor)]),
        *curve_sections({name: each.ranking for name, each in study.fits.items()}),
        Section("False positives by source", [_fired_table(study, "Classifier", study.fits)]),
    ]
    if study.fits_without:
        fired = _fired_table(study, "Left out", {"nothing": study.fits[BOOSTING]} | study.fits_without)
        about = Note("Gradient boosting. A source that fires only when it is left out is one that must be collected.")
        found.append(Section("With a source left out of training", [fired, about]))
    if study.random_fits:
        claimed = _against_random(study.fits, study.random_fits)
        found.append(Section("What a random split would have claimed", [claimed]))
    return [*found, *_importance_sections(_importances(study)), _map_of_rows(study.table)]


def measures_table(study: Study) -> Table:
    measures = {name: _measures(each).values() for name, each in study.fits_and_floor.items()}
    rows = [[name, *(f"{value:.3f}" for value in values)] for name, values in measures.items()]
    return Table(["Classifier", *_MEASURE_NAMES], rows)


def _split_note(table: FeatureTable, test: Mask, by_speaker: bool) -> Note:
    counts = f"{(~test).sum()} rows train and {test.sum()} test, of which {table.labels[test].sum()} are the wake word."
    if by_speaker:
        return Note(f"Split by speaker: {counts} Classes are weighted.")
    unknown = (
        "The speakers are not known, so the split is random: one voice may be on both sides, and flatter every score."
    )
    return Note(f"{unknown} {counts}", warning=True)


def _synthetic_warning(table: FeatureTable, test: Mask, best: Fit) -> list[Note]:
    """A model can score well by learning what a synthesiser sounds like, and nothing of the word."""
    assumed = "The table does not say which rows are synthetic. If, as in the public one, all but `podcast` are, then"
    synthetic = (table.sources != Source.PODCAST if table.synthetic is None else table.synthetic)[test]
    auc = Ranking(best.labels, synthetic.astype(float)).roc_auc
    if max(auc, 1 - auc) < _TELLING_AUC:
        return []
    text = assumed if table.synthetic is None else "Here,"
    text += f" telling synthetic from real voices alone gives a ROC-AUC of {max(auc, 1 - auc):.2f}."
    alike = synthetic == (auc > 0.5)
    if len(np.unique(best.labels[alike])) == 2:
        within = Ranking(best.labels[alike], best.scores[alike]).roc_auc
        text += f" Among voices like those of the positives, gradient boosting has {within:.3f}"
        text += f", against {best.ranking.roc_auc:.3f} among all."
    else:
        text += " No negative has a voice like those of the positives, so these scores show nothing about the word."
    return [Note(text, warning=True)]


def _measures(each: Fit) -> dict[str, float]:
    counts, ranking = each.confusion, each.ranking
    return {
        "precision": counts.precision,
        "recall": counts.recall,
        "f1": counts.f1,
        "roc_auc": ranking.roc_auc,
        "pr_auc": ranking.pr_auc,
        "recall_at_1_percent_fpr": ranking.recall_at(0.01),
    }


def _confusions(fits: dict[str, Fit]) -> Table:
    counts = {name: each.confusion for name, each in fits.items()}
    rows = [
        [name, c.true_positives, c.false_negatives, c.false_positives, c.true_negatives] for name, c in counts.items()
    ]
    return Table(["Classifier", "Found", "Missed", "False positives", "True negatives"], rows)


def _fired_on(study: Study, each: Fit, source: str) -> Mask:
    """For each negative test row of this source."""
    fired: Mask = each.scores[(study.table.sources[study.test] == source) & ~each.labels] > 0
    return fired


def _fired_table(study: Study, corner: str, fits: dict[str, Fit]) -> Table:
    sources = study.sources

    def cell(each: Fit, source: str) -> str:
        fired = _fired_on(study, each, source)
        return f"{fired.mean():.1%} of {len(fired)}" if len(fired) else "–"

    rows = [
        [name, *(cell(each, source) for source in sources), f"{each.confusion.f1:.3f}"] for name, each in fits.items()
    ]
    return Table([corner, *sources, "F1"], rows)


def _against_random(by_speaker: dict[str, Fit], random: dict[str, Fit]) -> Table:
    pairs = {name: (by_speaker[name], random[name]) for name in by_speaker}
    rows = [
        [name, *(f"{each.confusion.f1:.3f}" for each in pair), *(f"{each.ranking.pr_auc:.3f}" for each in pair)]
        for name, pair in pairs.items()
    ]
    return Table(["Classifier", "F1 by speaker", "F1 at random", "PR-AUC by speaker", "PR-AUC at random"], rows)


def _importances(study: Study) -> dict[str, float]:
    importances = study.fits[FOREST].importances
    return dict(zip(study.table.names, [] if importances is None else importances.tolist(), strict=True))


def _importance_sections(by_feature: dict[str, float]) -> list[Section]:
    by_group: defaultdict[str, float] = defaultdict(float)
    for name, value in by_feature.items():
        by_group[re.sub(r"(_?\d+)?(_mean|_std)?$", "", name) or name] += value
    about = Note("The random forest's share of the decrease in impurity.")

    def section(title: str, shares: dict[str, float]) -> Section:
        top = sorted(shares.items(), key=lambda item: -item[1])[:_TOP_FEATURES]
        return Section(
            f"Importance by {title.lower()}", [Table([title, "Share"], [[n, f"{v:.1%}"] for n, v in top]), about]
        )

    return [section("Feature", by_feature), section("Group", by_group)]


def _map_of_rows(table: FeatureTable) -> Section:
    rows = np.random.default_rng(0).permutation(len(table.labels))[:_PLOTTED_ROWS]
    features = np.pad(scale(table.features[rows].astype(np.float64)), [(0, 0), (0, 1)])  # one feature has two axes too
    points, sources = PCA(2, random_state=0).fit_transform(features), table.sources[rows]
    x, y = (Axis.spanning(f"Component {n + 1}", *np.percentile(points[:, n], [0.5, 99.5])) for n in range(2))
    series = [
        Series(name, dots=[(a, b) for a, b in points[sources == name]]) for name in sorted(set(sources))[:MAX_SOURCES]
    ]
    return Section("Principal components", [Chart(x, y, series, dot_radius=1.8), Note(f"{len(rows)} rows, scaled.")])
