"""Back-off n-gram models in the ARPA format."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, decode_htk_text, read_bytes, write_text
from asrkit.formats.htk.names import field_name, quote_name

ARPA_LIMIT = 512 * MEGABYTE  # Also once unpacked.
HIGHEST_ORDER = 3
LOG10_ZERO = -99.0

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


_Row = tuple[int, list[bytes]]


def read_arpa(path: Path) -> NgramModel:
    sections = _sections(_rows(path), path)
    problems: list[Problem] = []
    ids: dict[bytes, int] = {}
    for _, fields in sections[0]:
        ids.setdefault(b"".join(fields[1:2]), len(ids))
    orders = [_ngrams(rows, order, ids, path, problems) for order, rows in enumerate(sections, 1)]
    raise_problems(problems)
    return NgramModel(_vocabulary(list(ids)), tuple(orders))


def _rows(path: Path) -> Iterator[_Row]:
    """Numbered lines, split as bytes, which is fast and parts fields at ASCII blanks alone."""
    data = read_bytes(path, ARPA_LIMIT)
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data, path)
    if not (start := _START.search(data)):
        decode_htk_text(data, path)
        raise InputError("is no ARPA model: it has no \\data\\ line with counts after it", path)
    first = len(data[: start.end()].splitlines()) + 1
    for number, line in enumerate(data[start.end() :].splitlines(), first):
        if fields := line.split():
            yield number, fields


def _unpack(data: bytes, path: Path) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(ARPA_LIMIT + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("is a damaged or cut short gzip file; copy it again", path) from None
    if len(data) > ARPA_LIMIT:
        raise InputError(f"unpacks past the limit of {ARPA_LIMIT // MEGABYTE} MB; prune it", path)
    return data


def _sections(rows: Iterator[_Row], path: Path) -> list[list[_Row]]:
    counts: dict[int, int] = {}
    sections: list[list[_Row]] = []
    for number, fields in rows:
        if sections and not fields[0].startswith(b"\\"):
            sections[-1].append((number, fields))
        elif fields[0] == b"\\end\\":
            return _checked(sections, counts, path)
        elif count := _COUNT.fullmatch(b" ".join(fields)):
            if (order := int(count[1])) > HIGHEST_ORDER:
                message = f"{order}-grams are not supported; make a model of order 3 or less"
                raise InputError(message, path, number)
            counts[order] = int(count[2])
        elif (section := _SECTION.fullmatch(fields[0])) and int(section[1]) == len(sections) + 1:
            sections.append([])
        else:
            raise InputError(f"expected \\{len(sections) + 1}-grams: or \\end\\", path, number)
    raise InputError("is cut short: it has no \\end\\ line; copy or make it again", path)


def _checked(sections: list[list[_Row]], counts: dict[int, int], path: Path) -> list[list[_Row]]:
    found = {order: len(rows) for order, rows in enumerate(sections, 1)}
    raise_problems(
        Problem(f"says ngram {order}={said} but has {has}; mend the count or the list", path)
        for order in sorted(counts.keys() | found.keys())
        if (said := counts.get(order, 0)) != (has := found.get(order, 0))
    )
    if not found.get(1):
        raise InputError("has no 1-grams; list each word under \\1-grams:", path)
    return sections[:HIGHEST_ORDER]


def _ngrams(
    rows: list[_Row], order: int, ids: dict[bytes, int], path: Path, problems: list[Problem]
) -> Ngrams:
    seen: dict[tuple[int, ...], tuple[float, float]] = {}
    for number, fields in rows:
        try:
            if not order < len(fields) <= order + 2:
                raise ValueError
            words = tuple(map(ids.__getitem__, fields[1 : order + 1]))
            probability = float(fields[0])
            backoff = float(fields[-1]) if len(fields) > order + 1 else 0.0
            # Rounding in other toolkits leaves a probability of 1 a little above it.
            if not (probability < 0.01 and backoff < 1000):
                raise ValueError
            if words not in seen:
                seen[words] = probability, backoff
                continue
            message = f"this {order}-gram is listed twice; keep one"
        except KeyError as error:
            message = f"{_text(error.args[0])} is not among the 1-grams; add it there"
        except ValueError:
            message = f"expected a log probability, {order} word(s) and perhaps a back-off weight"
        problems.append(Problem(message, path, number))
    values = np.array(list(seen.values()), float).reshape(-1, 2).clip(min=LOG10_ZERO)
    return Ngrams(np.array(list(seen), np.int64).reshape(-1, order), values[:, 0], values[:, 1])


def _text(word: bytes) -> str:
    return word.decode("utf-8", "surrogateescape")


def _vocabulary(spellings: list[bytes]) -> tuple[str, ...]:
    """HTK quotes and escapes words. A file that lists both 'n' and n is not written that way."""
    written = tuple(map(_text, spellings))
    words = tuple(map(field_name, written))
    return words if len(set(words)) == len(words) else written


def write_arpa(path: Path, model: NgramModel) -> None:
    spellings = [quote_name(word).replace(" ", "\\040") for word in model.vocabulary]
    lines = ["\\data\\"]
    lines += [f"ngram {order}={len(x.words)}" for order, x in enumerate(model.orders, 1)]
    for order, ngrams in enumerate(model.orders, 1):
        lines += ["", f"\\{order}-grams:"]
        for words, probability, backoff in zip(*(x.tolist() for x in ngrams), strict=True):
            line = f"{probability:.6f}\t{' '.join([spellings[word] for word in words])}"
            lines.append(f"{line}\t{backoff:.6f}" if backoff else line)
    write_text(path, "\n".join([*lines, "", "\\end\\", ""]))
