"""The console's page on which the organiser hears how synthetic voices say the word, and corrects them."""

from django import forms
from django.contrib import messages
from django.contrib.admin.models import CHANGE
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from kws.audio import encode_wav
from kws.errors import InputError
from kws.training.phonetics.pronunciation import pronunciations_of
from kws.training.synthesis import installed_engines, preview
from webapp.campaigns.models import WakeWord
from webapp.training.synthesising import NO_ENGINE
from webapp.training.views import note_in_history, refusals_as_messages
from webapp.web.admin_pages import page


class PronunciationForm(forms.ModelForm[WakeWord]):
    class Meta:
        model = WakeWord
        fields = ["pronunciations"]
        widgets = {"pronunciations": forms.Textarea({"rows": 3, "cols": 28, "dir": "auto", "spellcheck": "false"})}

    def clean_pronunciations(self) -> str:
        text: str = self.cleaned_data["pronunciations"]
        try:
            pronunciations_of(self.instance.text, self.instance.language, text.splitlines())
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return text


@refusals_as_messages
def pronunciation(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    if not installed_engines():
        raise InputError(str(NO_ENGINE))
    try:
        said = pronunciations_of(word.text, word.language, word.pronunciation_list)
    except InputError as error:
        said, problem = [], str(error)
    else:
        problem = ""
    form = PronunciationForm(request.POST or None, instance=word)
    if form.is_valid():
        note_in_history(request, form.save(), CHANGE, "Changed the pronunciation.")
        messages.success(request, _("Saved. Listen again, and retrain when it sounds right."))
        return redirect("admin:pronunciation", slug)
    return page(
        request,
        "console/pronunciation.html",
        title=_("Pronunciation: «%(word)s»") % {"word": word},
        word=word,
        said=said,
        problem=problem,
        form=form,
        has_stored_voices=word.origins.filter(synthetic=True).exists(),
    )


def sample(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    try:
        samples = preview(word.text, word.language, (word.pronunciation_list or [""])[number])
    except (IndexError, InputError) as error:
        raise Http404 from error
    return HttpResponse(encode_wav(samples), content_type="audio/wav")
