"""A wake word's language, from a code or a name as someone typed it."""

import re

from django.conf import settings
from django.conf.locale import LANG_INFO
from django.core.exceptions import ValidationError
from django.utils import translation
from django.utils.translation import gettext as _

from kws import fleurs
from kws.training.phonetics.espeak import known_language

_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]+)?")
_OTHER_NAMES = {"chinese": "zh", "mandarin": "zh", "kirghiz": "ky", "кыргыз": "ky", "кыргызский": "ky"}


def language_code(typed: str) -> str:
    """`English`, `английский` and `EN` are all `en`."""
    code = typed.strip().casefold().replace("_", "-")
    if code == "kg":  # the country's code
        raise ValidationError(_("Kyrgyz is ky."))
    if _CODE.fullmatch(code) and _is_known(code):
        return code
    if named := _codes_by_name().get(code):
        return named
    message = _(
        "«%(language)s» is not a language that we know. Write its code, such as ky, ru or en, or a close one's."
    )
    raise ValidationError(message % {"language": typed})


def _is_known(code: str) -> bool:
    if code.partition("-")[0] in LANG_INFO or fleurs.code_of(code):
        return True
    try:
        return known_language(code) is not None
    except ModuleNotFoundError:  # this machine does not synthesise, and cannot tell
        return True


def _codes_by_name() -> dict[str, str]:
    """In English, in the language itself, and in the site's languages."""
    codes = dict(_OTHER_NAMES)
    for site_language, _name in settings.LANGUAGES:
        with translation.override(site_language):
            for code, about in LANG_INFO.items():
                if name := about.get("name"):
                    names = (name, about["name_local"], translation.gettext(name))
                    codes |= {each.casefold(): code.partition("-")[0] for each in names}
    return codes
