"""TIMIT's `.wrd` and `.phn`: `first last label` on each line, counted in samples."""

import re
from pathlib import Path

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_text
from asrkit.formats.utterance import Segment

SIZE_LIMIT = 64 * MEGABYTE
TIMIT_SUFFIXES = (".wrd", ".phn", ".WRD", ".PHN")
TIMIT_PAUSES = ("h#", "pau", "epi")
_LINE = re.compile(r"(\d{1,12})\s+(\d{1,12})\s+(.+)")


def read_timit_labels(path: Path, rate: float, encoding: str = "utf-8") -> list[Segment]:
    """Give the labels in seconds. Neighbouring words overlap where they share a phone."""
    segments = []
    for number, line in enumerate(read_text(path, SIZE_LIMIT, encoding).split("\n"), 1):
        if match := _LINE.fullmatch(line.strip()):
            segments.append(Segment(int(match[1]) / rate, int(match[2]) / rate, match[3]))
        elif line.strip():
            message = "expected a start and an end in samples, and a label, as in `0 2569 h#`"
            raise InputError(f"{message}; correct this line", path, number)
    return sorted(segments, key=lambda segment: segment.start)
