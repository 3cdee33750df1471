from typing import Any

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from webapp.corpus.balance import views as balance_views
from webapp.corpus.balance.tables import TRAITS
from webapp.corpus.choices import FAULTS, Reason, Review
from webapp.corpus.exports import admin as export_admin  # noqa: F401  (it registers itself)
from webapp.corpus.imports import views as import_views
from webapp.corpus.models import Clip, Consent, Speaker
from webapp.corpus.review import decisions
from webapp.corpus.review import views as review_views
from webapp.web.admin_pages import ReadOnlyAdmin, page, route

_REVIEW = "corpus.review_clip"


def player(clip_id: int, *, start_s: float = 0) -> str:
    address = f"{reverse('admin:clip_audio', args=[clip_id])}#t={start_s:.1f}"
    return format_html('<audio controls preload="none" src="{}"></audio>', address)


class ReviewingAdmin(ReadOnlyAdmin[Any]):
    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(_REVIEW)

    def report(self, request: HttpRequest, changed: list[decisions.Earlier], history: str) -> None:
        """Say how many clips a decision changed, and note it in the history of the first thousand."""
        for_history = Clip.objects.filter(pk__in=[was.pk for was in changed[:1000]])
        LogEntry.objects.log_actions(request.user.pk or 0, for_history, CHANGE, history)
        self.message_user(request, _("Clips changed: %(count)d.") % {"count": len(changed)})


@admin.register(Clip)
class ClipAdmin(ReviewingAdmin):
    list_display = ["said", "listen", "source", "split", "speaker_link", "review", "checks"]
    list_filter = ["review", "split", "source", "kind", "wake_word"]
    list_select_related = ["speaker"]
    sortable_by = ()
    actions = ["accept", "reject"]
    empty_hint = _("Share a campaign's link, or add audio from the overview.")
    fields = [
        *("listen", "text", "source", "manner", "wake_word", "speaker", "split", "kind", "consent", "origin", "day"),
        *("review", "reason", "checks", "duration_s", "word_start_s", "word_end_s", "level_dbfs", "snr_db", "score"),
    ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        by_trait = lookup in {f"speaker__{trait}__exact" for trait in (*TRAITS, "may_publish")}
        return by_trait or super().lookup_allowed(lookup, value, request)

    @admin.display(description=_("text"))
    def said(self, clip: Clip) -> str:
        return clip.text[:60] or f"{clip.duration_s:.0f} s"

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
        self.report(request, decisions.decide(clips, Review.ACCEPTED, reviewer_id=request.user.pk), "Review: accept.")

    @admin.action(description=_("Reject the selected clips"), permissions=["review"])
    def reject(self, request: HttpRequest, clips: QuerySet[Clip]) -> None:
        changed = decisions.decide(clips, Review.REJECTED, reviewer_id=request.user.pk, reason=Reason.OTHER)
        self.report(request, changed, "Review: reject.")

    def get_urls(self) -> list[URLPattern]:
        return [
            route("<int:pk>/audio/", review_views.audio, name="clip_audio", needs=None),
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
    fields = ["split", "clip_count", *TRAITS, "first_language", "may_publish", "blocked"]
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
        self.report(request, decisions.decide(waiting, Review.ACCEPTED, reviewer_id=request.user.pk), "Review: accept.")

    @admin.action(description=_("Block them and reject their clips"), permissions=["review"])
    def block(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> None:
        self.report(request, decisions.block(speakers, reviewer_id=request.user.pk), "Review: block_speaker.")

    @admin.action(description=_("Let them record again"), permissions=["review"])
    def unblock(self, request: HttpRequest, speakers: QuerySet[Speaker]) -> None:
        speakers.update(blocked=False)
