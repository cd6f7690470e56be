"""The Viterbi search through a lexical tree under a language model, which leaves a lattice."""

import numpy as np

from asrkit.graph.lexical_tree import TreeGraph
from asrkit.graph.units import NO_OLABEL
from asrkit.kernels import tree_search, word_lattices
from asrkit.kernels.lanes import LANES, aligned
from asrkit.kernels.ngram import NgramStates
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.search import BACKPOINTER
from asrkit.kernels.tree_search import BACKPOINTERS_A_FRAME, TREE_BACKPOINTER
from asrkit.kernels.viterbi import advance_in_tree, mark_live_backpointers
from asrkit.kernels.word_lattices import ARC, NODE, Scoring
from asrkit.ragged import best_rows, group, take_runs
from asrkit.search.hypothesis import Weights
from asrkit.search.lattice import Lattice
from asrkit.search.viterbi import Viterbi

MOST_SLOTS = 600  # blocks of 16 states that hold a live path; beyond them the beam narrows
LATTICE_SHARE = 0.6  # of the beam: how far behind the best a lattice's paths may lie
_OUTLOOK_WIDENING = 1.25  # of the beam, since outlooks lie further apart than scores
_ROOM_FOR_SLOTS = 1 << 15


class TreeViterbi(Viterbi):
    """`listen_for` sets the language model, and comes before any search."""

    def __init__(self, tree: TreeGraph, scorer: Scorer) -> None:
        super().__init__(tree.graph, scorer, keep_alternatives=True, slots=_ROOM_FOR_SLOTS)
        self.tree, self._room = tree, BACKPOINTERS_A_FRAME
        self._backpointers = np.empty(0, TREE_BACKPOINTER)
        self._given: tuple = (None,)
        self._bar = np.full(tree.graph.places, np.inf)
        self._tables = (
            np.zeros(1, tree_search.SETTINGS),
            np.zeros(_ROOM_FOR_SLOTS, tree_search.SLOT),
            np.empty(1 << 13, np.int32),
            np.empty(1 << max(16, len(tree.ranges.bounds).bit_length()), tree_search.LOOK_AHEAD),
            np.empty(len(tree.ranges.bounds), np.float32),
            np.zeros(1 << 12, tree_search.VISIT),
            np.empty(BACKPOINTERS_A_FRAME + len(tree.olabels), tree_search.PATH),
            np.empty(64, np.int32),
            aligned((_ROOM_FOR_SLOTS * LANES,)),
        )

    def listen_for(
        self, language: NgramStates, start: int, weights: Weights, most_slots: int
    ) -> None:
        """The words of `language` are the tree's ranks."""
        if language is self._given[0] and (start, weights, most_slots) == self._given[1:]:
            return  # the look-aheads stay valid
        self._given = language, start, weights, most_slots
        self._weights, self._own = (
            weights,
            tree_search.Tree(self.tree.ranges, language, *self._tables),
        )
        settings = self._own.settings
        settings["start_state"], settings["most_slots"] = start, most_slots
        settings["lm_weight"] = weights.lm_weight
        settings["insertion_penalty"] = weights.insertion_penalty
        self._own.look_aheads["asked"], self._own.first_look_aheads[:] = -1, np.nan

    def path(self, finished: bool = False) -> np.ndarray:
        """The words and silences that have ended on the best path so far."""
        noted = super().path(finished)
        known = np.where(
            self.tree.place_word[noted["place"]] != NO_OLABEL, np.arange(len(noted)), 0
        )
        ends = self.tree.ends_word[noted["place"]]
        words = noted[ends][list(BACKPOINTER.names or ())].astype(BACKPOINTER)
        words["place"] = noted["place"][np.maximum.accumulate(known)[ends]]
        self._traced = self._traced[ends]
        return words

    def lattice(self, whole: bool = True, beam: float | None = None) -> Lattice | None:
        """Of the paths that reach the end; if not `whole`, of the last that reached it early."""
        noted, beam = self.backpointers, beam or self._lattice_beam
        ends = np.flatnonzero(noted["place"] == self._final)
        if not len(ends) or (whole and noted["time"][ends[-1]] < self._search.status["time"][0]):
            return None
        ends = ends[noted["time"][ends] == noted["time"][ends[-1]]]
        slack = np.full(len(noted), np.inf, np.float32)
        slack[ends[noted["score"][ends].argmax()]] = 0
        word_lattices.spread_slack(noted, slack, self._bar, beam)
        return self._composed(*self._word_arcs(noted, np.flatnonzero(slack <= beam)), beam)

    @property
    def _lattice_beam(self) -> float:
        return min(LATTICE_SHARE * self._beam, 1e30)

    def _consume(self, features: np.ndarray) -> int:
        return advance_in_tree(
            self.graph.layout.forward, self.scorer, self._search, self._backpointers, features,
            self._start, _OUTLOOK_WIDENING * self._beam, self._own,
        )  # fmt: skip

    def _worth_keeping(self, backpointers: np.ndarray) -> np.ndarray | bool:
        if not self._keep_alternatives:
            return False
        live = np.zeros(len(backpointers), np.int32)
        mark_live_backpointers(self._search, live)
        slack, beam = np.where(live, 0, np.inf).astype(np.float32), self._lattice_beam
        word_lattices.spread_slack(backpointers, slack, self._bar, beam)
        return slack <= beam

    def _word_arcs(self, noted: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arcs of whole words, with no language scores, and the times of their nodes.

        A node is a place at a time, so all that arrives there can go on with all that leaves it.
        """
        own, places = noted[kept], self.graph.places
        keys, target = np.unique(own["time"].astype(np.int64) * places + own["place"], False, True)
        time, place = np.divmod(np.append(self._final, keys), places)
        target, is_end = target + 1, self.tree.ends_word[place]
        source = np.where(own["previous"] < 0, 0, target[kept.searchsorted(own["previous"])])
        steps = source, self.tree.place_word[own["place"]], own["acoustic"]
        order, first = group(target, len(time))
        last = np.flatnonzero(is_end[target])
        parts, (source, word, acoustic), target = [], (x[last] for x in steps), target[last]
        while len(target):
            best = best_rows([target, source, word], acoustic)
            whole, best = best[is_end[source[best]]], best[~is_end[source[best]]]
            parts.append((source[whole], target[whole], word[whole], acoustic[whole]))
            row, step = take_runs(first, source[best])
            row, step = best[row], order[step]
            source, target = steps[0][step], target[row]
            word, acoustic = np.maximum(steps[1][step], word[row]), steps[2][step] + acoustic[row]
        source, target, word, acoustic = map(np.concatenate, zip(*parts, strict=True))
        best, number = best_rows([target, word, source], acoustic), np.cumsum(is_end) - 1
        arcs = np.zeros(len(best), ARC)
        arcs["source"], arcs["target"] = number[source[best]], number[target[best]]
        arcs["word"], arcs["acoustic"] = word[best], acoustic[best]
        return arcs, time[is_end]

    def _composed(self, given: np.ndarray, time: np.ndarray, beam: float) -> Lattice | None:
        counted, weights = self.tree.ranges.counted, self._weights
        scoring = Scoring(
            self._own.language, counted, float(weights.lm_weight), float(weights.insertion_penalty)
        )
        first_copy, room, count = np.empty(len(time) + 1, np.int64), 4 * len(given), -1
        while count < 0:
            arcs, nodes = np.empty(room := 4 * room, ARC), np.empty(room + 1, NODE)
            nodes[0] = 0, self._own.settings["start_state"][0], 0.0
            count = word_lattices.compose(scoring, given, first_copy, float(beam), arcs, nodes)
        if first_copy[-1] == first_copy[-2]:
            return None
        nodes = nodes[: first_copy[-1]]
        return Lattice(
            self.tree.olabels, len(counted) - 1, counted, arcs[:count], time[nodes["origin"]],
            nodes["state"], weights,
        ).pruned(beam)  # fmt: skip
