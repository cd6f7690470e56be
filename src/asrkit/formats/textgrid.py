"""Praat's TextGrids, in the long and the short text form.

praatio is not used: it drops the signs of times, and fails on exponents and on `item [` in a text.
"""

import codecs
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import MEGABYTE, read_bytes, read_text, write_text

SIZE_LIMIT = 64 * MEGABYTE
HEADER_VALUES = 5  # the file's type, the class, the start, the end and the number of tiers
# Praat reads the texts in quotes and the numbers that stand alone; the rest is comment.
VALUE = re.compile(r'![^\r\n]*|("(?:[^"]++|"")*+"|(?<![^\s=])-?[\d.]++(?:[eE][-+]?\d+)?(?!\S))')

Interval = tuple[float, float, str]  # start and end in seconds, and text

_HEAD = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = {}
xmax = {}
tiers? <exists>
size = {}
item []:"""
_TIER = """
    item [{}]:
        class = "{}"
        name = {}
        xmin = {}
        xmax = {}
        {}: size = """
_INTERVAL = """
        intervals [{0}]:
            xmin = {1}
            xmax = {2}
            text = {3}"""
_POINT = """
        points [{0}]:
            number = {1}
            mark = {3}"""


class Tier(NamedTuple):
    name: str
    start: float
    end: float
    intervals: Sequence[Interval]  # the empty ones too; a point ends where it starts
    has_points: bool = False


class TextGrid(NamedTuple):
    """All that a file holds, with its texts and times exactly as they were written."""

    start: float
    end: float
    tiers: Sequence[Tier]


def read_whole_textgrid(path: Path, encoding: str = "utf-8") -> TextGrid:
    head = read_bytes(path, SIZE_LIMIT)[:12]
    if head == b"ooBinaryFile":
        raise InputError("is a binary TextGrid; save it from Praat as a text file", path)
    # The format marks UTF-16, which Praat uses for any text beyond ASCII.
    is_utf16 = head[:2] in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    text = read_text(path, SIZE_LIMIT, "utf-16" if is_utf16 else encoding)
    try:
        return _parse([*filter(None, VALUE.findall(text))])
    except ValueError:
        message = "is no TextGrid, or is cut short; save it from Praat as a text file"
        raise InputError(message, path) from None


def _parse(values: list[str]) -> TextGrid:
    file_type, kind, start, end, count = values[:HEADER_VALUES]
    if not file_type.startswith('"ooTextFile') or kind not in ('"TextGrid"', '"TextGrid 1"'):
        raise ValueError
    tiers, at = [], HEADER_VALUES
    while at < len(values):
        kind, name, first, last, size = values[at : at + 5]
        width = 2 + ['"TextTier"', '"IntervalTier"'].index(kind)
        own = values[at + 5 : at + 5 + width * int(size)]
        if len(own) != width * int(size):
            raise ValueError
        at += 5 + len(own)
        starts, ends = map(_number, own[::width]), map(_number, own[width - 2 :: width])
        intervals = [*zip(starts, ends, map(_unquoted, own[width - 1 :: width]), strict=True)]
        tiers.append(Tier(_unquoted(name), _number(first), _number(last), intervals, width == 2))
    if len(tiers) != int(count):
        raise ValueError
    return TextGrid(_number(start), _number(end), tiers)


def _number(value: str) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError
    return number


def _unquoted(value: str) -> str:
    if value[0] != '"':
        raise ValueError
    return value[1:-1].replace('""', '"')


def read_textgrid(path: Path, encoding: str = "utf-8") -> dict[str, list[Interval]]:
    """The intervals of each interval tier by its name, with no spaces round names and texts."""
    tiers = [tier for tier in read_whole_textgrid(path, encoding).tiers if not tier.has_points]
    found = {
        tier.name.strip(): [(start, end, text.strip()) for start, end, text in tier.intervals]
        for tier in tiers
    }
    if len(found) < len(tiers):
        raise InputError("has two tiers of the same name; rename one", path)
    return found


def format_whole_textgrid(grid: TextGrid) -> str:
    """Give the long form, which reads back as the very same grid."""
    parts = [_HEAD.format(format_time(grid.start), format_time(grid.end), len(grid.tiers))]
    for number, tier in enumerate(grid.tiers, 1):
        parts += format_tier_head(number, tier), format_intervals(tier)
    return "".join(parts) + "\n"


def format_tier_head(number: int, tier: Tier, is_long: bool = True) -> str:
    kind, items = ("TextTier", "points") if tier.has_points else ("IntervalTier", "intervals")
    form = _TIER if is_long else '\n"{1}"\n{2}\n{3}\n{4}\n'
    times = format_time(tier.start), format_time(tier.end)
    return form.format(number, kind, quoted(tier.name), *times, items)


def format_intervals(tier: Tier, is_long: bool = True) -> str:
    """Give their number, and then each of them."""
    long, short = (_POINT, "\n{1}\n{3}") if tier.has_points else (_INTERVAL, "\n{1}\n{2}\n{3}")
    form = long if is_long else short
    return str(len(tier.intervals)) + "".join(
        form.format(number, format_time(start), format_time(end), quoted(text))
        for number, (start, end, text) in enumerate(tier.intervals, 1)
    )


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def format_time(seconds: float) -> str:
    """Exact, so that a boundary still meets those of other tiers; praatio reads no exponent."""
    text = repr(float(seconds))
    return np.format_float_positional(seconds, trim="-") if "e" in text else text.removesuffix(".0")


def filled(intervals: Iterable[Interval], start: float, end: float) -> list[Interval]:
    """Cover a tier with sorted intervals that have a length and do not overlap, as Praat needs."""
    covered = []
    for first, last, text in intervals:
        if (first := max(first, start)) < last:
            covered += [(start, first, "")] * (start < first) + [(first, last, text)]
            start = last
    return covered + [(start, end, "")] * (start < end)


def write_textgrid(path: Path, tiers: Mapping[str, Sequence[Interval]], duration: float) -> None:
    write_text(path, format_textgrid(tiers, duration))


def format_textgrid(tiers: Mapping[str, Sequence[Interval]], duration: float) -> str:
    """Gaps become empty intervals, and times are rounded so that neighbours meet."""
    timed = {
        name: [(round(start, 7), round(end, 7), text) for start, end, text in intervals]
        for name, intervals in tiers.items()
    }
    end = max([round(duration, 7), *(end for tier in timed.values() for _, end, _ in tier)])
    layers = [Tier(name, 0, end, filled(intervals, 0, end)) for name, intervals in timed.items()]
    return format_whole_textgrid(TextGrid(0, end, layers))
