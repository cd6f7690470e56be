"""The pass forward in time over a state graph, which Viterbi and forward-backward share.

    node         an emitting state of the graph; 16 in a row make a block
    nonemitting  a state that takes no frame; these are in topological order
    place        a node, or a non-emitting state, numbered after all the nodes
    step         an arc to the next node of a block
    jump         another arc within a block; at most one leaves a node, and one enters it
    link         an arc that is no loop, step or jump
    olabel       an output label: the word or unit that ends at a non-emitting state
    backpointer  a note that a path passed a place at some time

Loops, steps and jumps are taken for a whole block at once. Links are followed one by one, from
live places only. Paths that meet are added if `summing`, and otherwise the best one wins.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined
from asrkit.kernels.gaussians import Tile, fill_tile, new_tile
from asrkit.kernels.lanes import LANES, aligned, element, load, store
from asrkit.kernels.scorer import Scorer, pdf_count, score_pdf

DEAD = np.float32(-np.inf)
NO_BACKPOINTER = -1


class Graph(NamedTuple):
    node_row: np.ndarray  # uint32 (nodes,): 16 times the state, where its scores start
    inner: np.ndarray  # float32 (blocks, 3, 16): log probabilities of loop, step and jump into it
    jump_source: np.ndarray  # uint8 (nodes,): a permutation of the lanes of each block
    # A bit for each node that links leave: for places with no output label, and for the others.
    linked_lanes: np.ndarray  # uint16 (blocks, 2)
    link_start: np.ndarray  # uint32 (places + 1,)
    link_target: np.ndarray  # uint32 (links,)
    link_weight: np.ndarray  # float32 (links,)
    labelled: np.ndarray  # uint8 (nonemitting,): whether the best path must remember passing here


class Utterances(NamedTuple):
    features: np.ndarray  # float32 (frames, dimensions)
    starts: np.ndarray  # int64 (utterances + 1,)
    ends: (
        np.ndarray
    )  # int64 (utterances, 2): the first and last non-emitting state of each one's network


BACKPOINTER = np.dtype(
    [("score", "f8"), ("place", "i4"), ("time", "i4"), ("previous", "i4")], align=True
)

STATUS = np.dtype(
    [
        ("time", "i8"),  # frames consumed
        ("tile", "i8"),  # a number that no earlier tile had
        ("blocks", "i8"),  # how many are active
        ("backpointers", "i8"),
        ("offset", "f8"),  # scores are relative to this, so that float32 is enough
        ("best", "f4"),
        (
            "olabel_margin",
            "f4",
        ),  # the share of the beam that is cut off at labelled non-emitting states
    ],
    align=True,
)


class Search(NamedTuple):
    status: np.ndarray  # STATUS (1,)
    score: np.ndarray  # float32 (places,)
    history: np.ndarray  # int32 (places,): the last backpointer on the best path to here
    arriving: np.ndarray  # float32 (places,): what links have brought
    arriving_history: np.ndarray  # int32 (places,)
    active: np.ndarray  # uint32 (blocks + 1,): the list of active blocks
    is_active: np.ndarray  # uint8 (blocks,)
    pending: np.ndarray  # int64: a bit for each non-emitting state that links have reached
    scored_lanes: np.ndarray  # int64 (blocks,): tile << 16, and a bit for each node scored in it
    state_tile: np.ndarray  # int64 (states,): the tile that `state_scores` belong to
    state_scores: np.ndarray  # float32 (states, 16)
    tile: Tile


def new_search(graph: Graph, scorer: Scorer, slots: int = 0) -> Search:
    """With `slots`, scores lie in that many blocks, which `tree_search` hands out."""
    places, blocks = slots * LANES or len(graph.link_start) - 1, slots or len(graph.linked_lanes)
    states = pdf_count(scorer)
    if graph.node_row.max(initial=0) >= states * LANES:
        raise ValueError(f"the graph has pdfs beyond the scorer's {states}")
    return Search(
        status=np.zeros(1, STATUS),
        score=aligned((places,), DEAD),
        history=aligned((places,), 0, np.int32),
        arriving=aligned((places,), DEAD),
        arriving_history=aligned((places,), 0, np.int32),
        active=np.arange(blocks + 1, dtype=np.uint32),
        is_active=np.zeros(blocks, np.uint8),
        pending=np.zeros(len(graph.labelled) // 64 + 1, np.int64),
        scored_lanes=np.zeros(len(graph.linked_lanes), np.int64),
        state_tile=np.zeros(states, np.int64),
        state_scores=aligned((states, LANES)),
        tile=new_tile(scorer),
    )


@inlined
def clear(search: Search) -> None:
    status = search.status[0]
    for index in range(status.blocks):
        block = search.active[index]
        store(search.score, block * LANES, lanes.splat(DEAD))
        store(search.arriving, block * LANES, lanes.splat(DEAD))
        search.is_active[block] = 0
    status.time = status.blocks = status.backpointers = 0
    status.offset = status.best = 0.0


@inlined
def add_backpointer(
    search: Search, backpointers: np.ndarray, place: int, score: float, previous: int
) -> int:
    status = search.status[0]
    index = status.backpointers
    backpointer = backpointers[index]
    backpointer.score = status.offset + score
    backpointer.place = place
    backpointer.time = status.time
    backpointer.previous = previous
    status.backpointers = index + 1
    return index


@inlined
def _score_lanes(graph: Graph, scorer: Scorer, search: Search, block: int, live: int) -> None:
    """A state is scored when a path first needs it, and then for the whole tile."""
    tile = search.status[0].tile
    scored = element(search.scored_lanes, block)
    if scored >> LANES != tile:
        scored = tile << LANES
    search.scored_lanes[block] = scored | live
    missing = live & ~scored
    while missing:
        state = element(graph.node_row, block * LANES + lanes.trailing_zeros(missing)) >> 4
        missing &= missing - 1
        if search.state_tile[state] != tile:
            search.state_tile[state] = tile
            store(search.state_scores, state * LANES, score_pdf(scorer, search.tile, state))


@inlined
def within_block(graph: Graph, block: int, old: Any) -> tuple[Any, Any, Any]:
    """What loops, steps and jumps bring to each node from the scores of its block."""
    at = 3 * block * LANES
    return (
        old + load(graph.inner, at),
        lanes.from_before(old) + load(graph.inner, at + LANES),
        lanes.permuted(old, graph.jump_source, block * LANES) + load(graph.inner, at + 2 * LANES),
    )


@inlined
def take_frame(
    graph: Graph,
    scorer: Scorer,
    search: Search,
    features: np.ndarray,
    row: int,
    lane: int,
    beam: float,
    summing: bool,
    slots: np.ndarray | None = None,
) -> None:
    """Move every node's paths on by the frame in `row`, which falls in `lane` of its tile.

    `slots` tells which block of the graph each block of scores is a copy of, if they are copies.
    """
    status = search.status[0]
    if lane == 0:
        fill_tile(search.tile, features, row)
        status.tile += 1
    dead = lanes.splat(DEAD)
    best, previous_best, kept = dead, status.best, 0
    for index in range(status.blocks):
        slot = search.active[index]
        block, at = slot if slots is None else np.uint32(slots[slot].block), slot * LANES
        # score[j] = (sum over i of score[i] * a_ij) * b_j(frame)
        looped, stepped, jumped = within_block(graph, block, load(search.score, at))
        arrived = load(search.arriving, at)
        store(search.arriving, at, dead)
        near, far = lanes.maximum(looped, stepped), lanes.maximum(jumped, arrived)
        new = lanes.maximum(near, far)
        if summing:
            others = lanes.exp(lanes.minimum(looped, stepped) - new)
            others += lanes.exp(lanes.minimum(jumped, arrived) - new)
            new += lanes.log(lanes.exp(lanes.minimum(near, far) - new) + (others + 1.0))
        else:
            history = load(search.history, at)
            of_near = lanes.where(stepped > looped, lanes.from_before(history), history)
            of_jump = lanes.permuted(history, graph.jump_source, block * LANES)
            of_far = lanes.where(arrived > jumped, load(search.arriving_history, at), of_jump)
            store(search.history, at, lanes.where(far > near, of_far, of_near))
        new = new - previous_best
        alive = new > -beam
        live = lanes.bits(alive)
        if live == 0:
            store(search.score, at, dead)
            search.is_active[slot] = 0
            continue
        _score_lanes(graph, scorer, search, block, live)
        emitted = lanes.gather(search.state_scores, lane, graph.node_row, block * LANES)
        new = lanes.where(alive, new + emitted, dead)
        store(search.score, at, new)
        best = lanes.maximum(best, new)
        if slots is not None:
            search.active[index] = search.active[kept]
        search.active[kept] = slot
        kept += 1
    status.blocks = kept
    status.time += 1
    status.offset += previous_best
    status.best = lanes.largest(best)


@inlined
def log_add(a: float, b: float) -> float:
    top, gap = max(a, b), abs(a - b)
    return top + math.log1p(math.exp(-gap)) if gap < 15 else top


@inlined
def _leave(
    graph: Graph,
    search: Search,
    place: int,
    score: float,
    history: int,
    floor: float,
    summing: bool,
    low: int,
    high: int,
) -> tuple[int, int]:
    """Follow the links from a place. `low` and `high` bound the words of `pending` in use."""
    status = search.status[0]
    nodes, blocks = len(graph.node_row), status.blocks
    for link in range(element(graph.link_start, place), element(graph.link_start, place + 1)):
        brought = score + element(graph.link_weight, link)
        target = graph.link_target[link]
        there = search.arriving[target]
        if not brought > (floor if summing else max(floor, there)):
            continue
        search.arriving[target] = log_add(there, brought) if summing else brought
        search.arriving_history[target] = history
        if target < nodes:
            block = target >> 4
            if not search.is_active[block]:
                search.is_active[block] = 1
                search.active[blocks] = block
                blocks += 1
        else:
            word = (target - nodes) >> 6
            search.pending[word] |= 1 << ((target - nodes) & 63)
            low, high = min(low, word), max(high, word)
    status.blocks = blocks
    return low, high


@inlined
def follow_links(
    graph: Graph, search: Search, backpointers: np.ndarray, start: int, beam: float, summing: bool
) -> None:
    """Carry paths through the non-emitting states, up to the nodes that will take the next frame.

    At time 0 the one path begins at the non-emitting state `start`. There must be room for a
    backpointer of every non-emitting state.
    """
    status = search.status[0]
    nodes = len(graph.node_row)
    floor = np.float32(status.best - beam)
    olabel_floor = np.float32(status.best - beam * (1 - status.olabel_margin))
    low, high = len(search.pending), -1
    if status.time == 0:
        search.arriving[start] = 0.0
        search.arriving_history[start] = NO_BACKPOINTER
        low = high = (start - nodes) >> 6
        search.pending[low] = 1 << ((start - nodes) & 63)
    for index in range(status.blocks):
        block = search.active[index]
        scores = load(search.score, block * LANES)
        leaving = lanes.bits(scores > floor) & element(graph.linked_lanes, 2 * block)
        leaving |= lanes.bits(scores > olabel_floor) & element(graph.linked_lanes, 2 * block + 1)
        while leaving:
            node = block * LANES + lanes.trailing_zeros(leaving)
            leaving &= leaving - 1
            score, history = element(search.score, node), element(search.history, node)
            low, high = _leave(graph, search, node, score, history, floor, summing, low, high)
    while low <= high:
        waiting = element(search.pending, low)
        if waiting == 0:
            low += 1
            continue
        search.pending[low] = waiting & (waiting - 1)
        nonemitting = low * 64 + lanes.trailing_zeros(waiting)
        place = nodes + nonemitting
        score, history = element(search.arriving, place), element(search.arriving_history, place)
        search.arriving[place] = DEAD
        if summing or element(graph.labelled, nonemitting):
            if score < olabel_floor:
                continue
            history = np.int32(add_backpointer(search, backpointers, place, score, history))
        low, high = _leave(graph, search, place, score, history, floor, summing, low, high)


@inlined
def final_backpointer(search: Search, backpointers: np.ndarray, final: int) -> int:
    """Return the backpointer of reaching the labelled state `final` just now, if there is one."""
    status = search.status[0]
    for index in range(status.backpointers - 1, -1, -1):
        if backpointers[index].time != status.time:
            break
        if backpointers[index].place == final:
            return index
    return NO_BACKPOINTER
