"""Named arrays in an uncompressed .npz: the same bytes for the same data, and no pickle."""

import io
import json
import math
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_bytes, write_bytes

MAX_BYTES = 8192 * MEGABYTE
# Kernels work in float32, where anything beyond these is infinite or zero.
LARGEST, SMALLEST = float(np.finfo(np.float32).max), float(np.finfo(np.float32).tiny)
_DAMAGE = (
    zipfile.BadZipFile, ValueError, EOFError, OSError, RuntimeError, OverflowError, SyntaxError,
    TokenError, TypeError,
)  # fmt: skip


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(arrays):
            # A bare ZipInfo has a fixed date.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                array = np.asarray(arrays[name], order="C")
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
    write_bytes(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    data = read_bytes(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            # Nothing is unpacked, so that a small file cannot claim much memory.
            if any(m.compress_type for m in members) or sum(m.file_size for m in members) > len(
                data
            ):
                raise damaged(path)
            return {m.filename.removesuffix(".npy"): _array(archive.read(m)) for m in members}
    except _DAMAGE:
        raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(
        "is cut short, damaged or not written by asrkit; delete it and run again, or copy it anew",
        path,
    )


def holds(
    array: np.ndarray | None,
    dtype: type,
    shape: tuple[int | None, ...],
    least: float = -LARGEST,
    greatest: float = LARGEST,
) -> bool:
    """Whether the array has this type and shape (None: any length), and no NaN or stray value."""
    return bool(
        array is not None
        and array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
        and (not array.size or (least <= array.min() and array.max() <= greatest))
    )


def is_number(value: Any, least: float = -LARGEST, greatest: float = LARGEST) -> bool:
    """For a value from JSON."""
    return type(value) in (int, float) and least <= value <= greatest


def are_indices(values: Iterable[Any], size: int) -> bool:
    """For values from JSON."""
    return all(type(value) is int and 0 <= value < size for value in values)


def are_names(values: Iterable[Any]) -> bool:
    """For values from JSON."""
    return all(type(value) is str for value in values)


def _array(data: bytes) -> np.ndarray:
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    values = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return values.reshape(shape, order="F" if fortran else "C").copy()


def pack_json(value: Any) -> np.ndarray:
    """Names and other plain values as an array of bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    try:
        return json.loads(array.tobytes())
    except RecursionError:
        raise ValueError("nested too deeply") from None
