"""Master label files: many transcriptions in one file, each under a pattern of label paths."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, replacing
from asrkit.formats.htk.labels import Label, format_labels, parse_labels, read_labels
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import field_path, pattern_regex, quote_name, raw_fields

MLF_LIMIT = 1024 * MEGABYTE
HEADER = "#!MLF!#"

_LABEL_PATTERN = re.compile(r'"(?:\*[/\\].*|.*\.(?:lab|rec))"')
_NO_PATTERN = 'expected a pattern alone on the line and in quotes, such as "*/name.lab"'


class Entry(NamedTuple):
    pattern: str
    labels: list[Label]
    line: int


class Search(NamedTuple):
    """`pattern -> folder`, or with `=>`, which also tries the path's own folders under it."""

    pattern: re.Pattern[str]
    folder: Path
    nested: bool


class Mlf:
    def __init__(
        self,
        entries: list[Entry],
        searches: Sequence[Search] = (),
        problems: dict[int, list[Problem]] | None = None,
    ) -> None:
        self.entries = entries
        self.problems = problems or {}  # of each broken entry, by its line
        self._searches = searches
        self._exact: dict[str, int] = {}
        self._tails: dict[str, int] = {}
        self._general: list[tuple[int, re.Pattern[str]]] = []
        for index, (pattern, _, _) in enumerate(entries):
            tail = pattern.removeprefix("*/")
            if "*" in tail or "?" in tail:
                self._general.append((index, pattern_regex(pattern)))
            elif tail == pattern:
                self._exact.setdefault(pattern.removeprefix("./"), index)
            else:
                self._tails.setdefault(tail, index)

    def find(self, label_path: str) -> list[Label] | None:
        """The labels under the first pattern that matches."""
        entry = self.find_entry(label_path)
        if entry:
            return entry.labels
        return read_labels(file) if (file := self.find_file(label_path)) else None

    def find_entry(self, label_path: str) -> Entry | None:
        """If no pattern matches, one that lacks only its `*/` will do."""
        tails = _tails(label_path)
        matches = [self._tails[tail] for tail in tails if tail in self._tails]
        if (exact := self._exact.get(label_path.removeprefix("./"))) is not None:
            matches.append(exact)
        for index, regex in self._general:
            if regex.match(label_path) or regex.match("/" + label_path):
                matches.append(index)
                break
        matches = matches or [self._exact[tail] for tail in tails if tail in self._exact][-1:]
        return self.entries[min(matches)] if matches else None

    def find_file(self, label_path: str) -> Path | None:
        """Look for a label file in the folders that patterns point to."""
        # Path raises on long names.
        return next(filter(os.path.isfile, self.search_paths(label_path)), None)

    def search_paths(self, label_path: str) -> Iterator[Path]:
        """Yield the places in those folders where the label file may lie."""
        for pattern, folder, nested in self._searches:
            if pattern.match(label_path):
                for tail in _tails(label_path.lstrip("/"))[: None if nested else 1]:
                    yield folder / tail


def _tails(path: str) -> list[str]:
    """c, b/c and a/b/c for a/b/c."""
    parts = path.split("/")
    return ["/".join(parts[first:]) for first in reversed(range(len(parts)))]


def is_mlf(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return HEADER.encode() in file.read(256)


def read_mlf(path: Path) -> Mlf:
    mlf = scan_mlf(path)
    raise_problems(chain.from_iterable(mlf.problems.values()))
    return mlf


def scan_mlf(path: Path) -> Mlf:
    """Broken entries are kept with their problems, for those who may have no use for them."""
    lines = numbered_lines(path, MLF_LIMIT)
    if next(lines, (1, ""))[1] != HEADER:
        raise InputError(f"is not a master label file: its first line must be {HEADER}", path, 1)
    entries, searches, broken = [], [], {}
    following = next(lines, None)
    while following:
        (number, line), following = following, None
        fields = raw_fields(line)
        if len(fields) == 3 and fields[1] in ("->", "=>"):
            pattern, folder = pattern_regex(field_path(fields[0])), Path(field_path(fields[2]))
            searches.append(Search(pattern, folder, fields[1] == "=>"))
        elif line not in (HEADER, "."):  # Files are joined with `cat`.
            problems = [Problem(_NO_PATTERN, path, number)] if len(fields) > 1 else []
            body, following = _transcription(lines, number, path, problems)
            entries.append(Entry(field_path(fields[0]), parse_labels(body, path, problems), number))
            if problems:
                broken[number] = problems
        following = following or next(lines, None)
    return Mlf(entries, searches, broken)


def _transcription(
    lines: Iterator[tuple[int, str]], first: int, path: Path, problems: list[Problem]
) -> tuple[list[tuple[int, str]], tuple[int, str] | None]:
    """Take the lines up to the full stop, and the next entry's pattern if that comes first."""
    body: list[tuple[int, str]] = []
    for number, line in lines:
        if line == ".":
            return body, None
        if line[0] == '"' and _LABEL_PATTERN.fullmatch(line):
            message = 'a new entry starts here; end the one before it with "." on a line of its own'
            problems.append(Problem(message, path, number))
            return body, (number, line)
        body.append((number, line))
    message = 'this entry is cut short; end it with "." on a line of its own'
    problems.append(Problem(message, path, first))
    return body, None


def write_mlf(path: Path, entries: Iterable[tuple[str, Sequence[Label]]]) -> None:
    write_formatted_mlf(path, ((pattern, format_labels(labels)) for pattern, labels in entries))


def write_formatted_mlf(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    """Each entry is a pattern, and the lines of its labels."""
    texts = chain([f"{HEADER}\n"], starmap(_entry, entries))
    with replacing(path) as file:
        file.writelines(text.encode("utf-8", "surrogateescape") for text in texts)


def format_mlf_entry(pattern: str, labels: Sequence[Label]) -> str:
    return _entry(pattern, format_labels(labels))


def _entry(pattern: str, lines: str) -> str:
    return f"{quote_name(pattern, True)}\n{lines}.\n"
