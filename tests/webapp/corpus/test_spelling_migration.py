from importlib import import_module

from django.apps import apps

from webapp.campaigns.models import WakeWord
from webapp.corpus.models import Clip, Speaker

relabel = import_module("webapp.corpus.migrations.0006_compare_spellings_anew").relabel

# The word and a text; the label and source that the first release stored; and the label, source and review now.
CASES = [
    ("मीरा", "मीरा", ("म र", "positive"), ("मीरा", "positive", "accepted")),
    ("मीरा", "मेरा", ("म र", "positive"), ("मेरा", "base_neg", "accepted")),
    ("Işık", "IŞIK", ("işik", "base_neg"), ("ışık", "positive", "accepted")),
    ("Işık", "isik", ("isik", "base_neg"), ("isik", "base_neg", "pending")),
    ("Işık", "aşık", ("aşık", "confusable"), ("aşık", "confusable", "accepted")),
    ("小台灯", "打开小台灯吧", ("打开小台灯吧", "base_neg"), ("打开小台灯吧", "positive", "accepted")),
]


def test_stored_labels_follow_the_new_comparison_and_a_doubtful_negative_waits_for_review():
    speaker, clips = Speaker.objects.create(key="k", split="train"), []
    for text_of_word, text, (label, source), _ in CASES:
        word = WakeWord.objects.get_or_create(text=text_of_word, slug=text_of_word.encode().hex())[0]
        fields = {"kind": "imported", "split": "train", "review": "accepted", "duration_s": 1, "speaker": speaker}
        clips.append(word.clips.create(text=text, label=label, source=source, origin=word.origins.create(), **fields))
    campaign = WakeWord.objects.get(text="Işık").campaigns.create(slug="tr")
    for text in ("IŞIK", "aşık"):
        campaign.prompts.create(text=text)
    relabel(apps, None)
    assert list(Clip.objects.order_by("pk").values_list("label", "source", "review")) == [case[-1] for case in CASES]
    assert [prompt.text for prompt in campaign.prompts.all()] == ["aşık"]
