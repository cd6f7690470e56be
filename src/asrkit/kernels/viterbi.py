"""The best path through a state graph, as a chain of records."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.lanes import LANES, element, load
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.search import (
    DEAD,
    NO_RECORD,
    Graph,
    Search,
    Utterances,
    add_record,
    clear,
    final_record,
    follow_links,
    take_frame,
)


class Paths(NamedTuple):
    """Those of several utterances, end to end. An utterance that has none has no records."""

    records: np.ndarray  # RECORD
    bounds: np.ndarray  # int64 (utterances + 1,)


@inlined
def _record_new_nodes(graph: Graph, search: Search, records: np.ndarray, lane: int) -> None:
    """Note each path that has just entered a node, with its score and time before this frame."""
    for index in range(search.status[0].blocks):
        at = search.active[index] * LANES
        live = lanes.bits(load(search.score, at) > DEAD)
        while live:
            node = at + lanes.trailing_zeros(live)
            live &= live - 1
            last = search.history[node]
            if last == NO_RECORD or records[last].place != node:
                emitted = element(search.state_scores, graph.node_row[node] + lane)
                entry = add_record(search, records, node, search.score[node] - emitted, last)
                records[entry].time -= 1
                search.history[node] = entry


@kernel
def advance(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    records: np.ndarray,
    features: np.ndarray,
    start: int,
    beam: float,
    record_nodes: bool,
) -> int:
    """Consume frames while there is room for records, and return how many.

    A search begins afresh at the junction `start`, or goes on if that is negative.
    """
    status = search.status[0]
    room = len(graph.marked) + (len(graph.node_row) if record_nodes else 0)
    if start >= 0:
        clear(search)
    for row in range(-1 if start >= 0 else 0, len(features)):
        if row >= 0:
            if status.records + room > len(records):
                return row
            take_frame(graph, scorer, search, features, row, row % LANES, beam, False)
            if record_nodes:
                _record_new_nodes(graph, search, records, row % LANES)
        follow_links(graph, search, records, start, beam, False)
    return len(features)


@kernel
def trace_back(search: Search, records: np.ndarray, final: int, path: np.ndarray) -> int:
    """Write the records of the best path into `path`, last first, and return how many.

    The path ends at the junction `final`, or at the best node if that is negative.
    """
    record = NO_RECORD
    if final >= 0:
        record = final_record(search, records, final)
    else:
        for index in range(search.status[0].blocks):
            for node in range(search.active[index] * LANES, (search.active[index] + 1) * LANES):
                if search.score[node] == search.status[0].best > DEAD:
                    record = search.history[node]
    count = 0
    while record != NO_RECORD:
        path[count] = record
        record = records[record].previous
        count += 1
    return count


@kernel
def find_paths(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    records: np.ndarray,
    indices: np.ndarray,  # int32, like `records`: scratch
    utterances: Utterances,
    longest: int,
    beam: float,
    record_nodes: bool,
    paths: Paths,
) -> None:
    """An utterance gets no path if it is longer than `longest`, or if there is no room for it."""
    paths.bounds[0] = used = 0
    for index in range(len(utterances.ends)):
        features = utterances.features[utterances.starts[index] : utterances.starts[index + 1]]
        start, final = utterances.ends[index, 0], utterances.ends[index, 1]
        if len(features) <= longest and len(features) == advance(
            graph, scorer, search, records, features, start, beam, record_nodes
        ):
            count = trace_back(search, records, final, indices)
            if used + count <= len(paths.records):
                for step in range(count):
                    paths.records[used + step] = records[indices[count - 1 - step]]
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
                if score[node] > DEAD and history[node] != NO_RECORD:
                    if renumber:
                        history[node] = new_index[history[node]]
                    else:
                        new_index[history[node]] = 1


@kernel
def drop_dead_records(search: Search, records: np.ndarray, wanted: np.ndarray) -> None:
    """Keep the records that are `wanted` (int32, overwritten), those of live paths, and all
    that lead to them."""
    status = search.status[0]
    _visit_histories(search, wanted, False)
    for index in range(status.records - 1, -1, -1):
        if wanted[index] and records[index].previous != NO_RECORD:
            wanted[records[index].previous] = 1
    kept = 0
    for index in range(status.records):
        if wanted[index]:
            records[kept] = records[index]
            if records[kept].previous != NO_RECORD:
                records[kept].previous = wanted[records[kept].previous]
            wanted[index] = kept
            kept += 1
    status.records = kept
    _visit_histories(search, wanted, True)
