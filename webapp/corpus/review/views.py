"""The review queue's API. A reviewer gets the audio and the prompt of the clips dealt to them, and nothing more."""

from dataclasses import astuple
from http import HTTPStatus

from django import forms
from django.contrib.admin.models import CHANGE, LogEntry
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from kws.errors import InputError
from kws.spelling import words_of
from webapp.corpus.choices import FAULTS, Reason, Review
from webapp.corpus.exports import recall
from webapp.corpus.models import Clip, Export, Speaker
from webapp.corpus.recording.featurising import FAULT_DOUBT
from webapp.corpus.review import decisions
from webapp.web.downloads import stored_file

_ACTIONS = ("accept", "reject", "relabel", "accept_speaker", "block_speaker")


class DecisionForm(forms.Form):
    action = forms.ChoiceField(choices=[(action, action) for action in _ACTIONS])
    reason = forms.ChoiceField(choices=Reason.choices, required=False)
    text = forms.CharField(max_length=120, required=False)

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if self.cleaned_data.get("action") == "relabel" and not words_of(text):
            raise forms.ValidationError(_("Type the words that are said."))
        return text


def audio(request: HttpRequest, pk: int) -> HttpResponseBase:
    clips = Clip.objects.all()
    if not request.user.has_perm("corpus.view_clip"):
        if not request.user.has_perm("corpus.review_clip"):
            raise PermissionDenied
        clips = clips.filter(reviewer=request.user.pk)
    return stored_file(request, get_object_or_404(clips, pk=pk).audio_name, content_type="audio/wav")


@require_POST
def deal(request: HttpRequest) -> HttpResponse:
    clips = [
        {
            "id": clip.pk,
            "audio": reverse("admin:clip_audio", args=[clip.pk]),
            "decide": reverse("admin:review_decide", args=[clip.pk]),
            "text": clip.text or _("Anything but «%(word)s»") % {"word": clip.wake_word.text},
            "span_s": [clip.word_start_s, clip.word_end_s],
            "notes": _notes(clip),
        }
        for clip in decisions.deal(request.user.pk or 0)
    ]
    return JsonResponse({"clips": clips, "pending": Clip.objects.filter(review=Review.PENDING).count()})


def _notes(clip: Clip) -> list[str]:
    notes = [str(FAULTS[fault]) for fault in clip.faults]
    if clip.doubt > FAULT_DOUBT:
        notes.append(_("the detector disagrees with this label"))
    return notes


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    form, reviewer_id = DecisionForm(request.POST), request.user.pk
    if not form.is_valid():
        message = " ".join(str(errors[0]) for errors in form.errors.values())
        return JsonResponse({"message": message}, status=HTTPStatus.BAD_REQUEST)
    row = Clip.objects.filter(pk=pk, reviewer=reviewer_id, review=Review.PENDING)
    if (clip := row.first()) is None:
        message = _("That clip has been erased, or someone else has decided on it.")
        return JsonResponse({"message": message}, status=HTTPStatus.CONFLICT)
    action, reason = form.cleaned_data["action"], form.cleaned_data["reason"] or Reason.OTHER
    online = set(Export.objects.online())
    match action:
        case "accept":
            earlier = decisions.decide(row, Review.ACCEPTED, reviewer_id=reviewer_id)
        case "reject":
            earlier = decisions.decide(row, Review.REJECTED, reviewer_id=reviewer_id, reason=reason)
        case "relabel":
            try:
                earlier = decisions.relabel(clip, form.cleaned_data["text"], reviewer_id=reviewer_id)
            except InputError as error:
                return JsonResponse({"message": str(error)}, status=HTTPStatus.BAD_REQUEST)
        case "accept_speaker":
            waiting = clip.speaker.clips.filter(review=Review.PENDING)
            earlier = decisions.decide(waiting, Review.ACCEPTED, reviewer_id=reviewer_id)
        case _:
            earlier = decisions.block(Speaker.objects.filter(pk=clip.speaker_id), reviewer_id=reviewer_id)
    LogEntry.objects.log_actions(reviewer_id or 0, Clip.objects.filter(pk=pk), CHANGE, f"Review: {action}.")
    unblock = clip.speaker_id if action == "block_speaker" else None
    undo_ticket = signing.dumps([list(map(astuple, earlier)), unblock], salt=f"undo:{reviewer_id}", compress=True)
    said = [_what_it_did(action, len(earlier)), *recall.changes_since(online)]
    answer = {"decided": [was.pk for was in earlier], "undo": undo_ticket, "message": " ".join(filter(None, said))}
    return JsonResponse(answer)


def _what_it_did(action: str, clips: int) -> str:
    """A message for a decision on a whole speaker. A decision on one clip needs none."""
    wordings = {
        "accept_speaker": _("Clips of that speaker accepted: %(count)d."),
        "block_speaker": _("That speaker is blocked and can record no more. Clips rejected: %(count)d."),
    }
    return wordings[action] % {"count": clips} if action in wordings else ""


@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    """Sent twice, as after a lost answer, it does no more than once."""
    ticket, reviewer_id = request.POST.get("undo", ""), request.user.pk
    try:
        rows, unblock = signing.loads(ticket, salt=f"undo:{reviewer_id}", max_age=decisions.UNDO_WITHIN)
    except signing.BadSignature:
        return JsonResponse({"message": _("It is too late to undo that.")}, status=HTTPStatus.CONFLICT)
    online = set(Export.objects.online())
    undone = decisions.undo((decisions.Earlier(*row) for row in rows), reviewer_id=reviewer_id, unblock=unblock)
    if not undone and not unblock:
        message = _("That clip has been erased, or someone else has decided on it.")
        return JsonResponse({"message": message}, status=HTTPStatus.CONFLICT)
    first = Clip.objects.filter(pk__in=[row[0] for row in rows[:1]])
    LogEntry.objects.log_actions(reviewer_id or 0, first, CHANGE, "Review: undo.")
    said = [_("Undone. Clips put back: %(count)d.") % {"count": undone}, *recall.changes_since(online)]
    return JsonResponse({"message": " ".join(said)})
