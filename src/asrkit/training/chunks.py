"""Work is cut into chunks by the data alone, so that the number of threads changes no sum."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

CHUNK_FRAMES = 40_000
BATCH_BYTES = 4 << 20  # of files: handing a small one to a thread costs more than it saves


def chunk_ranges(lengths: Sequence[float] | np.ndarray, size: int = CHUNK_FRAMES) -> list[range]:
    """Runs of utterances of about equal length, near `size` unless one utterance is longer."""
    ends = np.cumsum(lengths)
    if not len(ends):
        return []
    cuts = np.linspace(0, ends[-1], int(ends[-1]) // size + 2)[1:-1]
    bounds = sorted({0, *np.searchsorted(ends, cuts, side="right").tolist(), len(ends)})
    return [range(start, end) for start, end in pairwise(bounds)]


def file_batches(paths: Iterable[str | Path]) -> list[range]:
    return chunk_ranges([*map(_size, paths)], BATCH_BYTES)


def _size(path: str | Path) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except (OSError, ValueError):  # reported when it is read
        return 0
