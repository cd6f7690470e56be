"""How sure a recognised word is: its share of the probability of all that the search considered.

A word's confidence is the posterior of all arcs that print it, averaged over its frames.
"""

import numpy as np

from asrkit.graph.states import StateGraph
from asrkit.graph.units import NO_OLABEL
from asrkit.kernels.lattice import ARC, Lattice, Words, expect_words

# Frames are far from independent, so raw likelihoods would make every word certain.
ACOUSTIC_SCALE = 0.05


def word_confidences(graph: StateGraph, path: np.ndarray, backpointers: np.ndarray) -> list[float]:
    """For each word of the path, silences too. `backpointers` are all those of its search."""
    olabels = graph.place_olabel[path["place"]]
    is_word, output_of_olabel = olabels != NO_OLABEL, graph.units.olabel_outputs
    bounds = np.concatenate([[0], path["time"][is_word]], dtype=np.int64)
    lengths = bounds[1:] - bounds[:-1]
    if not len(lengths):
        return []
    words = Words(
        bounds,
        output_of_olabel[olabels[is_word]],
        np.arange(len(lengths)).repeat(lengths),
        np.zeros(len(lengths)),
    )
    lattice = Lattice(
        np.empty(len(backpointers), ARC),
        np.full(len(output_of_olabel), -1, np.int32),
        *np.full((2, bounds[-1] + 1), -np.inf),
    )
    expect_words(backpointers, graph.place_olabel, output_of_olabel, ACOUSTIC_SCALE, lattice, words)
    return np.minimum(1.0, words.frames / np.maximum(1, lengths)).tolist()
