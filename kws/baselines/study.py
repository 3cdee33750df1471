"""Fits every baseline, and writes up what they score and what may be behind it."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from kws.baselines.fitting import BOOSTING, CLASSIFIERS, FOREST, Fit, Mask, fit, random_test_rows, speaker_test_rows
from kws.evaluation.ranking import Ranking
from kws.formats.feature_table import FeatureTable
from kws.manifest import Source
from kws.progress import Progress, Report
from kws.reports.evaluation import curve_sections
from kws.reports.html import Axis, Chart, Note, Section, Series, Table

_FIXED_FALSE_POSITIVE_RATE = 0.01
_PLOTTED_ROWS = 1500
_TOP_FEATURES = 12
_TELLING_AUC = 0.6  # 0.5 is chance
_MAX_SOURCES = 8


def study(table: FeatureTable, report: Report) -> tuple[list[Note], list[Section]]:
    random_test = random_test_rows(table)
    by_speaker = speaker_test_rows(table)
    test = random_test if by_speaker is None else by_speaker
    sources = sorted(set(table.sources[~table.labels]))[:_MAX_SOURCES]
    omissible = [s for s in sources if (~test & ~table.labels & (table.sources != s)).any()]
    plans = [("main", name, ~test, test) for name in CLASSIFIERS]
    plans += [("random", name, ~random_test, random_test) for name in CLASSIFIERS if by_speaker is not None]
    plans += [(f"without {s}", BOOSTING, ~test & (table.labels | (table.sources != s)), test) for s in omissible]
    fits: defaultdict[str, dict[str, Fit]] = defaultdict(dict)
    for done, (purpose, name, train_rows, test_rows) in enumerate(plans):
        report(Progress(name, done / len(plans)))
        fits[purpose][name] = fit(name, table, train=train_rows, test=test_rows)

    main = fits["main"]
    always_no = {"Always negative": Fit(table.labels[test], np.zeros(int(test.sum())))}
    notes = [_split_note(table, test, by_speaker is not None), *_synthetic_warning(table, test, main[BOOSTING])]
    sections = [
        Section("Detection", [_measures(main | always_no)]),
        Section("Confusion matrices", [_confusions(main | always_no)]),
        *curve_sections({name: each.ranking for name, each in main.items()}),
        Section("False positives by source", [_fired("Classifier", main, table.sources[test], sources)]),
    ]
    if omissible:
        left_out = {"nothing": main[BOOSTING]} | {s: fits[f"without {s}"][BOOSTING] for s in omissible}
        about = Note("Gradient boosting. A source that fires only when it is left out is one that must be collected.")
        sections.append(
            Section(
                "With a source left out of training",
                [_fired("Left out", left_out, table.sources[test], sources), about],
            )
        )
    if by_speaker is not None:
        sections.append(Section("What a random split would have claimed", [_against_random(main, fits["random"])]))
    return notes, [*sections, *_importances(table.names, main[FOREST].importances), _map_of_rows(table)]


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


def _measures(fits: dict[str, Fit]) -> Table:
    def row(name: str, each: Fit) -> list[str]:
        counts, ranking = each.confusion, each.ranking
        values = (counts.precision, counts.recall, counts.f1, ranking.roc_auc, ranking.pr_auc)
        return [name, *(f"{value:.3f}" for value in (*values, ranking.recall_at(_FIXED_FALSE_POSITIVE_RATE)))]

    header = [
        "Classifier",
        "Precision",
        "Recall",
        "F1",
        "ROC-AUC",
        "PR-AUC",
        f"Recall at {_FIXED_FALSE_POSITIVE_RATE:.0%} FPR",
    ]
    return Table(header, [row(*item) for item in fits.items()])


def _confusions(fits: dict[str, Fit]) -> Table:
    counts = {name: each.confusion for name, each in fits.items()}
    rows = [
        [name, c.true_positives, c.false_negatives, c.false_positives, c.true_negatives] for name, c in counts.items()
    ]
    return Table(["Classifier", "Found", "Missed", "False positives", "True negatives"], rows)


def _fired(corner: str, fits: dict[str, Fit], row_sources: NDArray[np.str_], sources: list[str]) -> Table:
    def cell(each: Fit, source: str) -> str:
        fired = each.scores[(row_sources == source) & ~each.labels] > 0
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


def _importances(names: list[str], importances: NDArray[np.float64] | None) -> list[Section]:
    by_feature = dict(zip(names, [] if importances is None else importances.tolist(), strict=True))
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
        Series(name, dots=[(a, b) for a, b in points[sources == name]]) for name in sorted(set(sources))[:_MAX_SOURCES]
    ]
    return Section("Principal components", [Chart(x, y, series, dot_radius=1.8), Note(f"{len(rows)} rows, scaled.")])
