"""The split balance page."""

import codecs
import csv

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import WakeWord
from webapp.corpus.balance import findings
from webapp.corpus.balance.clip_counts import ClipCounts
from webapp.corpus.balance.tables import Balance, csv_rows
from webapp.corpus.choices import SPLITS
from webapp.web.admin_pages import page


def balance(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    clip_counts = ClipCounts(word)
    counted = Balance(word, clip_counts)
    if "csv" in request.GET:
        for table in counted.tables():
            if table.name == request.GET["csv"]:
                response = HttpResponse(codecs.BOM_UTF8, content_type="text/csv")  # Excel needs it to see UTF-8
                response["Content-Disposition"] = f'attachment; filename="{word.slug}-{table.name}.csv"'
                csv.writer(response).writerows(csv_rows(table))
                return response
        raise Http404
    found = findings.find(word, clip_counts)
    return page(
        request,
        "console/balance.html",
        title=_("Speaker split balance: «%(word)s»") % {"word": word},
        findings=found,
        leaks=any(finding.urgency == findings.Urgency.LEAK for finding in found),
        splits=SPLITS,
        overall=list(zip(SPLITS.values(), counted.overall.figures, strict=True)),
        tables=counted.tables(),
    )
