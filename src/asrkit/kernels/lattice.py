"""Posterior probabilities in a word lattice whose nodes are times.

Each backpointer of a word's end is an arc, from the time of the backpointer before it.
"""

import math
from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.search import NO_BACKPOINTER, log_add

ARC = np.dtype(
    [("score", "f8"), ("start", "i4"), ("end", "i4"), ("olabel", "i4"), ("sibling", "i4")],
    align=True,
)


class Lattice(NamedTuple):
    arcs: np.ndarray  # ARC (backpointers,)
    latest: np.ndarray  # int32 (olabels,), -1: the last arc of each output label
    before: np.ndarray  # float64 (times,), -inf: the log sum of all paths up to each time
    after: np.ndarray  # and on from it


class Words(NamedTuple):
    """Those of the best path, silences too."""

    bounds: np.ndarray  # int64 (words + 1,): their times
    output: np.ndarray  # int64 (words,)
    at: np.ndarray  # int64 (frames,): the word of each frame
    frames: np.ndarray  # float64 (words,), 0: how many of its frames are expected to print it


@inlined
def _gather_arcs(
    backpointers: np.ndarray, olabel_of: np.ndarray, scale: float, lattice: Lattice
) -> int:
    """Copies of a word in other contexts are one arc, or they would count many times."""
    arcs, count = lattice.arcs, 0
    for index in range(len(backpointers)):
        backpointer, start, score = backpointers[index], 0, backpointers[index].score
        if backpointer.previous != NO_BACKPOINTER:
            start, score = (
                backpointers[backpointer.previous].time,
                score - backpointers[backpointer.previous].score,
            )
        olabel = olabel_of[backpointer.place]
        if olabel < 0 or start == backpointer.time:
            continue
        twin = lattice.latest[olabel]
        while twin >= 0 and arcs[twin].end == backpointer.time and arcs[twin].start != start:
            twin = arcs[twin].sibling
        if twin >= 0 and arcs[twin].end == backpointer.time:
            arcs[twin].score = max(arcs[twin].score, scale * score)
            continue
        arc = arcs[count]
        arc.score, arc.start, arc.end = scale * score, start, backpointer.time
        arc.olabel, arc.sibling = olabel, lattice.latest[olabel]
        lattice.latest[olabel] = count
        count += 1
    return count


@kernel
def expect_words(
    backpointers: np.ndarray,
    olabel_of_place: np.ndarray,
    output_of_olabel: np.ndarray,
    scale: float,
    lattice: Lattice,
    words: Words,
) -> None:
    count = _gather_arcs(backpointers, olabel_of_place, scale, lattice)
    before, after, last = lattice.before, lattice.after, len(lattice.before) - 1
    before[0] = after[last] = 0.0
    for index in range(count):
        arc = lattice.arcs[index]
        before[arc.end] = log_add(before[arc.end], before[arc.start] + arc.score)
    for index in range(count - 1, -1, -1):
        arc = lattice.arcs[index]
        after[arc.start] = log_add(after[arc.start], after[arc.end] + arc.score)
        for word in range(words.at[arc.start], words.at[arc.end - 1] + 1):
            if words.output[word] == output_of_olabel[arc.olabel]:
                shared = min(arc.end, words.bounds[word + 1]) - max(arc.start, words.bounds[word])
                through = before[arc.start] + arc.score + after[arc.end]
                words.frames[word] += shared * math.exp(through - before[last])
