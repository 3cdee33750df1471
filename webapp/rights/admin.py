"""Erasing by staff: a speaker who asks, or an import. It extends the corpus's pages, which may not import `rights`."""

from datetime import date

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext_lazy as _

from kws.errors import InputError
from webapp.corpus import admin as corpus_admin
from webapp.corpus.confirming import Question, ask, is_confirmed
from webapp.corpus.identity import speaker_of_code
from webapp.corpus.models import Clip, Origin, Speaker
from webapp.rights import consequences, retention, withdrawal
from webapp.web.admin_pages import page, route
from webapp.web.api import Refusal

WITHDRAW = "corpus.withdraw_speaker"

admin.site.unregister(Speaker)


@admin.register(Speaker)
class SpeakerAdmin(corpus_admin.SpeakerAdmin):
    actions = [*corpus_admin.SpeakerAdmin.actions, "withdraw_selected"]
    change_list_template = "console/speakers.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            route("withdraw/", self.withdraw_by_code, name="withdraw", needs=WITHDRAW),
            route("remove-import/<int:pk>/", remove_import, name="remove_import", needs="corpus.delete_origin"),
            route("confirm-date/", confirm_date, name="confirm_date", needs=WITHDRAW),
            *super().get_urls(),
        ]

    def has_withdraw_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(WITHDRAW)

    @admin.action(description=_("Withdraw them and erase their recordings"), permissions=["withdraw"])
    def withdraw_selected(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> HttpResponse | None:
        # Only those that were ticked: "select all" must never erase a corpus.
        ticked = list(speakers.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME)))
        if not is_confirmed(request):
            return _ask_to_withdraw(request, ticked)
        _withdraw(request, ticked)
        return None

    def withdraw_by_code(self, request: HttpRequest) -> HttpResponse:
        code, problem = request.POST.get("code", ""), ""
        if request.method == "POST":
            try:
                speaker = speaker_of_code(code)
            except Refusal as refusal:
                problem = str(refusal)
            else:
                if "preview" in request.POST:
                    return _ask_to_withdraw(request, [speaker])
                _withdraw(request, [speaker])
                return redirect("admin:corpus_speaker_changelist")
        title = _("Withdraw for someone who asks")
        return page(request, "console/withdraw.html", title=title, code=code, problem=problem)


def _ask_to_withdraw(request: HttpRequest, speakers: list[Speaker]) -> HttpResponse:
    who = _("Speakers who will be withdrawn, with their consents: %(names)s.") % {
        "names": ", ".join(map(str, speakers))
    }
    lines = [who, *consequences.of_erasing(Clip.objects.filter(speaker__in=speakers)).beforehand()]
    question = Question(_("Erase everything?"), lines, _("Yes, erase everything"))
    return ask(
        request, question, back=reverse("admin:corpus_speaker_changelist"), action="withdraw_selected", rows=speakers
    )


def _withdraw(request: HttpRequest, speakers: list[Speaker]) -> None:
    taken = consequences.of_erasing(Clip.objects.filter(speaker__in=speakers))
    erased = sum(withdrawal.withdraw(speaker=speaker) for speaker in speakers)
    _log(request, DELETION, f"{len(speakers)} speakers with {erased} clips")  # the history names nobody
    messages.success(request, taken.afterwards())


def remove_import(request: HttpRequest, pk: int) -> HttpResponse:
    if (origin := Origin.objects.filter(pk=pk).first()) is None:  # a second click, or a second tab
        messages.info(request, _("That import has been removed."))
        return redirect("admin:corpus_origin_changelist")
    taken = consequences.of_erasing(origin.clips.all())
    if not is_confirmed(request):
        lines = [*taken.beforehand(), str(_("The same audio can be imported again."))]
        question = Question(_("Remove «%(name)s»?") % {"name": origin}, lines, _("Yes, remove it with its clips"))
        return ask(request, question, back=reverse("admin:corpus_origin_change", args=[pk]))
    _log(request, DELETION, f"The import {origin} with {withdrawal.remove_import(origin)} clips")
    messages.success(request, taken.afterwards())
    return redirect("admin:corpus_origin_changelist")


def confirm_date(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            retention.confirm_date(day := _day_in(request))
        except InputError as error:
            messages.error(request, str(error))
        else:
            _log(request, CHANGE, f"The date, {day}, was confirmed")
            messages.success(request, _("The date is confirmed. Recordings that are past their time are now erased."))
    return redirect("admin:index")


def _day_in(request: HttpRequest) -> date:
    try:
        return date.fromisoformat(request.POST.get("today", ""))
    except ValueError as error:
        raise InputError(str(_("Enter today's date."))) from error


def _log(request: HttpRequest, flag: int, what: str) -> None:
    LogEntry.objects.create(user_id=request.user.pk or 0, object_repr=what[:200], action_flag=flag)
