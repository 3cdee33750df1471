"""What an import did, in the language of whoever started it."""

from collections import Counter
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop, ngettext, pgettext_lazy
from django_stubs_ext import StrOrPromise

from kws.notices import Notice, Reason

_MAX_LINES = 1000  # for each reason; the rest are counted

# The cause comes from the library, in English. Other languages put their own words before it.
UNREADABLE = pgettext_lazy("why a file cannot be read", "%(detail)s")
_COMMON_CAUSES = (
    gettext_noop("The file is empty."),
    gettext_noop("The file is not audio in a known format, or it is damaged."),
)
_REASONS = {
    Reason.NOT_AUDIO: gettext_lazy("it is not audio"),
    Reason.UNREADABLE: UNREADABLE,
    Reason.UNLISTED: gettext_lazy("the data set around it does not list it"),
    Reason.UNLISTED_FILES: gettext_lazy("audio files in it that the data set does not list: %(detail)s"),
    Reason.MAY_BE_WORD: gettext_lazy(
        "«%(detail)s» may be the wake word typed another way. If it is, give both the same spelling"
    ),
    Reason.NO_TEXT: gettext_lazy("it may be the wake word, and has no transcript"),
    Reason.NO_LINE: gettext_lazy("it has no line in %(detail)s"),
    Reason.SEVERAL_SPLITS: gettext_lazy("this speaker is in several splits, so all of their clips go to %(detail)s"),
}


@dataclass(slots=True)
class ImportReport:
    added: int = 0
    added_s: float = 0
    positives: int = 0
    known: int = 0  # were there already, with this label
    taken_over: int = 0  # of the known, those that came from another import to this one
    relabelled: int = 0
    overruled: set[str] = field(default_factory=set)  # speakers who stay in another split than the data set gives
    _skipped: Counter[str] = field(default_factory=Counter)  # by reason
    _skipped_lines: list[str] = field(default_factory=list)
    _remarks: list[str] = field(default_factory=list)

    @property
    def holds_any(self) -> bool:
        """Whether any of the audio is on the site now."""
        return bool(self.added or self.known or self.relabelled)

    def skip(self, name: str, reason: StrOrPromise, detail: object = "") -> None:
        self._skipped[str(reason)] += 1
        if self._skipped[str(reason)] <= _MAX_LINES:
            self._skipped_lines.append(_line(name, reason, detail))

    def remark(self, sentence: str) -> None:
        self._remarks.append(sentence)

    def notify(self, notice: Notice) -> None:
        """A `Notify` to hand to the library."""
        if notice.left_out:
            self.skip(notice.name, _REASONS[notice.reason], notice.detail)
        elif len(self._remarks) < _MAX_LINES:
            self.remark(_line(notice.name, _REASONS[notice.reason], notice.detail))

    def __str__(self) -> str:
        added = ngettext(
            "Added %(added)d clip (%(minutes).1f min), %(positives)d of them the wake word.",
            "Added %(added)d clips (%(minutes).1f min), %(positives)d of them the wake word.",
            self.added,
        )
        lines = [added % {"added": self.added, "minutes": self.added_s / 60, "positives": self.positives}]
        counts = [
            (_("Had another label, which is now corrected: %(count)d."), self.relabelled),
            (ngettext("%(count)d was there already.", "%(count)d were there already.", self.known), self.known),
            (_("Of those, moved to this import and its licence: %(count)d."), self.taken_over),
            (_("Speakers who keep the split that they had before: %(count)d."), len(self.overruled)),
        ]
        lines += [line % {"count": count} for line, count in counts if count]
        return "\n".join([*lines, *self._remarks, *self.skipped()])

    def skipped(self) -> list[str]:
        """As lines under a heading."""
        if not (count := self._skipped.total()):
            return []
        lines = list(self._skipped_lines)
        if count > len(lines):
            lines.append(_("And %(count)d more for these reasons.") % {"count": count - len(lines)})
        return [_("Skipped %(count)d:") % {"count": count}, *(f"  {line}" for line in lines)]


def storable(text: str) -> str:
    """A file name need not be valid Unicode, and PostgreSQL stores no NUL."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "")


def _line(name: str, reason: StrOrPromise, detail: object) -> str:
    if reason is UNREADABLE and detail in _COMMON_CAUSES:
        reason = _(str(detail))
    return storable(f"{name}: {(str(reason) % {'detail': detail}).rstrip('.')}.")
