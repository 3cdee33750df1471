"""What the overview must tell staff about retention and releases."""

from typing import Any

from django import template

from webapp.corpus.exports.contents import why_not_public
from webapp.corpus.models import Export
from webapp.jobs.models import JobState
from webapp.rights import retention

register = template.Library()


@register.inclusion_tag("console/rights_notices.html", takes_context=True)
def rights_notices(context: template.Context) -> dict[str, Any]:
    if not context["request"].user.has_perm("corpus.withdraw_speaker"):
        return {}
    offline = Export.objects.filter(offline=True).exclude(release=None).exclude(file_name="")
    return {
        "doubt": retention.doubt(),
        "offline": [(release, why_not_public(release)) for release in offline],
        "unbuilt": Export.objects.awaiting_rebuild().filter(job__state__in=(JobState.FAILED, JobState.CANCELLED)),
    }
