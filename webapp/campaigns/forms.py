from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from kws.spelling import same_word, words_of
from webapp.campaigns import prompt_files
from webapp.campaigns.consent import REQUIRED_PLACEHOLDERS
from webapp.campaigns.languages import language_code
from webapp.campaigns.links import campaigns_at
from webapp.campaigns.models import Campaign, ConsentText, WakeWord
from webapp.campaigns.prompt_files import PromptRow
from webapp.campaigns.words import word_like

_NO_LANGUAGE = _("Say what language the word is in.")


class LanguageField(forms.CharField):
    def __init__(self, *, required: bool) -> None:
        super().__init__(
            label=_("Language"),
            required=required,
            error_messages={"required": _NO_LANGUAGE},
            help_text=_("Its name, or a code such as ky, ru or en. Synthetic voices say the word in this language."),
        )

    def to_python(self, value: Any) -> str:
        return language_code(typed) if (typed := super().to_python(value)) else ""


class WakeWordForm(forms.ModelForm[WakeWord]):
    language = LanguageField(required=True)


class CampaignForm(forms.ModelForm[Campaign]):
    typed_prompts = forms.CharField(
        label=_("Add prompts"),
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text=_("One to a line: words that sound like the wake word, and a few ordinary sentences."),
    )
    prompt_file = forms.FileField(
        label=_("Or take them from a file"),
        required=False,
        help_text=_("Text, CSV or .xlsx, with one prompt to a row."),
    )

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        if other := campaigns_at(slug).exclude(pk=self.instance.pk).first():
            raise ValidationError(_("This link leads to the campaign «%(title)s».") % {"title": other})
        return slug

    def clean_typed_prompts(self) -> list[PromptRow]:
        text: str = self.cleaned_data["typed_prompts"]
        return prompt_files.read_prompts(text.encode(), "typed.txt") if text else []

    def clean_prompt_file(self) -> list[PromptRow]:
        file: UploadedFile | None = self.cleaned_data["prompt_file"]
        return prompt_files.read_prompts(file.read(), file.name or "") if file else []

    @property
    def new_prompts(self) -> list[PromptRow]:
        return [*self.cleaned_data.get("typed_prompts", []), *self.cleaned_data.get("prompt_file", [])]

    def clean(self) -> dict[str, Any] | None:
        kept = self.instance.prompts.values_list("text", flat=True) if self.instance.pk else []
        texts = {tuple(words_of(text)) for text in (*kept, *(row.text for row in self.new_prompts))}
        if len(texts) > prompt_files.MAX_PROMPTS:
            message = _("A campaign can have at most %(limit)d prompts.")
            raise ValidationError(message % {"limit": prompt_files.MAX_PROMPTS})
        return super().clean()


class NewCampaignForm(CampaignForm):
    word = WakeWord._meta.get_field("text").formfield(help_text=_("A new word, or one that this site has already."))
    language = LanguageField(required=False)  # a word that the site has already keeps its own

    def clean(self) -> dict[str, Any] | None:
        if {"word", "language"} <= self.cleaned_data.keys():
            text = self.cleaned_data["word"]
            word = word_like(text)
            if word is None or not same_word(word.text, text):
                word = self._new_word(text, self.cleaned_data["language"])
            self.instance.wake_word = word
        return super().clean()

    def _new_word(self, text: str, language: str) -> WakeWord:
        word = WakeWord(text=text, language=language)
        if not language:
            self.add_error("language", _NO_LANGUAGE)
        try:
            word.clean()
        except ValidationError as error:
            self.add_error("word", error.messages[0])
        return word


class ConsentTextForm(forms.ModelForm[ConsentText]):
    def clean(self) -> dict[str, Any] | None:
        for language, _name in settings.LANGUAGES:
            wording = self.cleaned_data.get(f"wording_{language}")
            if wording and (absent := [name for name in REQUIRED_PLACEHOLDERS if name not in wording]):
                self.add_error(f"wording_{language}", _("The text must hold %(names)s.") % {"names": ", ".join(absent)})
        return super().clean()
