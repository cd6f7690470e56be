"""The best path through a state graph, as a chain of backpointers."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.lanes import LANES, element, load
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.search import (
    DEAD,
    NO_BACKPOINTER,
    Graph,
    Search,
    Utterances,
    add_backpointer,
    clear,
    final_backpointer,
    follow_links,
    take_frame,
)
from asrkit.kernels.tree_search import BACKPOINTERS_A_FRAME, Tree, follow_tree_links


class Paths(NamedTuple):
    """Those of several utterances, end to end. An utterance that has none has no backpointers."""

    backpointers: np.ndarray  # BACKPOINTER
    bounds: np.ndarray  # int64 (utterances + 1,)


@inlined
def _trace_new_nodes(graph: Graph, search: Search, backpointers: np.ndarray, lane: int) -> None:
    """Note each path that has just entered a node, with its score and time before this frame."""
    for index in range(search.status[0].blocks):
        at = search.active[index] * LANES
        live = lanes.bits(load(search.score, at) > DEAD)
        while live:
            node = at + lanes.trailing_zeros(live)
            live &= live - 1
            last = search.history[node]
            if last == NO_BACKPOINTER or backpointers[last].place != node:
                emitted = element(search.state_scores, graph.node_row[node] + lane)
                entry = add_backpointer(
                    search, backpointers, node, search.score[node] - emitted, last
                )
                backpointers[entry].time -= 1
                search.history[node] = entry


@kernel
def advance(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    backpointers: np.ndarray,
    features: np.ndarray,
    start: int,
    beam: float,
    trace_nodes: bool,
) -> int:
    """Consume frames while there is room for backpointers, and return how many.

    A search begins afresh at the non-emitting state `start`, or goes on if that is negative.
    """
    status = search.status[0]
    room = len(graph.labelled) + (len(graph.node_row) if trace_nodes else 0)
    if start >= 0:
        clear(search)
    for row in range(-1 if start >= 0 else 0, len(features)):
        if row >= 0:
            if status.backpointers + room > len(backpointers):
                return row
            take_frame(graph, scorer, search, features, row, row % LANES, beam, False)
            if trace_nodes:
                _trace_new_nodes(graph, search, backpointers, row % LANES)
        follow_links(graph, search, backpointers, start, beam, False)
    return len(features)


@kernel
def advance_in_tree(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    backpointers: np.ndarray,
    features: np.ndarray,
    start: int,
    beam: float,
    tree: Tree,
) -> int:
    """As `advance`, through a lexical tree."""
    if start >= 0:
        clear(search)
    for row in range(-1 if start >= 0 else 0, len(features)):
        if row >= 0:
            if search.status[0].backpointers + BACKPOINTERS_A_FRAME > len(backpointers):
                return row
            take_frame(graph, scorer, search, features, row, row % LANES, np.inf, False, tree.slots)
        follow_tree_links(graph, tree, search, backpointers, start, beam, row % LANES)
    return len(features)


@kernel
def trace_back(search: Search, backpointers: np.ndarray, final: int, path: np.ndarray) -> int:
    """Write the backpointers of the best path into `path`, last first, and return how many.

    The path ends at the non-emitting state `final`, or at the best node if that is negative.
    """
    backpointer = NO_BACKPOINTER
    if final >= 0:
        backpointer = final_backpointer(search, backpointers, final)
    else:
        for index in range(search.status[0].blocks):
            for node in range(search.active[index] * LANES, (search.active[index] + 1) * LANES):
                if search.score[node] == search.status[0].best > DEAD:
                    backpointer = search.history[node]
    count = 0
    while backpointer != NO_BACKPOINTER:
        path[count] = backpointer
        backpointer = backpointers[backpointer].previous
        count += 1
    return count


@kernel
def find_paths(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    backpointers: np.ndarray,
    indices: np.ndarray,  # int32, like `backpointers`: scratch
    utterances: Utterances,
    longest: int,
    beam: float,
    trace_nodes: bool,
    paths: Paths,
) -> None:
    """An utterance gets no path if it is longer than `longest`, or if there is no room for it."""
    paths.bounds[0] = used = 0
    for index in range(len(utterances.ends)):
        features = utterances.features[utterances.starts[index] : utterances.starts[index + 1]]
        start, final = utterances.ends[index, 0], utterances.ends[index, 1]
        if len(features) <= longest and len(features) == advance(
            graph, scorer, search, backpointers, features, start, beam, trace_nodes
        ):
            count = trace_back(search, backpointers, final, indices)
            if used + count <= len(paths.backpointers):
                for step in range(count):
                    paths.backpointers[used + step] = backpointers[indices[count - 1 - step]]
                used += count
        paths.bounds[index + 1] = used


@inlined
def _visit_histories(search: Search, new_index: np.ndarray, renumber: bool) -> None:
    for index in range(search.status[0].blocks):
        for node in range(search.active[index] * LANES, (search.active[index] + 1) * LANES):
            for score, history in (
                (search.score, search.history),
                (search.arriving, search.arriving_history),
            ):
                if score[node] > DEAD and history[node] != NO_BACKPOINTER:
                    if renumber:
                        history[node] = new_index[history[node]]
                    else:
                        new_index[history[node]] = 1


@kernel
def mark_live_backpointers(search: Search, marks: np.ndarray) -> None:
    """Set `marks` (int32) to 1 for the last backpointer of each live path."""
    _visit_histories(search, marks, False)


@kernel
def drop_dead_backpointers(search: Search, backpointers: np.ndarray, wanted: np.ndarray) -> None:
    """Keep the backpointers that are `wanted` (int32, overwritten), those of live paths, and all
    that lead to them."""
    status = search.status[0]
    _visit_histories(search, wanted, False)
    for index in range(status.backpointers - 1, -1, -1):
        if wanted[index] and backpointers[index].previous != NO_BACKPOINTER:
            wanted[backpointers[index].previous] = 1
    kept = 0
    for index in range(status.backpointers):
        if wanted[index]:
            backpointers[kept] = backpointers[index]
            if backpointers[kept].previous != NO_BACKPOINTER:
                backpointers[kept].previous = wanted[backpointers[kept].previous]
            wanted[index] = kept
            kept += 1
    status.backpointers = kept
    _visit_histories(search, wanted, True)
