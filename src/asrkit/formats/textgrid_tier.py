"""Replacing tiers of a TextGrid in place: every other character stays, as does the encoding."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError
from asrkit.formats.files import read_bytes, write_bytes
from asrkit.formats.textgrid import (
    HEADER_VALUES,
    SIZE_LIMIT,
    VALUE,
    Interval,
    Tier,
    filled,
    format_intervals,
    format_tier_head,
    format_time,
    quoted,
)

_ENCODINGS = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF16_LE: "utf-16-le"}


class _Tier(NamedTuple):
    """Where a tier's values lie in the text."""

    kind: re.Match[str]
    name: re.Match[str]
    start: re.Match[str]
    end: re.Match[str]
    size: re.Match[str]
    last: re.Match[str]


def replace_tiers(path: Path, tiers: Mapping[str, Sequence[Interval]]) -> None:
    """Give the interval tiers of these names these sorted intervals, or add them at the end."""
    data = read_bytes(path, SIZE_LIMIT)
    encoding = _ENCODINGS.get(data[:2], "utf-8")
    try:
        text = data.decode(encoding)
        for name, intervals in tiers.items():
            text = _with_tier(text, name, intervals)
        edited = text.encode(encoding)
    except (ValueError, LookupError, TypeError):
        raise InputError("cannot be edited; save it from Praat as a text file", path) from None
    write_bytes(path, edited)


def _with_tier(text: str, name: str, intervals: Sequence[Interval]) -> str:
    values = [match for match in VALUE.finditer(text) if match[1]]
    _, _, grid_start, grid_end, count = values[:HEADER_VALUES]
    tiers = list(_tiers(values))
    named = (tier for tier in tiers if f'"{tier.name[0][1:-1].strip()}"' == quoted(name.strip()))
    tier = next((tier for tier in named if tier.kind[0] == '"IntervalTier"'), None)
    first, last = (tier.start, tier.end) if tier else (grid_start, grid_end)
    start = min([float(first[0]), *(interval[0] for interval in intervals)])
    end = max([float(last[0]), *(interval[1] for interval in intervals)])
    is_long = "=" in text[grid_end.end() : count.start()]
    new_tier = Tier(name, start, end, filled(intervals, start, end))
    body = format_intervals(new_tier, is_long)

    edits = [(*at.span(), format_time(start)) for at in {grid_start, first} if float(at[0]) > start]
    edits += [(*at.span(), format_time(end)) for at in {grid_end, last} if float(at[0]) < end]
    if tier:
        edits.append((tier.size.start(), tier.last.end(), body))
    else:
        head = format_tier_head(len(tiers) + 1, new_tier, is_long)
        place = len(text.rstrip())
        edits += [(*count.span(), str(len(tiers) + 1)), (place, place, head + body)]
    newline = "\r\n" if "\r\n" in text else "\n"
    for begin, stop, new in sorted(edits, reverse=True):
        text = text[:begin] + new.replace("\n", newline) + text[stop:]
    return text


def _tiers(values: Sequence[re.Match[str]]) -> Iterator[_Tier]:
    at = HEADER_VALUES
    while at < len(values):
        kind, name, start, end, size = values[at : at + 5]
        at += 5 + abs(int(size[0])) * (3 if kind[0] == '"IntervalTier"' else 2)
        yield _Tier(kind, name, start, end, size, values[at - 1])
