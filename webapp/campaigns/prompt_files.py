"""Prompts from a text, CSV or Excel file: one to a row, with an optional header and an optional column for the kind."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from kws.manifest import Source
from kws.spelling import Match, count_words, match, words_of
from webapp.campaigns.models import MAX_CONFUSABLE_WORDS, Campaign, Prompt
from webapp.campaigns.spreadsheets import MAX_COLUMNS, Cells, read_sheets

_Rows: TypeAlias = list[tuple[int, list[str]]]  # those that hold words, with their numbers

MAX_PROMPTS = 500
_MAX_UNSPACED_LETTERS = 5  # of a similar word in a script such as Chinese
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TEXT_HEADERS = {"text", "prompt", "prompts", "word", "words", "phrase", "текст", "слово", "слова", "фраза", "сөз"}
_KIND_HEADERS = {"kind", "type", "source", "тип", "вид", "түрү"}
_KINDS = {
    **dict.fromkeys(["confusable", "similar", "similar word", "похожее слово", "окшош сөз"], Source.CONFUSABLE),
    **dict.fromkeys(["base neg", "sentence", "other speech", "другая речь", "башка кеп"], Source.BASE_NEG),
}


@dataclass(frozen=True, slots=True)
class PromptRow:
    text: str
    source: Source


def read_prompts(content: bytes, filename: str) -> list[PromptRow]:
    sheets = read_sheets(content, filename, lone_headers=_TEXT_HEADERS)
    text_column, kind_column, rows = _find_columns(_sheet_of_prompts(sheets))
    prompts = []
    for number, row in rows:
        text, kind = ("".join(row[column : column + 1]) for column in (text_column, kind_column))
        if words_of(text):
            prompts.append(_prompt(number, unicodedata.normalize("NFC", text), kind))
    if all(_key(prompt.text) in {*_KINDS, *_KIND_HEADERS} for prompt in prompts):  # none, or just the column of kinds
        raise ValidationError(_("The file holds no prompts."))
    return prompts


def add_prompts(campaign: Campaign, rows: Iterable[PromptRow]) -> int:
    """Add the prompts that are new and cannot be the wake word, and return their number."""
    known = {tuple(words_of(prompt.text)) for prompt in campaign.prompts.all()}
    new = []
    for row in rows:
        if (key := tuple(words_of(row.text))) not in known and match(row.text, campaign.wake_word.text) is Match.NO:
            known.add(key)
            new.append(Prompt(campaign=campaign, text=row.text, source=row.source))
    return len(Prompt.objects.bulk_create(new))


def guess_source(text: str) -> Source:
    is_short = len(words_of(text)) <= MAX_CONFUSABLE_WORDS and count_words(text) <= _MAX_UNSPACED_LETTERS
    return Source.CONFUSABLE if is_short else Source.BASE_NEG


def _key(cell: str) -> str:
    return " ".join(words_of(cell))


def _prompt(number: int, text: str, kind: str) -> PromptRow:
    if len(text) > (limit := Prompt._meta.get_field("text").max_length or 0) or _CONTROL_CHARACTER.search(text):
        message = _("Row %(row)d is not plain text of at most %(limit)d characters.")
        raise ValidationError(message % {"row": number, "limit": limit})
    if kind and _key(kind) not in _KINDS:
        message = _("Row %(row)d: the kind «%(kind)s» is unknown. Write confusable or sentence, or leave it empty.")
        raise ValidationError(message % {"row": number, "kind": kind[:40]})
    return PromptRow(text, _KINDS[_key(kind)] if kind else guess_source(text))


def _sheet_of_prompts(sheets: dict[str, Cells]) -> _Rows:
    """The longest sheet, if the others are plainly a cover or notes."""
    filled = {name: rows for name, cells in sheets.items() if (rows := _filled_rows(cells))}
    longest, *others = sorted(filled.values(), key=len, reverse=True) or [[]]
    has_header = _header_index(longest) is not None
    if all((has_header and _header_index(rows) is None) or len(rows) == 1 < len(longest) for rows in others):
        return longest
    message = _("The workbook has several sheets: %(names)s. Delete those that are not prompts, or give one at a time.")
    raise ValidationError(message % {"names": ", ".join(f"«{name}»" for name in filled)})


def _filled_rows(cells: Cells) -> _Rows:
    return [(number, row) for number, row in enumerate(cells, 1) if any(words_of(cell) for cell in row if cell)]


def _header_index(rows: _Rows) -> int | None:
    numbers = [number for number, _row in rows]
    for index, (number, row) in enumerate(rows[:10]):
        # Lower down in a plain list, «слово» is a prompt like any other, unless it opens a block under a title.
        opens_block = number - 1 not in numbers and number + 1 in numbers
        if _column(row, _TEXT_HEADERS) < MAX_COLUMNS and (index == 0 or opens_block or sum(map(bool, row)) > 1):
            return index
    return None


def _column(header: list[str], names: set[str]) -> int:
    """The index of the column with one of these names, or `MAX_COLUMNS` if there is none."""
    return next((column for column, cell in enumerate(header) if _key(cell) in names), MAX_COLUMNS)


def _find_columns(rows: _Rows) -> tuple[int, int, _Rows]:
    """The columns of the text and of the kind, and the rows below the header."""
    if (index := _header_index(rows)) is not None:
        header = rows[index][1]
        below = [(number, row) for number, row in rows[index + 1 :] if row != header]
        return _column(header, _TEXT_HEADERS), _column(header, _KIND_HEADERS), below
    filled = sorted({column for _number, row in rows for column, cell in enumerate(row) if cell}) or [0]
    if all(_key(cell) in _KINDS for _number, row in rows for cell in row[filled[0] + 1 :] if cell):
        return filled[0], [*filled, MAX_COLUMNS][1], rows
    raise ValidationError(_("The file has several columns. Write «text» above the one that holds the prompts."))
