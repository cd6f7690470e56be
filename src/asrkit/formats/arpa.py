"""Back-off n-gram models in the ARPA format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, decode_htk_text, replacing
from asrkit.formats.gzipped import read_unpacked
from asrkit.formats.htk.names import field_name, quote_name
from asrkit.ragged import distinct

ARPA_LIMIT = 1024 * MEGABYTE  # Also once unpacked.
HIGHEST_ORDER = 5
LOG10_ZERO = -99.0

_BLOCK = MEGABYTE // 4  # of lines that are parsed at once, so that their fields stay in the cache
_WRITTEN_ROWS = 10_000
_MOST_PROBLEMS = 1000

_COUNT = re.compile(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_SECTION = re.compile(rb"\\(\d{1,9})-grams:")
# Notes at the top of a file may quote the marker, but not with a count after it.
_START = re.compile(rb"\\data\\\s+(?=ngram\s+\d+\s*=\s*\d)")


class Ngrams(NamedTuple):
    """All the n-grams of one order. Logarithms are to base 10, as in the file."""

    words: np.ndarray  # int64 (n-grams, order): indices into the vocabulary
    log10_probability: np.ndarray  # float64 (n-grams,)
    log10_backoff: np.ndarray  # float64 (n-grams,), 0 where there is none


@dataclass(frozen=True, eq=False)
class NgramModel:
    vocabulary: tuple[str, ...]  # In the order of the unigrams, with marks such as <s> as spelled.
    orders: tuple[Ngrams, ...]  # Unigrams first.


def as_log10(values: np.ndarray) -> np.ndarray:
    return np.log10(values, out=np.full(len(values), LOG10_ZERO), where=values > 0)


class _Section(NamedTuple):
    """The lines of one order, as a span of the file."""

    start: int
    end: int
    line: int  # the number of the line at `start`


class _Rows(NamedTuple):
    """Lines that are not empty, split as bytes, which parts fields at ASCII blanks alone."""

    fields: np.ndarray  # object (fields,)
    first: np.ndarray  # (rows,): the index of the first field
    width: np.ndarray  # (rows,)
    line: np.ndarray  # (rows,)


def read_arpa(path: Path) -> NgramModel:
    data = _contents(path)
    counts, sections = _sections(data, path)
    ids: dict[bytes, int] = {}
    problems: list[Problem] = []
    orders = [
        _ngrams(_rows(data, section), order, ids, path, problems)
        for order, section in enumerate(sections, 1)
    ]
    _check_counts(counts, orders, path)
    raise_problems(problems)
    return NgramModel(_vocabulary(list(ids)), tuple(orders[:HIGHEST_ORDER]))


def _contents(path: Path) -> bytes:
    data = read_unpacked(path, ARPA_LIMIT)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _sections(data: bytes, path: Path) -> tuple[dict[int, int], list[_Section]]:
    """The counts that the header gives, and where the lists are."""
    if not (marker := _START.search(data)):
        decode_htk_text(data, path)
        raise InputError("is no ARPA model: it has no \\data\\ line with counts after it", path)
    counts: dict[int, int] = {}
    sections: list[_Section] = []
    position = marker.end()
    number = data.count(b"\n", 0, position) + 1
    while position < len(data):
        end = _line_end(data, position)
        text, order = data[position:end].strip(), len(sections) + 1
        if text.startswith(b"\\end\\"):
            return counts, sections
        if count := _COUNT.fullmatch(text):
            if int(count[1]) > HIGHEST_ORDER:
                remedy = f"make a model of order {HIGHEST_ORDER} or less"
                raise InputError(f"{int(count[1])}-grams are not supported; {remedy}", path, number)
            counts[int(count[1])] = int(count[2])
        elif (title := _SECTION.match(text)) and int(title[1]) == order:
            sections.append(_Section(end, _next_title(data, end), number + 1))
            end = sections[-1].end
        elif text:
            raise InputError(f"expected \\{order}-grams: or \\end\\", path, number)
        number += data.count(b"\n", position, end)
        position = end
    raise InputError("is cut short: it has no \\end\\ line; copy or make it again", path)


def _line_end(data: bytes, position: int) -> int:
    return data.find(b"\n", position) + 1 or len(data)


def _next_title(data: bytes, position: int) -> int:
    """Where the next line starts whose first mark is a backslash."""
    while (found := data.find(b"\\", position)) >= 0:
        start = data.rfind(b"\n", 0, found) + 1
        if not data[start:found].strip():
            return start
        position = _line_end(data, found)
    return len(data)


def _rows(data: bytes, section: _Section) -> Iterator[_Rows]:
    start, end, line = section
    while start < end:
        block = data[start : min(_line_end(data, start + _BLOCK), end)]
        codes = np.frombuffer(block, np.uint8)
        blank = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
        field_ends = np.flatnonzero(blank[1:] > blank[:-1])
        after = np.searchsorted(field_ends, np.flatnonzero(codes == ord("\n")))
        width = np.diff(after, prepend=0)
        full = np.flatnonzero(width)
        fields = np.fromiter(block.split(), object)
        yield _Rows(fields, (after - width)[full], width[full], line + full)
        start, line = start + len(block), line + len(width)


def _check_counts(counts: dict[int, int], orders: list[Ngrams], path: Path) -> None:
    found = {order: len(ngrams.words) for order, ngrams in enumerate(orders, 1)}
    raise_problems(
        Problem(f"says ngram {order}={said} but has {has}; mend the count or the list", path)
        for order in sorted(counts.keys() | found.keys())
        if (said := counts.get(order, 0)) != (has := found.get(order, 0))
    )
    if not found.get(1):
        raise InputError("has no 1-grams; list each word under \\1-grams:", path)


def _ngrams(
    blocks: Iterator[_Rows], order: int, ids: dict[bytes, int], path: Path, problems: list[Problem]
) -> Ngrams:
    """The unigrams add their words to `ids`."""
    faults: dict[int, str] = {}
    parts = [(np.zeros((0, order), np.int32), np.zeros(0), np.zeros(0), np.zeros(0, np.int32))]
    parts += [_parse(rows, order, ids, faults) for rows in blocks]
    words, probability, backoff, lines = map(np.concatenate, zip(*parts, strict=True))
    del parts
    if not faults:
        repeats = lines[_repeats(words, len(ids))][:_MOST_PROBLEMS].tolist()
        faults = dict.fromkeys(repeats, f"this {order}-gram is listed twice; keep one")
    problems += [Problem(faults[line], path, line) for line in sorted(faults)]
    return Ngrams(words.astype(np.int64), probability, backoff)


def _parse(
    rows: _Rows, order: int, ids: dict[bytes, int], faults: dict[int, str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The columns of `Ngrams`, and the lines' numbers."""
    fields, first, width, line = rows
    spellings = fields.take(first[:, None] + np.arange(1, order + 1), mode="clip")
    if order == 1:
        for spelling in spellings[:, 0]:
            ids.setdefault(spelling, len(ids))
    numbers = map(ids.get, spellings.ravel().tolist(), repeat(-1))
    words = np.fromiter(numbers, np.int32, spellings.size).reshape(-1, order)
    probability, backoff = _numbers(fields[first]), np.zeros(len(first))
    weighted = width == order + 2
    backoff[weighted] = _numbers(fields[first[weighted] + order + 1])
    # Rounding in other toolkits leaves a probability of 1 a little above it.
    sound = (weighted | (width == order + 1)) & (probability < 0.01) & (backoff < 1000)
    for row in np.flatnonzero(~sound | (words < 0).any(axis=1))[: _MOST_PROBLEMS - len(faults)]:
        faults[int(line[row])] = (
            f"{_text(spellings[row, words[row].argmin()])} is not among the 1-grams; add it there"
            if sound[row]
            else f"expected a log probability, {order} word(s) and perhaps a back-off weight"
        )
    return words, probability.clip(LOG10_ZERO), backoff.clip(LOG10_ZERO), line.astype(np.int32)


def _numbers(fields: np.ndarray) -> np.ndarray:
    """What is no number becomes NaN."""
    try:
        return fields.astype(np.float64)
    except ValueError:
        return np.array([_number(field) for field in fields])


def _number(field: bytes) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan


def _repeats(words: np.ndarray, size: int) -> np.ndarray:
    """The rows that equal an earlier one."""
    keys = row_keys(words, size)
    if len(distinct(keys)) == len(keys):
        return np.zeros(0, np.int64)
    return np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])


def row_keys(words: np.ndarray, size: int) -> np.ndarray:
    """A number for each row of numbers below `size`, which sorts and compares as the row does."""
    keys = np.zeros(len(words), np.int64)
    for column in words.T:
        if (int(keys.max(initial=0)) + 1) * size >= 1 << 63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= size
        keys += column
    return keys


def _text(word: bytes) -> str:
    return word.decode("utf-8", "surrogateescape")


def _vocabulary(spellings: list[bytes]) -> tuple[str, ...]:
    """HTK quotes and escapes words. A file that lists both 'n' and n is not written that way."""
    written = tuple(map(_text, spellings))
    words = tuple(map(field_name, written))
    return words if len(set(words)) == len(words) else written


def write_arpa(path: Path, model: NgramModel) -> None:
    names = (quote_name(word).replace(" ", "\\040") for word in model.vocabulary)
    spellings = np.fromiter((name.encode("utf-8", "surrogateescape") for name in names), object)
    with replacing(path) as file:
        file.write(b"\\data\\\n")
        for order, ngrams in enumerate(model.orders, 1):
            file.write(b"ngram %d=%d\n" % (order, len(ngrams.words)))
        for order, ngrams in enumerate(model.orders, 1):
            file.write(b"\n\\%d-grams:\n" % order)
            for first in range(0, len(ngrams.words), _WRITTEN_ROWS):
                file.write(_lines(spellings, *(x[first : first + _WRITTEN_ROWS] for x in ngrams)))
        file.write(b"\n\\end\\\n")


def _lines(
    spellings: np.ndarray, words: np.ndarray, probability: np.ndarray, backoff: np.ndarray
) -> bytes:
    """One format for all the lines is twice as fast as one for each."""
    plain = b"%.6f\t" + b" ".join([b"%s"] * words.shape[1])
    template = b"".join(np.where(backoff != 0, plain + b"\t%.6f\n", plain + b"\n").tolist())
    fields = np.column_stack([probability, spellings[words], backoff])
    written = np.ones(fields.shape, bool)
    written[:, -1] = backoff != 0
    return template % tuple(fields[written])
