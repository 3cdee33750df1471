"""Fits every baseline, and again in the ways that show what may be behind its score."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kws.baselines.fitting import BOOSTING, CLASSIFIERS, Fit, Mask, fit, random_test_rows, speaker_test_rows
from kws.formats.feature_table import FeatureTable
from kws.progress import Progress, Report

MAX_SOURCES = 8


@dataclass(frozen=True, slots=True)
class Study:
    table: FeatureTable
    seed: int
    test: Mask
    by_speaker: bool  # whether `test` was chosen by speaker, and not at random
    sources: list[str]  # of the negatives
    fits: dict[str, Fit]  # by classifier
    random_fits: dict[str, Fit]  # on a random split; none if `test` is one
    fits_without: dict[str, Fit]  # gradient boosting, by the source that its training lacked

    @property
    def fits_and_floor(self) -> dict[str, Fit]:
        return self.fits | {"Always negative": Fit(self.table.labels[self.test], np.zeros(int(self.test.sum())))}


def run_study(table: FeatureTable, report: Report, *, seed: int = 0) -> Study:
    random_test, by_speaker = random_test_rows(table, seed), speaker_test_rows(table, seed)
    test = random_test if by_speaker is None else by_speaker
    sources = sorted(set(table.sources[~table.labels].tolist()))[:MAX_SOURCES]
    plans = [("main", name, name, ~test, test) for name in CLASSIFIERS]
    if by_speaker is not None:
        plans += [("random", name, name, ~random_test, random_test) for name in CLASSIFIERS]
    for source in sources:
        train = ~test & (table.labels | (table.sources != source))
        if (train & ~table.labels).any():
            plans.append(("without", source, BOOSTING, train, test))
    fits: defaultdict[str, dict[str, Fit]] = defaultdict(dict)
    for done, (purpose, key, classifier, train_rows, test_rows) in enumerate(plans):
        report(Progress(classifier, done / len(plans)))
        fits[purpose][key] = fit(classifier, table, train=train_rows, test=test_rows, seed=seed)
    return Study(table, seed, test, by_speaker is not None, sources, fits["main"], fits["random"], fits["without"])
