"""Manifests: CSV or TSV tables with a row for each utterance."""

# Paths are strings here, because pathlib would cost more than all the rest of a row.
# ruff: noqa: PTH110, PTH113, PTH117, PTH118

import csv
import io
import json
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from pathlib import Path

from asrkit.errors import InputError, Problem
from asrkit.formats.files import MEGABYTE, read_text, write_text
from asrkit.formats.recording_names import unique_stems
from asrkit.formats.utterance import HELD_BACK, SPLIT_NAMES, Segment, Utterance, part_id

SIZE_LIMIT = 1024 * MEGABYTE
HEADER_WITHIN_LINES = 50
COLUMNS = ("id", "audio", "text", "speaker", "split", "start", "end", "timed_labels", "channel")

_SPLITS = {"": None, HELD_BACK: HELD_BACK, **SPLIT_NAMES}
_CHANNELS = {"left": 0, "right": 1, "l": 0, "r": 1, "a": 0, "b": 1}
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?|[合总總][计計]", re.IGNORECASE)
# A spreadsheet runs a cell that starts with one of =+-@, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")
_GUARDED_FORMULA = re.compile(r"'+[=+\-@]")


def read_manifest(
    path: Path,
    encoding: str = "utf-8",
    need_text: bool = True,
    warnings: list[Problem] | None = None,
) -> tuple[list[Utterance], list[Problem]]:
    """The sound rows, and what is wrong with the others. A file that is no manifest raises.

    A spreadsheet's row of totals is passed over, and added to `warnings`.
    """
    text = read_text(path, SIZE_LIMIT, encoding)
    header_line, delimiter, header = _find_header(text, path)
    _check_header(header, need_text, path, header_line)
    # An absent column reads the empty cell that is added to the end of each row.
    pick = itemgetter(*(header.index(name) if name in header else -1 for name in COLUMNS))
    folder = os.path.join(path.absolute().parent, "")
    utterances: list[Utterance] = []
    unnamed = []
    problems: list[Problem] = []
    for line, row in _rows(text, delimiter, header_line, path, problems):
        if _is_total(row, header.index("audio"), folder):
            if warnings is not None:
                warnings.append(Problem("this row of totals is not used", path, line))
            continue
        try:
            if len(row) != len(header):
                row = _fit_row(row, header, need_text)
            row.append("")
            name, audio, words, speaker, split, start, end, labels, channel = map(
                str.strip, pick(row)
            )
            if not audio:
                raise ValueError("the audio cell is empty; name a file, or delete the row")
            audio = _absolute(audio, folder)
            utterance = Utterance(
                name or _stem(audio),
                audio,
                tuple(map(sys.intern, words.split())),
                sys.intern(speaker) or None,
                _SPLITS[split] if split in _SPLITS else _split(split),
                _seconds(start, "start", delimiter) if start else None,
                _seconds(end, "end", delimiter) if end else None,
                _segments(labels) if labels else (),
                path,
                line,
                _channel(channel) if channel else None,
            )
        except ValueError as error:
            problems.append(Problem(str(error), path, line))
            continue
        if not name:
            unnamed.append(len(utterances))
        utterances.append(utterance)
    _name_rows(utterances, unnamed)
    return utterances, problems


def _find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text.split("\n", HEADER_WITHIN_LINES)[:-1] or [text], 1):
        for delimiter in sorted(",;\t", key=line.count, reverse=True):
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "audio" in header:
                cells = next(csv.reader([line[:100_000]], delimiter=delimiter))
                if len(cells) != len(header):  # a quoted name holds the delimiter
                    header = [cell.strip().lower() for cell in cells]
                return number, delimiter, header
    raise InputError(
        "has no header with a column named audio; start a manifest with a line such as audio,text",
        path,
        1,
    )


def _check_header(header: list[str], need_text: bool, path: Path, line: int) -> None:
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise InputError(f"the header names {' and '.join(twice)} twice; rename one", path, line)
    if need_text and "text" not in header:
        raise InputError(
            f"the header has the columns {', '.join(header)}; name the one with the words text",
            path,
            line,
        )


def _rows(
    text: str, delimiter: str, header_line: int, path: Path, problems: list[Problem]
) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that hold anything, each with its first line."""
    lines = islice(io.StringIO(text), header_line, None)
    if '" ' in text:  # spaces after a closing quote, which the strict reader refuses
        lines = (line.rstrip(" \n") + "\n" for line in lines)  # type: ignore[assignment]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    guarded = _GUARDED_FORMULA.search(text) if "'" in text else None
    while True:
        line = header_line + reader.line_num + 1
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            remedy = 'put a cell that holds " in quotes, and double each " inside it'
            problems.append(Problem(f"the row cannot be read ({error}); {remedy}", path, line))
            continue
        if guarded:
            row = [cell[1:] if _GUARDED_FORMULA.match(cell) else cell for cell in row]
        if "".join(row).strip():
            yield line, row


def _is_total(row: list[str], audio_column: int, folder: str) -> bool:
    """`total` may also be a word that is spoken, but then its row names a file."""
    if not _TOTAL.fullmatch(row[0].strip() or next(filter(None, map(str.strip, row)))):
        return False
    audio = row[audio_column].strip() if audio_column < len(row) else ""
    is_no_path = not audio or audio.isdigit() or _TOTAL.fullmatch(audio)
    return bool(is_no_path) and not os.path.isfile(folder + audio)


def _fit_row(row: list[str], header: list[str], need_text: bool) -> list[str]:
    if "".join(row[len(header) :]).strip():
        raise ValueError(
            f"the row has {len(row)} cells and the header {len(header)};"
            " put quotes round a cell that holds the separator"
        )
    if need_text and len(row) <= header.index("text"):
        raise ValueError("the row ends before its text cell, so it has no transcript; add one")
    return (row + [""] * len(header))[: len(header)]


def _absolute(audio: str, folder: str) -> str:
    if "\\" in audio and not os.path.exists(os.path.join(folder, audio)):
        audio = audio.replace("\\", "/")
    if audio[0] == "/" or (os.name == "nt" and os.path.isabs(audio)):
        return audio
    return folder + audio.removeprefix("./")


def _stem(audio: str) -> str:
    name = audio.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def _split(cell: str) -> str | None:
    if cell.lower() not in _SPLITS:
        raise ValueError(f"the split is {cell!r}; write train, dev or test, or leave it empty")
    return _SPLITS[cell.lower()]


def _seconds(cell: str, column: str, delimiter: str) -> float:
    if "," in cell and delimiter != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"{column} is {cell!r}, which has two readings; use a decimal point")
    try:
        seconds = float(cell.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{column} is {cell!r}; write a time in seconds, such as 1.25")
    return seconds


def _segments(cell: str) -> tuple[Segment, ...]:
    try:
        return tuple(Segment(float(a), float(b), str(name)) for a, b, name in json.loads(cell))
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise ValueError('timed_labels must have the form [[0.0, 0.5, "sil"], ...]') from None


def _channel(cell: str) -> int | None:
    """A cell such as `phone` or `both` names no channel of the file."""
    if not (number := re.fullmatch(r"(\d\d?)(?:[.,]0+)?", cell)):
        return _CHANNELS.get(cell.lower())
    if not int(number[1]):
        raise ValueError("the channel is 0; count channels from 1, or write left and right")
    return int(number[1]) - 1


def _name_rows(utterances: list[Utterance], unnamed: list[int]) -> None:
    """Files of the same name, and several parts of one file, cannot all have its stem."""
    ids = Counter([utterances[index].id for index in unnamed])
    if len(ids) == len(unnamed):
        return
    stems = unique_stems({utterances[index].audio for index in unnamed})
    parts = Counter(utterances[index].audio for index in unnamed if utterances[index].is_part)
    starts = Counter((utterances[index].audio, utterances[index].start) for index in unnamed)
    for index in unnamed:
        row = utterances[index]
        name = stems[row.audio]
        if row.is_part and parts[row.audio] > 1:
            who = row.speaker or (None if row.channel is None else str(row.channel + 1))
            name = part_id(
                name, row.start or 0.0, who if starts[row.audio, row.start] > 1 else None
            )
        utterances[index] = row._replace(id=name)


def write_manifest(path: Path, utterances: Sequence[Utterance]) -> None:
    """Audio below the manifest's folder gets a relative path, so the two can move together."""
    folder = os.path.join(path.absolute().parent, "")
    rows = [_cells(utterance, folder) for utterance in utterances]
    used = [i for i in range(len(COLUMNS)) if i < 3 or any(row[i] for row in rows)]
    text = io.StringIO()
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(itemgetter(*used), [COLUMNS, *rows]))
    write_text(path, text.getvalue())


def _cells(utterance: Utterance, folder: str) -> list[str]:
    cells = (
        utterance.id,
        os.fspath(utterance.audio).removeprefix(folder),
        " ".join(utterance.words),
        utterance.speaker or "",
        utterance.split or "",
        "" if utterance.start is None else str(utterance.start),
        "" if utterance.end is None else str(utterance.end),
        json.dumps(utterance.segments, ensure_ascii=False) if utterance.segments else "",
        "" if utterance.channel is None else str(utterance.channel + 1),
    )
    return list(map(spreadsheet_text, cells))


def spreadsheet_text(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell
