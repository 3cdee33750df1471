"""What is said in the speech that a trunk learns from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kws.audio import SAMPLE_RATE
from kws.errors import InputError
from kws.formats.shared.tables import read_lines
from kws.training.data.audio_cache import Span
from kws.training.phonetics import espeak
from kws.training.phonetics.phones import phones_of

_COLUMNS = ["file", "start_s", "end_s", "language", "text"]
_IPA = "ipa"  # in place of a language, for a text that is a pronunciation already


@dataclass(frozen=True, slots=True)
class Transcript:
    span: Span
    phones: list[str]


def read_transcripts(table: Path, files: Mapping[Path, Span]) -> list[Transcript]:
    """The rows whose file is among `files` and whose language eSpeak NG knows. A row names the end of a file's path."""
    spans = {Path(*path.parts[-depth:]): span for path, span in files.items() for depth in range(1, len(path.parts))}
    (_, header), *rows = list(read_lines(table)) or [(0, "")]
    if [name.strip().lower() for name in header.split("\t")] != _COLUMNS:
        raise InputError(f"{table} must begin with these columns, separated by tabs: {', '.join(_COLUMNS)}.")
    found = []
    for number, row in rows:
        try:
            file, start_s, end_s, language, text = row.split("\t")
            start = round(float(start_s or 0) * SAMPLE_RATE)
            end = round(float(end_s) * SAMPLE_RATE) if end_s else None
        except (ValueError, OverflowError) as error:
            raise InputError(f"{table}, line {number}: expected five columns, with times in seconds.") from error
        if (span := spans.get(Path(file))) and (language == _IPA or espeak.known_language(language)):
            ipa = text if language == _IPA else espeak.transcribe(text, language)
            found.append(Transcript(span.part(start, (end or span.length) - start), phones_of(ipa)))
    return found
