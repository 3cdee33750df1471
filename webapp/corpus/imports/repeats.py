"""What an import does with audio that the site has already: it can correct the label, and take the clip over."""

from django.db import transaction
from django.utils.translation import gettext as _

from kws.manifest import Source
from kws.spelling import words_of
from webapp.corpus import permitted
from webapp.corpus.choices import Reason, Review
from webapp.corpus.exports.recall import import_changed
from webapp.corpus.imports.report import ImportReport
from webapp.corpus.models import Clip, Origin


def needs_relabelling(stored: Clip, new: Clip) -> bool:
    """A volunteer's clip never does, nor one that a reviewer has heard and accepted, or barred."""
    if stored.origin is None or stored.origin.synthetic or stored.speaker.blocked:
        return False
    if stored.reason in permitted.BARRING_REASONS or (stored.reviewed_at and stored.review == Review.ACCEPTED):
        return False
    return _label(stored) != _label(new)


def inherit(new: Clip, stored: Clip) -> None:
    """Make `new` the next state of the stored row. A rejection stands, unless the wrong label may have caused it."""
    new.pk, new.uid = stored.pk, stored.uid
    if stored.review == Review.REJECTED and stored.reason not in (Reason.WRONG_WORD, Reason.OTHER):
        new.review, new.reason = stored.review, stored.reason


def takes_over(origin: Origin, earlier: Origin | None, *, relabels: bool) -> bool:
    """Whether a clip of the earlier import becomes this one's. An import that says nothing new changes nothing."""
    if earlier is None or earlier.synthetic or origin.synthetic or (earlier.republish and not origin.republish):
        return False
    return (
        relabels or not earlier.finished or _has_other_licence(origin, earlier) or origin.republish != earlier.republish
    )


def stop_republishing_if_disputed(origin: Origin, earlier: Origin, report: ImportReport) -> None:
    """If this import has the audio under another licence and may not be republished, neither may the earlier one."""
    if earlier.republish and not (origin.republish or earlier.synthetic) and _has_other_licence(origin, earlier):
        with transaction.atomic():
            earlier.republish = False
            earlier.save(update_fields=["republish"])
            said = import_changed(earlier, was_republished=True)
        message = _("«%(name)s» has this audio under another licence, and may no longer be republished.")
        report.remark(" ".join([message % {"name": earlier}, *said]))


def _has_other_licence(origin: Origin, earlier: Origin) -> bool:
    return origin.licence not in ("", earlier.licence)


def _label(clip: Clip) -> tuple[str, list[str]]:
    """Whether other speech is a confusable depends on the campaign's prompts, and not on the import."""
    return Source.BASE_NEG if clip.source == Source.CONFUSABLE else clip.source, words_of(clip.text)
