"""HTK's matrix bigrams: a row for each word, in which `p*n` is n times the probability p."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.files import MEGABYTE, write_text
from asrkit.formats.htk.lists import numbered_lines
from asrkit.formats.htk.names import field_name, quote_name, raw_fields

MATRIX_LIMIT = 512 * MEGABYTE
WORD_LIMIT = 6000


class BigramMatrix(NamedTuple):
    words: tuple[str, ...]  # The sentence start comes first, and the sentence end last.
    probability: np.ndarray  # float64 (history, word)


def check_matrix_size(words: int, path: Path | None = None) -> None:
    if not 2 <= words <= WORD_LIMIT:
        message = f"a matrix bigram has 2 to {WORD_LIMIT} words, not {words}; use a back-off bigram"
        raise InputError(message, path)


def read_bigram_matrix(path: Path) -> BigramMatrix:
    rows = [(number, raw_fields(line)) for number, line in numbered_lines(path, MATRIX_LIMIT)]
    check_matrix_size(len(rows), path)
    probability = np.zeros((len(rows), len(rows)))
    problems = []
    for index, (number, fields) in enumerate(rows):
        try:
            probability[index] = _row(fields[1:], len(rows))
        except ValueError:
            message = f"expected a word and {len(rows)} probabilities, one for each row"
            problems.append(Problem(message, path, number))
    raise_problems(problems)
    return BigramMatrix(tuple(field_name(fields[0]) for _, fields in rows), probability)


def _row(fields: list[str], size: int) -> np.ndarray:
    runs = [field.partition("*") for field in fields]
    values, counts = [float(run[0]) for run in runs], [int(run[2] or 1) for run in runs]
    if sum(counts) != size or min(counts) < 1 or not all(0 <= value <= 1 for value in values):
        raise ValueError
    return np.repeat(values, counts)


def write_bigram_matrix(path: Path, matrix: BigramMatrix) -> None:
    lines = []
    for word, row in zip(matrix.words, matrix.probability, strict=True):
        runs = [(value, len(list(run))) for value, run in groupby(row.tolist())]
        cells = [f"{value:.7g}" + (f"*{count}" if count > 1 else "") for value, count in runs]
        lines.append(f"{quote_name(word):<9} {' '.join(cells)}\n")
    write_text(path, "".join(lines))
