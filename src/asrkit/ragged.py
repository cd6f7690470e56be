"""Index arithmetic for arrays that hold many runs of different lengths."""

from collections.abc import Sequence

import numpy as np


def run_starts(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each run starts if they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def take_runs(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For all members of the chosen runs: the position in `chosen`, and the member's index."""
    first = starts[chosen]
    lengths = starts[chosen + 1] - first
    owner = np.arange(len(chosen)).repeat(lengths)
    return owner, np.arange(len(owner)) + (first - run_starts(lengths)[:-1])[owner]


def group(keys: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """The order that puts equal keys together, and where each key's run starts in it."""
    short = keys.astype(np.uint16) if groups <= 1 << 16 else keys  # those are sorted by radix
    return np.argsort(short, kind="stable"), run_starts(np.bincount(keys, minlength=groups))


def distinct(*arrays: np.ndarray) -> np.ndarray:
    """Their values, sorted. `np.union1d` goes by a hash table, at ten times the cost."""
    values = np.sort(np.concatenate(arrays))
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def best_rows(keys: Sequence[np.ndarray], scores: np.ndarray) -> np.ndarray:
    """For each distinct row of the columns `keys`, in their order, the index of its best score."""
    order = np.lexsort([-scores, *keys[::-1]])
    differs = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
    return order[np.append(True, differs)[: len(order)]]
