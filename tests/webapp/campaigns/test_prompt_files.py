import io

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from webapp.campaigns.models import Campaign
from webapp.campaigns.prompt_files import read_prompts

EXPECTED = [("Алтынай", "confusable"), ("чай", "confusable"), ("Кел, чай ич", "base_neg")]
LIST = "Алтынай\nчай\nКел, чай ич\n"


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


FILES = [
    ("a.txt", LIST.encode()),
    ("a.TXT", LIST.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
    ("a.txt", LIST.encode("utf-16")),
    ("a.txt", LIST.encode("cp1251")),
    ("a.csv", 'Алтынай\nчай\n"Кел, чай ич"'.encode()),
    ("a.csv", 'text,kind\nАлтынай,confusable\nчай,\n"Кел,\nчай ич",sentence'.encode()),
    ("a.csv", "Список;;\n;;\n№;Тип;ТЕКСТ\n1;похожее слово;Алтынай\n2;;чай\n3;;Кел, чай ич\n;;\n".encode("cp1251")),
    ("a.csv", f"Слова\n{LIST}".encode("cp1251")),
    ("a.tsv", "Алтынай\tConfusable\n чай \t\nКел, чай ич\tsentence".encode()),
    ("a.xlsx", workbook([["Prompts for March"], [], [None, "Text", "Notes"], *([None, t, 1] for t, _ in EXPECTED)])),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=range(len(FILES)))
def test_a_list_reads_the_same_however_it_was_saved(name, content):
    assert [(row.text, row.source) for row in read_prompts(content, name)] == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "no prompts"),
        (b"PK\x03\x04broken", "not text"),
        ("чай;май\nлайк;сай".encode(), "several columns"),
        ("text,kind\nчай,verb".encode(), "Row 2: the kind «verb»"),
        (b"ok\n" + b"x" * 200, "Row 2 is not plain text"),
        (b"a\n" * 6000, "more than 5000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_understood_names_the_cause(content, cause):
    with pytest.raises(ValidationError, match=cause):
        read_prompts(content, "a.csv")


def test_one_form_makes_the_word_the_campaign_its_prompts_and_a_trial_consent(organiser):
    fields = {"word": "Hey Kubat", "language": "en", "title": "Kubat", "slug": "kubat", "target_speakers": 5}
    prompts = {"typed_prompts": "hey cube\nHEY KUBAT!\nчай", "prompt_file": SimpleUploadedFile("a.txt", LIST.encode())}
    response = organiser.post("/admin/campaigns/campaign/add/", fields | prompts | {"target_clips": 9}, follow=True)
    assert "Prompts added: 4. Left out, as repeats or for holding the wake word: 2." in response.text
    campaign = Campaign.objects.get(slug="kubat")
    assert (campaign.wake_word.slug, campaign.consent_text.confirmed) == ("hey-kubat", False)
    organiser.post("/admin/campaigns/campaign/add/", fields | {"word": "hey kubat", "slug": "two", "target_clips": 9})
    assert campaign.wake_word.campaigns.count() == 2


def test_a_wake_word_loses_its_quotes_and_can_be_corrected_until_someone_consents(organiser, volunteer):
    fields = {"word": " «Жарык  жылдыс».", "title": "a", "slug": "a", "target_speakers": 5, "target_clips": 9}
    assert "Kyrgyz is ky" in organiser.post("/admin/campaigns/campaign/add/", fields | {"language": "kg"}).text
    organiser.post("/admin/campaigns/campaign/add/", fields | {"language": "ky"})
    word = Campaign.objects.get(slug="a").wake_word
    assert word.text == "Жарык жылдыс"
    assert "Add similar words and sentences" in organiser.get("/admin/").text

    def rename(text):
        settings = {"text": text, "language": "ky", "retrain_after_clips": 0}
        organiser.post(f"/admin/campaigns/wakeword/{word.pk}/change/", settings)
        word.refresh_from_db()
        return word.text

    assert rename("Жарык жылдыз") == "Жарык жылдыз"
    volunteer(campaign="a")
    assert (rename("Жарык ай"), rename("Жарык Жылдыз")) == ("Жарык жылдыз", "Жарык Жылдыз")
