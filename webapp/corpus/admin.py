from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import floatformat
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from webapp.corpus.balance import views as balance_views
from webapp.corpus.choices import FAULTS, Reason, Review
from webapp.corpus.exports import admin as export_admin  # noqa: F401  (it registers itself)
from webapp.corpus.exports import recall
from webapp.corpus.imports import admin as import_admin  # noqa: F401  (it registers itself)
from webapp.corpus.imports import views as import_views
from webapp.corpus.models import Clip, Consent, Export, Speaker
from webapp.corpus.permitted import BARRING_REASONS
from webapp.corpus.review import decisions
from webapp.corpus.review import views as review_views
from webapp.corpus.traits import TRAITS
from webapp.web.admin_pages import ReadOnlyAdmin, page, route

_REVIEW = "corpus.review_clip"


def player(clip_id: int, *, start_s: float = 0) -> str:
    address = f"{reverse('admin:clip_audio', args=[clip_id])}#t={start_s:.1f}"
    return format_html('<audio controls preload="none" src="{}"></audio>', address)


class ReviewingAdmin(ReadOnlyAdmin[Any]):
    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(_REVIEW)

    def decide(self, request: HttpRequest, history: str, decision: Callable[[], list[decisions.Earlier]]) -> None:
        """Make a decision, say what it changed, and note it in the history of the first thousand clips."""
        online = set(Export.objects.online())
        changed = decision()
        for_history = Clip.objects.filter(pk__in=[was.pk for was in changed[:1000]])
        LogEntry.objects.log_actions(request.user.pk or 0, for_history, CHANGE, history)
        count = _("Clips changed: %(count)d.") % {"count": len(changed)}
        self.message_user(request, " ".join([count, *recall.changes_since(online)]))


def _rounded(name: str, digits: int) -> Callable[[Any, Clip], str | None]:
    @admin.display(description=Clip._meta.get_field(name).verbose_name)  # type: ignore[union-attr]
    def shown(model_admin: Any, clip: Clip) -> str | None:
        return floatformat(getattr(clip, name), digits) or None

    return shown


@admin.register(Clip)
class ClipAdmin(ReviewingAdmin):
    list_display = ["said", "listen", "source", "split", "speaker_link", "review", "checks"]
    list_filter = ["review", "split", "source", "kind", "wake_word"]
    list_select_related = ["speaker"]
    sortable_by = ()
    actions = ["accept", "reject"]
    empty_hint = _("Share a campaign's link, or add audio from the overview.")
    change_form_template = "console/clip.html"
    fields = [
        *("text", "source", "manner", "wake_word", "speaker", "split", "kind", "consent", "origin", "file_name"),
        *("day", "review", "reason", "checks", "seconds", "word_start", "word_end", "level", "above_noise", "peak"),
    ]
    seconds, word_start, word_end = (_rounded(name, 2) for name in ("duration_s", "word_start_s", "word_end_s"))
    level, above_noise, peak = _rounded("level_dbfs", 0), _rounded("snr_db", 0), _rounded("score", 2)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        clip = context["original"]
        # A clip that is rejected already can only get a graver reason.
        graver = [reason for reason in BARRING_REASONS if reason != clip.reason]
        reasons = [(each.value, each.label) for each in (graver if clip.review == Review.REJECTED else Reason)]
        shown = {"player": player(clip.pk), "reasons": reasons}
        return super().render_change_form(request, context | shown, *args, **kwargs)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        ours = {"origin__id__exact", *(f"speaker__{trait}__exact" for trait in (*TRAITS, "may_publish"))}
        return lookup in ours or super().lookup_allowed(lookup, value, request)

    @admin.display(description=_("text"))
    def said(self, clip: Clip) -> str:
        return clip.text[:60] or clip.file_name[-60:] or f"{clip.duration_s:.0f} s"

    @admin.display(description=_("listen"))
    def listen(self, clip: Clip) -> str:
        return player(clip.pk)

    @admin.display(description=_("speaker"))
    def speaker_link(self, clip: Clip) -> str:
        address = reverse("admin:corpus_speaker_change", args=[clip.speaker_id])
        return format_html('<a href="{}">{}</a>', address, clip.speaker)

    @admin.display(description=_("checks"))
    def checks(self, clip: Clip) -> str:
        if clip.checked_at is None:
            return str(_("not checked yet"))
        return ", ".join(str(FAULTS[fault]) for fault in clip.faults) or str(_("no faults"))

    @admin.action(description=_("Accept the selected clips"), permissions=["review"])
    def accept(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        self.decide(
            request, "Review: accept.", partial(decisions.decide, clips, Review.ACCEPTED, reviewer_id=request.user.pk)
        )

    @admin.action(description=_("Reject the selected clips"), permissions=["review"])
    def reject(self, request: HttpRequest, clips: QuerySet[Clip], reason: str = Reason.OTHER) -> None:
        rejection = partial(decisions.decide, clips, Review.REJECTED, reviewer_id=request.user.pk, reason=reason)
        self.decide(request, "Review: reject.", rejection)

    def decide_one(self, request: HttpRequest, pk: int) -> HttpResponse:
        """The buttons on a clip's own page."""
        clip, decision, back = Clip.objects.filter(pk=pk), request.POST.get("decision"), request.POST.get("next", "")
        if decision == "accept":
            self.accept(request, clip)
        elif decision in Reason.values:
            self.reject(request, clip, Reason(decision))
        is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
        return HttpResponseRedirect(back if is_ours else reverse("admin:corpus_clip_change", args=[pk]))

    def get_urls(self) -> list[URLPattern]:
        return [
            route("<int:pk>/audio/", review_views.audio, name="clip_audio", needs=None),
            route("<int:pk>/decide/", self.decide_one, name="clip_decide", needs=_REVIEW),
            route("review/", self.review_page, name="review", needs=_REVIEW),
            route("review/deal/", review_views.deal, name="review_deal", needs=_REVIEW),
            route("review/undo/", review_views.undo, name="review_undo", needs=_REVIEW),
            route("review/<int:pk>/decide/", review_views.decide, name="review_decide", needs=_REVIEW),
            route("balance/<slug:slug>/", balance_views.balance, name="balance", needs="corpus.view_speaker"),
            route("import/<slug:slug>/", import_views.import_page, name="corpus_import", needs="corpus.add_clip"),
            route(
                "upload/<uuid:upload>/<int:file>/<int:piece>/",
                import_views.upload_piece,
                name="upload_piece",
                needs="corpus.add_clip",
            ),
            *super().get_urls(),
        ]

    def review_page(self, request: HttpRequest) -> HttpResponse:
        return page(request, "console/review.html", title=_("Review"), reasons=Reason.choices)


class ConsentInline(admin.TabularInline[Consent, Speaker]):
    model = Consent
    fields = readonly_fields = ("text", "language", "given_at")
    max_num = 0


@admin.register(Speaker)
class SpeakerAdmin(ReviewingAdmin):
    list_display = ["__str__", "split", "clip_count", "gender", "age_band", "region", "may_publish", "blocked"]
    list_filter = ["split", "gender", "age_band", "may_publish", "blocked"]
    search_fields = ["key__startswith"]
    sortable_by = ()
    fields = ["split", "clip_count", *TRAITS, "may_publish", "blocked"]
    inlines = [ConsentInline]
    actions = ["accept", "block", "unblock"]
    empty_hint = _("A speaker appears here when they give consent. Share a campaign's link.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Speaker]:
        own = Clip.objects.filter(speaker=OuterRef("pk")).values("speaker").annotate(count=Count("speaker"))
        return super().get_queryset(request).annotate(clip_total=Subquery(own.values("count")))  # type: ignore[no-any-return]

    @admin.display(description=_("clips"))
    def clip_count(self, speaker: Any) -> str:
        address = f"{reverse('admin:corpus_clip_changelist')}?speaker__id__exact={speaker.pk}"
        return format_html('<a href="{}">{}</a>', address, speaker.clip_total or 0)

    @admin.action(description=_("Accept all their pending clips"), permissions=["review"])
    def accept(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> None:
        waiting = Clip.objects.filter(speaker__in=speakers.values("pk"), review=Review.PENDING)
        self.decide(
            request, "Review: accept.", partial(decisions.decide, waiting, Review.ACCEPTED, reviewer_id=request.user.pk)
        )

    @admin.action(description=_("Block them and reject their clips"), permissions=["review"])
    def block(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> None:
        self.decide(request, "Review: block_speaker.", partial(decisions.block, speakers, reviewer_id=request.user.pk))

    @admin.action(description=_("Let them record again"), permissions=["review"])
    def unblock(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> None:
        online = set(Export.objects.online())
        count = decisions.unblock(Speaker.objects.filter(pk__in=speakers.values("pk")))
        said = _("Speakers who may record again: %(count)d. Their earlier clips stay rejected.") % {"count": count}
        self.message_user(request, " ".join([said, *recall.changes_since(online)]))
