"""HTK's feature files: a 12-byte header, then frames, plain or compressed, then a checksum."""

import os
import struct
from functools import cache, lru_cache
from io import FileIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.audio import open_binary
from asrkit.formats.files import MEGABYTE, write_bytes
from asrkit.formats.htk.parameter_kind import (
    STORAGE_QUALIFIERS,
    ParameterKind,
    kind_from_code,
    parse_kind,
)

SIZE_LIMIT = 2048 * MEGABYTE  # 38 hours of 39 values a frame
_FRAME_LIMIT = 1 << 28
_HEADER = "iihH"
_HEADER_BYTES = 12
_SHORT_RANGE = 32767
_SCALE_ROWS = 4  # the scales and offsets of a compressed file count as this many frames
_MODULUS = 36897
# Falling powers of 2^32, as remainders. They repeat after this many.
_PERIOD = 525
_PLACE_VALUES = np.array(
    [pow(2, 32 * power, _MODULUS) for power in range(_PERIOD)[::-1]], np.uint64
)


class Features(NamedTuple):
    frames: np.ndarray  # float32 (frames, dimensions)
    kind: str  # without _C and _K
    period: int  # between frames, in 100 ns


class FeatureHeader(NamedTuple):
    rows: int
    period: int
    row_bytes: int
    kind: ParameterKind  # with _C and _K
    file_bytes: int


def feature_header(path: Path, byte_order: str = ">") -> FeatureHeader | None:
    """None if the file does not begin as a feature file does: audio, for one."""
    with open_binary(path) as file:
        return _read_header(file, byte_order, path)


def read_features(
    path: Path, byte_order: str = ">", span: tuple[int, int] | None = None
) -> Features:
    """`span` is the first and the last frame. Only a whole file is tested by its checksum."""
    features = read_if_features(path, byte_order, span)
    if features is None:
        raise InputError("is not an HTK feature file; make one with HCopy", path)
    return features


def read_if_features(path: Path, byte_order: str, span: tuple[int, int] | None) -> Features | None:
    with open_binary(path) as file:
        header = _read_header(file, byte_order, path)
        if header is None:
            return None
        compressed = header.kind.has("C")
        width = _checked_width(header, path)
        count = header.rows - _SCALE_ROWS * compressed
        first, last = span or (0, count - 1)
        if span and not first <= last < count:
            raise InputError(f"has {count} frames, so none from {first} to {last}", path)
        data = _read_rows(file, header, 0, _SCALE_ROWS, path) if compressed else b""
        data += _read_rows(file, header, first + _SCALE_ROWS * compressed, last + 1 - first, path)
        checked = header.kind.has("K") and not span
        if checked and file.read(2) != _checksum(data, byte_order):
            raise InputError("fails its checksum, so it is damaged; make it again", path)
    if compressed:
        frames = _expand(data, width, byte_order)
    else:
        frames = np.ndarray((last + 1 - first, width), byte_order + "f4", data).astype(np.float32)
    if not np.isfinite(frames).all():
        raise InputError("holds values that are NaN or infinite; make it again", path)
    return Features(frames, _kind_name(header.kind), header.period)


def write_features(
    path: Path,
    features: Features,
    byte_order: str = ">",
    compressed: bool = False,
    checksum: bool = False,
) -> None:
    frames = features.frames
    row_bytes = frames.shape[1] * (2 if compressed else 4)
    if row_bytes > _SHORT_RANGE:
        raise InputError(f"cannot hold frames of {frames.shape[1]} values; use fewer", path)
    if not np.isfinite(frames).all():
        raise InputError("is not written, since it would hold NaN or infinite values", path)
    kind = parse_kind(features.kind + "_C" * compressed + "_K" * checksum)
    rows = len(frames) + _SCALE_ROWS * compressed
    header = struct.pack(byte_order + _HEADER, rows, features.period, row_bytes, kind.code)
    parts = _compress(frames, byte_order) if compressed else [frames.astype(byte_order + "f4", "C")]
    data = b"".join([part.data for part in parts])
    write_bytes(path, b"".join([header, data, _checksum(data, byte_order) if checksum else b""]))


def _read_header(file: FileIO, byte_order: str, path: Path) -> FeatureHeader | None:
    head, size = file.read(_HEADER_BYTES), file.seek(0, os.SEEK_END)
    header = _fitted(_parse_header(head, byte_order), size)
    if header is None or header.file_bytes != size:
        swapped = _fitted(_parse_header(head, "<" if byte_order == ">" else ">"), size)
        if swapped and swapped.file_bytes == size:
            order, value = ("little", "T") if byte_order == ">" else ("big", "F")
            raise InputError(f"is {order}-endian; set NATURALREADORDER = {value} in a config", path)
    if header and header.file_bytes > min(size, SIZE_LIMIT):
        limit = f"is larger than the limit of {SIZE_LIMIT // MEGABYTE} MB; split it"
        short = f"is cut short: it has {size} of {header.file_bytes} bytes; make it again"
        raise InputError(short if header.file_bytes > size else limit, path)
    return header


def _fitted(header: FeatureHeader | None, size: int) -> FeatureHeader | None:
    """Some programs write the number of values in the place of the number of frames."""
    if header is None or header.file_bytes <= size or header.kind.has("C") or header.kind.has("K"):
        return header
    rows, rest = divmod(size - _HEADER_BYTES, header.row_bytes)
    counts_values = not rest and size - _HEADER_BYTES == 4 * header.rows
    return header._replace(rows=rows, file_bytes=size) if counts_values else header


def _read_rows(file: FileIO, header: FeatureHeader, first: int, count: int, path: Path) -> bytes:
    file.seek(_HEADER_BYTES + first * header.row_bytes)
    data, size = b"", count * header.row_bytes
    while len(data) < size:
        if not (more := file.read(size - len(data))):
            raise InputError("was cut short while it was read; make it again", path)
        data += more
    return data


@lru_cache(maxsize=1 << 12)  # Lengths repeat.
def _parse_header(head: bytes, byte_order: str) -> FeatureHeader | None:
    if len(head) < _HEADER_BYTES:
        return None
    rows, period, row_bytes, code = struct.unpack(byte_order + _HEADER, head)
    kind = kind_from_code(code)
    if kind is None or kind.base in ("WAVEFORM", "ANON"):
        return None
    plausible = 0 <= rows < _FRAME_LIMIT and period > 0 and row_bytes > 0
    file_bytes = _HEADER_BYTES + rows * row_bytes + 2 * kind.has("K")
    return FeatureHeader(rows, period, row_bytes, kind, file_bytes) if plausible else None


@cache
def _kind_name(stored: ParameterKind) -> str:
    return str(stored.without(STORAGE_QUALIFIERS))


@lru_cache
def _width(kind: ParameterKind, row_bytes: int) -> int | None:
    width, rest = divmod(row_bytes, 2 if kind.has("C") else 4)
    coefficients = kind.coefficients(width)
    fits = coefficients >= 0 and kind.dimensions(coefficients) == width
    return width if fits and not rest else None


def _checked_width(header: FeatureHeader, path: Path) -> int:
    kind = header.kind
    if kind.base in ("DISCRETE", "IREFC") or kind.has("V"):
        raise InputError(f"holds {kind}, which asrkit does not support; use MFCC", path)
    width = _width(kind, header.row_bytes)
    if width is None or header.rows < _SCALE_ROWS * kind.has("C"):
        raise InputError(
            f"has a damaged header: {header.rows} frames of {header.row_bytes} bytes cannot be"
            f" {kind}; make it again",
            path,
        )
    return width


def _compress(frames: np.ndarray, byte_order: str) -> list[np.ndarray]:
    """Each column is stored as scale * x - offset, which fills the range of 16 bits."""
    values = frames.astype(np.float64) if len(frames) else np.zeros((1, frames.shape[1]))
    low, high = values.min(axis=0), values.max(axis=0)
    varies = high - low > 1e-30
    scale = np.where(varies, 2 * _SHORT_RANGE / np.where(varies, high - low, 1), 1)
    scaling = np.array([scale, scale * (low + high) / 2]).astype(byte_order + "f4")
    packed = np.rint(values * scaling[0] - scaling[1]).clip(-_SHORT_RANGE, _SHORT_RANGE)
    return [scaling, packed[: len(frames)].astype(byte_order + "i2", "C")]


def _expand(data: bytes, width: int, byte_order: str) -> np.ndarray:
    scaling = np.ndarray((2, width), byte_order + "f4", data).astype(np.float32)
    packed = np.frombuffer(data, byte_order + "i2", offset=scaling.nbytes).reshape(-1, width)
    with np.errstate(all="ignore"):
        return (packed + scaling[1]) / scaling[0]


def _checksum(data: bytes, byte_order: str) -> bytes:
    """The remainder of the number whose digits, in base 65536, are the 16-bit words."""
    if byte_order != ">":
        data = np.frombuffer(data, np.uint16).byteswap().tobytes()
    words = np.frombuffer(bytes(-len(data) % (4 * _PERIOD)) + data, ">u4").astype(np.uint32)
    by_place = words.reshape(-1, _PERIOD).sum(axis=0, dtype=np.uint64)
    remainder = int((by_place % _MODULUS).dot(_PLACE_VALUES))
    return struct.pack(byte_order + "H", remainder % _MODULUS)
