import io
import tracemalloc
import unicodedata
import zipfile

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from django.utils import translation

from webapp.campaigns.prompt_files import read_prompts

EXPECTED = [("Алтынай", "confusable"), ("чай", "confusable"), ("Кел, чай ич", "base_neg")]
LIST = "Алтынай\nчай\nКел, чай ич\n"
COLUMN = [[text] for text, _ in EXPECTED]
COVER = [["Prompts for March"], ["Written by the team"]]


@pytest.fixture(autouse=True)
def campaign():
    """These tests need no site, only its messages in English."""
    with translation.override("en"):
        yield


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet {number}")
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


FILES = [
    ("a.txt", LIST.encode()),
    ("a.TXT", LIST.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
    ("a.txt", LIST.encode("utf-16")),
    ("a.txt", unicodedata.normalize("NFD", LIST).encode()),
    ("a.txt", LIST.encode("cp1251")),
    ("a.csv", 'Алтынай\nчай\n"Кел, чай ич"'.encode()),
    ("a.csv", 'text,kind\nАлтынай,confusable\nчай,\n"Кел,\nчай ич",sentence'.encode()),
    ("a.csv", "Список;;\n;;\n№;Тип;ТЕКСТ\n1;похожее слово;Алтынай\n2;;чай\n3;;Кел, чай ич\n;;\n".encode("cp1251")),
    ("a.csv", f"Слова\n{LIST}".encode("cp1251")),
    ("a.tsv", "Алтынай\tConfusable\n чай \t\nКел, чай ич\tsentence".encode()),
    ("a.xlsx", workbook([["Prompts for March"], [], [None, "Text", "Notes"], *([None, t, 1] for t, _ in EXPECTED)])),
    ("a.xlsx", workbook(COVER, [["text"], *COLUMN])),
    ("a.xlsx", workbook(COVER[:1], COLUMN, [])),
    ("a.txt", f"Prompts for March\n\ntext\n{LIST}".encode()),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=range(len(FILES)))
def test_a_list_reads_the_same_however_it_was_saved(name, content):
    assert [(row.text, row.source) for row in read_prompts(content, name)] == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "no prompts"),
        (b"kind\nconfusable\nsentence", "no prompts"),
        (b"ok\n\x1b[32mgreen", "Row 2 is not plain text"),
        (b"PK\x03\x04broken", "not text"),
        ("чай;май\nлайк;сай".encode(), "several columns"),
        ("text,kind\nчай,verb".encode(), "Row 2: the kind «verb»"),
        (b"ok\n" + b"x" * 200, "Row 2 is not plain text"),
        (b"a\n" * 6000, "more than 5000 rows"),
        (workbook(COVER, COLUMN), "several sheets: «Sheet 1», «Sheet 2»"),
        (workbook(*[[]] * 21), "too many cells or sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_understood_names_the_cause(content, cause):
    with pytest.raises(ValidationError, match=cause):
        read_prompts(content, "a.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("hey 👩‍💻", "utf-8"),
        ("чай\nүй-бүлө 👨‍👩‍👧", "utf-8"),
        ("hey\n小台灯", "utf-8"),
        ("ışık\naşık\nkaşık", "cp1254"),
        ("Işık", "cp1254"),
        ("ылай\nакыл", "cp1251"),
        ("чай", "cp1251"),
        ("schön\nGrüße aus Köln", "cp1252"),
        ("استقلال\nمرحبا بكم", "cp1256"),
        ("PK is a name", "ascii"),
    ],
)
def test_a_short_list_keeps_its_letters(text, encoding):
    assert [row.text for row in read_prompts(text.encode(encoding), "a.txt")] == text.split("\n")


def test_a_small_workbook_with_one_huge_row_is_refused_before_it_takes_much_memory():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(COLUMN))) as plain,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as huge,
    ):
        for name in plain.namelist():
            huge.writestr(name, plain.read(name).replace(b"</row>", b"<c/>" * 4_500_000 + b"</row>", 1))
    assert len(file.getvalue()) < 30_000
    tracemalloc.start()
    try:
        with pytest.raises(ValidationError, match="too many cells"):
            read_prompts(file.getvalue(), "a.xlsx")
        assert tracemalloc.get_traced_memory()[1] < 80 << 20
    finally:
        tracemalloc.stop()
