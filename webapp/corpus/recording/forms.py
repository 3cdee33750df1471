from typing import Any

from django import forms
from django.conf import settings
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from webapp.corpus.choices import Device
from webapp.corpus.models import Speaker
from webapp.corpus.traits import STATED_TRAITS


def _optional(name: str) -> forms.ChoiceField:
    field = Speaker._meta.get_field(name)
    choices = [("", _("Not stated")), *field.choices]  # type: ignore[union-attr, misc]
    return forms.ChoiceField(label=capfirst(field.verbose_name), choices=choices, required=False)  # type: ignore[union-attr]


class YesOrNo(forms.BooleanField):
    """Django's own takes any text for a yes, even "no"."""

    widget = forms.TextInput

    def to_python(self, value: object) -> bool:
        if value not in (True, False, None, "on"):
            raise forms.ValidationError("Expected true or false.")
        return bool(value)


class TraitsForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: _optional(name) for name in STATED_TRAITS}


class ConsentForm(TraitsForm):
    adult = YesOrNo(error_messages={"required": _("Only adults can take part, and only if they agree.")})
    may_publish = YesOrNo(required=False)
    version = forms.IntegerField()
    language = forms.ChoiceField(choices=settings.LANGUAGES)
    device = forms.ChoiceField(choices=Device.choices, required=False)
    code = forms.CharField(required=False, max_length=200)
    token = forms.CharField(required=False, max_length=200)
