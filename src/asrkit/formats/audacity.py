"""Audacity's exported labels, `start end text` in seconds, also as a spreadsheet saves them."""

import csv
import re
from pathlib import Path

from asrkit.errors import Problem, raise_problems
from asrkit.formats.textgrid import Interval

_TIME = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]\d\d)?")
_EXPONENT = re.compile(r"(?<=\d)[eE][-+]\d\d")
_PRECISE = r'"?-?\d+[.,]\d{3,}"?'
# Spoken numbers, as in `1 2 3` or `1.5, 2.5 metres`, have neither bare separators with decimals
# nor so many digits. Each pattern is keyed by the separator that it finds.
_SURELY_TIMES = {
    separator: re.compile(rf"^ *(?:{pattern})", re.MULTILINE)
    for separator, pattern in {
        **{
            mark: rf'"?-?\d+(?:[.,]\d+)?"?{mark}"?\d+[.,]\d+"?{mark}'
            rf'|"?-?\d+[.,]\d+"?{mark}"?\d+"?{mark}|{_PRECISE} *{mark} *{_PRECISE}'
            for mark in "\t;"
        },
        ",": r'"?-?\d+(?:\.\d+)?"?,"?\d+\.\d+"?,|-?\d+\.\d+,\d+,|"-?[\d.,]+","[\d.,]+",'
        r'|"?-?\d+\.\d{3,}"? *, *"?\d+\.\d{3,}',
        " ": rf"{_PRECISE}\s+{_PRECISE}(?!\S)",
    }.items()
}


def _separator(text: str) -> str | None:
    text = _EXPONENT.sub("", text)
    return next((mark for mark, times in _SURELY_TIMES.items() if times.search(text)), None)


def has_label_times(text: str) -> bool:
    return _separator(text) is not None


def parse_audacity_labels(text: str, path: Path) -> list[Interval]:
    """Parse labels into the order of time. A label at a point ends where it starts."""
    intervals, problems, separator = [], [], _separator(text) or " "
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        cells = _cells(line, separator)
        if not any(cells) or cells[0].startswith("\\"):  # the frequencies of the label above
            continue
        if len(cells) > 2 and cells[2] and all(map(_TIME.fullmatch, cells[:2])):
            start, end = (float(time.replace(",", ".")) for time in cells[:2])
            intervals.append((start, end, cells[2]))
        else:
            message = "each of Audacity's labels needs a start, an end and its words"
            problems.append(Problem(f"{message}; complete this line, or delete it", path, number))
    raise_problems(problems)
    return sorted(intervals, key=lambda interval: interval[0])


def _cells(line: str, separator: str) -> list[str]:
    """Give the two times and the text, which may itself hold the separator."""
    if separator.isspace():
        cells = line.split(maxsplit=2)
    elif len(line) > csv.field_size_limit():
        return [line]
    else:
        start, *rest = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) or [""]
        return [cell.strip() for cell in (start, *rest[:1], " ".join(rest[1:]))]
    return [_unquoted(cell) for cell in cells]


def _unquoted(cell: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*+"', cell)
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell
