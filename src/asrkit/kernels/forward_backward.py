"""The posterior probability of every node at every frame, and the expected use of every arc.

The forward pass keeps its scores in a trellis. The backward pass needs no scores of its own:
it hands the probability of each place to its predecessors, in proportion to what each of them
brought. So it visits only the few places that hold any probability.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.lanes import LANES, add_into, element, load, store
from asrkit.kernels.scorer import Scorer
from asrkit.kernels.search import (
    DEAD,
    NO_BACKPOINTER,
    Graph,
    Search,
    Utterances,
    clear,
    final_backpointer,
    follow_links,
    take_frame,
    within_block,
)

NEGLIGIBLE = 1e-6
NO_ROOM = math.inf


class Arrivals(NamedTuple):
    """The jumps of a graph by source, and its links by target."""

    jump_target: np.ndarray  # uint8 (nodes,): undoes `Graph.jump_source`
    start: np.ndarray  # uint32 (places + 1,)
    source: np.ndarray  # uint32 (links,)
    weight: np.ndarray  # float32 (links,)
    arc: np.ndarray  # uint32 (links,): the number that it had before it was laid out


class Trellis(NamedTuple):
    blocks: np.ndarray  # uint32 (room,)
    scores: np.ndarray  # float32 (room, 2, 16): of the nodes, and of what links bring them next
    backpointers: np.ndarray  # BACKPOINTER: every non-emitting state passed
    block_end: np.ndarray  # int64 (frames + 2,): the blocks kept before each time
    offset: np.ndarray  # float64 (frames + 1,)


class Flow(NamedTuple):
    """Working space of the backward pass. All probabilities are zero between calls."""

    probability: np.ndarray  # float32 (places,)
    linked: np.ndarray  # uint32 (nodes,): the nodes that owe probability to their links
    owed: np.ndarray  # float32 (nodes,)
    shares: np.ndarray  # float32 (links, and at least 16,)
    node_entry: np.ndarray  # int64 (nodes,)


class Counts(NamedTuple):
    """The expected use of each arc."""

    inner: np.ndarray  # float64, like `Graph.inner`
    links: np.ndarray  # float64, in the order of `Arrivals`


class Entries(NamedTuple):
    """Posteriors: an entry holds those of one node for a tile of frames."""

    node: np.ndarray  # uint32 (room,)
    row: np.ndarray  # int64 (room,): the tile's first row in the features
    weights: np.ndarray  # float32 (room, 16)


@inlined
def _confine(search: Search, low: float, high: float) -> None:
    """End the paths in blocks that lie outside the nodes from `low` to `high`."""
    for index in range(search.status[0].blocks):
        at = search.active[index] * LANES
        if at + LANES < low or at > high:
            store(search.score, at, lanes.splat(DEAD))


@inlined
def _forward(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    trellis: Trellis,
    features: np.ndarray,
    ends: tuple[int, int],
    beam: float,
    band: tuple[float, float, float],
) -> float:
    """The log-likelihood of all paths between its `ends`; NO_ROOM if the trellis is full.

    `band` is (first node, nodes per frame, half width): paths must stay in it.
    """
    status = search.status[0]
    clear(search)
    kept = trellis.block_end[0] = 0
    for time in range(len(features) + 1):
        if time:
            take_frame(graph, scorer, search, features, time - 1, (time - 1) % LANES, beam, True)
            if band[2] < math.inf:
                _confine(
                    search, band[0] + band[1] * time - band[2], band[0] + band[1] * time + band[2]
                )
        if status.backpointers + len(graph.labelled) > len(trellis.backpointers):
            return NO_ROOM
        follow_links(graph, search, trellis.backpointers, ends[0], beam, True)
        if kept + status.blocks > len(trellis.blocks):
            return NO_ROOM
        for index in range(status.blocks):
            block = search.active[index]
            trellis.blocks[kept] = block
            store(trellis.scores, 2 * kept * LANES, load(search.score, block * LANES))
            store(trellis.scores, (2 * kept + 1) * LANES, load(search.arriving, block * LANES))
            kept += 1
        trellis.block_end[time + 1] = kept
        trellis.offset[time] = status.offset
    backpointer = final_backpointer(search, trellis.backpointers, ends[1])
    return -math.inf if backpointer == NO_BACKPOINTER else trellis.backpointers[backpointer].score


@inlined
def _hand_back(
    arrivals: Arrivals, score: np.ndarray, flow: Flow, counts: Counts, place: int, owed: float
) -> None:
    """Share probability among the links into a place."""
    first, last = np.int64(element(arrivals.start, place)), element(arrivals.start, place + 1)
    top = DEAD
    for link in range(first, last):
        brought = score[element(arrivals.source, link)] + element(arrivals.weight, link)
        flow.shares[link - first] = brought
        top = max(top, brought)
    total = np.float32(0)
    for index in range(last - first):
        gap = flow.shares[index] - top
        share = np.float32(1) if gap == 0 else math.exp(gap) if gap > -14 else np.float32(0)
        flow.shares[index] = share
        total += share
    scale = owed / total
    for link in range(first, last):
        share = element(flow.shares, link - first) * scale
        if share > NEGLIGIBLE:
            counts.links[link] += share
            flow.probability[element(arrivals.source, link)] += share


@inlined
def _hand_back_within(
    graph: Graph, arrivals: Arrivals, trellis: Trellis, counts: Counts, index: int, held: Any
) -> tuple[Any, Any]:
    """The probabilities of a block one frame before it `held` these, and its links' share."""
    block = trellis.blocks[index]
    looped, stepped, jumped = within_block(graph, block, load(trellis.scores, 2 * index * LANES))
    arrived = load(trellis.scores, (2 * index + 1) * LANES)
    top = lanes.maximum(lanes.maximum(looped, stepped), lanes.maximum(jumped, arrived))
    looped, stepped = lanes.exp(looped - top), lanes.exp(stepped - top)
    jumped, arrived = lanes.exp(jumped - top), lanes.exp(arrived - top)
    scale = held * (1.0 / ((looped + stepped) + (jumped + arrived)))
    looped, stepped, jumped = looped * scale, stepped * scale, jumped * scale
    add_into(counts.inner, 3 * block * LANES, looped)
    add_into(counts.inner, (3 * block + 1) * LANES, stepped)
    add_into(counts.inner, (3 * block + 2) * LANES, jumped)
    jumping = lanes.permuted(jumped, arrivals.jump_target, block * LANES)
    return looped + lanes.from_after(stepped) + jumping, arrived * scale


@inlined
def _note(
    entries: Entries, flow: Flow, at: int, holding: int, row: int, lane: int, tile: int, used: int
) -> int:
    """Write a block's probabilities into the entries of the tile, which start at `tile`."""
    while holding:
        node = at + lanes.trailing_zeros(holding)
        holding &= holding - 1
        entry = element(flow.node_entry, node)
        if entry < tile:
            entry = flow.node_entry[node] = used
            used += 1
            if entry < len(entries.node):
                entries.node[entry], entries.row[entry] = node, row - lane
                store(entries.weights, entry * LANES, lanes.splat(0.0))
        if entry < len(entries.node):
            entries.weights[np.uint64(entry), np.uint64(lane)] = element(flow.probability, node)
    return used


@inlined
def _backward(
    graph: Graph,
    arrivals: Arrivals,
    search: Search,
    trellis: Trellis,
    flow: Flow,
    final: int,
    first_row: int,
    entries: Entries,
    used: int,
    counts: Counts,
) -> int:
    """After a `_forward` that reached `final`: add to `counts`, and append to the `used` entries.

    Returns the new number of entries. Those that find no room are counted but not written.
    """
    frames, last_backpointer = search.status[0].time, search.status[0].backpointers
    clear(search)
    score, backpointers, tile = search.score, trellis.backpointers, used
    flow.probability[final] = 1.0
    for time in range(frames, -1, -1):
        kept = range(trellis.block_end[time], trellis.block_end[time + 1])
        lane, linked = time % LANES, 0
        if lane == LANES - 1:
            tile = used
        for index in kept:
            at = trellis.blocks[index] * LANES
            held = load(flow.probability, at)
            matters = held > NEGLIGIBLE
            holding = lanes.bits(matters)
            if not holding:
                store(flow.probability, at, lanes.splat(0.0))
                continue
            used = _note(entries, flow, at, holding, first_row + time, lane, tile, used)
            held = lanes.where(matters, held, 0.0)
            earlier, owed = _hand_back_within(graph, arrivals, trellis, counts, index, held)
            store(flow.probability, at, earlier)
            store(flow.shares, 0, owed)
            owing = lanes.bits(owed > NEGLIGIBLE)
            while owing:
                flow.linked[linked] = at + lanes.trailing_zeros(owing)
                flow.owed[linked] = element(flow.shares, lanes.trailing_zeros(owing))
                linked, owing = linked + 1, owing & (owing - 1)

        first_backpointer = last_backpointer
        while first_backpointer and backpointers[first_backpointer - 1].time == time:
            first_backpointer -= 1
        if linked or time == frames:
            for index in kept:
                store(score, trellis.blocks[index] * LANES, load(trellis.scores, 2 * index * LANES))
            for index in range(first_backpointer, last_backpointer):
                score[backpointers[index].place] = backpointers[index].score - trellis.offset[time]
            for index in range(linked):
                _hand_back(arrivals, score, flow, counts, flow.linked[index], flow.owed[index])
            for index in range(last_backpointer - 1, first_backpointer - 1, -1):
                place = np.uint32(backpointers[index].place)
                owes, flow.probability[place], score[place] = flow.probability[place], 0, DEAD
                if owes > 0:
                    _hand_back(arrivals, score, flow, counts, place, owes)
            for index in kept:
                store(score, trellis.blocks[index] * LANES, lanes.splat(DEAD))
        last_backpointer = first_backpointer
    return used


class Results(NamedTuple):
    entries: Entries
    used: np.ndarray  # int64 (1,): how many entries there are, with or without room
    counts: Counts
    log_likelihoods: np.ndarray  # float64 (utterances,)


@kernel
def forward_backward(
    graph: Graph,
    arrivals: Arrivals,
    scorer: Scorer,
    search: Search,
    trellis: Trellis,
    flow: Flow,
    utterances: Utterances,
    results: Results,
    first: int,
    stop: int,
    beam: float,
    band: tuple[float, float, float],
) -> int:
    """Do the utterances from `first` on. Return the one that failed, or else `stop`."""
    for index in range(first, stop):
        row, ends = utterances.starts[index], (utterances.ends[index, 0], utterances.ends[index, 1])
        features = utterances.features[row : utterances.starts[index + 1]]
        result = _forward(graph, scorer, search, trellis, features, ends, beam, band)
        results.log_likelihoods[index] = result
        if not math.isfinite(result):
            return index
        results.used[0] = _backward(
            graph,
            arrivals,
            search,
            trellis,
            flow,
            ends[1],
            row,
            results.entries,
            results.used[0],
            results.counts,
        )
    return stop
