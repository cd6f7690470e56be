"""State graphs: unit graphs with each unit replaced by the states of its model."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.model_set import ModelSet
from asrkit.graphs.arcs import Arcs, Bypasses, Layout, bypass
from asrkit.graphs.units import EMPTY, UNMARKED, UnitGraph, check_size
from asrkit.kernels.forward_backward import Arrivals, Counts
from asrkit.kernels.lanes import LANES
from asrkit.kernels.search import Graph
from asrkit.ragged import run_starts, take_runs


class Scales(NamedTuple):
    """The weight of each column of `UnitGraph.costs`."""

    language: float = 1.0
    pronunciation: float = 1.0
    word_penalty: float = 0.0


class Topologies:
    """The arcs and states of every model in a set, in tables. The last is that of an empty arc.

    A model's entry is its place 0, and its exit is -1. Transitions are numbered through the
    set's matrices, row by row, and one more number stands for no transition.
    """

    def __init__(self, models: ModelSet) -> None:
        self.names = models.names
        matrices = [*models.transitions, np.array([[0.0, 1.0], [0.0, 0.0]])]
        sizes = np.array([len(matrix) for matrix in matrices])
        first = run_starts(sizes**2)
        probability = np.concatenate([matrix.ravel() for matrix in matrices])
        self.transition_count = int(first[-2]) + 1
        cell = np.flatnonzero(probability > 0)
        matrix = np.searchsorted(first, cell, side="right") - 1
        source, target = np.divmod(cell - first[matrix], sizes[matrix])
        usable = (source < sizes[matrix] - 1) & (target > 0)
        cell, matrix, source, target = cell[usable], matrix[usable], source[usable], target[usable]
        self.arc_start = run_starts(np.bincount(matrix, minlength=len(matrices)))
        self.source = source
        self.target = np.where(target == sizes[matrix] - 1, -1, target)
        self.weight = np.log(probability[cell]).astype(np.float32)
        self.transition = np.minimum(cell, first[-2]).astype(np.uint32)
        self.always_enters_first = (probability[first[:-1] + 1] == 1) & (sizes > 2)
        self.hmm_matrix = np.array([*(hmm.transitions for hmm in models.hmms), len(matrices) - 1])
        self.state_start = run_starts(sizes[self.hmm_matrix] - 2)
        self.states = np.array([state for hmm in models.hmms for state in hmm.states], np.int64)

    def hmms_of(self, units: tuple[str, ...]) -> np.ndarray:
        """The hmm of each unit, and at the index EMPTY that of an empty arc."""
        raise_problems(
            Problem(f"there is no model named {unit}; check the dictionary and the model list")
            for unit in units
            if unit not in self.names
        )
        return np.array([*(self.names[unit] for unit in units), len(self.hmm_matrix) - 1])


@dataclass(frozen=True, eq=False)
class StateGraph:
    """See `kernels.search` for nodes, junctions and places."""

    units: UnitGraph
    node_state: np.ndarray  # (nodes,), without the padding
    arc_node: np.ndarray  # (unit arcs + 1,): the first node of each arc of `units`
    junction_place: np.ndarray  # for each junction of `units`
    junctions: np.ndarray  # the junction of `units` that each junction here stands for
    arcs: Arcs
    transition: np.ndarray  # (arcs,)
    transition_count: int

    @property
    def nodes(self) -> int:
        return _whole_blocks(len(self.node_state))

    @property
    def places(self) -> int:
        return self.nodes + len(self.junctions)

    @cached_property
    def ends(self) -> list[tuple[int, int]]:
        """The first and last place of each network."""
        places = self.junction_place[[self.units.starts, self.units.finals]]
        return list(zip(*places.tolist(), strict=True))

    @cached_property
    def node_arc(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.arc_node) - 1), np.diff(self.arc_node))

    @cached_property
    def place_mark(self) -> np.ndarray:
        marks = self.units.junction_mark[self.junctions]
        return np.concatenate([np.full(self.nodes, UNMARKED), marks])

    @cached_property
    def forward(self) -> Graph:
        return self._layout.forward(self.node_state, self._marked)

    @cached_property
    def arrivals(self) -> Arrivals:
        return self._layout.arrivals()

    def transition_counts(self, counts: Counts) -> np.ndarray:
        by_arc = self._bypasses.old_counts(self._layout.arc_counts(counts))
        return np.bincount(self.transition, by_arc, self.transition_count)

    @cached_property
    def _marked(self) -> np.ndarray:
        marked = self.units.junction_mark != UNMARKED
        marked[self.units.finals] = True
        return marked[self.junctions]

    @cached_property
    def _bypasses(self) -> Bypasses:
        passable = np.concatenate([np.zeros(self.nodes, bool), ~self._marked])
        passable[self.junction_place[self.units.starts]] = False
        return bypass(self.arcs, passable)

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self._bypasses.arcs, self._bypasses.replaced, self.nodes, self.places)


def _whole_blocks(nodes: int) -> int:
    return -(-nodes // LANES) * LANES


def expand(units: UnitGraph, topologies: Topologies, scales: Scales = Scales()) -> StateGraph:  # noqa: B008
    hmm = topologies.hmms_of(units.units)[units.unit]
    matrix = topologies.hmm_matrix[hmm]
    check_size(np.diff(topologies.state_start)[hmm].sum())
    arc_node = run_starts(np.diff(topologies.state_start)[hmm])
    nodes = _whole_blocks(int(arc_node[-1]))
    cost = (units.costs * np.array(scales, np.float32)).sum(axis=1)

    # Where nothing is chosen or noted at a junction, paths go straight to the node after it.
    count = len(units.junction_mark)
    plain = (np.bincount(units.source, minlength=count) == 1) & (units.junction_mark == UNMARKED)
    plain[units.starts] = plain[units.finals] = False
    entered_directly = plain[units.source] & topologies.always_enters_first[matrix] & (cost == 0)
    entered_directly &= units.unit != EMPTY
    kept = np.ones(count, bool)
    kept[units.source[entered_directly]] = False

    owner, arc = take_runs(topologies.arc_start, matrix)
    leaves, enters = topologies.source[arc], topologies.target[arc]
    timeless = owner[(leaves == 0) & (enters == -1)]
    timeless = timeless[kept[units.target[timeless]]]
    junctions = _in_topological_order(kept, units.source[timeless], units.target[timeless])
    place = np.empty(count, np.int64)
    place[junctions] = nodes + np.arange(len(junctions))
    place[units.source[entered_directly]] = arc_node[:-1][entered_directly]

    wanted = np.flatnonzero((leaves != 0) | ~entered_directly[owner])
    owner, arc, leaves, enters = owner[wanted], arc[wanted], leaves[wanted], enters[wanted]
    before = arc_node[owner] - 1
    return StateGraph(
        units=units,
        node_state=topologies.states[take_runs(topologies.state_start, hmm)[1]],
        arc_node=arc_node,
        junction_place=place,
        junctions=junctions,
        arcs=Arcs(
            source=np.where(leaves == 0, place[units.source][owner], before + leaves),
            target=np.where(enters == -1, place[units.target][owner], before + enters),
            weight=topologies.weight[arc] + cost[owner] * (leaves == 0),
        ),
        transition=topologies.transition[arc],
        transition_count=topologies.transition_count,
    )


def _in_topological_order(kept: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    junctions = np.flatnonzero(kept)
    if np.all(source < target):  # as in transcripts, whose junctions then stay close together
        return junctions
    depth = np.zeros(len(kept), np.int64)
    while len(source):
        # An arc is settled once nothing unsettled leads to its source.
        waiting = np.zeros(len(kept), bool)
        waiting[target] = True
        depth += waiting
        unsettled = waiting[source]
        if unsettled.all():
            raise InputError(
                "the network has a loop that can be passed in no time; a word in a loop needs"
                " at least one model that cannot be skipped"
            )
        source, target = source[unsettled], target[unsettled]
    return junctions[np.argsort(depth[junctions], kind="stable")]
