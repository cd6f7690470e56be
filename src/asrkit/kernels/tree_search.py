"""The links of a search through a lexical tree, with the language model applied on the fly.

    rank         a pronunciation's number; those below any place of the tree have ranks in a row
    range        the ranks that a path can end in next, from some place
    look-ahead   the best language score in a range, which paths carry until their word is known
    slot         the scores of one block of the graph in one state of the language model
    outlook      a path's score if the next few frames fit it as the last one did; beams prune by it

A path backs off as soon as its state lists no word of its range, and so meets the paths of other
histories. That is exact, since all its words would back off alike.
"""

from typing import NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined
from asrkit.kernels.lanes import LANES, element, load, store
from asrkit.kernels.ngram import NgramStates
from asrkit.kernels.search import DEAD, NO_BACKPOINTER, Graph, Search, add_backpointer

NO_RANK = -1
BACKPOINTERS_A_FRAME = 1 << 15
_BINS = 64
_OUTLOOK_FRAMES = 4.0
_SURE_SHARE = 0.25  # of the beam; paths so near the best stay, since one frame may be a click

# A BACKPOINTER with a state of the language model. `acoustic` is what the path gained since the
# backpointer before, without that model's scores.
TREE_BACKPOINTER = np.dtype(
    [
        ("score", "f8"),
        *((name, "i4") for name in ("place", "time", "previous", "state")),
        ("acoustic", "f4"),
    ],
    align=True,
)
SLOT = np.dtype([("state", "i4"), ("block", "i4"), ("next", "i4")], align=True)
LOOK_AHEAD = np.dtype([("asked", "i4"), ("state", "i4"), ("backoff", "f4"), ("best", "f4")], True)
VISIT = np.dtype([("state", "i4"), ("place", "i4"), ("frame", "i4"), ("score", "f4")], True)
PATH = np.dtype(
    [("place", "i4"), ("state", "i4"), ("history", "i4"), ("score", "f4"), ("floor", "f4")], True
)
SETTINGS = np.dtype(
    [
        ("start_state", "i8"),
        ("most_slots", "i8"),  # with more, the beam narrows
        ("frame", "i4"),  # a number that no earlier frame had
        ("lm_weight", "f4"),
        ("insertion_penalty", "f4"),
    ],
    align=True,
)


class Ranges(NamedTuple):
    of_place: np.ndarray  # int32 (places,)
    bounds: np.ndarray  # int32 (ranges, 2): the first rank, and the one after the last
    rank: np.ndarray  # int32 (nonemitting,): the pronunciation that is known there, or NO_RANK
    counted: np.ndarray  # bool (ranks,): whether it takes the penalty; the last ends the sentence
    ending: int  # the range of that alone


class Tree(NamedTuple):
    """What a search needs beside its graph. The sizes of the hash tables are powers of two."""

    ranges: Ranges
    language: NgramStates  # whose words are ranks; a word may have several arcs, or none
    settings: np.ndarray  # SETTINGS (1,)
    slots: np.ndarray  # SLOT
    first_slot: np.ndarray  # int32: a hash table of chains of slots
    look_aheads: np.ndarray  # LOOK_AHEAD: a cache, with more entries than there are ranges
    first_look_aheads: np.ndarray  # float32 (ranges,): those of state 0, NaN until they are needed
    visits: np.ndarray  # VISIT: a cache of the best score at a non-emitting state in this frame
    stack: np.ndarray  # PATH
    histogram: np.ndarray  # int32 (64,)
    ahead: np.ndarray  # float32 (slots * 16,): what the outlook adds to each score


@inlined
def _hash(state: int, number: int, size: int) -> np.uint64:
    """One state's numbers stay side by side, since they are wanted together."""
    return np.uint64(((state * -0x61C8864680B583EB >> 40) + number) & (size - 1))


@inlined
def first_arc_from(language: NgramStates, state: int, rank: int) -> int:
    """The state's first arc that has this rank or a higher one."""
    arc = element(language.first_arc, state) + 0
    count = element(language.first_arc, state + 1) - arc
    while count > 0:
        half = count >> 1
        is_before = element(language.word, arc + half) < rank
        arc += half + 1 if is_before else 0
        count = count - half - 1 if is_before else half
    return arc


@inlined
def _best_listed(tree: Tree, state: int, word_range: int) -> tuple[bool, np.float32]:
    """Whether the state lists any word of the range, and the best of their scores."""
    known = element(tree.first_look_aheads, word_range)
    if state == 0 and not np.isnan(known):
        return True, known
    language, bounds = tree.language, tree.ranges.bounds
    low, high = element(bounds, 2 * word_range), element(bounds, 2 * word_range + 1)
    is_listed = high == len(tree.ranges.counted)
    best = element(language.end_score, state) if is_listed else DEAD
    arc, end = first_arc_from(language, state, low), element(language.first_arc, state + 1)
    first, bests = arc, lanes.splat(best)
    while arc + LANES <= end and element(language.word, arc + LANES - 1) < high:
        bests, arc = lanes.maximum(bests, load(language.score, arc)), arc + LANES
    best = lanes.largest(bests)
    while arc < end and element(language.word, arc) < high:
        best, arc = max(best, element(language.score, arc)), arc + 1
    if state == 0:
        tree.first_look_aheads[word_range] = best
    return is_listed or arc > first, best


@inlined
def _look_ahead(tree: Tree, state: int, word_range: int) -> tuple[int, np.float32, np.float32]:
    """The state to go on in, and the weighted scores of backing off to it and of its best word."""
    language = tree.language
    entry = tree.look_aheads[_hash(state, word_range, len(tree.look_aheads))]
    if entry.asked != state:
        entry.asked, entry.state = state, -1
        backoff, kept, best = np.float32(0), np.float32(0), DEAD
        while state >= 0 and backoff > DEAD:
            is_listed, score = _best_listed(tree, state, word_range)
            if is_listed and entry.state < 0:
                entry.state, kept = state, backoff
            best = max(best, backoff - kept + score)
            backoff += element(language.backoff_score, state)
            state = element(language.backoff_state, state)
        weight = tree.settings[0].lm_weight
        entry.backoff, entry.best = weight * kept, weight * best if best > DEAD else DEAD
    return entry.state, entry.backoff, entry.best


@inlined
def _look_out(graph: Graph, tree: Tree, search: Search, lane: int) -> np.float32:
    """Fill `ahead` from the frame in this lane of the tile, and return the best outlook."""
    best = lanes.splat(DEAD)
    for index in range(search.status[0].blocks):
        slot = search.active[index]
        nodes = tree.slots[slot].block * LANES
        ahead = lanes.gather(search.state_scores, lane, graph.node_row, nodes) * _OUTLOOK_FRAMES
        store(tree.ahead, slot * LANES, ahead)
        best = lanes.maximum(best, load(search.score, slot * LANES) + ahead)
    return lanes.largest(best)


@inlined
def _narrowed(tree: Tree, search: Search, beam: float, best_outlook: float) -> np.float32:
    """The beam that keeps about `most_slots` alive."""
    status, most = search.status[0], tree.settings[0].most_slots
    if status.blocks <= most or beam == np.inf:
        return np.float32(beam)
    tree.histogram[:] = 0
    for index in range(status.blocks):
        at = search.active[index] * LANES
        behind = best_outlook - lanes.largest(load(search.score, at) + load(tree.ahead, at))
        tree.histogram[int(min(_BINS - 1, behind * _BINS / beam))] += 1
    bins = 0
    while most > 0:
        most, bins = most - tree.histogram[bins], bins + 1
    return np.float32(beam * bins / _BINS)


@inlined
def _chain(tree: Tree, slot: int) -> None:
    own = tree.slots[slot]
    at = _hash(own.state, own.block, len(tree.first_slot))
    own.next, tree.first_slot[at] = tree.first_slot[at], slot


@inlined
def _arrive(tree: Tree, search: Search, node: int, state: int, score: float, history: int) -> None:
    status, block = search.status[0], node >> 4
    slot = tree.first_slot[_hash(state, block, len(tree.first_slot))]
    while slot >= 0:
        own = tree.slots[np.uint32(slot)]
        if own.state == state and own.block == block:
            break
        slot = own.next
    if slot < 0:
        if status.blocks == len(tree.slots):
            return
        # The list of active slots goes on with the free ones.
        slot = np.int32(element(search.active, status.blocks))
        status.blocks += 1
        tree.slots[np.uint32(slot)].state, tree.slots[np.uint32(slot)].block = state, block
        _chain(tree, np.uint32(slot))
    at = np.uint64(slot * LANES + (node & 15))
    if score > search.arriving[at]:
        search.arriving[at], search.arriving_history[at] = score, history


@inlined
def _push(
    tree: Tree, depth: int, place: int, state: int, score: float, history: int, floor: float
) -> int:
    if depth == len(tree.stack):
        return depth
    path = tree.stack[np.uint64(depth)]
    path.place, path.state, path.history = place, state, history
    path.score, path.floor = score, floor
    return depth + 1


@inlined
def _leave(
    graph: Graph,
    tree: Tree,
    search: Search,
    place: int,
    state: int,
    score: np.float32,  # without any look-ahead
    history: int,
    floor: np.float32,
    depth: int,
) -> int:
    """Follow the links from a place. Paths that reach non-emitting states go on the stack."""
    seen, onward, backoff, best = -1, state, np.float32(0), np.float32(0)
    for link in range(element(graph.link_start, place), element(graph.link_start, place + 1)):
        target = np.int64(element(graph.link_target, link))
        word_range = element(tree.ranges.of_place, target)
        if word_range != seen:
            onward, backoff, best = _look_ahead(tree, state, word_range)
            seen = word_range
        brought = score + element(graph.link_weight, link) + backoff
        if target < len(graph.node_row):
            if brought + best > floor:
                _arrive(tree, search, target, onward, brought + best, history)
        # Any frame may be the last, and then paths that cannot end are no rivals.
        elif brought + best > (DEAD if word_range == tree.ranges.ending else floor):
            depth = _push(tree, depth, target, onward, brought, history, floor)
    return depth


@inlined
def _note(
    tree: Tree, search: Search, backpointers: np.ndarray, place: int, state: int, score: float,
    history: int,
) -> int:  # fmt: skip
    index = add_backpointer(search, backpointers, place, score, history)
    settings, new = tree.settings[0], backpointers[index]
    gain, before = new.score, settings.start_state
    if history != NO_BACKPOINTER:
        gain, before = gain - backpointers[history].score, backpointers[history].state
    while before != state:
        gain -= settings.lm_weight * element(tree.language.backoff_score, before)
        before = element(tree.language.backoff_state, before)
    new.state, new.acoustic = state, gain
    return index


@inlined
def _is_new_best(tree: Tree, place: int, state: int, score: float) -> bool:
    visit, frame = tree.visits[_hash(state, place, len(tree.visits))], tree.settings[0].frame
    if (
        (visit.frame == frame)
        & (visit.state == state)
        & (visit.place == place)
        & (visit.score >= score)
    ):
        return False
    visit.frame, visit.state, visit.place, visit.score = frame, state, place, score
    return True


@inlined
def _pass(graph: Graph, tree: Tree, search: Search, backpointers: np.ndarray, depth: int) -> int:
    """Take the last path off the stack, and lead it through its non-emitting state."""
    status, settings, language = search.status[0], tree.settings[0], tree.language
    path, depth = tree.stack[np.uint64(depth - 1)], depth - 1
    place, state, score, history = np.int64(path.place), path.state, path.score, path.history
    nonemitting, floor = place - len(graph.node_row), path.floor
    rank = element(tree.ranges.rank, nonemitting)
    is_word = NO_RANK < rank < len(tree.ranges.counted) - 1
    arc = first_arc_from(language, state, rank) if is_word else 0
    while status.backpointers < len(backpointers):
        onward, gain, noted = state, np.float32(0), history
        if is_word:
            if arc == element(language.first_arc, state + 1) or element(language.word, arc) != rank:
                break
            onward, gain = element(language.next_state, arc), element(language.score, arc)
            gain = (
                settings.lm_weight * gain + settings.insertion_penalty * tree.ranges.counted[rank]
            )
        elif rank != NO_RANK:
            gain = settings.lm_weight * element(language.end_score, state)
        if element(graph.labelled, nonemitting) and gain > DEAD:
            # A path that loses here is noted too: it is an arc of the lattice.
            noted = np.int32(_note(tree, search, backpointers, place, state, score, history))
            backpointers[noted].state = onward
            backpointers[noted].score += gain
        if _is_new_best(tree, place, onward, score + gain):
            depth = _leave(graph, tree, search, place, onward, score + gain, noted, floor, depth)
        if not is_word:
            break
        arc += 1
    return depth


@inlined
def follow_tree_links(
    graph: Graph, tree: Tree, search: Search, backpointers: np.ndarray, start: int, beam: float,
    frame_lane: int,
) -> None:  # fmt: skip
    """What `follow_links` does for a whole graph, and the pruning."""
    status, settings = search.status[0], tree.settings[0]
    settings.frame += 1
    best_outlook = _look_out(graph, tree, search, frame_lane)
    narrowed = _narrowed(tree, search, beam, best_outlook)
    least_outlook, sure = best_outlook - narrowed, np.float32(status.best - _SURE_SHARE * narrowed)
    tree.first_slot[:] = -1
    for index in range(status.blocks):
        _chain(tree, search.active[index])
    depth = 0
    if status.time == 0:
        depth = _push(tree, 0, start, settings.start_state, 0.0, NO_BACKPOINTER, -beam)
    for index in range(status.blocks):
        slot = search.active[index]
        state, block, at = tree.slots[slot].state, tree.slots[slot].block, slot * LANES
        scores = load(search.score, at)
        floors = lanes.minimum(lanes.splat(least_outlook) - load(tree.ahead, at), lanes.splat(sure))
        store(search.score, at, lanes.where(scores > floors, scores, lanes.splat(DEAD)))
        linked = element(graph.linked_lanes, 2 * block) | element(graph.linked_lanes, 2 * block + 1)
        leaving = lanes.bits(scores > floors) & linked
        while leaving:
            lane = lanes.trailing_zeros(leaving)
            leaving &= leaving - 1
            node, history = block * LANES + lane, element(search.history, at + lane)
            _, _, best = _look_ahead(tree, state, element(tree.ranges.of_place, node))
            score = element(search.score, at + lane) - best
            floor = min(least_outlook - element(tree.ahead, at + lane), sure)
            depth = _leave(graph, tree, search, node, state, score, history, floor, depth)
    while depth:
        depth = _pass(graph, tree, search, backpointers, depth)
