from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from kws.training.settings import NETWORKS
from kws.training.synthesis import DEFAULT_POSITIVES, installed_engines


class RetrainForm(forms.Form):
    """What is left out takes its default."""

    steps = forms.IntegerField(label=_("Steps"), min_value=1, max_value=100_000, required=False)
    network = forms.ChoiceField(label=_("Network"), choices=[(name, name) for name in NETWORKS], required=False)
    seed = forms.IntegerField(label=_("Seed"), initial=0, min_value=0, max_value=2**31, required=False)


class ThresholdForm(forms.Form):
    threshold = forms.FloatField()


class SynthesisForm(forms.Form):
    engines = forms.MultipleChoiceField(label=_("Engines"), widget=forms.CheckboxSelectMultiple)
    positives = forms.IntegerField(
        label=_("Takes of the wake word"),
        min_value=1,
        max_value=20_000,
    )

    def __init__(self, data: Any) -> None:
        engines = installed_engines()
        super().__init__(data, initial={"engines": engines, "positives": DEFAULT_POSITIVES})
        self.fields["engines"].choices = [(name, name) for name in engines]  # type: ignore[attr-defined]
