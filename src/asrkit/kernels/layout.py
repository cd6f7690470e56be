"""From a list of arcs between places to the loops, steps, jumps and links of `search`."""

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.forward_backward import Arrivals, Counts
from asrkit.kernels.lanes import LANES
from asrkit.kernels.search import DEAD, Graph

# A bypass stands for the arcs `first` and `second`. Any other arc has no second, and its `first`
# is the cell of its transition.
ARC = np.dtype(
    [(name, "i4") for name in ("source", "target", "first", "second", "use")] + [("weight", "f4")],
    align=True,
)
FREE, REPLACED, INNER = range(3)  # what stays free becomes a link

PASSAGE = np.dtype([(name, "i4") for name in ("into", "out_of", "out", "chosen")], align=True)
_ROUNDS = 4  # a longer chain of non-emitting states is rare, and stays as it is
_JUMP = 2


@inlined
def _choose(
    arcs: np.ndarray, near: np.ndarray, nodes: int, passable: np.ndarray, passages: np.ndarray
) -> int:
    """Choose non-emitting states of which none leads to another; return the arcs they may need."""
    for nonemitting in range(len(passages)):
        passage = passages[nonemitting]
        passage.into, passage.out_of, passage.out = 0, 0, -1
    for at in range(len(near) - 1, -1, -1):
        arc = arcs[near[at, 0]]
        if arc.target >= nodes:
            passages[arc.target - nodes].into += 1
        if arc.source >= nodes:
            passage = passages[arc.source - nodes]
            near[at, 1], passage.out = passage.out, at
            passage.out_of += 1
    needed = 0
    for nonemitting in range(len(passages)):
        passage = passages[nonemitting]
        ways = passage.into * passage.out_of
        passage.chosen = passable[nonemitting] and 0 < ways <= passage.into + passage.out_of
        needed += ways * passage.chosen
    for at in range(len(near)):
        source, target = arcs[near[at, 0]].source - nodes, arcs[near[at, 0]].target - nodes
        if min(source, target) >= 0 and passages[source].chosen and passages[target].chosen:
            passages[target].chosen = -1  # it still rules out those after it
    return needed


@kernel
def bypass(
    arcs: np.ndarray,  # ARC, with room for more than `count`
    count: int,
    nodes: int,
    passable: np.ndarray,  # bool (nonemitting,)
    passages: np.ndarray,  # PASSAGE (nonemitting,), scratch
    near: np.ndarray,  # int32 (count, 2), scratch: an arc, and the next one from its source
) -> int:
    """Add arcs round each passable non-emitting state, where that makes no more; return the count.

    Paths through non-emitting states are followed one by one, and those within a block all at once.
    """
    held = old = 0
    for _ in range(_ROUNDS):
        for index in range(old, count):
            if max(arcs[index].source, arcs[index].target) >= nodes:
                near[held, 0] = index
                held += 1
        needed = _choose(arcs, near[:held], nodes, passable, passages)
        if not 0 < needed <= len(arcs) - count:
            break
        old = count
        for at in range(held):
            first = arcs[near[at, 0]]
            if first.target >= nodes and passages[first.target - nodes].chosen == 1:
                out = passages[first.target - nodes].out
                while out >= 0:
                    second, new = arcs[near[out, 0]], arcs[count]
                    new.source, new.target, new.use = first.source, second.target, FREE
                    new.first, new.second = near[at, 0], near[out, 0]
                    new.weight = first.weight + second.weight
                    first.use = second.use = REPLACED
                    count, out = count + 1, near[out, 1]
        before, held = held, 0
        for at in range(before):
            near[held, 0] = near[at, 0]
            held += arcs[near[at, 0]].use == FREE
    return count


@kernel
def choose_inner_arcs(arcs: np.ndarray, inner_arc: np.ndarray) -> int:
    """Fill `inner_arc` (int32, like `Graph.inner`, -1). Return how many arcs are left for links."""
    links = 0
    for index in range(len(arcs)):
        source, target = arcs[index].source, arcs[index].target
        if arcs[index].use == FREE:
            links += 1
            if source ^ target < LANES and target < len(inner_arc) * LANES:
                kind = target - source if 0 <= target - source < _JUMP else _JUMP
                inner_arc[target >> 4, kind, target & 15] = index  # of several, one stays
    for block in range(len(inner_arc)):
        left = 0  # a bit for each lane that a jump leaves
        for kind in range(3):
            for lane in range(LANES - 1, -1, -1):
                index = inner_arc[block, kind, lane]
                if index < 0:
                    continue
                bit = (kind == _JUMP) << (arcs[index].source & 15)
                if left & bit:
                    inner_arc[block, kind, lane] = -1
                else:
                    arcs[index].use, left, links = INNER, left | bit, links - 1
    return links


@inlined
def _order_links(arcs: np.ndarray, by_target: bool, start: np.ndarray, order: np.ndarray) -> None:
    """A counting sort. `start` comes as zeros."""
    for index in range(len(arcs)):
        if arcs[index].use == FREE:
            start[arcs[index].target if by_target else arcs[index].source] += 1
    for place in range(1, len(start)):
        start[place] += start[place - 1]
    for index in range(len(arcs) - 1, -1, -1):
        if arcs[index].use == FREE:
            place = arcs[index].target if by_target else arcs[index].source
            start[place] -= 1
            order[start[place]] = index


@kernel
def fill_graph(
    arcs: np.ndarray, inner_arc: np.ndarray, node_state: np.ndarray, graph: Graph
) -> None:
    """The graph comes with `labelled`, and zeros in `node_row`, `linked_lanes` and `link_start`."""
    nodes = len(graph.node_row)
    for node in range(len(node_state)):
        graph.node_row[node] = node_state[node] * LANES
    for block in range(len(inner_arc)):
        left = 0
        for kind in range(3):
            for lane in range(LANES):
                index = inner_arc[block, kind, lane]
                graph.inner[block, kind, lane] = DEAD if index < 0 else arcs[index].weight
                if kind == _JUMP and index >= 0:
                    graph.jump_source[block * LANES + lane] = arcs[index].source & 15
                    left |= 1 << (arcs[index].source & 15)
        free = 0  # nodes that no jump enters are paired with those that none leaves
        for lane in range(LANES):
            if inner_arc[block, _JUMP, lane] < 0:
                while left >> free & 1:
                    free += 1
                graph.jump_source[block * LANES + lane], free = free, free + 1
    _order_links(arcs, False, graph.link_start, graph.link_target)
    for link in range(len(graph.link_target)):
        arc = arcs[graph.link_target[link]]
        graph.link_target[link], graph.link_weight[link] = arc.target, arc.weight
        if arc.source < nodes:
            to_olabel = graph.labelled[arc.target - nodes] if arc.target >= nodes else 0
            graph.linked_lanes[arc.source >> 4, to_olabel] |= 1 << (arc.source & 15)


@kernel
def fill_arrivals(arcs: np.ndarray, jump_source: np.ndarray, arrivals: Arrivals) -> None:
    """They come with zeros in `start`."""
    for node in range(len(jump_source)):
        arrivals.jump_target[(node & -LANES) + jump_source[node]] = node & 15
    _order_links(arcs, True, arrivals.start, arrivals.arc)
    for link in range(len(arrivals.arc)):
        arc = arcs[arrivals.arc[link]]
        arrivals.source[link], arrivals.weight[link] = arc.source, arc.weight


@kernel
def count_transitions(
    arcs: np.ndarray,
    inner_arc: np.ndarray,
    arrivals: Arrivals,
    counts: Counts,
    by_arc: np.ndarray,  # float64 (arcs + 1,), zeros
    by_cell: np.ndarray,  # float64, zeros
) -> None:
    for block in range(len(inner_arc)):
        for kind in range(3):
            for lane in range(LANES):
                by_arc[inner_arc[block, kind, lane]] = counts.inner[block, kind, lane]
    for link in range(len(arrivals.arc)):
        by_arc[arrivals.arc[link]] = counts.links[link]
    for index in range(len(arcs) - 1, -1, -1):
        if arcs[index].second < 0:
            break
        by_arc[arcs[index].first] += by_arc[index]
        by_arc[arcs[index].second] += by_arc[index]
    for index in range(len(arcs)):
        if arcs[index].second < 0:
            by_cell[arcs[index].first] += by_arc[index]
