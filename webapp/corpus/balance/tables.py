"""The tables of the split balance page."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from kws.formats.shared.tables import as_text
from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.balance.clip_counts import ClipCounts, Tally, Wanted, total
from webapp.corpus.choices import BACKGROUND_SOURCES, SOURCES, SPLITS, Kind, Review
from webapp.corpus.models import Speaker
from webapp.corpus.traits import TRAITS

_MAX_WORDS = 60
_SPEECH = {"source__in": ",".join(source for source in SOURCES if source not in BACKGROUND_SOURCES)}
_REAL = {"kind__in": ",".join(kind for kind in Kind if kind != Kind.SYNTHETIC)}


@dataclass(frozen=True, slots=True)
class Figure:
    split: str
    tally: Tally
    share: float  # of the row's speakers, or of its minutes where the table has no speakers
    url: str  # of the clips that it counts


@dataclass(frozen=True, slots=True)
class BalanceRow:
    label: StrOrPromise
    figures: list[Figure]

    @property
    def bars(self) -> list[tuple[str, int, int]]:
        """Each split's place and width in a stacked bar, in percent."""
        ends = [round(100 * share) for share in accumulate(figure.share for figure in self.figures)]
        return [(f.split, start, end - start) for f, start, end in zip(self.figures, [0, *ends], ends, strict=False)]


@dataclass(frozen=True, slots=True)
class BalanceTable:
    name: str
    title: StrOrPromise
    rows: list[BalanceRow]
    has_speakers: bool = True


def clips_url(word: WakeWord, **filters: object) -> str:
    counted = {"wake_word__id__exact": word.pk, "review__in": f"{Review.PENDING},{Review.ACCEPTED}"}
    return f"{reverse('admin:corpus_clip_changelist')}?{urlencode(counted | filters)}"


class Balance:
    def __init__(self, word: WakeWord, clip_counts: ClipCounts) -> None:
        self._word, self._clip_counts = word, clip_counts

    def tables(self) -> list[BalanceTable]:
        overall = self._row(_("All speech"), lambda group: group.is_speech, _SPEECH)
        voiced = self._row(
            _("Real speakers of the wake word"),
            lambda group: group.is_real_positive,
            _REAL | {"source__exact": Source.POSITIVE},
        )
        speech = {source: label for source, label in SOURCES.items() if source not in BACKGROUND_SOURCES}
        background = {source: SOURCES[source] for source in BACKGROUND_SOURCES}
        reviews = {review.value: review.label for review in (Review.ACCEPTED, Review.PENDING)}
        return [
            BalanceTable("total", _("In all"), [overall, voiced]),
            BalanceTable("largest", _("The largest real speaker"), list(self._leader_rows()), has_speakers=False),
            BalanceTable("content", _("What was said"), self._group_rows("source", speech)),
            BalanceTable("kind", _("Where it came from"), self._group_rows("kind", dict(Kind.choices))),
            BalanceTable("review", _("Review"), self._group_rows("review", reviews)),
            BalanceTable("background", _("Background"), list(self._background_rows(background)), has_speakers=False),
            *map(self._trait_table, TRAITS),
            BalanceTable(
                "publication",
                _("Agreed to publication"),
                self._trait_rows("may_publish", {True: _("Yes"), False: _("No")}),
            ),
            BalanceTable("words", _("Each word"), list(self._word_rows()), has_speakers=False),
        ]

    def _row(self, label: StrOrPromise, wanted: Wanted, filters: Mapping[str, object]) -> BalanceRow:
        return self._figures(label, self._clip_counts.count(wanted), filters, by=lambda tally: tally.speakers)

    def _figures(
        self,
        label: StrOrPromise,
        tallies: Mapping[str, Tally],
        filters: Mapping[str, object],
        by: Callable[[Tally], float] = lambda tally: tally.seconds,
    ) -> BalanceRow:
        whole = by(total(tallies.values())) or 1
        urls = {split: clips_url(self._word, split__exact=split, **filters) for split in SPLITS}
        return BalanceRow(
            label, [Figure(split, tallies[split], by(tallies[split]) / whole, urls[split]) for split in SPLITS]
        )

    def _group_rows(self, field: str, labels: Mapping[str, StrOrPromise]) -> list[BalanceRow]:
        def row(value: str) -> BalanceRow:
            filters = _SPEECH | {f"{field}__exact": value}
            return self._row(labels[value], lambda group: group.is_speech and getattr(group, field) == value, filters)

        return [row(value) for value in labels]

    def _background_rows(self, labels: Mapping[str, StrOrPromise]) -> Iterator[BalanceRow]:
        for source, label in labels.items():
            tallies = self._clip_counts.count(lambda group: group.source == source)  # noqa: B023  (called at once)
            yield self._figures(label, tallies, {"source__exact": source})

    def _trait_table(self, trait: str) -> BalanceTable:
        field: Any = Speaker._meta.get_field(trait)
        return BalanceTable(
            trait, capfirst(field.verbose_name), self._trait_rows(trait, dict(field.choices) | {"": _("Not stated")})
        )

    def _trait_rows(self, trait: str, labels: Mapping[Any, StrOrPromise]) -> list[BalanceRow]:
        tallies = self._clip_counts.real_speech_by(trait)

        def row(value: object) -> BalanceRow:
            filters = _SPEECH | _REAL | {f"speaker__{trait}__exact": int(value) if isinstance(value, bool) else value}
            return self._figures(labels[value], tallies[value], filters, by=lambda tally: tally.speakers)

        return [row(value) for value in labels]

    def _leader_rows(self) -> Iterator[BalanceRow]:
        kinds: list[tuple[str, Wanted, Mapping[str, object]]] = [
            (_("All speech"), lambda group: group.is_real_speech, _SPEECH),
            (_("Wake word"), lambda group: group.is_real_positive, {"source__exact": Source.POSITIVE}),
        ]
        for label, wanted, filters in kinds:
            totals, figures = self._clip_counts.count(wanted), []
            for split in SPLITS:
                leader = self._clip_counts.leader(wanted, split)
                url = clips_url(self._word, speaker__id__exact=leader.speaker_id, **filters)
                figures.append(Figure(split, Tally(clips=leader.clips), leader.clips / (totals[split].clips or 1), url))
            yield BalanceRow(label, figures)

    def _word_rows(self) -> Iterator[BalanceRow]:
        words = self._clip_counts.by_label()
        for label in sorted(words, key=lambda label: -total(words[label].values()).clips)[:_MAX_WORDS]:
            yield self._figures(label, words[label], {"label__exact": label})


def csv_rows(table: BalanceTable) -> Iterator[list[object]]:
    yield ["group", "split", "speakers", "clips", "minutes", "share"]
    for row in table.rows:
        for figure in row.figures:
            tally = figure.tally
            speakers, minutes = (
                tally.speakers if table.has_speakers else "",
                round(tally.minutes, 2) if tally.seconds else "",
            )
            yield [as_text(str(row.label)), figure.split, speakers, tally.clips, minutes, round(figure.share, 4)]
