"""Praat's TextGrids, through praatio. Only interval tiers are read."""

import codecs
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_bytes, read_text, write_text

SIZE_LIMIT = 64 * MEGABYTE

Interval = tuple[float, float, str]  # start and end in seconds, and text

# Of the tiers, and of each tier's intervals, in the long and the short form.
_COUNT = re.compile(
    r'(?:<exists>\n(?:size ?= ?)?|^intervals: size ?= ?|^"IntervalTier"(?:\n.*){3}\n)(\d{1,9})$',
    re.MULTILINE,
)


def read_textgrid(path: Path, encoding: str = "utf-8") -> dict[str, list[Interval]]:
    """The intervals of each tier by its name, the empty ones included."""
    from praatio.utilities import errors, textgrid_io

    # The format marks UTF-16, which Praat uses for any text beyond ASCII.
    if read_bytes(path, SIZE_LIMIT)[:2] in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE):
        encoding = "utf-16"
    # praatio finds the header's fields by their line numbers.
    lines = [
        line for line in map(str.strip, read_text(path, SIZE_LIMIT, encoding).split("\n")) if line
    ]
    text = "\n".join([*lines[:2], "", *lines[2:], ""])
    damaged = InputError("is no TextGrid, or is cut short; save it from Praat as a text file", path)
    try:
        if "ooTextFile" not in lines[0]:
            raise damaged
        every_tier = textgrid_io.parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
        tiers = [tier for tier in every_tier if tier["class"] == "IntervalTier"]
        found = {tier["name"]: list(map(_interval, tier["entries"])) for tier in tiers}
    except (errors.PraatioException, ValueError, LookupError, OverflowError, RecursionError):
        raise damaged from None
    if len(found) < len(tiers):
        raise InputError("has two tiers of the same name; rename one", path)
    # praatio reads what is there, without comparing it with the counts that the file states.
    if list(map(int, _COUNT.findall(text))) != [len(every_tier), *map(len, found.values())]:
        raise damaged
    return found


def _interval(entry: Any) -> Interval:
    start, end = float(entry[0]), float(entry[1])
    if not math.isfinite(start + end):
        raise ValueError
    return start, end, entry[2]


def write_textgrid(path: Path, tiers: Mapping[str, Sequence[Interval]], duration: float) -> None:
    write_text(path, format_textgrid(tiers, duration))


def format_textgrid(tiers: Mapping[str, Sequence[Interval]], duration: float) -> str:
    """Gaps become empty intervals. Praat allows no interval of no length, so those are left out."""
    from praatio.utilities import textgrid_io

    timed = {name: _lasting(intervals) for name, intervals in tiers.items()}
    end = max([_time(duration), *(end for tier in timed.values() for _, end, _ in tier)])
    span = {"xmin": 0, "xmax": end}
    layers = [
        {"class": "IntervalTier", "name": name, "entries": entries, **span}
        for name, entries in timed.items()
    ]
    grid = {"tiers": layers, **span}
    return textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True)


def _lasting(intervals: Sequence[Interval]) -> list[Interval]:
    rounded = [(_time(start), _time(end), text) for start, end, text in intervals]
    return [interval for interval in rounded if interval[0] < interval[1]]


def _time(seconds: float) -> float:
    """Rounded, so that neighbours meet; and never so small as to be printed with an exponent."""
    return round(float(seconds), 7) if seconds >= 1e-4 else 0.0
