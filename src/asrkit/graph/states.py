"""State graphs: unit graphs with each unit replaced by the states of its model."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.model_set import ModelSet
from asrkit.graph.arcs import Layout, with_bypasses
from asrkit.graph.units import MAX_ARCS, NO_OLABEL, UnitGraph, check_size
from asrkit.kernels import expansion
from asrkit.kernels.lanes import whole_blocks
from asrkit.kernels.layout import ARC
from asrkit.ragged import run_starts

_MAX_STATE_ARCS = 16 * MAX_ARCS  # they are numbered in 32 bits


class Scales(NamedTuple):
    """The weight of each column of `UnitGraph.costs`."""

    language: float = 1.0
    pronunciation: float = 1.0
    word_penalty: float = 0.0


class Topologies:
    """The arcs and states of every model in a set, in tables.

    Transitions are numbered through the set's matrices, row by row, and one more number stands
    for no transition.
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
        exits = target == sizes[matrix] - 1
        hmm_matrix = np.array([*(hmm.transitions for hmm in models.hmms), len(matrices) - 1])
        self.tables = expansion.Models(
            arc_start=run_starts(np.bincount(matrix, minlength=len(matrices))),
            source=source,
            target=np.where(exits, expansion.EXIT, target),
            weight=np.log(probability[cell]).astype(np.float32),
            cell=np.minimum(cell, first[-2]),
            always_enters_first=(probability[first[:-1] + 1] == 1) & (sizes > 2),
            can_be_skipped=probability[first[:-1] + sizes - 1] > 0,
            hmm_matrix=hmm_matrix,
            state_start=run_starts(sizes[hmm_matrix] - 2),
            states=np.array([state for hmm in models.hmms for state in hmm.states], np.int64),
        )

    def hmms_of(self, units: tuple[str, ...]) -> np.ndarray:
        """The hmm of each unit, and at the index EMPTY that of an empty arc."""
        hmms = [*map(self.names.get, units), len(self.tables.hmm_matrix) - 1]
        if None in hmms:
            raise_problems(
                Problem(f"there is no model named {unit}; check the dictionary and the model list")
                for unit in units
                if unit not in self.names
            )
        return np.array(hmms)


@dataclass(frozen=True, eq=False)
class StateGraph:
    """See `kernels.search` for nodes, non-emitting states and places."""

    units: UnitGraph
    arc_hmm: np.ndarray  # for each arc of `units`
    arc_node: np.ndarray  # (unit arcs + 1,): the first node of each
    node_state: np.ndarray  # (nodes,), without the padding
    nonemitting_states: (
        np.ndarray
    )  # the non-emitting state of `units` that each non-emitting state here stands for
    ends: np.ndarray  # (networks, 2): the first and last place of each
    layout: Layout
    transition_count: int
    place_region: np.ndarray | None = None

    @property
    def nodes(self) -> int:
        return whole_blocks(len(self.node_state))

    @property
    def places(self) -> int:
        return self.nodes + len(self.nonemitting_states)

    def ends_for(self, utterances: int) -> np.ndarray:
        """Utterance i follows network i, or the only one."""
        return self.ends if len(self.ends) == utterances else np.resize(self.ends, (utterances, 2))

    @cached_property
    def node_arc(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.arc_node) - 1), np.diff(self.arc_node))

    @cached_property
    def place_olabel(self) -> np.ndarray:
        olabels = self.units.nonemitting_olabel[self.nonemitting_states]
        return np.concatenate([np.full(self.nodes, NO_OLABEL), olabels])


def expand(
    units: UnitGraph,
    topologies: Topologies,
    scales: Scales = Scales(),  # noqa: B008
    regions: np.ndarray | None = None,
) -> StateGraph:
    """`regions` numbers one for each non-emitting state, which the units that lead to it share."""
    hmm, models = topologies.hmms_of(units.units)[units.unit], topologies.tables
    arcs = expansion.Units(
        units.source, units.target, hmm, units.costs, np.array(scales, np.float32)
    )
    labelled = units.nonemitting_olabel != NO_OLABEL
    labelled[units.finals] = True
    fixed = labelled.copy()
    fixed[units.starts] = True

    kept, place = fixed.copy(), np.zeros(len(fixed), np.int64)
    arc_node, timeless = np.empty(len(hmm) + 1, np.int64), np.empty(len(hmm), bool)
    most, is_rising = expansion.survey(models, arcs, kept, place, arc_node, timeless)
    check_size(arc_node[-1])
    check_size(most, _MAX_STATE_ARCS)
    nonemitting_states = np.flatnonzero(kept)
    if not is_rising:  # transcripts are, and their non-emitting states then stay close together
        depth = _depths(len(kept), units.source[timeless], units.target[timeless])
        nonemitting_states = nonemitting_states[
            np.argsort(depth[nonemitting_states], kind="stable")
        ]
    nodes = whole_blocks(int(arc_node[-1]))
    place[nonemitting_states] = np.arange(nodes, nodes + len(nonemitting_states))

    node_state, room = np.empty(arc_node[-1], np.int64), np.empty(2 * most, ARC)
    count = expansion.write_arcs(models, arcs, kept, arc_node, place, node_state, room)
    bypassed = with_bypasses(room, count, nodes, ~fixed[nonemitting_states])
    if regions is not None:
        padding = np.zeros(nodes - len(node_state), regions.dtype)
        of_nodes = regions[units.target].repeat(np.diff(arc_node))
        regions = np.concatenate([of_nodes, padding, regions[nonemitting_states]])
    return StateGraph(
        units=units,
        arc_hmm=hmm,
        arc_node=arc_node,
        node_state=node_state,
        nonemitting_states=nonemitting_states,
        ends=np.column_stack([place[units.starts], place[units.finals]]),
        layout=Layout(bypassed, node_state, labelled[nonemitting_states], regions),
        transition_count=topologies.transition_count,
        place_region=regions,
    )


def _depths(nonemitting_states: int, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The most of these arcs that lead to each non-emitting state in a row."""
    depth = np.zeros(nonemitting_states, np.int64)
    while len(source):
        # An arc is settled once nothing unsettled leads to its source.
        waiting = np.zeros(nonemitting_states, bool)
        waiting[target] = True
        depth += waiting
        unsettled = waiting[source]
        if unsettled.all():
            raise InputError(
                "the network has a loop that can be passed in no time; a word in a loop needs"
                " at least one model that cannot be skipped"
            )
        source, target = source[unsettled], target[unsettled]
    return depth
