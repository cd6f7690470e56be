"""Lists of files, models and words."""

import os
from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter
from pathlib import Path

from asrkit.errors import Problem, raise_problems
from asrkit.formats.files import MEGABYTE, read_htk_text, write_text
from asrkit.formats.htk.names import BLANKS, field_path, quote_name, raw_fields, split_fields

LIST_LIMIT = 256 * MEGABYTE


def read_script(path: Path) -> list[str]:
    """The arguments in a file given by -S."""
    return [field for _, fields in read_script_lines(path) for field in fields]


def read_script_lines(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the paths of each line that is not blank."""
    return [(number, _paths(line)) for number, line in numbered_lines(path, LIST_LIMIT)]


def _paths(line: str) -> list[str]:
    fields = raw_fields(line)
    # A list made by `ls` or `find` does not quote the spaces in a path.
    if len(fields) > 1 and os.path.isfile(whole := field_path(line)):  # noqa: PTH113
        return [whole]
    return [field_path(field) for field in fields]


def read_model_list(path: Path) -> dict[str, str]:
    """Logical name to physical name, in the order of the file."""
    names: dict[str, str] = {}
    problems = []
    for number, line in numbered_lines(path, LIST_LIMIT):
        fields = split_fields(line)
        if len(fields) > 2:
            message = "a model list has one name on a line, or a logical and a physical name"
            problems.append(Problem(f"has {len(fields)} fields; {message}", path, number))
        elif names.setdefault(fields[0], fields[-1]) != fields[-1]:
            message = f"{fields[0]} already stands for {names[fields[0]]}; keep one of its lines"
            problems.append(Problem(message, path, number))
    raise_problems(problems)
    return names


def write_model_list(path: Path, names: dict[str, str]) -> None:
    rows = (dict.fromkeys(pair) for pair in names.items())
    write_text(path, "".join(" ".join(map(quote_name, row)) + "\n" for row in rows))


def read_word_list(path: Path) -> list[str]:
    """The first field of each line, once each, so that a dictionary also serves as a list."""
    lines = numbered_lines(path, LIST_LIMIT)
    return list(dict.fromkeys(split_fields(line)[0] for _, line in lines))


def numbered_lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """The lines of one of HTK's text files that are not blank, stripped, with their numbers."""
    lines = map(str.strip, read_htk_text(path, limit).split("\n"), repeat(BLANKS))
    return filter(itemgetter(1), enumerate(lines, 1))
