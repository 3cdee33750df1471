"""The results of the four tasks as figures, and as the sections of a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice

import numpy as np

from kws.evaluation.metrics import wilson
from kws.evaluation.ranking import Confusion, Ranking
from kws.evaluation.scoring import Count, OperatingPoint
from kws.evaluation.suite import Results, sweep
from kws.reports.html import Axis, Chart, Note, Section, Series, Table, det_chart
from kws.reports.outcomes import listening_sections

_WORST_CONFUSABLES = 30
FIGURE_NAMES = {
    "median_delay_s": "median delay, s",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "precision_at_10": "P@10",
    "precision_at_n": "P@N",
    "equal_error_rate": "equal error rate",
    "oracle_accuracy": "accuracy (oracle)",
}


def figures(results: Results) -> dict[str, dict[str, float]]:
    """By task. A figure that the audio cannot give is left out."""
    found: dict[str, dict[str, float]] = {}
    if results.delays_s:
        found["waking"] = {"median_delay_s": float(np.median(results.delays_s))}
    if ranking := results.ranking:
        found["detection"] = _confusion_figures(results.detection) | {
            "roc_auc": ranking.roc_auc,
            "pr_auc": ranking.pr_auc,
        }
        found["spotting"] = spotting_figures(ranking)
    if (total := results.placed[1]) > 0:
        oracle = wilson(*results.placed)
        found["localisation"] = _confusion_figures(results.localisation) | {"oracle_accuracy": oracle.value}
        found["localisation"] |= {"oracle_low": oracle.low, "oracle_high": oracle.high, "oracle_utterances": total}
    return found


def spotting_figures(ranking: Ranking) -> dict[str, float]:
    return {
        "precision_at_10": ranking.precision_at(10),
        "precision_at_n": ranking.precision_at(ranking.positives),
        "equal_error_rate": ranking.equal_error_rate,
    }


def caveats(results: Results) -> list[str]:
    if not results.unplaced:
        return []
    need = "word times (CTM or TextGrid), or segments that hold the word alone within a longer recording"
    if not results.placed[1]:
        return [f"Localisation is not measurable: it needs {need}."]
    total = results.unplaced + results.placed[1]
    return [f"Localisation leaves out {results.unplaced} of the {total} utterances with the word: it needs {need}."]


def _confusion_figures(confusion: Confusion) -> dict[str, float]:
    return {"precision": confusion.precision, "recall": confusion.recall, "f1": confusion.f1} | asdict(confusion)


def figure_rows(task: Mapping[str, float]) -> list[tuple[str, str]]:
    return [
        (FIGURE_NAMES.get(name, name.replace("_", " ")), str(value) if isinstance(value, int) else f"{value:.3f}")
        for name, value in task.items()
    ]


def curve_sections(rankings: Mapping[str, Ranking]) -> list[Section]:
    roc = [Series(name, list(zip(r.false_positive_rates, r.recalls, strict=True))) for name, r in rankings.items()]
    pr = [Series(name, list(zip(r.recalls, r.precisions, strict=True))) for name, r in rankings.items()]
    return [
        Section("ROC curve", [Chart(Axis.share("False-positive rate"), Axis.share("Recall"), roc)]),
        Section("Precision and recall", [Chart(Axis.share("Recall"), Axis.share("Precision"), pr)]),
    ]


def sections(results: Results, points: Sequence[OperatingPoint]) -> Iterator[Section]:
    """`points` end with the model's own threshold."""
    own = points[-1]
    yield Section(
        "Waking", [Table(["At", "Threshold", "Missed", "False alarms an hour"], list(map(_waking_row, points)))]
    )
    if own.miss_rate and own.false_alarms_per_hour:
        line = [(point.per_hour or 0, point.missed or 0) for point in sweep(results.scores, results.threshold)]
        curve = Series("", line, [(own.false_alarms_per_hour.value, own.miss_rate.value)])
        yield Section("DET curve", [det_chart([curve]), Note("The dot is the model's own threshold.")])
    for task, values in figures(results).items():
        yield Section(
            "Delay" if task == "waking" else task.capitalize(), [Table(["Figure", "Value"], figure_rows(values))]
        )
    worst_words = dict(islice(own.confusables_fired.items(), _WORST_CONFUSABLES))
    counts = {"Missed, by data set": own.missed, "Fired, by source": own.fired, "Fired, by confusable": worst_words}
    for title, by_name in counts.items():
        if by_name:
            yield Section(title, [Table(["", "Count", "Share"], [_count_row(*item) for item in by_name.items()])])
    if results.ranking:
        yield from curve_sections({"": results.ranking})
    yield from listening_sections(results.outcomes)


def _waking_row(point: OperatingPoint) -> list[str]:
    target, missed, rate = point.target_false_alarms_per_hour, point.miss_rate, point.false_alarms_per_hour
    return [
        "its own threshold" if target is None else f"{target:g} an hour",
        f"{point.threshold:.4f}",
        f"{missed.value:.1%} ({missed.low:.1%} to {missed.high:.1%})" if missed else "–",
        f"{rate.value:.2f} ({rate.low:.2f} to {rate.high:.2f})" if rate else "–",
    ]


def _count_row(name: str, count: Count) -> list[str]:
    share = count.share
    return [name, f"{count.count} of {count.total}", f"{share.value:.1%} ({share.low:.1%} to {share.high:.1%})"]
