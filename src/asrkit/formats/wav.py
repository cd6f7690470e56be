"""Where the samples of a WAV file lie, whatever length its header states."""

import re
import struct
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError
from asrkit.formats.audio_faults import cut_short

_CHUNK_LIMIT = 1000
_PADDING = 512  # bytes; so few after the samples are a tag or filler
_TAIL_BYTES = 4096
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_TAG = re.compile(rb"ID3[\2-\4]|APETAGEX")
_CLOSING_CHUNK = re.compile(rb"(?:LIST|id3 |ID3 |cue )(....)", re.DOTALL)


class WavData(NamedTuple):
    description: tuple[int, ...] | None  # coding, channels, rate, byte rate, block size, bits
    offset: int
    length: int  # in bytes
    is_understated: bool  # by the header


def find_wav_data(file: FileIO, head: bytes, size: int, path: Path) -> WavData | None:
    """None if there is no data among the first chunks."""
    at, description = 12, None
    for _ in range(_CHUNK_LIMIT):
        chunk = head[at : at + 24]
        if len(chunk) < 24:
            chunk = _read_at(file, at, 24)
        if len(chunk) < 8:
            raise cut_short(path)
        name, stated = struct.unpack_from("<4sI", chunk)
        at += 8
        if name == b"data":
            break
        if name == b"fmt " and len(chunk) == 24:
            description = struct.unpack_from("<HHIIHH", chunk, 8)
        at += stated + stated % 2
    else:
        return None
    if stated > size - at and not is_placeholder(stated):
        raise cut_short(path)
    end = size if stated >= size - at else _end_of_samples(file, at, stated, size, path)
    return WavData(description, at, end - at, end - at > stated)


def is_placeholder(length: int) -> bool:
    """Programs that write to a pipe cannot know the length, and give one near 2^31 or 2^32."""
    return 0x7EFF0000 <= length <= 0x80000000 or length >= 0xFFFF0000


def _end_of_samples(file: FileIO, start: int, stated: int, size: int, path: Path) -> int:
    """A recorder that is stopped short leaves more samples than its header has counted."""
    at = end = start + stated
    for _ in range(_CHUNK_LIMIT):
        following = _read_at(file, at, 13)
        if not _CHUNK_NAME.match(following) and at % 2:  # writers differ on padding to even
            at, following = at + 1, following[1:]
        if following[:4] == b"RIFF" and following[8:12] == b"WAVE":
            raise InputError(
                "is several WAV files run together; join them with an audio editor or sox", path
            )
        length = int.from_bytes(following[4:8], "little")
        if not _CHUNK_NAME.match(following) or at + 8 + length > size:
            break
        at += 8 + length
    if at > end + 1 or _TAG.match(following) or (stated and size - end <= _PADDING):
        return end
    first = max(end, size - _TAIL_BYTES)
    for chunk in _CLOSING_CHUNK.finditer(_read_at(file, first, _TAIL_BYTES)):
        if size - (first + chunk.end() + int.from_bytes(chunk[1], "little")) in (0, 1):
            return first + chunk.start()
    return size


def _read_at(file: FileIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)
