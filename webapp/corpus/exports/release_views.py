"""Published data sets, and the list of what has been withdrawn from them."""

import csv

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from webapp.corpus.models import Export, Removal
from webapp.web.downloads import stored_file


def download(request: HttpRequest, export: Export) -> HttpResponseBase:
    return stored_file(request, export.file_name, content_type="application/x-tar", filename=f"{export.name}.tar")


@require_safe
def releases(request: HttpRequest) -> HttpResponse:
    published = Export.objects.exclude(release=None).select_related("wake_word")
    return render(request, "releases.html", {"releases": published})


@require_safe
def release(request: HttpRequest, slug: str, number: int) -> HttpResponseBase:
    export = get_object_or_404(Export, wake_word__slug=slug, release=number)
    if not export.file_name:
        return render(request, "releases.html", {"releases": [export]}, status=410)
    return download(request, export)


@require_safe
def removals(request: HttpRequest) -> HttpResponse:
    response = HttpResponse(content_type="text/csv")
    table = csv.writer(response)
    table.writerow(["speaker", "clip", "date"])
    table.writerows(Removal.objects.order_by("pk").values_list("alias", "clip", "day"))
    return response
