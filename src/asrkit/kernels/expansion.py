"""Each arc of a unit graph, replaced by the states and transitions of its model."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.layout import FREE

ENTRY, EXIT = 0, -1  # a model's other places count from 1


class Models(NamedTuple):
    """The last matrix, and the last hmm, are those of an empty arc."""

    arc_start: np.ndarray  # int64 (matrices + 1,): each one's run of transitions that exist
    source: np.ndarray  # int64
    target: np.ndarray  # int64
    weight: np.ndarray  # float32
    cell: np.ndarray  # int64: its number, counting through all the matrices row by row
    always_enters_first: np.ndarray  # bool (matrices,)
    can_be_skipped: np.ndarray  # bool (matrices,)
    hmm_matrix: np.ndarray  # int64 (hmms,)
    state_start: np.ndarray  # int64 (hmms + 1,): each one's run of `states`
    states: np.ndarray  # int64


class Units(NamedTuple):
    """The arcs of the unit graph."""

    source: np.ndarray  # int64
    target: np.ndarray  # int64
    hmm: np.ndarray  # int64
    costs: np.ndarray  # float32 (arcs, 3)
    scales: np.ndarray  # float32 (3,)


@inlined
def _cost(units: Units, arc: int) -> float:
    costs, scales = units.costs, units.scales
    return costs[arc, 0] * scales[0] + costs[arc, 1] * scales[1] + costs[arc, 2] * scales[2]


@kernel
def survey(
    models: Models,
    units: Units,
    kept: np.ndarray,  # bool (nonemitting,): comes with those that must stay
    leaving: np.ndarray,  # int64 (nonemitting,), zeros
    arc_node: np.ndarray,  # int64 (arcs + 1,): the first node of each
    timeless: np.ndarray,  # bool (arcs,): whether it leads to a kept non-emitting state in no time
) -> tuple[int, bool]:
    """The most arcs that there will be, and whether all timeless arcs lead upwards.

    Where nothing is chosen or noted at a non-emitting state, paths go straight to the next node.
    """
    arc_node[0] = arcs = 0
    for arc in range(len(units.hmm)):
        hmm, source = units.hmm[arc], units.source[arc]
        matrix = models.hmm_matrix[hmm]
        arc_node[arc + 1] = arc_node[arc] + models.state_start[hmm + 1] - models.state_start[hmm]
        arcs += models.arc_start[matrix + 1] - models.arc_start[matrix]
        leaving[source] += 1
        kept[source] |= _cost(units, arc) != 0 or not models.always_enters_first[matrix]
    for nonemitting in range(len(kept)):
        kept[nonemitting] |= leaving[nonemitting] != 1
    rising = True
    for arc in range(len(units.hmm)):
        target = units.target[arc]
        timeless[arc] = models.can_be_skipped[models.hmm_matrix[units.hmm[arc]]] and kept[target]
        rising &= units.source[arc] < target or not timeless[arc]
    return arcs, rising


@kernel
def write_arcs(
    models: Models,
    units: Units,
    kept: np.ndarray,
    arc_node: np.ndarray,
    place: np.ndarray,  # int64 (nonemitting,): comes with those of the kept ones
    node_state: np.ndarray,  # int64 (nodes,)
    arcs: np.ndarray,  # ARC
) -> int:
    """Return how many."""
    for unit in range(len(units.hmm)):
        if not kept[units.source[unit]]:
            place[units.source[unit]] = arc_node[unit]
    count = 0
    for unit in range(len(units.hmm)):
        hmm, source, first = units.hmm[unit], units.source[unit], arc_node[unit]
        for position in range(arc_node[unit + 1] - first):
            node_state[first + position] = models.states[models.state_start[hmm] + position]
        matrix = models.hmm_matrix[hmm]
        for own in range(models.arc_start[matrix], models.arc_start[matrix + 1]):
            arc, leaves, enters = arcs[count], models.source[own], models.target[own]
            arc.source, arc.weight = first + leaves - 1, models.weight[own]
            if leaves == ENTRY:
                if not kept[source]:
                    continue
                arc.source, arc.weight = place[source], arc.weight + _cost(units, unit)
            arc.target = place[units.target[unit]] if enters == EXIT else first + enters - 1
            arc.first, arc.second, arc.use = models.cell[own], -1, FREE
            count += 1
    return count
