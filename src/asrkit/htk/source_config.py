"""What an HTK config says about the layout of data files."""

import os
import re
import struct
from pathlib import Path

from asrkit.errors import InputError
from asrkit.features.htk_settings import source_period
from asrkit.formats.audio import HTK_TICKS, RawFormat, open_binary
from asrkit.formats.htk.config import HtkConfig

_HEADED_FORMATS = ("HTK", "WAV", "WAVE", "NIST", "AIFF", "SUNAU8", "TIMIT")
_RAW_FORMATS = ("NOHEAD", "ALIEN")
_TIMIT_TICKS = 4_000_000  # a second, in the unit of its sample period
# Not MP3's two bytes of synchronisation, since a sample of -1 looks like them.
_AUDIO_HEADER = re.compile(
    rb"(RIFF|RIFX|RF64)....WAVE|FORM....AIF[FC]|NIST_1A|\.snd\0|fLaC|OggS\0|ID3[\2-\4]\0|....ftyp",
    re.DOTALL,
)


def byte_order(config: HtkConfig, key: str) -> str:
    """HTK's files are big-endian, unless NATURALREADORDER or NATURALWRITEORDER is set."""
    return "<" if config.flag(key) else ">"


def raw_format(config: HtkConfig, source_format: str) -> RawFormat | None:
    """None for a format with a header: such a file is recognised by its content."""
    if source_format in _HEADED_FORMATS:
        return None
    if source_format not in _RAW_FORMATS:
        raise InputError(
            f"the source format {source_format} is not supported; use one of"
            f" {', '.join(_HEADED_FORMATS + _RAW_FORMATS)}"
        )
    period, header = source_period(config), config.integer("HEADERSIZE", -1)
    if period <= 0:
        raise InputError(f"{source_format} audio needs SOURCERATE in a config: 625 for 16 kHz")
    if source_format == "ALIEN" and not 0 <= header < 1 << 31:
        raise InputError("ALIEN audio needs HEADERSIZE in a config: the bytes before the samples")
    config.refuse({"NSAMPLES": None})
    order = "<" if config.text("BYTEORDER", "VAX").upper() == "VAX" else ">"
    return RawFormat(HTK_TICKS / period, order, header if source_format == "ALIEN" else 0)


def timit_format(path: Path) -> RawFormat | None:
    """The layout of a file from TIMIT's prototype disc. Later discs have NIST's header instead."""
    head, size = _head_and_size(path)
    for order in "<>":
        *_, period, samples = struct.unpack(f"{order}4HI", head)
        if period and size == len(head) + 2 * samples:
            return RawFormat(_TIMIT_TICKS / period, order, len(head))
    return None


def _head_and_size(path: Path) -> tuple[bytes, int]:
    with open_binary(path) as file:
        return file.read(12).ljust(12, b"\0"), file.seek(0, os.SEEK_END)


def has_header(path: Path) -> bool:
    """Whether a file that a config calls bare samples begins with a header after all."""
    head, size = _head_and_size(path)
    htk_headers = (struct.unpack(f"{order}IIHH", head) for order in "<>")
    return bool(_AUDIO_HEADER.match(head)) or any(
        (12 + 2 * samples, width, kind) == (size, 2, 0) for samples, _, width, kind in htk_headers
    )


def stereo_channel(config: HtkConfig) -> int | None:
    channels = {"": None, "LEFT": 0, "RIGHT": 1}
    if (mode := config.text("STEREOMODE").upper()) not in channels:
        raise config.error("STEREOMODE", "must be LEFT or RIGHT; without it the two are averaged")
    return channels[mode]
