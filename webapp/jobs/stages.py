"""The names of the stages that jobs report. The library gives them in English."""

from django.utils.translation import gettext, gettext_noop

_KNOWN = (
    gettext_noop("Checking the data"),
    gettext_noop("Reading audio"),
    gettext_noop("Training"),
    gettext_noop("Mining hard negatives"),
    gettext_noop("Setting the threshold"),
    gettext_noop("Checking the export"),
    gettext_noop("Judging"),
    gettext_noop("Writing near misses"),
    gettext_noop("Unpacking"),
    gettext_noop("Importing"),
    gettext_noop("Storing"),
    gettext_noop("Writing"),
    gettext_noop("Packing"),
    gettext_noop("Done"),
)


def translated(stage: str) -> str:
    if (engine := stage.removeprefix("Speaking with ")) != stage:
        return gettext("Speaking with %(engine)s") % {"engine": engine}
    return gettext(stage)
