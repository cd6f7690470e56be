"""Lattices for utterances, from one lexical tree and one language model."""

import threading
from itertools import islice

import numpy as np

from asrkit.graph.automata import WordAutomaton, by_rank
from asrkit.graph.lexical_tree import TreeGraph
from asrkit.kernels.scorer import Scorer
from asrkit.search.hypothesis import Weights
from asrkit.search.lattice import Lattice
from asrkit.search.tree_viterbi import TreeViterbi

_WIDENINGS = (1, 2, 4, 8)  # of the beam, until there are enough sentences


class LatticeDecoder:
    """Threads may share it."""

    def __init__(
        self, tree: TreeGraph, automaton: WordAutomaton, scorer: Scorer, most_slots: int
    ) -> None:
        self._most_slots = most_slots
        self.tree, self._scorer, self._own = tree, scorer, threading.local()
        self._language = by_rank(automaton, tree.ranks), automaton.start

    def new_search(self, weights: Weights) -> TreeViterbi:
        search = TreeViterbi(self.tree, self._scorer)
        search.listen_for(*self._language, weights, self._most_slots)
        return search

    def decode(
        self,
        features: np.ndarray,
        weights: Weights,
        beam: float,
        sentences: int = 1,
        scorer: Scorer | None = None,
        within: Lattice | None = None,
    ) -> Lattice | None:
        """Try for so many `sentences`. `within` confines the search to another's word sequences."""
        if not hasattr(self._own, "search"):
            self._own.search = TreeViterbi(self.tree, self._scorer)
        search, language, found = self._own.search, self._language, None
        if within:
            automaton = within.automaton()
            language = by_rank(automaton, self.tree.ranks), automaton.start
        search.listen_for(*language, weights, self._most_slots)
        search.use(scorer or self._scorer)
        for widening in _WIDENINGS:
            search.begin(widening * beam)
            search.advance(features)
            found = search.lattice() or found
            if found and (
                sentences == 1 or next(islice(found.sentences(), sentences - 1, None), 0)
            ):
                break
        # Speech that is cut off in a word still has the words before it.
        return found or search.lattice(whole=False)
