"""Audio in and out. Inside the library, all audio is 16 kHz mono float32."""

import importlib.util
import io
import re
import struct
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from kws.errors import InputError
from kws.joined_files import parts_of

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

Samples: TypeAlias = NDArray[np.float32]
_Block: TypeAlias = tuple[Samples, int]  # frames x channels, and their rate in Hz

SAMPLE_RATE = 16_000
# From a telephone headset to a studio interface. A header that claims 1 Hz would expand a file 16,000 times.
MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 384_000
MAX_CHANNELS = 32  # a large microphone array. Silent channels take no room in a file, and long to decode.
# Floats may pass 1 by this much, as a hot signal does. Beyond it they are int16 values that were never scaled.
MAX_OVERSHOOT = 16.0
# 12 hours are 2.8 GB as float32. Longer files are read with `read_blocks`.
MAX_WHOLE_FILE_S = 12 * 3600.0

_PCM16_SCALE = 32_768
_PLAIN_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_MEMBER = re.compile(r".*@(\d+)\+(\d+)")
_BLOCK_FRAMES = 1 << 17
_FREE_PARTS = 100  # a joined file may have this many parts, and one more for each second of its audio
_MAX_TAG_BYTES = 4096  # at the end of an MP3
# Containers that hold their own audio. Playlists are left out: they would make FFmpeg open other files and hosts.
_CONTAINERS = "aac,aiff,amr,asf,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav"


def to_float(samples: NDArray[Any]) -> Samples:
    """Float32 samples from int16 or from floats in -1..1."""
    if samples.dtype == np.int16:
        scaled = samples.astype(np.float32)
        scaled *= np.float32(1 / _PCM16_SCALE)
        return scaled
    if samples.dtype.kind != "f":
        raise InputError(f"Samples must be int16 or floats, not {samples.dtype}.")
    return samples.astype(np.float32, copy=False)


def to_pcm16(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * _PCM16_SCALE), -_PCM16_SCALE, _PCM16_SCALE - 1).astype(np.int16)


def to_mono(frames: Samples) -> Samples:
    """The mean of frames x channels, or one channel where they cancel out, as with a miswired microphone."""
    channels = frames.shape[1]
    if channels == 1:
        return frames[:, 0]
    mean: Samples = frames @ np.full(channels, 1 / channels, np.float32)
    powers = np.einsum("fc,fc->c", frames, frames)
    unrelated_power = powers.sum() / channels**2  # what the mean of independent channels has
    if mean @ mean >= unrelated_power / 2:
        return mean
    return frames[:, np.argmax(powers >= powers.max() / 2)]


def encode_wav(samples: Samples) -> bytes:
    pcm = to_pcm16(samples).astype("<i2", copy=False).tobytes()
    return _plain_header(len(pcm)) + pcm


def plain_wav_frames(file: BinaryIO) -> int:
    """The length of a file that is just as `encode_wav` writes it, and so needs no decoder. For any other, 0."""
    data_bytes = file.seek(0, io.SEEK_END) - _PLAIN_HEADER.size
    file.seek(0)
    is_plain = 0 < data_bytes < 1 << 31 and file.read(_PLAIN_HEADER.size) == _plain_header(data_bytes)
    file.seek(0)
    return data_bytes // 2 if is_plain else 0


def _plain_header(data_bytes: int) -> bytes:
    mono_pcm16 = (16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16)
    return _PLAIN_HEADER.pack(b"RIFF", 36 + data_bytes, b"WAVE", b"fmt ", *mono_pcm16, b"data", data_bytes)


class Resampler:
    """Brings one stream to 16 kHz, chunk by chunk."""

    def __init__(self, rate_hz: int) -> None:
        _check_rate(rate_hz)
        self.rate_hz = rate_hz
        self._soxr = None if rate_hz == SAMPLE_RATE else soxr.ResampleStream(rate_hz, SAMPLE_RATE, 1)

    def push(self, samples: NDArray[Any], *, last: bool = False) -> NDArray[Any]:
        """Floats, or at 16 kHz the very samples that came."""
        if self._soxr is None:
            return samples
        resampled: Samples = self._soxr.resample_chunk(np.ascontiguousarray(to_float(samples)), last)
        return resampled


def resample(samples: Samples, rate_hz: int) -> Samples:
    return Resampler(rate_hz).push(to_float(samples), last=True)


class TooLongError(InputError):
    pass


class TooManyChannelsError(InputError):
    pass


class SampleRateError(InputError):
    pass


def decode(file: BinaryIO, *, max_duration_s: float = MAX_WHOLE_FILE_S, max_channels: int = MAX_CHANNELS) -> Samples:
    """Decode a whole file by its content.

    Channels and sample rate are checked before decoding, and the length while decoding, whatever the header says.
    """
    blocks, count = [], 0
    for block in _decode_blocks(file, max_channels):
        count += len(block)
        if count > max_duration_s * SAMPLE_RATE:
            raise TooLongError(f"The audio is longer than {max_duration_s:g} s.")
        blocks.append(block)
    return np.concatenate(blocks)


def read_audio(path: Path | str, *, max_duration_s: float = MAX_WHOLE_FILE_S) -> Samples:
    with open_audio(path) as file:
        try:
            return decode(file, max_duration_s=max_duration_s)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def read_blocks(path: Path | str) -> Iterator[Samples]:
    """A file of any length, a few seconds at a time."""
    with open_audio(path) as file:
        try:
            yield from _decode_blocks(file, MAX_CHANNELS)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def duration_s(path: Path | str, *, up_to_s: float = np.inf) -> float:
    """A file's length, or `up_to_s` if that is less: from its header where that tells, else by decoding it."""
    with open_audio(path) as file:
        if info := header_of(file):
            return float(min(info.frames / info.samplerate, up_to_s))
    seconds = 0.0
    for block in read_blocks(path):
        if (seconds := seconds + len(block) / SAMPLE_RATE) >= up_to_s:
            return up_to_s
    return round(seconds * SAMPLE_RATE) / SAMPLE_RATE


def header_of(file: BinaryIO) -> soundfile.SoundFile | None:
    """The format and length of a file whose header tells them truly. The result is closed, so it gives no samples."""
    if next(parts_of(file)) is file and (sound := _open_sound(file)):
        with sound:
            return None if sound.format == "MP3" else sound
    return None


def member_path(archive: Path, name: str, *, offset: int, size: int) -> Path:
    """A path for a file inside an uncompressed tar, which every reader here takes like any other."""
    return archive / f"{Path(name).name}@{offset}+{size}"


def open_audio(path: Path | str) -> BinaryIO:
    path = Path(path)
    try:
        if (member := _MEMBER.fullmatch(path.name)) and path.parent.is_file():
            with path.parent.open("rb") as archive:
                archive.seek(int(member[1]))
                return io.BytesIO(archive.read(int(member[2])))
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def size_of(path: Path) -> int:
    """In bytes; 0 if there is no such file."""
    if member := _MEMBER.fullmatch(path.name):
        return int(member[2])
    try:
        return path.stat().st_size if path.is_file() else 0
    except OSError:  # too long a name
        return 0


class _Forward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        return False  # or soundfile seeks after each read, which in Opus costs as much as decoding a clip


def _open_sound(file: BinaryIO) -> soundfile.SoundFile | None:
    """libsndfile is the faster decoder, but it needs a format that it knows and a header with a true length."""
    try:
        sound = _Forward(file)
    except soundfile.LibsndfileError:
        return None
    # An MP3 need not state its length, and libsndfile stops at its estimate.
    if 0 < sound.frames < np.iinfo(np.int64).max and not (sound.format == "MP3" and importlib.util.find_spec("av")):
        return sound
    sound.close()
    return None


def _check_rate(rate_hz: int) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise SampleRateError(f"The sample rate is {rate_hz} Hz; it must be from {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz.")


def _check_format(channels: int, rate_hz: int, max_channels: int) -> None:
    if channels > max_channels:
        raise TooManyChannelsError(f"The audio has {channels} channels; it may have {max_channels} at most.")
    _check_rate(rate_hz)


def _decode_blocks(file: BinaryIO, max_channels: int) -> Iterator[Samples]:
    if frames := plain_wav_frames(file):
        file.seek(_PLAIN_HEADER.size)
        for first in range(0, frames, _BLOCK_FRAMES):
            yield to_float(np.frombuffer(file.read(2 * min(frames - first, _BLOCK_FRAMES)), "<i2"))
        return
    if not file.read(1):
        raise InputError("The file is empty.")
    empty = True
    for block in _to_16k_mono(_blocks_of_parts(file, max_channels)):
        if len(block):
            empty = False
            yield block
    if empty:
        raise InputError("The file holds no audio samples.")


def _blocks_of_parts(file: BinaryIO, max_channels: int) -> Iterator[_Block]:
    seconds = 0.0
    for earlier_parts, part in enumerate(parts_of(file)):
        if earlier_parts > _FREE_PARTS + seconds:
            raise InputError(f"The file is over {_FREE_PARTS} files joined end to end, with under a second in each.")
        sound = _open_sound(part)
        for frames, rate_hz in _sndfile_blocks(sound, max_channels) if sound else _ffmpeg_blocks(part, max_channels):
            seconds += len(frames) / rate_hz
            yield frames, rate_hz
        if sound and sound.format == "MP3" and len(part.read(_MAX_TAG_BYTES + 1)) > _MAX_TAG_BYTES:
            raise ModuleNotFoundError("An MP3 that does not state its length needs PyAV.", name="av")


def _to_16k_mono(blocks: Iterable[_Block]) -> Iterator[Samples]:
    """The rate and the channels may change midway."""
    for rate_hz, same_rate in groupby(blocks, itemgetter(1)):
        resampler = Resampler(rate_hz)
        for frames, _ in same_rate:
            if not np.isfinite(frames).all():
                raise InputError("The audio holds samples that are not numbers.")
            yield resampler.push(to_mono(frames))
        yield resampler.push(np.empty(0, np.float32), last=True)


def _check_scale(frames: Samples) -> None:
    """For floats that were stored as they are. A lossy codec overshoots on its own where it is damaged."""
    if MAX_OVERSHOOT < (peak := np.abs(frames).max(initial=0)) < np.inf:
        raise InputError(
            f"The samples are floats that reach {peak:.0f}, and floats must lie from -1 to 1. "
            "If they are 16-bit values, divide them by 32768 or save them as 16-bit PCM."
        )


def _sndfile_blocks(sound: soundfile.SoundFile, max_channels: int) -> Iterator[_Block]:
    try:
        with sound:
            _check_format(sound.channels, sound.samplerate, max_channels)
            while len(frames := sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                if sound.subtype in ("FLOAT", "DOUBLE"):
                    _check_scale(frames)
                yield frames, sound.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"The audio is damaged ({error.error_string.rstrip('.')}).") from error


def _ffmpeg_blocks(file: BinaryIO, max_channels: int) -> Iterator[_Block]:
    import av  # it is large, and optional: libsndfile reads the common formats

    file.seek(0)
    # Before version 19, PyAV fails on a tag that is not UTF-8 unless it is told not to.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
    try:
        with av.open(file, mode="r", options={"format_whitelist": _CONTAINERS}, **lenient) as container:
            codec = container.streams.audio[0].codec_context
            _check_format(codec.layout.nb_channels, codec.sample_rate or SAMPLE_RATE, max_channels)
            for (_, _, channels, rate_hz), frames in groupby(_ffmpeg_frames(container), _frame_format):
                _check_format(channels, rate_hz, max_channels)
                for samples in _interleaved(frames):
                    if codec.name.startswith("pcm_f"):
                        _check_scale(samples)
                    yield samples.reshape(-1, channels), rate_hz
    except InputError:
        raise
    except (av.FFmpegError, AttributeError, IndexError, ValueError) as error:  # also: no audio track, or no decoder
        raise InputError("The file is not audio in a known format, or it is damaged.") from error


def _frame_format(frame: "AudioFrame") -> tuple[str, str, int, int]:
    return frame.format.name, frame.layout.name, frame.layout.nb_channels, frame.sample_rate


def _interleaved(frames: Iterable["AudioFrame"]) -> Iterator[Samples]:
    """Frames of one format as blocks of floats. PyAV crashes on planar arrays of eight channels or more."""
    import av

    converter = av.AudioResampler(format="flt", frame_size=_BLOCK_FRAMES)
    for frame in chain(frames, [None]):
        yield from (to_float(block.to_ndarray()) for block in converter.resample(frame))


def _ffmpeg_frames(container: "InputContainer") -> Iterator["AudioFrame"]:
    import av

    frame = None
    for packet in container.demux(container.streams.audio[0]):
        try:
            for frame in packet.decode():
                yield frame
        except (av.error.InvalidDataError, av.error.PatchWelcomeError):
            # AMR marks pauses with packets that FFmpeg cannot decode. Silence in their place keeps later times right.
            if frame:
                pause = av.AudioFrame("flt", frame.layout.name, frame.samples)
                pause.sample_rate = frame.sample_rate
                pause.planes[0].update(bytes(pause.planes[0].buffer_size))
                yield pause
