"""Audio files. Plain 16-bit samples are read directly, and everything else by soundfile."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import write_bytes

AUDIO_SUFFIXES = frozenset({
    ".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".nist", ".oga", ".ogg", ".opus",
    ".rf64", ".sig", ".snd", ".sph", ".w64", ".wav", ".wave",
})  # fmt: skip
SAMPLE_LIMIT = 1 << 31  # in all channels together: 37 hours of mono at 16 kHz
BATCH_SAMPLES = 1 << 23  # enough to hold at once; a few small files may decode to far more
LOWEST_RATE, HIGHEST_RATE = 100, 1_000_000
FULL_SCALE = 32768
HTK_TICKS = 1e7  # HTK counts time in units of 100 ns

_PEAK_LIMIT = 256  # times full scale
_HEAD_BYTES = 4096
_BLOCK_SAMPLES = 1 << 20
_CHUNK_LIMIT = 1000
# How libsndfile's log tells of a file that ends early.
_SHORTFALL = re.compile(
    r"(?:SSND|[Dd]ata(?: Size)?|[Rr]iff(?: size)?) *: (\d+) \(should be (\d+)\)"
)
_NO_END = re.compile(r"lacks an end-of-stream|ended unexpectedly|[Jj]unk after the last page")
_MP3_SIZE = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_DAMAGED = "is cut short or damaged; copy or export it again"


class AudioInfo(NamedTuple):
    rate: float
    samples: int
    channels: int


class Audio(NamedTuple):
    samples: np.ndarray  # mono, int16 or float32, on the 16-bit scale
    rate: float
    channels: int = 1  # that its file had


class RawFormat(NamedTuple):
    """Describes 16-bit mono samples that have no header to describe them."""

    rate: float
    byte_order: str = "<"
    header_bytes: int = 0


class _Layout(NamedTuple):
    """Where a file keeps its plain 16-bit samples."""

    info: AudioInfo
    offset: int
    byte_order: str


def audio_info(path: Path) -> AudioInfo:
    """Reads the header, and of a FLAC file also the end, to see that it is whole."""
    with open_binary(path) as file:
        head = file.read(_HEAD_BYTES)
        if layout := _plain_layout(file, head, path):
            return _checked(layout.info, path)
    with _decoder(path, head) as (_, info):
        return info


def read_audio(
    path: Path,
    start: float | None = None,
    end: float | None = None,
    *,
    channel: int | None = None,
    raw: RawFormat | None = None,
    span: tuple[int, int] | None = None,
) -> Audio:
    """The audio from `start` to `end` seconds, or from the first to the last sample of `span`.

    Channels are averaged unless one is chosen.
    """
    with open_binary(path) as file:
        head = file.read(_HEAD_BYTES)
        if layout := _raw_layout(file, raw) if raw else _plain_layout(file, head, path):
            info = _checked(layout.info, path)
            first, count = (
                _by_number(info, span, path) if span else _by_time(info, start, end, path)
            )
            file.seek(layout.offset + 2 * first * info.channels)
            frames = np.empty((count, info.channels), np.int16)
            read_into(file, frames, path)
            if not np.dtype(layout.byte_order + "i2").isnative:
                frames.byteswap(inplace=True)
            return Audio(_mono(frames, channel), info.rate, info.channels)
    with _decoder(path, head) as (sound, info):
        first, count = _by_number(info, span, path) if span else _by_time(info, start, end, path)
        sound.seek(first)
        samples = _decode(sound, count, channel, path)
        if len(samples) < count and sound.format != "MP3":  # whose length may be an estimate
            raise _cut_short(path)
        return Audio(samples, info.rate, info.channels)


def write_wav(path: Path, audio: Audio) -> None:
    data, rate = as_int16(audio.samples).astype("<i2").tobytes(), round(audio.rate)
    description = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)
    header = b"WAVE" + description + struct.pack("<4sI", b"data", len(data))
    write_bytes(path, struct.pack("<4sI", b"RIFF", len(header) + len(data)) + header + data)


def write_htk_audio(path: Path, audio: Audio, byte_order: str = ">") -> None:
    samples = as_int16(audio.samples).astype(byte_order + "i2")
    period = int(HTK_TICKS / audio.rate + 1e-6)
    header = struct.pack(byte_order + "iihh", len(samples), period, 2, 0)
    write_bytes(path, header + samples.tobytes())


def as_int16(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.int16:
        return samples
    return np.rint(samples).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def open_binary(path: Path) -> FileIO:
    try:
        file = FileIO(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}", path) from None
    if not file.seekable():
        file.close()
        raise InputError("is a pipe; save it to a file first", path)
    return file


def read_into(file: FileIO, array: np.ndarray, path: Path) -> None:
    room = array.reshape(-1).view(np.uint8).data
    while room:
        if not (count := file.readinto(room)):
            raise _cut_short(path)
        room = room[count:]


def _cut_short(path: Path) -> InputError:
    return InputError(
        "is cut short: it holds less than its header says; copy or export it again", path
    )


def _checked(info: AudioInfo, path: Path) -> AudioInfo:
    if info.samples <= 0:
        raise InputError("is empty: it has a header but no audio; record it again", path)
    if info.samples * info.channels > SAMPLE_LIMIT:
        raise InputError(
            f"claims more than the limit of {SAMPLE_LIMIT} samples, or states no length;"
            " split it, or export it again",
            path,
        )
    if not LOWEST_RATE <= info.rate <= HIGHEST_RATE:
        raise InputError(
            f"has a sample rate of {info.rate:g} Hz, outside {LOWEST_RATE} to {HIGHEST_RATE};"
            " export it again",
            path,
        )
    return info


def _by_number(info: AudioInfo, span: tuple[int, int], path: Path) -> tuple[int, int]:
    first, last = span
    if not first <= last < info.samples:
        raise InputError(f"has {info.samples} samples, so none from {first} to {last}", path)
    return first, last + 1 - first


def _by_time(
    info: AudioInfo, start: float | None, end: float | None, path: Path
) -> tuple[int, int]:
    """The first sample and the number of samples. An end past the file's is the file's."""
    if start is None and end is None:
        return 0, info.samples
    length = info.samples / info.rate
    start, end = start or 0.0, length if end is None else end
    if not (0 <= start < length and start <= end):
        raise InputError(f"lasts {length:g} s, so it has no part from {start:g} to {end:g} s", path)
    first = round(start * info.rate)
    return first, round(min(end, length) * info.rate) - first


def _mono(frames: np.ndarray, channel: int | None) -> np.ndarray:
    channels = frames.shape[1]
    if channels == 1:
        return frames[:, 0]
    if channel is not None:
        return frames[:, channel].copy()
    mixed = frames[:, 0].astype(np.float32)
    for other in range(1, channels):
        mixed += frames[:, other]
    mixed /= channels
    return mixed


def _raw_layout(file: FileIO, raw: RawFormat) -> _Layout:
    samples = (file.seek(0, os.SEEK_END) - raw.header_bytes) // 2
    return _Layout(AudioInfo(raw.rate, samples, 1), raw.header_bytes, raw.byte_order)


def _plain_layout(file: FileIO, head: bytes, path: Path) -> _Layout | None:
    if not head:
        raise InputError("is empty (0 bytes); record or copy it again", path)
    size = file.seek(0, os.SEEK_END)
    if head[:4] == b"RIFF" and head[8:12] == b"WAVE":
        return _wav_layout(file, head, size, path)
    if byte_order := {b"\0\2\0\0": ">", b"\2\0\0\0": "<"}.get(head[8:12]):  # HTK's own
        samples, period = struct.unpack_from(byte_order + "II", head)
        if 0 < period <= HTK_TICKS / LOWEST_RATE and head[:4] != b".snd":
            if 12 + 2 * samples > size:
                raise _cut_short(path)
            return _Layout(AudioInfo(HTK_TICKS / period, samples, 1), 12, byte_order)
    return None


def _wav_layout(file: FileIO, head: bytes, size: int, path: Path) -> _Layout | None:
    at, description = 12, None
    for _ in range(_CHUNK_LIMIT):
        chunk = head[at : at + 24]
        if len(chunk) < 24:
            file.seek(at)
            chunk = file.read(24)
        if len(chunk) < 8:
            raise _cut_short(path)
        name, length = struct.unpack_from("<4sI", chunk)
        at += 8
        if name == b"data":
            break
        if name == b"fmt " and len(chunk) == 24:
            description = struct.unpack_from("<HHIIHH", chunk, 8)
        at += length + length % 2
    else:
        return None
    never_set = length == 0 and int.from_bytes(head[4:8], "little") + 8 != size
    if never_set or (length > size - at and _is_placeholder(length)):
        length = size - at
    if length > size - at:
        raise _cut_short(path)
    match description:
        case (1, channels, rate, _, _, 16) if channels:
            return _Layout(AudioInfo(rate, length // (2 * channels), channels), at, "<")
    return None


def _is_placeholder(length: int) -> bool:
    """Programs that write to a pipe cannot know the length, and give one near 2^31 or 2^32."""
    return 0x7EFF0000 <= length <= 0x80000000 or length >= 0xFFFF0000


@contextmanager
def _decoder(path: Path, head: bytes) -> Iterator[tuple[Any, AudioInfo]]:
    import soundfile

    try:
        sound = soundfile.SoundFile(os.fsencode(path))
    except (soundfile.SoundFileError, TypeError):  # TypeError: a name that ends in .raw
        raise InputError(_why_unreadable(head), path) from None
    with sound:
        try:
            if _lacks_end(sound, head, path):
                raise _cut_short(path)
            info = _checked(AudioInfo(sound.samplerate, sound.frames, sound.channels), path)
            if sound.format == "FLAC":
                sound.seek(info.samples - 1)
                if not len(sound.read(1)):
                    raise _cut_short(path)
            yield sound, info
        except (soundfile.SoundFileError, ValueError):  # ValueError: a seek went astray
            raise InputError(_DAMAGED, path) from None


def _why_unreadable(head: bytes) -> str:
    if head.startswith(b"NIST") and b"shorten" in head:
        return "is SPHERE audio packed by shorten; unpack it with sph2pipe"
    if head.startswith((b"fLaC", b"OggS", b"caff", b"FORM")):
        return _DAMAGED
    return "is not audio in a readable format; convert it to WAV or FLAC"


def _lacks_end(sound: Any, head: bytes, path: Path) -> bool:
    if sound.format == "MP3":
        tag = _MP3_SIZE.search(head)
        return tag is not None and int.from_bytes(tag[1]) > path.stat().st_size
    if sound.format == "NIST":
        stated = re.search(rb"sample_count -i (\d+)", head)
        return stated is not None and int(stated[1]) > sound.frames * sound.channels
    log = sound.extra_info
    sizes = [(int(stated), int(found)) for stated, found in _SHORTFALL.findall(log)]
    short = any(stated > found and not _is_placeholder(stated) for stated, found in sizes)
    return short or _NO_END.search(log) is not None


def _decode(sound: Any, count: int, channel: int | None, path: Path) -> np.ndarray:
    """In blocks, so that memory holds one channel only."""
    samples, done = np.empty(count, np.float32), 0
    while done < count:
        wanted = min(count - done, _BLOCK_SAMPLES // sound.channels)
        block = sound.read(wanted, "float32", always_2d=True)
        if not len(block):
            break
        if not np.abs(block).max() <= _PEAK_LIMIT:
            raise InputError(
                "holds samples that are NaN, infinite or far outside -1 to 1; export it again",
                path,
            )
        samples[done : done + len(block)] = _mono(block, channel) * FULL_SCALE
        done += len(block)
    return samples[:done]
