"""Plain folders of background speech or noise."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from kws.audio import duration_s
from kws.errors import InputError
from kws.formats.shared.archives import is_archive
from kws.manifest import Recording, Segment, Source
from kws.spelling import Match, count_words, match, words_of

MIN_BACKGROUND_S = 15  # unlabelled audio that is shorter may be a take of the word

_AUDIO = {
    *(".3gp", ".aac", ".aif", ".aiff", ".amr", ".caf", ".flac", ".m4a", ".mka", ".mov", ".mp3", ".mp4", ".oga"),
    *(".ogg", ".opus", ".w64", ".wav", ".webm", ".wma"),
}
_NOT_AUDIO = {".csv", ".jpeg", ".jpg", ".json", ".jsonl", ".m3u", ".md", ".pdf", ".png", ".tsv", ".txt"}
# What systems and data sets put beside audio. Nobody expects it to be read, so it is not listed as left out.
_LITTER = re.compile(
    r"thumbs\.db|desktop\.ini|(licen[cs]e|readme|original(-\d+)?)(\.md|\.txt)?|sha256sums"
    r"|(skipped|speakers(-\d+)?)\.csv|synthetic\.txt|speaker-splits\.tsv|ctm|.*\.(ctm|textgrid)",
    re.IGNORECASE,
)
_NOISE_NAMES = {"noise", "noises", "шум", "шумы", "чуу"}
_BACKGROUND_NAMES = _NOISE_NAMES | {"background", "podcast", "podcasts", "radio", "music", "фон", "радио"}
_SPEECH_NAMES = {"speech", "речь"}


class UnlabelledError(InputError):
    """Audio without labels that may be takes of the wake word. As background, they would teach it to be ignored."""

    def __init__(self, path: Path, word: str, *, named_after_word: bool) -> None:
        self.path, self.word, self.named_after_word = path, word, named_after_word
        if named_after_word:
            cause, if_background = "is named after the word", "put it in a folder named background"
        else:
            cause, if_background = f"lasts under {MIN_BACKGROUND_S} s", "give its folder with --speech or --noise"
        super().__init__(
            f"{path} has no labels and {cause}, so it may be a take of «{word}». If it is, give its folder with "
            f"--takes. If it never holds the word, {if_background}."
        )


def entries(folder: Path, apart: Collection[Path] = ()) -> Iterator[Path]:
    """The folders and files in a folder, without litter and those `apart`, in a fixed order."""
    for path in map(folder.joinpath, sorted(os.listdir(folder))):  # noqa: PTH208  (names take far less memory)
        if path.name.lower().startswith((".", "__macosx")) or path in apart:
            continue
        if path.is_dir():
            if not folder.resolve().is_relative_to(path.resolve()):  # a link back up would never end
                yield path
        elif not _LITTER.fullmatch(path.name):
            yield path


def may_be_audio(path: Path) -> bool:
    """A file with an unknown suffix is tried, since a name says little about the content."""
    suffix = path.suffix.lower()
    if suffix in _AUDIO or suffix in _NOT_AUDIO or not path.is_file():
        return suffix in _AUDIO
    try:
        return duration_s(path, up_to_s=0.01) > 0
    except InputError:
        return False


def audio_files_below(folder: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder, with its files that are named as audio or as a ZIP or compressed archive."""
    found, inner = [], []
    for path in entries(folder):
        if path.is_dir():
            inner.append(path)
        elif path.suffix.lower() in _AUDIO or (is_archive(path) and path.suffix.lower() != ".tar"):
            found.append(path)
    yield folder, found
    for path in inner:
        yield from audio_files_below(path)


def is_short(path: Path) -> bool:
    """False for a file that cannot be read: whoever decodes it will name the cause."""
    try:
        return duration_s(path, up_to_s=MIN_BACKGROUND_S) < MIN_BACKGROUND_S
    except InputError:
        return False


def background_segment(path: Path, name: str, source: Source) -> Segment:
    return Segment(id=name, recording=Recording(name, path), speaker=name, source=source)


def unlabelled(path: Path, source: Source | None, word: str | None, *, root: Path) -> Segment:
    """`source` is what the user says the audio is, and `root` the file or folder that they gave."""
    if "_nohash_" in path.name.lower():
        raise InputError(f"{path} belongs to a Speech Commands set. Give the folder that holds its word folders.")
    name = path.relative_to(root.parent)
    if word:
        _refuse_takes(path, word, folders=name.parts[:-1] or (path.parent.name,), is_stated=source is not None)
    named_noise = not _NOISE_NAMES.isdisjoint(words_of(name.parent.as_posix()))
    return background_segment(path, name.as_posix(), source or (Source.NOISE if named_noise else Source.PODCAST))


def _refuse_takes(path: Path, word: str, *, folders: tuple[str, ...], is_stated: bool) -> None:
    """The nearest folder whose name says what the audio is decides. Without one, the audio's length does."""
    if not is_stated and _is_named_after(re.sub(r"[\W\d_]+$", "", path.stem), word):
        raise UnlabelledError(path, word, named_after_word=True)
    for name in reversed(folders):
        if _is_named_after(name, word):
            raise UnlabelledError(path, word, named_after_word=True)
        if _names_background(name):
            is_stated = is_stated or match(f"{name} {path.stem}", word) is Match.NO
            break
    if not is_stated and is_short(path):
        raise UnlabelledError(path, word, named_after_word=False)


def _is_named_after(name: str, word: str) -> bool:
    return match(name, word) is not Match.NO and count_words(name) <= count_words(word)


def _names_background(name: str) -> bool:
    """The name "speech" counts only alone: "Speech samples" may well be takes."""
    words = set(words_of(name))
    return bool(words & _BACKGROUND_NAMES) or (bool(words) and words <= _SPEECH_NAMES)
