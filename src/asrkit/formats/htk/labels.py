"""Label files: `[start [end]] name [score] {name [score]}` on each line."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, write_text
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import field_name, quote_name, raw_fields

LABEL_LIMIT = 256 * MEGABYTE
TIME_UNITS_PER_SECOND = 10_000_000
# Times with a decimal point that all lie within one 10 ms frame were meant as seconds.
_SHORTEST_TRANSCRIPTION = 100_000
_LATEST_TIME = 1e18
# Two problems that leave the names of the first alternative whole.
IN_SECONDS = "times seem to be in seconds; multiply them by 10,000,000 (the unit is 100 ns)"
ALTERNATIVES = "alternative transcriptions (///) are not supported; keep one"

_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
# What HTK would take for a number or for the end of a transcription.
_RESERVED = re.compile(r"[-+\d](?:[-+.\deE]*\d)?|\.|///|#!MLF!#", re.ASCII)


class Label(NamedTuple):
    """Times are in units of 100 ns. `more` holds the further columns, such as a phone's word."""

    name: str
    start: int | None = None
    end: int | None = None
    score: float | None = None
    more: tuple[tuple[str, float | None], ...] = ()


def read_labels(path: Path) -> list[Label]:
    labels, problems = scan_labels(path)
    raise_problems(problems)
    return labels


def scan_labels(path: Path) -> tuple[list[Label], list[Problem]]:
    """The labels that can be read, and what is wrong with the others."""
    lines = list(numbered_lines(path, LABEL_LIMIT))
    if lines and lines[0][1] == "#!MLF!#":
        raise InputError("is a master label file, not a label file; give it with -I", path, 1)
    if lines and lines[-1][1] == ".":
        lines.pop()
    problems: list[Problem] = []
    return parse_labels(lines, path, problems), problems


def parse_labels(
    lines: Sequence[tuple[int, str]], path: Path, problems: list[Problem]
) -> list[Label]:
    """Read the numbered lines of one transcription, and add what is wrong to `problems`."""
    labels = []
    decimal_line = None
    for number, line in lines:
        if line == "///":
            problems.append(Problem(ALTERNATIVES, path, number))
            break
        try:
            label, has_decimal_time = _parse_label(line)
        except ValueError as error:
            problems.append(Problem(str(error), path, number))
            continue
        labels.append(label)
        if has_decimal_time:
            decimal_line = decimal_line or number
    if decimal_line and max(x.end or x.start or 0 for x in labels) < _SHORTEST_TRANSCRIPTION:
        problems.append(Problem(IN_SECONDS, path, decimal_line))
    return labels


@lru_cache(maxsize=1 << 16)  # Lines without times repeat.
def _parse_label(line: str) -> tuple[Label, bool]:
    fields = raw_fields(line)
    if len(fields) == 1:
        return Label(field_name(fields[0])), False
    timed = 0
    while timed < 2 and _NUMBER.fullmatch(fields[timed]):
        timed += 1
    if timed == len(fields):
        raise ValueError("has two times but no label; put a label that is a number in quotes")
    times = [float(field) for field in fields[:timed]]
    if any(abs(time) > _LATEST_TIME for time in times):
        raise ValueError("has a time that is too large; times are in units of 100 ns")
    start, end = (*(None if time == -1 else round(time) for time in times), None, None)[:2]
    (name, score), *more = _columns(fields[timed:])
    has_decimal_time = any(times) and "." in "".join(fields[:timed])
    return Label(name, start, end, score, tuple(more)), has_decimal_time


def _columns(fields: list[str]) -> list[tuple[str, float | None]]:
    columns: list[tuple[str, float | None]] = []
    for field in fields:
        if columns and columns[-1][1] is None and _NUMBER.fullmatch(field):
            if not math.isfinite(score := float(field)):
                raise ValueError(f"the score {field} is too large")
            columns[-1] = (columns[-1][0], score)
        else:
            columns.append((field_name(field), None))
    return columns


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    write_text(path, format_labels(labels))


def format_labels(labels: Iterable[tuple]) -> str:
    """A line for each label, or tuple of its fields. Times and scores of None are left out."""
    lines = []
    for name, start, end, score, more in labels:
        times = "" if start is None else f"{start} " if end is None else f"{start} {end} "
        line = times + _spelling(name) if score is None else f"{times}{_spelling(name)} {score:f}"
        for name, score in more:
            line += f" {_spelling(name)}" if score is None else f" {_spelling(name)} {score:f}"
        lines.append(line)
    return "\n".join([*lines, ""])


@lru_cache(maxsize=1 << 16)
def _spelling(name: str) -> str:
    return quote_name(name, always=bool(_RESERVED.fullmatch(name) or _NUMBER.fullmatch(name)))


def segment_problems(labels: Iterable[Label], path: Path) -> list[Problem]:
    """Segments that are reversed or that overlap. Gaps, and any order, are allowed."""
    problems = []
    latest: tuple[int, str] | None = None
    spans = [(x.start, x.end, x.name) for x in labels if x.start is not None and x.end is not None]
    for start, end, name in sorted(spans):
        segment = f'"{start} {end} {name}"'
        if end < start:
            problems.append(Problem(f"{segment} is reversed: it must end after it starts", path))
        elif start < 0:
            problems.append(Problem(f"{segment} starts before 0; mend its start", path))
        elif latest and start < latest[0]:
            problems.append(Problem(f"{segment} overlaps {latest[1]}; move a boundary", path))
        if start <= end and (latest is None or end > latest[0]):
            latest = (end, segment)
    return problems
