"""Which engines speak, and which split each of their voices belongs to."""

from collections import Counter
from collections.abc import Sequence

from kws.errors import InputError
from kws.manifest import Split
from kws.progress import Progress, Report, gettext_noop, portion
from kws.splits import arrival_order, choose_split
from kws.training.synthesis.engine import Engine
from kws.training.synthesis.formant import Espeak
from kws.training.synthesis.kokoro import Kokoro
from kws.training.synthesis.piper import Piper
from kws.training.synthesis.programs import Flite, RHVoice

ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (Espeak, Flite, RHVoice, Piper, Kokoro)}


def installed_engines() -> list[str]:
    """Empty without eSpeak NG, which gives every engine its pronunciations."""
    return [name for name, engine in ENGINES.items() if Espeak.is_installed() and engine.is_installed()]


def open_engines(names: Sequence[str] | None, language: str, report: Report) -> list[Engine]:
    """The engines asked for; or else all that are installed, speak the language and can be downloaded."""
    for name in (Espeak.name, *(names or ())):
        if name not in ENGINES:
            raise InputError(f"There is no engine {name!r}; choose from {', '.join(ENGINES)}.")
        if not ENGINES[name].is_installed():
            raise InputError(f"Synthesis needs {ENGINES[name].needs}.")
    engines, opened = [ENGINES[name]() for name in dict.fromkeys(names or installed_engines())], []
    if names and (mute := [engine.name for engine in engines if not engine.voices(language)]):
        raise InputError(f"{', '.join(mute)} has no voice for the language {language!r}.")
    for index, engine in enumerate(engine for engine in engines if engine.voices(language)):
        share = portion(report, index / len(engines), (index + 1) / len(engines))
        try:
            engine.load(share)
            opened.append(engine)
        except InputError as error:
            if names:
                raise
            share(Progress(gettext_noop("Downloading voices"), 1, note=f"{error} Going on without {engine.name}."))
    return opened


def split_voices(voices: Sequence[str]) -> dict[str, Split]:
    """The same for every word and seed."""
    splits: dict[str, Split] = {}
    for voice in sorted(voices, key=arrival_order):
        splits[voice] = choose_split(Counter(splits.values()))
    return splits
