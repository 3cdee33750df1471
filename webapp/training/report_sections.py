"""A model's stored figures as sections for `kws.reports.html` to draw."""

from collections.abc import Iterator
from typing import Any

from django.utils.formats import number_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from kws.evaluation.metrics import Estimate
from kws.reports.html import Note, Section, Series, Table, det_chart
from webapp.corpus.choices import SOURCES
from webapp.corpus.models import Speaker
from webapp.training.accuracy import has_real_background, has_real_voices

_MAX_WORDS = 30


def percent(share: float | None, decimals: int = 1) -> str:
    return "–" if share is None else f"{number_format(round(100 * share, decimals), decimals)}%"


def percent_interval(estimate: Estimate) -> str:
    return f"{percent(estimate.low)[:-1]}–{percent(estimate.high)}"


def sections(report: dict[str, Any]) -> Iterator[Section]:
    """All at the threshold that training set."""
    figures = report["validation"]
    if not has_real_voices(figures):
        return
    if has_real_background(figures):
        models = {_("This model"): figures, _("Compared with"): report["rival_validation"]}
        curves = [_curve(name, each) for name, each in models.items() if each]
        chart = det_chart(curves, false_alarms=_("False alarms an hour"), missed=_("Missed"))
        about = Note(_("Lower and further left is better. A dot is a model's own threshold."))
        yield Section(_("Misses against false alarms (DET curve)"), [chart, about])
    counts = figures["confusion"]
    matrix = [[_("Wake word"), counts["hit"], counts["missed"]], [_("Other speech"), counts["fired"], counts["quiet"]]]
    yield Section(_("Confusion matrix"), [Table(["", _("Woke"), _("Stayed quiet")], matrix)])
    yield Section(_("What woke it by mistake"), [_false_positives(figures)])
    nobody = Note(_("No validation speaker told us about themselves."))
    yield Section(_("Misses by group"), [_groups(figures["groups"]) if figures["groups"] else nobody])


def _curve(name: str, figures: dict[str, Any]) -> Series:
    own = figures["false_alarms_per_hour"]["value"], figures["miss_rate"]["value"]
    return Series(name, [(point["per_hour"], point["missed"]) for point in figures["sweep"]], [own])


def _false_positives(figures: dict[str, Any]) -> Table:
    words = sorted(figures["confusables_fired"].items(), key=lambda item: -item[1]["count"])[:_MAX_WORDS]
    named = [(SOURCES[source], count) for source, count in figures["fired"].items()]
    rows = [[name, count["count"], count["total"]] for name, count in named + [(f"«{w}»", c) for w, c in words]]
    if figures["hours"]:
        rows.insert(0, [_("Background"), figures["false_alarms"], f"{figures['hours'] * 60:.0f} {_('min')}"])
    return Table(["", _("Woke"), _("In all")], rows)


def _groups(groups: list[dict[str, Any]]) -> Table:
    def label(group: dict[str, Any]) -> Any:
        field: Any = Speaker._meta.get_field(group["trait"])
        return f"{capfirst(field.verbose_name)}: {dict(field.choices)[group['value']]}"

    rows = [
        [
            label(group),
            group["speakers"],
            percent(group["missed"]["value"]),
            percent_interval(Estimate(**group["missed"])),
        ]
        for group in groups
    ]
    return Table(["", _("Speakers"), _("Missed"), "95%"], rows)
