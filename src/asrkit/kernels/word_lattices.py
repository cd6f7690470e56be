"""Lattices: from the backpointers of a tree search, through the language model, to best paths."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.ngram import NgramStates
from asrkit.kernels.search import NO_BACKPOINTER, log_add
from asrkit.kernels.tree_search import first_arc_from

# `word` is an output label of the tree: a rank, the end of the sentence, or a silence.
ARC = np.dtype(
    [("source", "i4"), ("target", "i4"), ("word", "i4"), ("acoustic", "f4"), ("language", "f4")],
    align=True,
)
NODE = np.dtype([("origin", "i4"), ("state", "i4"), ("score", "f8")], align=True)


@kernel
def spread_slack(backpointers: np.ndarray, slack: np.ndarray, bar: np.ndarray, beam: float) -> None:
    """Find how far the best path through each backpointer lies behind, if within `beam`.

    `slack` (float32) comes infinite, but for the ends of paths. Backpointers of one place and time
    can go on alike. `bar` (float64, infinite) holds the score that would be best at each place.
    """
    end = len(backpointers)
    while end:
        first = end - 1
        while first and backpointers[first - 1].time == backpointers[first].time:
            first -= 1
        is_open = True
        while is_open:
            is_open = False
            for index in range(end - 1, first - 1, -1):
                own = backpointers[index]
                slack[index] = min(slack[index], max(0.0, bar[own.place] - own.score))
                if slack[index] <= beam:
                    if own.score + slack[index] < bar[own.place] - 0.01:
                        bar[own.place], is_open = own.score + slack[index], True
                    if own.previous != NO_BACKPOINTER:
                        slack[own.previous] = min(slack[own.previous], slack[index])
        for index in range(first, end):
            bar[backpointers[index].place] = np.inf
        end = first


class Scoring(NamedTuple):
    language: NgramStates  # whose words are ranks
    counted: np.ndarray  # bool (ranks,), as in `Ranges`
    lm_weight: float
    insertion_penalty: float


@inlined
def _extend(
    scoring: Scoring, old: np.ndarray, source: int, state: int, arcs: np.ndarray, count: int
) -> int:
    """Add the arcs that `old[0]` becomes after a state. Their targets are states, for now."""
    language, word, end = scoring.language, old[0].word, len(scoring.counted) - 1
    backoff, first, last = np.float32(0), 0, int(word >= end)
    while first == last and state >= 0:
        first, last = (
            first_arc_from(language, state, word),
            first_arc_from(language, state, word + 1),
        )
        if first == last:
            backoff, state = backoff + language.backoff_score[state], language.backoff_state[state]
    for arc in range(first, min(last, first + len(arcs) - count)):
        arcs[count] = old[0]
        new = arcs[count]
        new.source, new.target = source, state
        if word < end:
            new.target, new.language = language.next_state[arc], backoff + language.score[arc]
        elif word == end:
            new.target, new.language = 0, language.end_score[state]
        count += new.language > -np.inf
    return count


@inlined
def _reached(scoring: Scoring, arcs: np.ndarray, index: int, nodes: np.ndarray) -> float:
    arc = arcs[index]
    is_counted = arc.word < len(scoring.counted) and scoring.counted[arc.word]
    gain = arc.acoustic + scoring.lm_weight * arc.language + scoring.insertion_penalty * is_counted
    return nodes[arc.source].score + gain


@kernel
def compose(
    scoring: Scoring,
    given: np.ndarray,  # ARC, sorted by target; every node but 0 is one
    first_copy: np.ndarray,  # int64 (given nodes + 1,), scratch
    beam: float,
    arcs: np.ndarray,  # ARC
    nodes: np.ndarray,  # NODE, one more than `arcs`; comes with the first
) -> int:
    """Copy each node for each state of the language model in which paths within `beam` reach it.

    Return how many arcs that makes, or -1 if there is no room for them.
    """
    first_copy[0], first_copy[1] = 0, 1
    index = count = 0
    for origin in range(1, len(first_copy) - 1):
        first = count
        while index < len(given) and given[index].target == origin:
            for copy in range(first_copy[given[index].source], first_copy[given[index].source + 1]):
                count = _extend(scoring, given[index:], copy, nodes[copy].state, arcs, count)
            index += 1
        if count == len(arcs):
            return -1
        best, copies, made, count = -np.inf, first_copy[origin], count, first
        for arc in range(first, made):
            best = max(best, _reached(scoring, arcs, arc, nodes))
        for arc in range(first, made):
            score = _reached(scoring, arcs, arc, nodes)
            if score >= best - beam:
                copy, state = first_copy[origin], arcs[arc].target
                while copy < copies and nodes[copy].state != state:
                    copy += 1
                if copy == copies:
                    nodes[copy].origin, nodes[copy].state, nodes[copy].score = origin, state, score
                    copies += 1
                nodes[copy].score = max(nodes[copy].score, score)
                arcs[count] = arcs[arc]
                arcs[count].target, count = copy, count + 1
        first_copy[origin + 1] = copies
    return count


@kernel
def sweep(
    arcs: np.ndarray,  # ARC, each after all that lead to its source
    scores: np.ndarray,  # float64 (arcs,)
    summing: bool,
    before: np.ndarray,  # float64 (nodes,), -inf: the best path up to each node, or all of them
    after: np.ndarray,  # and on from it
) -> None:
    before[0] = after[-1] = 0.0
    for index in range(len(arcs)):
        arc, other = arcs[index], len(arcs) - 1 - index
        old, new = before[arc.target], before[arc.source] + scores[index]
        before[arc.target] = log_add(old, new) if summing else max(old, new)
        arc = arcs[other]
        old, new = after[arc.source], after[arc.target] + scores[other]
        after[arc.source] = log_add(old, new) if summing else max(old, new)
