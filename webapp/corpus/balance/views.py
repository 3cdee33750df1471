"""The split balance page."""

import codecs
import csv

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from webapp.campaigns.models import WakeWord
from webapp.corpus.balance import findings, summary
from webapp.corpus.balance.clip_counts import ClipCounts
from webapp.corpus.balance.findings import Urgency
from webapp.corpus.balance.tables import Balance, csv_rows
from webapp.corpus.choices import SPLITS
from webapp.web.admin_pages import page


def balance(request: HttpRequest, slug: str) -> HttpResponse:
    word = get_object_or_404(WakeWord, slug=slug)
    clip_counts = ClipCounts(word)
    tables = Balance(word, clip_counts).tables()
    if "csv" in request.GET:
        for table in tables:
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
        leaks=any(finding.urgency is Urgency.LEAK for finding in found),
        urgent=[finding for finding in found if finding.urgency is not Urgency.ADVICE],
        advice=[finding for finding in found if finding.urgency is Urgency.ADVICE],
        needed=summary.volunteers_needed(clip_counts),
        to_recruit=list(summary.groups_to_recruit(clip_counts)),
        bars=summary.bars(clip_counts),
        splits=SPLITS,
        tables=tables,
    )
