"""Replacing one tier of a TextGrid in place.

praatio rewrites the whole file, and loses the signs of times and the spaces round texts in tiers
that nobody edited. Here every other character stays, as do the form and the encoding.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import read_bytes, write_bytes
from asrkit.formats.textgrid import SIZE_LIMIT, Interval

# Praat reads the texts in quotes and the numbers that stand alone; the rest is comment.
_VALUE = re.compile(r'![^\r\n]*|("(?:[^"]|"")*+"|(?<![^\s=])-?[\d.]++(?:[eE][-+]?\d+)?(?!\S))')
_ENCODINGS = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF16_LE: "utf-16-le"}
_HEADER = 5  # values: the file's type, the class, the start, the end and the number of tiers
_LONG_INTERVAL = """
        intervals [{number}]:
            xmin = {start}
            xmax = {end}
            text = {text}"""
_LONG_TIER = """
    item [{number}]:
        class = "IntervalTier"
        name = {name}
        xmin = {start}
        xmax = {end}
        intervals: size = """
_SHORT_INTERVAL = "\n{start}\n{end}\n{text}"
_SHORT_TIER = '\n"IntervalTier"\n{name}\n{start}\n{end}\n'


class _Tier(NamedTuple):
    """Where a tier's values lie in the text."""

    kind: re.Match[str]
    name: re.Match[str]
    start: re.Match[str]
    end: re.Match[str]
    size: re.Match[str]
    last: re.Match[str]


def replace_tier(path: Path, name: str, intervals: Sequence[Interval]) -> None:
    """Give the interval tier of this name these sorted intervals, or add it as the last tier."""
    data = read_bytes(path, SIZE_LIMIT)
    encoding = _ENCODINGS.get(data[:2], "utf-8")
    try:
        edited = _with_tier(data.decode(encoding), name, intervals).encode(encoding)
    except (ValueError, LookupError, TypeError):
        raise InputError("cannot be edited; save it from Praat as a text file", path) from None
    write_bytes(path, edited)


def _with_tier(text: str, name: str, intervals: Sequence[Interval]) -> str:
    values = [match for match in _VALUE.finditer(text) if match[1]]
    _, _, grid_start, grid_end, count = values[:_HEADER]
    tiers = list(_tiers(values))
    wanted = '"IntervalTier"', _quoted(name)
    tier = next((tier for tier in tiers if (tier.kind[0], tier.name[0]) == wanted), None)
    first, last = (tier.start, tier.end) if tier else (grid_start, grid_end)
    start, end = min(float(first[0]), intervals[0][0]), max(float(last[0]), intervals[-1][1])
    is_long = "=" in text[grid_end.end() : count.start()]
    body = _body(_filled(intervals, start, end), _LONG_INTERVAL if is_long else _SHORT_INTERVAL)

    edits = [
        (*match.span(), _time(start)) for match in {grid_start, first} if float(match[0]) > start
    ]
    edits += [(*match.span(), _time(end)) for match in {grid_end, last} if float(match[0]) < end]
    if tier:
        edits.append((tier.size.start(), tier.last.end(), body))
    else:
        head = (_LONG_TIER if is_long else _SHORT_TIER).format(
            number=len(tiers) + 1, name=_quoted(name), start=_time(start), end=_time(end)
        )
        place = len(text.rstrip())
        edits += [(*count.span(), str(len(tiers) + 1)), (place, place, head + body)]
    newline = "\r\n" if "\r\n" in text else "\n"
    for begin, stop, new in sorted(edits, reverse=True):
        text = text[:begin] + new.replace("\n", newline) + text[stop:]
    return text


def _tiers(values: Sequence[re.Match[str]]) -> Iterator[_Tier]:
    at = _HEADER
    while at < len(values):
        kind, name, start, end, size = values[at : at + 5]
        at += 5 + abs(int(size[0])) * (3 if kind[0] == '"IntervalTier"' else 2)
        yield _Tier(kind, name, start, end, size, values[at - 1])


def _filled(intervals: Sequence[Interval], start: float, end: float) -> list[Interval]:
    """Praat needs a tier to be covered by intervals that have a length."""
    filled = []
    for interval in intervals:
        filled += [(start, interval[0], ""), interval]
        start = interval[1]
    return [interval for interval in [*filled, (start, end, "")] if interval[0] < interval[1]]


def _body(intervals: Sequence[Interval], form: str) -> str:
    return str(len(intervals)) + "".join(
        form.format(number=number, start=_time(start), end=_time(end), text=_quoted(text))
        for number, (start, end, text) in enumerate(intervals, 1)
    )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _time(seconds: float) -> str:
    """Exact, so that a boundary still meets those of other tiers; praatio reads no exponent."""
    return np.format_float_positional(seconds, trim="-")
