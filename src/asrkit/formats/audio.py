"""Audio files. Plain 16-bit samples are read directly, and others by soundfile or PyAV."""

import os
import re
import struct
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO, FileIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.audio_faults import cut_short, damaged
from asrkit.formats.channels import BLOCK_FRAMES, IN_PHASE, Channel, to_mono
from asrkit.formats.files import file_stamp, replacing, write_bytes
from asrkit.formats.mpeg_audio import decoded_blocks, mpeg_container
from asrkit.formats.wav import find_wav_data, is_placeholder

AUDIO_SUFFIXES = frozenset({
    ".aac", ".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".m4a", ".mp3", ".nist", ".oga",
    ".ogg", ".opus", ".rf64", ".sig", ".snd", ".sph", ".w64", ".wav", ".wave",
})  # fmt: skip
SAMPLE_LIMIT = 1 << 31  # in all channels together: 37 hours of mono at 16 kHz
BATCH_SAMPLES = 1 << 23  # enough to hold at once; a few small files may decode to far more
LOWEST_RATE, HIGHEST_RATE = 100, 1_000_000
FULL_SCALE = 32768
HTK_TICKS = 1e7  # HTK counts time in units of 100 ns

_PEAK_LIMIT = 256  # times full scale
_HEAD_BYTES = 4096
# How libsndfile's log tells of a file that ends early.
_SHORTFALL = re.compile(
    r"(?:SSND|[Dd]ata(?: Size)?|[Rr]iff(?: size)?) *: (\d+) \(should be (\d+)\)"
)
_NO_END = re.compile(r"lacks an end-of-stream|ended unexpectedly|[Jj]unk after the last page")
_AUDIO_HEADER = re.compile(rb"(?:RIFF|RF64)....WAVE|FORM....AIF|NIST_1A|fLaC|OggS", re.DOTALL)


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


class _ForSoundfile(NamedTuple):
    file: bytes | BytesIO  # the path, or a copy with a mended header
    head: bytes


def audio_info(path: Path) -> AudioInfo:
    """Reads the header, and as much more as it takes to know the length and that it is whole."""
    with open_binary(path) as file:
        source = _recognise(file, path, None)
    if isinstance(source, _Layout):
        return _checked(source.info, path)
    if isinstance(source, str):
        return _decode_whole(path, file_stamp(path), source, IN_PHASE)[1]
    with _decoder(source, path) as (_, info):
        return info


def read_audio(
    path: Path,
    start: float | None = None,
    end: float | None = None,
    *,
    channel: Channel = IN_PHASE,
    raw: RawFormat | None = None,
    span: tuple[int, int] | None = None,
) -> Audio:
    """The audio from `start` to `end` seconds, or from the first to the last sample of `span`.

    `channel` is as for `to_mono`. `raw` does not apply to a file that starts with an audio header,
    unless it says how much to skip.
    """

    def part(info: AudioInfo) -> tuple[int, int]:
        return _by_number(info, span, path) if span else _by_time(info, start, end, path)

    with open_binary(path) as file:
        source = _recognise(file, path, raw)
        if isinstance(source, _Layout):
            first, count = part(info := _checked(source.info, path))
            file.seek(source.offset + 2 * first * info.channels)
            frames = np.empty((count, info.channels), np.int16)
            read_into(file, frames, path)
            if not np.dtype(source.byte_order + "i2").isnative:
                frames.byteswap(inplace=True)
            return Audio(to_mono(frames, channel), info.rate, info.channels)
    if isinstance(source, str):
        whole, info = _decode_whole(path, file_stamp(path), source, channel)
        first, count = part(info)
        return Audio(whole[first : first + count].copy(), info.rate, info.channels)
    with _decoder(source, path) as (sound, info):
        return Audio(_decode(sound, *part(info), channel, path), info.rate, info.channels)


def read_part(path: str, start: float | None, end: float | None, channel: int | None) -> Audio:
    """Read an utterance's stretch of a file: its own channel, or else the mix."""
    return read_audio(Path(path), start, end, channel=IN_PHASE if channel is None else channel)


def write_wav(path: Path, audio: Audio) -> None:
    with replacing(path) as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, round(audio.rate), len(audio.samples), "NONE", ""))
        sound.writeframes(as_int16(audio.samples).tobytes())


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
            raise cut_short(path)
        room = room[count:]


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


def _recognise(file: FileIO, path: Path, raw: RawFormat | None) -> _Layout | _ForSoundfile | str:
    """How the file is to be read. A string is the container that PyAV decodes."""
    head, size = file.read(_HEAD_BYTES), file.seek(0, os.SEEK_END)
    if not head:
        raise InputError("is empty (0 bytes); record or copy it again", path)
    if raw and (raw.header_bytes or not _AUDIO_HEADER.match(head)):
        info = AudioInfo(raw.rate, (size - raw.header_bytes) // 2, 1)
        return _Layout(info, raw.header_bytes, raw.byte_order)
    if head[:4] == b"RIFF" and head[8:12] == b"WAVE":
        found = _wav_source(file, head, size, path)
        return found or _ForSoundfile(os.fsencode(path), head)
    return (
        _htk_layout(head, size, path)
        or mpeg_container(file, head, path)
        or _ForSoundfile(os.fsencode(path), head)
    )


def _htk_layout(head: bytes, size: int, path: Path) -> _Layout | None:
    if byte_order := {b"\0\2\0\0": ">", b"\2\0\0\0": "<"}.get(head[8:12]):
        samples, period = struct.unpack_from(byte_order + "II", head)
        if 0 < period <= HTK_TICKS / LOWEST_RATE and head[:4] != b".snd":
            if 12 + 2 * samples > size:
                raise cut_short(path)
            return _Layout(AudioInfo(HTK_TICKS / period, samples, 1), 12, byte_order)
    return None


def _wav_source(file: FileIO, head: bytes, size: int, path: Path) -> _Layout | _ForSoundfile | None:
    match find_wav_data(file, head, size, path):
        case ((1, channels, rate, _, _, 16), offset, length, _) if channels:
            return _Layout(AudioInfo(rate, length // (2 * channels), channels), offset, "<")
        case (_, offset, length, True):
            if offset + length >= 1 << 32:
                raise InputError("is past the 4 GB that a WAV header can state; split it", path)
            file.seek(0)
            mended = BytesIO(file.readall())
            for at, value in (4, size - 8), (offset - 4, length):
                mended.getbuffer()[at : at + 4] = struct.pack("<I", value)
            return _ForSoundfile(mended, head)
    return None


@lru_cache(maxsize=2)  # A manifest may ask for many parts of one long file.
def _decode_whole(
    path: Path, stamp: int, container: str, channel: Channel
) -> tuple[np.ndarray, AudioInfo]:
    """`stamp` keeps a file that has changed from being served from the cache."""
    blocks, info = [], AudioInfo(0, 0, 1)
    with open_binary(path) as file:
        for block, rate in decoded_blocks(file, container, path):
            info = _checked(AudioInfo(rate, info.samples + len(block), block.shape[1]), path)
            blocks.append(_scaled_mono(block, channel, path))
    _checked(info, path)
    return np.concatenate(blocks), info


@contextmanager
def _decoder(source: _ForSoundfile, path: Path) -> Iterator[tuple[Any, AudioInfo]]:
    import soundfile

    try:
        sound = soundfile.SoundFile(source.file)
    except (soundfile.SoundFileError, TypeError):  # TypeError: a name that ends in .raw
        raise _unreadable(source.head, path) from None
    with sound:
        try:
            if _lacks_end(sound, source.head):
                raise cut_short(path)
            info = _checked(AudioInfo(sound.samplerate, sound.frames, sound.channels), path)
            if sound.format == "FLAC":
                sound.seek(info.samples - 1)
                if not len(sound.read(1)):
                    raise cut_short(path)
            yield sound, info
        except (soundfile.SoundFileError, ValueError):  # ValueError: a seek went astray
            raise damaged(path) from None


def _unreadable(head: bytes, path: Path) -> InputError:
    if head.startswith(b"NIST") and b"shorten" in head:
        return InputError("is SPHERE audio packed by shorten; unpack it with sph2pipe", path)
    if head.startswith((b"fLaC", b"OggS", b"caff", b"FORM")):
        return damaged(path)
    return InputError("is not audio in a readable format; convert it to WAV or FLAC", path)


def _lacks_end(sound: Any, head: bytes) -> bool:
    if sound.format == "NIST":
        stated = re.search(rb"sample_count -i (\d+)", head)  # in each channel
        return stated is not None and int(stated[1]) > sound.frames
    log = sound.extra_info
    sizes = [(int(stated), int(found)) for stated, found in _SHORTFALL.findall(log)]
    short = any(stated > found and not is_placeholder(stated) for stated, found in sizes)
    return short or _NO_END.search(log) is not None


def _decode(sound: Any, first: int, count: int, channel: Channel, path: Path) -> np.ndarray:
    """Decode in blocks, so that memory holds one channel only."""
    if sound.seekable():
        sound.seek(first)
    else:  # GSM and G.721
        for passed in range(0, first, BLOCK_FRAMES):
            sound.read(min(BLOCK_FRAMES, first - passed), "int16")
    samples, done = np.empty(count, np.float32), 0
    while done < count:
        block = sound.read(min(count - done, BLOCK_FRAMES), "float32", always_2d=True)
        if not len(block):
            if sound.format == "MP3":  # whose stated length may count the encoder's padding
                break
            raise cut_short(path)
        samples[done : done + len(block)] = _scaled_mono(block, channel, path)
        done += len(block)
    return samples[:done]


def _scaled_mono(block: np.ndarray, channel: Channel, path: Path) -> np.ndarray:
    if not np.abs(block).max() <= _PEAK_LIMIT:
        raise InputError(
            "holds samples that are NaN, infinite or far outside -1 to 1; export it again", path
        )
    return to_mono(block, channel) * FULL_SCALE
