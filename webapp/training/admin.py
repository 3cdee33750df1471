from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from webapp.training import pronunciation, views
from webapp.training.models import TrainedModel
from webapp.training.verdicts import explain
from webapp.web.admin_pages import ReadOnlyAdmin, route

_VIEW, _ADD, _PROMOTE = (f"training.{verb}_trainedmodel" for verb in ("view", "add", "promote"))
_EDIT_WORD = "campaigns.change_wakeword"


@admin.register(TrainedModel)
class TrainedModelAdmin(ReadOnlyAdmin[TrainedModel]):
    list_display = ["__str__", "is_live", "verdict", "created_at"]
    list_filter = ["wake_word"]
    list_select_related = ["wake_word"]
    empty_hint = _("Make a model with the button on the overview.")

    @admin.display(description=_("verdict"))
    def verdict(self, model: TrainedModel) -> str:
        return explain(model)[0]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not request.user.has_perm(_VIEW):
            raise PermissionDenied
        return views.report(request, get_object_or_404(TrainedModel, pk=int(object_id) if object_id.isdecimal() else 0))

    def get_urls(self) -> list[URLPattern]:
        return [
            route("retrain/<slug:slug>/", views.retrain, name="retrain", needs=_ADD),
            route("pronunciation/<slug:slug>/", pronunciation.pronunciation, name="pronunciation", needs=_EDIT_WORD),
            route(
                "pronunciation/<slug:slug>/<int:number>.wav",
                pronunciation.sample,
                name="pronunciation_sample",
                needs=_EDIT_WORD,
            ),
            route("synthesise/<slug:slug>/", views.synthesise, name="synthesise", needs="corpus.add_clip"),
            route("<int:pk>/live/", views.put_live, name="put_live", needs=_PROMOTE),
            route("<int:pk>/roll-back/", views.roll_back, name="roll_back", needs=_PROMOTE),
            route("<int:pk>/threshold/", views.choose_threshold, name="choose_threshold", needs=_PROMOTE),
            route("<int:pk>/model.onnx", views.download, name="model_download", needs=_VIEW),
            route("<int:pk>/clips.csv", views.clip_list, name="model_clips", needs=_VIEW),
            *super().get_urls(),
        ]
