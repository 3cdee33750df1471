"""Audio from a pipe, as it arrives: WAV, or with no header 16 kHz mono PCM16.

The file decoders seek and fill large buffers, which would hold a live detection back by seconds.
"""

import math
import re
import struct
from collections.abc import Iterator
from io import BufferedIOBase

from kws.audio import Samples
from kws.devices.pcm import PcmConverter, PcmFormat
from kws.errors import InputError

_READ_SIZE = 1 << 16
_MAX_HEADER_CHUNK = 1 << 24  # room for cover art
# A recorder cannot know the length, and writes 0 or a number near 2 or 4 GB.
_UNKNOWN_LENGTH = 0x7FF00000
_EXTENSIBLE = 0xFFFE  # the real format tag then opens a GUID, at byte 24
_ENCODINGS = {  # by format tag and bits
    (1, 8): "PCM_U8",
    (1, 16): "PCM_16",
    (1, 24): "PCM_24",
    (1, 32): "PCM_32",
    (3, 32): "FLOAT",
    (3, 64): "DOUBLE",
    (6, 8): "ALAW",
    (7, 8): "ULAW",
}
# Read as raw samples, these would be noise in which the word is never found.
_OTHER_FORMATS = re.compile(
    rb"ID3[\x02-\x04]|OggS|fLaC|FORM|RIF[FX]|RF64|riff|caff|\.snd|#!AMR|\x1aE\xdf\xa3|....ftyp"
    rb"|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..\0{4}",  # an MP3 with no tag opens with an empty frame
    re.DOTALL,
)
_ADVICE = "Give the file by its name, or pipe it through `ffmpeg -i - -f wav -`."


def read_pipe(pipe: BufferedIOBase) -> Iterator[Samples]:
    converter, is_empty = PcmConverter(), True
    for data, pcm in _chunks(pipe):
        is_empty = False
        yield converter.push(data, pcm)
    if is_empty:
        raise InputError("Standard input holds no audio.")
    yield converter.finish()


def _chunks(pipe: BufferedIOBase) -> Iterator[tuple[bytes, PcmFormat]]:
    start = pipe.read(12)
    if start.startswith(b"RIFF") and start.endswith(b"WAVE"):
        return _wav_chunks(pipe)
    if _OTHER_FORMATS.match(start):
        raise InputError(f"Standard input must be WAV, or raw 16 kHz PCM16. {_ADVICE}")
    return _whole_frames(pipe, PcmFormat(), math.inf, held=start)


def _wav_chunks(pipe: BufferedIOBase) -> Iterator[tuple[bytes, PcmFormat]]:
    """More WAV files may follow the first, each in its own format."""
    pcm = None
    while len(header := pipe.read(8)) == 8:
        if header.startswith(b"\0"):  # the padding after a chunk of odd length, which not every writer adds
            header = header[1:] + pipe.read(1)
        name, size = header[:4], int.from_bytes(header[4:], "little")
        if name == b"RIFF":
            pipe.read(4)
        elif name == b"data" and pcm:
            yield from _whole_frames(pipe, pcm, size if 0 < size < _UNKNOWN_LENGTH else math.inf)
        elif name == b"data" or not re.fullmatch(rb"[\w ]{4}", name) or size > _MAX_HEADER_CHUNK:
            raise InputError(f"The WAV on standard input has a damaged header, or a wrong length in it. {_ADVICE}")
        elif name == b"fmt ":
            pcm = _wav_format(pipe.read(size))
        else:
            pipe.read(size)


def _wav_format(chunk: bytes) -> PcmFormat:
    tag, channels, rate_hz, _, frame_size, bits, real_tag = struct.unpack_from("<HHIIHH8xH", chunk.ljust(26, b"\0"))
    encoding = _ENCODINGS.get((real_tag if tag == _EXTENSIBLE else tag, bits))
    if not encoding or frame_size != channels * bits // 8:
        raise InputError(f"The WAV on standard input does not hold plain samples. {_ADVICE}")
    return PcmFormat(rate_hz, channels, encoding)


def _whole_frames(
    pipe: BufferedIOBase, pcm: PcmFormat, size: float, *, held: bytes = b""
) -> Iterator[tuple[bytes, PcmFormat]]:
    while size and (data := pipe.read1(int(min(size, _READ_SIZE)))):
        size, held = size - len(data), held + data
        if whole := len(held) - len(held) % pcm.frame_size:
            yield held[:whole], pcm
            held = held[whole:]
