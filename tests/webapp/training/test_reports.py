"""A model's report in the console."""

import html
import re
from dataclasses import replace

from tests.hearings import hearing
from tests.webapp.releases import record
from tests.webapp.trained import add_model
from webapp.training.reports import keep_worst_errors


def test_a_worst_error_leads_to_the_buttons_that_reject_it_and_back(word, volunteer, organiser):
    person, model = volunteer(), add_model(word)
    missed, heard = record(person), record(person)
    keep_worst_errors(
        model, replace(hearing((1,), takes=2), positive_ids=(str(missed.pk), str(heard.pk)), negative_ids=("0",) * 50)
    )
    report = f"/admin/training/trainedmodel/{model.pk}/change/"
    [link] = re.findall(r'<li><span><a href="([^"]+)"', organiser.get(report).text)
    page = organiser.get(html.unescape(link)).text
    action, back = re.search(r'action="([^"]+/decide/)".*?name="next" value="([^"]*)"', page, re.DOTALL).groups()
    assert 'name="decision" value="cut_off"' in page
    assert organiser.post(action, {"next": back, "decision": "cut_off"}).url == report
    assert list(word.clips.order_by("pk").values_list("review", "reason")) == [
        ("rejected", "cut_off"),
        ("accepted", ""),
    ]
