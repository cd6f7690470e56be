"""The arcs between the places of a state graph, laid out for the kernels."""

from functools import cached_property

import numpy as np

from asrkit.kernels import layout
from asrkit.kernels.forward_backward import Arrivals, Counts
from asrkit.kernels.lanes import LANES, aligned, whole_blocks
from asrkit.kernels.search import Graph


def with_bypasses(room: np.ndarray, count: int, nodes: int, passable: np.ndarray) -> np.ndarray:
    """`room` starts with `count` arcs, and `passable` tells of each non-emitting state."""
    scratch = np.empty(len(passable), layout.PASSAGE), np.empty((count, 2), np.int32)
    return room[: layout.bypass(room, count, nodes, passable, *scratch)]


class Layout:
    """Which arcs are loops, steps, jumps and links: see `kernels.search`."""

    def __init__(
        self,
        arcs: np.ndarray,
        node_state: np.ndarray,
        labelled: np.ndarray,
        regions: np.ndarray | None = None,
    ) -> None:
        """`labelled` tells of each non-emitting state. `regions` numbers a region for each place,
        and only links lead from one region to another."""
        nodes = whole_blocks(len(node_state))
        self._arcs, self._inner_arc = arcs, np.full((nodes // LANES, 3, LANES), -1, np.int32)
        crossing = np.zeros(0, np.int64)
        if regions is not None:
            differ = regions[arcs["source"]] != regions[arcs["target"]]
            crossing = np.flatnonzero(differ & (arcs["use"] == layout.FREE))
        arcs["use"][crossing] = layout.REPLACED
        links = layout.choose_inner_arcs(arcs, self._inner_arc) + len(crossing)
        arcs["use"][crossing] = layout.FREE
        self.forward = Graph(
            node_row=np.zeros(nodes, np.uint32),
            inner=aligned(self._inner_arc.shape, None),
            jump_source=np.empty(nodes, np.uint8),
            linked_lanes=np.zeros((nodes // LANES, 2), np.uint16),
            link_start=np.zeros(nodes + len(labelled) + 1, np.uint32),
            link_target=np.empty(links, np.uint32),
            link_weight=np.empty(links, np.float32),
            labelled=labelled.view(np.uint8),
        )
        layout.fill_graph(arcs, self._inner_arc, node_state, self.forward)

    @cached_property
    def arrivals(self) -> Arrivals:
        forward = self.forward
        arrivals = Arrivals(
            jump_target=np.empty_like(forward.jump_source),
            start=np.zeros(len(forward.link_start), np.uint32),
            source=np.empty_like(forward.link_target),
            weight=np.empty_like(forward.link_weight),
            arc=np.empty_like(forward.link_target),
        )
        layout.fill_arrivals(self._arcs, forward.jump_source, arrivals)
        return arrivals

    def transition_counts(self, counts: Counts, cells: int) -> np.ndarray:
        by_arc, by_cell = np.zeros(len(self._arcs) + 1), np.zeros(cells)
        layout.count_transitions(
            self._arcs, self._inner_arc, self.arrivals, counts, by_arc, by_cell
        )
        return by_cell
