"""Audacity's exported labels: `start end text` on each line, in seconds."""

import re
from pathlib import Path

from asrkit.errors import Problem, raise_problems
from asrkit.formats.textgrid import Interval

_TIME = r"(-?\d+(?:[.,]\d+)?)"
_LABEL = re.compile(rf"{_TIME}\s+{_TIME}(?:\s+(.*))?")
# Spoken numbers, as in `1 2 3` or `1.5 2.5 metres`, have neither tabs with decimals nor so many.
_SURELY_TIMES = re.compile(
    r"^ *(?:-?\d+(?:[.,]\d+)?\t\d+[.,]\d+\t|-?\d+[.,]\d{3,}\s+\d+[.,]\d{3,}(?!\S))", re.MULTILINE
)


def has_label_times(text: str) -> bool:
    return _SURELY_TIMES.search(text) is not None


def parse_audacity_labels(text: str, path: Path) -> list[Interval]:
    """Parse labels into the order of time. A label at a point ends where it starts."""
    intervals, problems = [], []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("\\"):  # the frequencies of the label above
            continue
        if (label := _LABEL.fullmatch(line)) and label[3]:
            start, end = (float(time.replace(",", ".")) for time in label.group(1, 2))
            intervals.append((start, end, label[3]))
        else:
            message = "each of Audacity's labels needs a start, an end and its words"
            problems.append(Problem(f"{message}; complete this line, or delete it", path, number))
    raise_problems(problems)
    return sorted(intervals, key=lambda interval: interval[0])
