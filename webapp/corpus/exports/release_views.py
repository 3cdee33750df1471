"""Published data sets, and the list of what has been withdrawn from them."""

import csv
from http import HTTPStatus

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from webapp.corpus.exports import card, recall
from webapp.corpus.models import Export, Removal
from webapp.jobs.models import JobState
from webapp.web.downloads import stored_file


def download(request: HttpRequest, export: Export, *, while_in: QuerySet[Export]) -> HttpResponseBase:
    """The download stops as soon as the export is no longer one of these."""
    return stored_file(
        request,
        export.file_name,
        content_type="application/x-tar",
        filename=f"{export.name}.tar",
        while_true=while_in.filter(pk=export.pk).exists,
    )


@require_safe
@never_cache
def releases(request: HttpRequest) -> HttpResponse:
    return _page(request)


@require_safe
@never_cache
def release(request: HttpRequest, slug: str, number: int) -> HttpResponseBase:
    export = get_object_or_404(Export, wake_word__slug=slug, release=number)
    if export.offline or not export.file_name:
        return _page(request, gone=export)
    return download(request, export, while_in=Export.objects.online())


def _page(request: HttpRequest, *, gone: Export | None = None) -> HttpResponse:
    published = Export.objects.exclude(release=None).select_related("wake_word")
    context = {
        "gone": gone,
        "releases": [(each, card.blocks(each)) for each in published.online().order_by("wake_word", "-release")],
        "recalled": recall.names(published.filter(file_name="")),
        "rebuilding": Export.objects.awaiting_rebuild().exclude(job__state__in=(JobState.FAILED, JobState.CANCELLED)),
    }
    return render(request, "releases.html", context, status=HTTPStatus.GONE if gone else HTTPStatus.OK)


@require_safe
def removals(request: HttpRequest) -> HttpResponse:
    response = HttpResponse(content_type="text/csv")
    table = csv.writer(response)
    table.writerow(["speaker", "clip", "date"])
    table.writerows(Removal.objects.order_by("pk").values_list("alias", "clip", "day"))
    return response
