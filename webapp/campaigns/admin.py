from typing import Any

import segno
from django.contrib import admin, messages
from django.db import models
from django.forms import ModelForm, Textarea
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from kws.spelling import Match, match
from webapp.campaigns import consent
from webapp.campaigns.forms import CampaignForm, ConsentTextForm, NewCampaignForm, WakeWordForm
from webapp.campaigns.links import keep_former_link
from webapp.campaigns.models import Campaign, ConsentText, Prompt, WakeWord
from webapp.campaigns.prompt_files import add_prompts
from webapp.web.admin_pages import ConsoleAdmin, page, route


def _consent_form_url(campaign: Campaign) -> str:
    return f"{reverse('admin:campaigns_consenttext_add')}?campaign={campaign.pk}"


@admin.register(WakeWord)
class WakeWordAdmin(ConsoleAdmin[WakeWord]):
    form = WakeWordForm
    list_display = ["text", "language", "retrain_after_clips"]
    empty_hint = _("Create a campaign: its wake word is made with it.")


class PromptInline(admin.TabularInline[Prompt, Campaign]):
    model = Prompt
    extra = 0
    fields = ["text", "source", "how_often"]
    readonly_fields = ["how_often"]

    @admin.display(description=_("how often it is asked"))
    def how_often(self, prompt: Prompt) -> str:
        return f"×{prompt.weight:.1f}"


@admin.register(Campaign)
class CampaignAdmin(ConsoleAdmin[Campaign]):
    list_display = ["title", "wake_word", "link", "opens_on", "closes_on"]
    list_select_related = ["wake_word"]
    empty_hint = _("Create a campaign to get a link for volunteers.")
    prepopulated_fields = {"slug": ["title"]}
    _common = ("title", "slug", "target_speakers", "target_clips", "opens_on", "closes_on")

    def get_form(
        self, request: HttpRequest, obj: Campaign | None = None, change: bool = False, **kwargs: Any
    ) -> type[ModelForm[Campaign]]:
        return super().get_form(request, obj, change, **kwargs | {"form": CampaignForm if obj else NewCampaignForm})

    def get_fields(self, request: HttpRequest, obj: Campaign | None = None) -> list[Any]:
        first = ["wake_word", "sharing", "consent_link"] if obj else ["word", "language"]
        return [*first, *self._common, "typed_prompts", "prompt_file"]

    def get_readonly_fields(self, request: HttpRequest, obj: Campaign | None = None) -> list[str]:
        return ["wake_word", "sharing", "consent_link"] if obj else []

    def get_inlines(self, request: HttpRequest, obj: Campaign | None) -> list[Any]:
        return [PromptInline] if obj else []

    @admin.display(description=_("link"))
    def sharing(self, campaign: Campaign) -> str:
        poster = reverse("admin:campaign_poster", args=[campaign.pk])
        return format_html('<a href="{0}">{0}</a> · <a href="{1}">{2}</a>', campaign.link, poster, _("QR code"))

    @admin.display(description=_("consent text"))
    def consent_link(self, campaign: Campaign) -> str:
        return format_html('<a href="{}">{}</a>', _consent_form_url(campaign), _("Read or correct it"))

    @admin.display(description=_("link"))
    def link(self, campaign: Campaign) -> str:
        return campaign.link

    def save_model(self, request: HttpRequest, obj: Campaign, form: Any, change: bool) -> None:
        if not change:
            obj.wake_word.save()
        obj.save()
        if not change:
            consent.publish_trial_text(obj)
        elif "slug" in form.changed_data:
            keep_former_link(obj, form.initial["slug"])
            self.message_user(request, _("The campaign has a new link. The old one, and its QR code, keep working."))

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if rows := form.new_prompts:
            added = add_prompts(form.instance, rows)
            message = _("Prompts added: %(added)d. Left out, as repeats or for holding the wake word: %(left)d.")
            self.message_user(request, message % {"added": added, "left": len(rows) - added})
            word = form.instance.wake_word.text
            if doubtful := [f"«{row.text}»" for row in rows if match(row.text, word) is Match.MAYBE]:
                message = _(
                    "These may be the wake word typed another way, and are left out: %(prompts)s. "
                    "If one sounds different, add it to the campaign's list of prompts as a similar word."
                )
                self.message_user(request, message % {"prompts": ", ".join(doubtful)}, messages.WARNING)

    def response_add(self, request: HttpRequest, obj: Campaign, post_url_continue: str | None = None) -> HttpResponse:
        self.message_user(request, _("The campaign is made. Now check what volunteers will agree to."))
        return redirect(_consent_form_url(obj))

    def get_urls(self) -> list[URLPattern]:
        poster = route("<int:pk>/poster/", self.poster, name="campaign_poster", needs="campaigns.view_campaign")
        return [poster, *super().get_urls()]

    def poster(self, request: HttpRequest, pk: int) -> HttpResponse:
        campaign = get_object_or_404(Campaign, pk=pk)
        code = segno.make(campaign.link, error="m").svg_inline(omitsize=True, light="#fff")
        return page(request, "console/poster.html", title=_("QR code"), campaign=campaign, code=code)


@admin.register(ConsentText)
class ConsentTextAdmin(ConsoleAdmin[ConsentText]):
    form = ConsentTextForm
    list_display = ["__str__", "operator", "confirmed", "published_at"]
    list_select_related = ["campaign"]
    formfield_overrides = {models.TextField: {"widget": Textarea({"rows": 10, "class": "vLargeTextField"})}}
    _copied = ("operator", "contact", "retention_months", "wording_ky", "wording_ru", "wording_en", "confirmed")
    fieldsets = [
        (
            None,
            {
                "fields": ["campaign", *_copied],
                "description": _(
                    "Saving publishes a new version: it cannot be edited, and volunteers are asked again. "
                    "The names in curly brackets are filled in from the fields above the texts. "
                    "The suggested Kyrgyz and Russian are model-written and not yet reviewed by a native speaker."
                ),
            },
        )
    ]

    def has_change_permission(self, request: HttpRequest, obj: ConsentText | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: ConsentText | None = None) -> bool:
        # Only together with a campaign that nobody has consented to.
        resolved = request.resolver_match
        return resolved is not None and (resolved.url_name or "").startswith("campaigns_campaign_")

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        asked = request.GET.get("campaign", "")
        campaign = Campaign.objects.filter(**{"pk": asked} if asked.isdecimal() else {}).last()
        if campaign is None:
            return consent.default_wordings()
        text = campaign.consent_text
        return {"campaign": campaign.pk, **{name: getattr(text, name) for name in self._copied}}

    def save_model(self, request: HttpRequest, obj: ConsentText, form: Any, change: bool) -> None:
        consent.publish(obj)
        if not obj.confirmed:
            trial = _("The wording is not ticked as checked, so volunteers see that this campaign is a trial.")
            self.message_user(request, trial, messages.WARNING)

    def response_post_save_add(self, request: HttpRequest, obj: ConsentText) -> Any:
        return redirect("admin:index")
