"""A microphone, through PortAudio."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from kws.audio import SAMPLE_RATE, Samples
from kws.devices.pcm import PcmConverter, PcmFormat
from kws.errors import InputError

_CHUNK_S = 0.08
_LIST_ADVICE = "`kws listen --list-devices` shows those that can record."


def list_microphones() -> list[str]:
    """A line for each: its number and its name."""
    sounddevice = _sounddevice()
    default = sounddevice.default.device[0]
    return [
        f"{device['index']}\t{device['name']}{' (default)' if device['index'] == default else ''}"
        for device in sounddevice.query_devices()
        if device["max_input_channels"]
    ]


class Microphone:
    def __init__(self, device: str | None) -> None:
        """`device` is a number, part of a name, or None for the system's default."""
        self._sounddevice = _sounddevice()
        try:
            found = self._sounddevice.query_devices(int(device) if device and device.isdecimal() else device, "input")
        except (OverflowError, ValueError, self._sounddevice.PortAudioError) as error:
            cause = f"No single microphone matches {device!r}." if device else "There is no default microphone."
            raise InputError(f"{cause} {_LIST_ADVICE}") from error
        self.name: str = found["name"]
        self._device = found

    def blocks(self, on_overflow: Callable[[], None]) -> Iterator[Samples]:
        """16 kHz mono, without end. `on_overflow` is called when audio was lost because it was not read in time."""
        converter = PcmConverter()
        try:
            stream, pcm = self._open()
            with stream:
                while True:
                    data, overflowed = stream.read(round(_CHUNK_S * pcm.rate_hz))
                    if overflowed:
                        on_overflow()
                    yield converter.push(bytes(data), pcm)
        except self._sounddevice.PortAudioError as error:
            raise InputError(
                f"{self.name} does not record ({error.args[0]}). Is it unplugged, or used by another program?"
            ) from error

    def _open(self) -> tuple[Any, PcmFormat]:
        """Many USB microphones and sound cards record only at their own rate, or only with all their channels."""
        rate_hz, channels = round(self._device["default_samplerate"]), self._device["max_input_channels"]
        for pcm in (PcmFormat(SAMPLE_RATE), PcmFormat(rate_hz)):
            try:
                return self._stream(pcm), pcm
            except self._sounddevice.PortAudioError:
                continue
        return self._stream(PcmFormat(rate_hz, channels)), PcmFormat(rate_hz, channels)

    def _stream(self, pcm: PcmFormat) -> Any:
        return self._sounddevice.RawInputStream(
            pcm.rate_hz, device=self._device["index"], channels=pcm.channels, dtype="int16", latency=3 * _CHUNK_S
        )


def _sounddevice() -> ModuleType:
    try:
        import sounddevice  # importing it starts PortAudio
    except OSError as error:
        raise InputError(
            "The microphone needs PortAudio. On Raspberry Pi OS, Debian or Ubuntu: sudo apt install libportaudio2"
        ) from error
    module: ModuleType = sounddevice
    return module
