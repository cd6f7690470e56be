"""Reading users' files within a size limit, and writing files whole or not at all."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from asrkit.errors import InputError

MEGABYTE = 1 << 20
MAX_JSON_BYTES = 2048 * MEGABYTE
PARTIAL_PREFIX = ".asrkit-partial-"
_partials = count()  # one thread may write several files at once


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                if status.st_size <= limit:
                    return file.read()
            elif len(data := file.read(limit + 1)) <= limit:
                return data
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}", path) from None
    raise InputError(f"is larger than the limit of {limit // MEGABYTE} MB for its format", path)


def file_sha256(path: Path) -> str:
    import hashlib  # slow to import, for the light commands

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path) -> str:
    """Tells contents apart ten times as fast, where no other program has to check it."""
    import hashlib

    from xxhash import xxh3_128

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def file_stamp(path: str | Path) -> int:
    """Changes with every write, since the change time cannot be set back."""
    status = os.stat(path)
    # Hashes of numbers are the same in every process.
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def read_htk_text(path: Path, limit: int) -> str:
    """HTK's formats are byte-transparent: bytes that are not UTF-8 survive a round trip."""
    return _with_plain_newlines(decode_htk_text(read_bytes(path, limit), path))


def decode_htk_text(data: bytes, path: Path) -> str:
    if b"\0" in data:
        raise InputError("holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text", path)
    return data.decode("utf-8-sig", "surrogateescape")


def read_text(path: Path, limit: int, encoding: str = "utf-8") -> str:
    """Manifests, transcripts and YAML are strict: a wrong guess would change the words."""
    try:
        text = read_bytes(path, limit).decode(encoding)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"is not {encoding} text; save it as UTF-8, or name its encoding in the setting"
            " corpus.encoding (such as gbk, big5, cp1252 or utf-16)",
            path,
        )
    return _with_plain_newlines(text.removeprefix("\ufeff"))


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, its folder made. Readers see the old file or the whole new one."""
    # Plain strings: with thousands of small files, pathlib would cost as much as the writing.
    target = os.fspath(path)
    try:
        try:
            mode = os.lstat(target).st_mode
        except FileNotFoundError:
            mode = stat.S_IFREG
        if not stat.S_ISREG(mode):
            if path.exists() and not path.is_file():  # /dev/null or a pipe must not be replaced
                with path.open("wb") as file:
                    yield file
                return
            target = os.path.realpath(target)
        folder = os.path.dirname(target)
        partial = os.path.join(folder, f"{PARTIAL_PREFIX}{os.getpid()}-{next(_partials)}")
        if not os.path.isdir(folder or "."):
            os.makedirs(folder, exist_ok=True)
        try:
            with open(partial, "wb") as file:
                yield file
            os.replace(partial, target)
        except BaseException:
            Path(partial).unlink(missing_ok=True)
            raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "surrogateescape"))


def write_json(path: Path, value: Any, compact: bool = False) -> None:
    """The same value gives the same bytes. Bytes of words that are not UTF-8 pass through."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=None if compact else 2)
    write_text(path, text + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_htk_text(path, MAX_JSON_BYTES))
    except (ValueError, RecursionError):
        raise InputError("is cut short or damaged; delete it and run again", path) from None
