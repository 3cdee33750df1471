"""What erasing some clips takes with it, in words for the organiser: before they confirm, and after."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from webapp.corpus.exports import recall
from webapp.corpus.models import Clip
from webapp.training.forgetting import models_of


@dataclass(frozen=True, slots=True)
class Consequences:
    clips: int
    rebuilt_releases: str  # names, with commas
    superseded_releases: str
    exports: int  # other than releases
    live_models: str
    other_models: str

    def beforehand(self) -> list[str]:
        lines = self._lines(
            _("Releases that go offline until they are rebuilt without them, in a few minutes: %(what)s."),
            _("Releases that go offline for good, since a later release replaces them: %(what)s."),
            _("Other exports that will be erased: %(what)s."),
            _("Live models that will be replaced by a retrain, or else by the starter or by none: %(what)s."),
            _("Other models that will be deleted: %(what)s."),
        )
        erased = _("Recordings that will be erased for good: %(count)d.") % {"count": self.clips}
        return [erased, *(lines or [_("No release, export or model holds them.")])]

    def afterwards(self) -> str:
        lines = self._lines(
            _("Offline until they are rebuilt, in a few minutes: %(what)s."),
            _("Offline for good, since a later release replaces them: %(what)s."),
            _("Other exports erased: %(what)s."),
            _("Live models that are being replaced: %(what)s."),
            _("Other models deleted: %(what)s."),
        )
        return " ".join([_("Recordings erased: %(count)d.") % {"count": self.clips}, *lines])

    def _lines(self, *wordings: str) -> list[str]:
        facts = (self.rebuilt_releases, self.superseded_releases, self.exports, self.live_models, self.other_models)
        return [wording % {"what": what} for wording, what in zip(wordings, facts, strict=True) if what]


def of_erasing(clips: QuerySet[Clip]) -> Consequences:
    exports, models = recall.holding(clips).exclude(file_name=""), models_of(clips).order_by("pk")
    releases = set(exports.exclude(release=None))
    superseded = recall.superseded(releases)
    return Consequences(
        clips.count(),
        recall.names(releases - superseded),
        recall.names(superseded),
        exports.filter(release=None).count(),
        ", ".join(map(str, models.filter(is_live=True))),
        ", ".join(map(str, models.filter(is_live=False))),
    )
