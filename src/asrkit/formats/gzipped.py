"""Reading a file that may be gzipped."""

import gzip
import io
import zlib
from pathlib import Path

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_bytes


def read_unpacked(path: Path, limit: int) -> bytes:
    """The content tells whether it is packed. The limit holds for both forms."""
    data = read_bytes(path, limit)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("is a damaged or cut short gzip file; copy it again", path) from None
    if len(data) > limit:
        raise InputError(f"unpacks past the limit of {limit // MEGABYTE} MB; make it smaller", path)
    return data
