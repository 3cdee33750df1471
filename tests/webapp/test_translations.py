import html
import re
import shutil
import subprocess
import sys

import polib
import pytest

from tests.needs import ROOT, need_program
from webapp import settings as site_settings

# Names and units that are the same in every language.
LATIN = {
    "Akylai",
    "English",
    "JavaScript",
    "Chrome",
    "Safari",
    "Firefox",
    "ONNX",
    "WAV",
    "INT",
    "https",
    "http",
    "akylay",
}


def catalogue(language, root=ROOT):
    return polib.pofile(root / f"webapp/locale/{language}/LC_MESSAGES/django.po")


@pytest.mark.parametrize("language", ["ky", "ru"])
def test_every_string_is_translated_with_its_placeholders_and_compiled(language):
    def placeholders(text):
        return sorted(re.findall(r"%\(\w+\)[.\d]*\w|{[a-z]+}", text))

    def forms(entry):
        return list(entry.msgstr_plural.values()) or [entry.msgstr]

    def by_source(entries):
        return {(entry.msgctxt, entry.msgid): forms(entry) for entry in entries}

    entries = catalogue(language)
    assert [entry.msgid for entry in entries if not entry.translated()] == []
    pairs = [(entry.msgid_plural or entry.msgid, form) for entry in entries for form in forms(entry)]
    assert [source for source, form in pairs if placeholders(source) != placeholders(form)] == []
    compiled = polib.mofile(str(entries.fpath).replace(".po", ".mo"))
    assert by_source(compiled) == by_source(entries)


def test_the_catalogues_hold_every_string_in_the_source(tmp_path):
    need_program("xgettext")
    for folder in ("kws", "webapp", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    extract = "import django.conf, django.core.management as m; "
    extract += "django.conf.settings.configure(LOCALE_PATHS=['webapp/locale']); django.setup(); "
    subprocess.run(
        [sys.executable, "-c", f"{extract}m.call_command('makemessages', all=True, no_obsolete=True)"],
        cwd=tmp_path,
        check=True,
    )
    for language in ("ky", "ru"):
        assert {entry.msgid for entry in catalogue(language, tmp_path)} == {
            entry.msgid for entry in catalogue(language)
        }


@pytest.mark.parametrize("language", ["ky", "ru"])
@pytest.mark.parametrize("path", ["/", "/c/akylay/", "/demo/akylay/", "/mine/", "/releases/", "/nowhere/"])
def test_no_english_is_left_on_a_public_page(client, path, language):
    page = client.get(path, headers={"Accept-Language": language}).text
    markup = r'<[^>]*>|{\w+}|"\w+":'  # tags, placeholders, and the keys of JSON
    shown = html.unescape(re.sub(markup, " ", page)) + " ".join(re.findall(r'aria-label="([^"]*)"', page))
    assert set(re.findall(r"[A-Za-z]{3,}", shown)) <= LATIN


def test_errors_come_in_the_visitors_language_and_kyrgyz_is_the_default(client, settings):
    settings.LANGUAGE_CODE = site_settings.LANGUAGE_CODE  # the fixtures make it English
    assert client.get("/api/mine", headers={"Accept-Language": "ru"}).json()["message"].startswith("В коде 25 цифр")
    assert '<html lang="ky">' in client.get("/", headers={"Accept-Language": "de"}).text
