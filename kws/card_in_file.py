"""The card inside an ONNX file, read and replaced without the `onnx` package, which only training installs."""

from kws.card import METADATA_KEY, ModelCard
from kws.errors import InputError

# Protocol Buffers tags: `ModelProto.metadata_props`, and the key and the value of one of its entries.
_METADATA, _KEY, _VALUE = b"\x72", b"\x0a", b"\x12"
_LENGTH_DELIMITED = 2  # a model's other fields are integers


def read_card(model: bytes) -> ModelCard:
    _, text_start, end = _find_card(model)
    return ModelCard.from_json(model[text_start:end].decode(errors="replace"))


def with_card(model: bytes, card: ModelCard) -> bytes:
    """The same file, byte for byte, but for its card."""
    start, _, end = _find_card(model)
    entry = _field(_KEY, METADATA_KEY.encode()) + _field(_VALUE, card.to_json().encode())
    return model[:start] + _field(_METADATA, entry) + model[end:]


def _find_card(model: bytes) -> tuple[int, int, int]:
    """Where its field starts, where its text starts, and where both end."""
    opening, start = _field(_KEY, METADATA_KEY.encode()) + _VALUE, 0
    while True:
        tag, position = _read_integer(model, start)
        size, position = _read_integer(model, position)
        end = position + size if tag & 7 == _LENGTH_DELIMITED else position
        if model.startswith(_METADATA, start) and model.startswith(opening, position):
            return start, _read_integer(model, position + len(opening))[1], end
        start = end


def _read_integer(data: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    raise InputError("This file has no model card, or it is damaged.")


def _field(tag: bytes, content: bytes) -> bytes:
    size, written = len(content), bytearray()
    while size >= 0x80:
        written.append(size & 0x7F | 0x80)
        size >>= 7
    return tag + bytes([*written, size]) + content
