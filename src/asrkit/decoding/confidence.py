"""How sure a recognised word is: its share of the probability of all that the search considered.

A word's confidence is the posterior of all arcs that print it, averaged over its frames.
"""

import numpy as np

from asrkit.decoding.paths import Span, spoken
from asrkit.graphs.states import StateGraph
from asrkit.kernels.lattice import ARC, Lattice, Words, expect_words

# Frames are far from independent, so raw likelihoods would make every word certain.
ACOUSTIC_SCALE = 0.05


def add_confidences(path: list[Span], graph: StateGraph, records: np.ndarray) -> None:
    if not spoken(path):
        return
    numbers, output_of_mark = graph.units.outputs
    bounds = np.array([0, *(word.end for word in path)])
    lengths = bounds[1:] - bounds[:-1]
    words = Words(
        bounds,
        np.array([numbers[word.output] for word in path]),
        np.arange(len(path)).repeat(lengths),
        np.zeros(len(path)),
    )
    lattice = Lattice(
        np.empty(len(records), ARC),
        np.full(len(output_of_mark), -1, np.int32),
        *np.full((2, bounds[-1] + 1), -np.inf),
    )
    expect_words(records, graph.place_mark, output_of_mark, ACOUSTIC_SCALE, lattice, words)
    for word, expected in zip(path, words.frames.tolist(), strict=True):
        if word.output:
            word.confidence = min(1.0, expected / max(1, word.end - word.start))
