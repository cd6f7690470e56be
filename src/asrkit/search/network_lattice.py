"""Lattices from a search through a whole word network, whatever its words and contexts are like.

The search notes each path where words meet and where it meets another. The losers at such a
state then have backpointers of their own, and the graph tells which of them lead to it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asrkit.graph.states import Scales, StateGraph
from asrkit.graph.units import EMPTY, LANGUAGE, NO_OLABEL, OutputLabel, UnitGraph
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.word_lattices import ARC
from asrkit.ragged import best_rows, group, take_runs
from asrkit.search.hypothesis import Weights
from asrkit.search.lattice import Lattice
from asrkit.search.viterbi import Viterbi

_KEPT_A_FRAME = 500  # of the backpointers that have lost, once there are too many to keep all
_BATCH = 1000  # word ends that are traced back together


def with_junctions(graph: UnitGraph) -> UnitGraph:
    """The graph for `NetworkViterbi`: only empty arcs have costs or meet, and their ends have
    output labels. The last of those is no word's."""
    costly = np.asarray(graph.costs.any(axis=1))
    graph = _with_empty_arcs(graph, costly, "source", "target")
    graph = _with_empty_arcs(graph, np.bincount(graph.target)[graph.target] > 1, "target", "source")
    empty, olabel = graph.unit == EMPTY, graph.nonemitting_olabel.copy()
    noted = np.concatenate([graph.source[empty], graph.target[empty], graph.starts, graph.finals])
    olabel[noted[olabel[noted] == NO_OLABEL]] = len(graph.olabels)
    return replace(graph, olabels=(*graph.olabels, OutputLabel("", "")), nonemitting_olabel=olabel)


def _with_empty_arcs(graph: UnitGraph, chosen: np.ndarray, end: str, other: str) -> UnitGraph:
    """Put an empty arc at one `end` of each chosen unit. It takes over the unit's costs."""
    arcs = np.flatnonzero(chosen & (graph.unit != EMPTY))
    added = len(graph.nonemitting_olabel) + np.arange(len(arcs))
    near, far = np.append(getattr(graph, end), getattr(graph, end)[arcs]), getattr(graph, other)
    costs = np.concatenate([graph.costs, graph.costs[arcs]])
    near[arcs], costs[arcs] = added, 0
    ends: dict = {end: near, other: np.append(far, added)}
    return replace(
        graph,
        **ends,
        unit=np.append(graph.unit, np.full(len(arcs), EMPTY)),
        costs=costs,
        nonemitting_olabel=np.append(graph.nonemitting_olabel, np.full(len(arcs), NO_OLABEL)),
    )


class _Ways(NamedTuple):
    """Stretches of paths from one backpointer to another."""

    source: np.ndarray
    target: np.ndarray
    loss: np.ndarray  # how far it arrives behind the best path there
    language: np.ndarray

    def only(self, rows: np.ndarray) -> "_Ways":
        return _Ways._make(column[rows] for column in self)

    def best(self, most: int, beam: float) -> "_Ways":
        """The best ways into each target, from different sources."""
        ways = self.only(best_rows([self.target, self.source], -self.loss))
        ways = ways.only(np.lexsort([ways.loss, ways.target]))
        return ways.only((_ranks(ways.target) < most) & (ways.loss <= beam))


class NetworkViterbi(Viterbi):
    """The graph is one network, which was expanded `with_junctions` and by `scales`."""

    def __init__(self, graph: StateGraph, scorer: Scorer, scales: Scales) -> None:
        super().__init__(graph, scorer)
        units, self._scales = graph.units, scales
        place = np.full(len(units.nonemitting_olabel), -1)
        place[graph.nonemitting_states] = np.arange(graph.nodes, graph.places)
        empty = units.with_arcs(np.flatnonzero(units.unit == EMPTY))
        order, self._first_in = group(place[empty.target], graph.places)
        self._source, costs = place[empty.source[order]], empty.costs[order]
        self._weight, self._language = costs @ np.array(scales), costs[:, LANGUAGE]
        self._leads_on = np.bincount(self._source, minlength=graph.places) > 0

    def lattice(self, predecessors: int) -> Lattice:
        """After a search that reached the end. Each word follows at most so many others.

        The acoustic scores hold the weighted scores of pronunciations too.
        """
        noted, olabels = self.backpointers, self.graph.units.olabels
        word = self.graph.place_olabel[noted["place"]]
        last = np.flatnonzero(noted["place"] == self._final)[-1]
        is_node, seen = word < len(olabels) - 1, np.zeros(len(noted), bool)
        is_node[0] = seen[0] = seen[last] = True
        keys = self._keys(noted["time"], noted["place"])
        index = keys, np.argsort(keys)
        found, fresh = [], np.array([last])
        while len(fresh):
            ways = self._words_into(fresh[:_BATCH], is_node, index, predecessors)
            found.append(ways)
            fresh = np.append(fresh[_BATCH:], np.unique(ways.source[~seen[ways.source]]))
            seen[fresh] = True
        ways = _joined(found)
        ways, nodes = ways.only(np.argsort(ways.target, kind="stable")), np.flatnonzero(seen)

        counted = np.arange(len(olabels)) < len(olabels) - 1
        weights = Weights(self._scales.word_penalty, self._scales.language)
        gain = noted["score"][ways.target] - ways.loss - noted["score"][ways.source]
        arcs = np.zeros(len(gain), ARC)
        arcs["source"], arcs["target"] = nodes.searchsorted([ways.source, ways.target])
        arcs["word"], arcs["language"] = word[ways.target], ways.language
        gain -= weights.insertion_penalty * counted[arcs["word"]]
        arcs["acoustic"] = gain - weights.lm_weight * ways.language
        time, place = noted["time"][nodes], noted["place"][nodes]
        lattice = Lattice(olabels, len(olabels) - 1, counted, arcs, time, place, weights)
        return lattice.pruned(self._beam)

    def _keys(self, time: np.ndarray, place: np.ndarray) -> np.ndarray:
        return time.astype(np.int64) * self.graph.places + place

    def _words_into(
        self, ends: np.ndarray, is_node: np.ndarray, index: tuple, predecessors: int
    ) -> _Ways:
        """The best ways to these backpointers from the ends of the words before."""
        whole, ways = [], _Ways(ends, ends, np.zeros(len(ends)), np.zeros(len(ends)))
        while len(ways.source):
            steps = self._steps_into(np.unique(ways.source), *index).best(predecessors, self._beam)
            runs = np.column_stack(
                [steps.target.searchsorted(ways.source, side) for side in ("left", "right")]
            )
            row, step = take_runs(runs.ravel(), 2 * np.arange(len(runs)))
            ways, steps = ways.only(row), steps.only(step)
            ways = _Ways(
                steps.source, ways.target, ways.loss + steps.loss, ways.language + steps.language
            ).best(predecessors, self._beam)
            whole.append(ways.only(is_node[ways.source]))
            ways = ways.only(~is_node[ways.source])
        return _joined(whole).best(predecessors, self._beam)

    def _steps_into(self, targets: np.ndarray, keys: np.ndarray, order: np.ndarray) -> _Ways:
        """All ways to these backpointers from those just before."""
        noted = self.backpointers
        place, score = noted["place"][targets], noted["score"]
        row, arc = take_runs(self._first_in, place)
        wanted = self._keys(noted["time"][targets][row], self._source[arc])
        source = order.take(keys.searchsorted(wanted, sorter=order), mode="clip")
        target, is_noted = targets[row], keys[source] == wanted
        loss = np.maximum(0, score[target] - score[source] - self._weight[arc])
        empty = _Ways(source, target, loss, self._language[arc]).only(is_noted)
        ended = targets[self._first_in[place] == self._first_in[place + 1]]
        return _joined([empty, _Ways(noted["previous"][ended], ended, *np.zeros((2, len(ended))))])

    def _worth_keeping(self, backpointers: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(self._leads_on[backpointers["place"]])
        time, kept = backpointers["time"][rows], np.zeros(len(backpointers), bool)
        rows = rows[np.lexsort([-backpointers["score"][rows], time])]
        kept[rows[_ranks(time) < _KEPT_A_FRAME]] = True
        return kept


def _joined(parts: list[_Ways]) -> _Ways:
    return _Ways._make(map(np.concatenate, zip(*parts, strict=True)))


def _ranks(keys: np.ndarray) -> np.ndarray:
    """For each of these sorted keys, how many equal ones come before it."""
    return np.arange(len(keys)) - keys.searchsorted(keys)
