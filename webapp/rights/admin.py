"""Withdrawal by staff, for someone who asks. It extends the corpus's pages, which may not reach up to here."""

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.models import DELETION, LogEntry
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from webapp.corpus import admin as corpus_admin
from webapp.corpus.identity import speaker_of_code
from webapp.corpus.models import Speaker
from webapp.rights.withdrawal import withdraw
from webapp.web.admin_pages import page, route
from webapp.web.api import Refusal

_WITHDRAW = "corpus.withdraw_speaker"

admin.site.unregister(Speaker)


@admin.register(Speaker)
class SpeakerAdmin(corpus_admin.SpeakerAdmin):
    actions = [*corpus_admin.SpeakerAdmin.actions, "withdraw_selected"]
    change_list_template = "console/speakers.html"

    def has_withdraw_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(_WITHDRAW)

    @admin.action(description=_("Withdraw them and erase their recordings"), permissions=["withdraw"])
    def withdraw_selected(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> HttpResponse | None:
        # Only those that were ticked: "select all" must never erase a corpus.
        ticked = list(speakers.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME)))
        if "confirmed" not in request.POST:
            return page(request, "console/withdraw.html", title=_("Erase everything?"), speakers=ticked)
        self._withdraw(request, ticked)
        return None

    def get_urls(self) -> list[URLPattern]:
        return [route("withdraw/", self.withdraw_by_code, name="withdraw", needs=_WITHDRAW), *super().get_urls()]

    def withdraw_by_code(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            try:
                self._withdraw(request, [speaker_of_code(request.POST.get("code", ""))])
                return redirect("admin:corpus_speaker_changelist")
            except Refusal as refusal:
                messages.error(request, str(refusal))
        return page(request, "console/withdraw.html", title=_("Withdraw for someone who asks"))

    def _withdraw(self, request: HttpRequest, speakers: list[Speaker]) -> None:
        erased = sum(withdraw(speaker=speaker).clips for speaker in speakers)
        summary = f"{len(speakers)} speakers with {erased} clips"  # the history names nobody
        LogEntry.objects.create(user_id=request.user.pk or 0, object_repr=summary, action_flag=DELETION)
        self.message_user(request, _("Recordings erased: %(count)d.") % {"count": erased})
