"""Making word networks, and bringing them into the form that every reader promises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.ragged import group

NULL_WORD = "!NULL"


def make_network(
    words: Sequence[str | None],
    source: ArrayLike,
    target: ArrayLike,
    log_probability: ArrayLike,
    start: int,
    end: int,
) -> WordNetwork:
    """`words` has the word of each node: None or !NULL for a null node."""
    ids: dict[str, int] = {}
    node_word = [
        NULL if x is None or x == NULL_WORD else ids.setdefault(x, len(ids)) for x in words
    ]
    nodes, tails, heads = (np.asarray(x, np.int64) for x in (node_word, source, target))
    weights = np.zeros(len(tails)) + np.asarray(log_probability, float)
    return WordNetwork(tuple(ids), nodes, tails, heads, weights, start, end)


def node_words(network: WordNetwork) -> list[str | None]:
    return [None if x == NULL else network.vocabulary[x] for x in network.node_word.tolist()]


def neighbours(nodes: int, source: np.ndarray, target: np.ndarray) -> list[list[int]]:
    """For each node, the `target` of every arc whose `source` it is."""
    order, starts = group(source, nodes)
    targets = target[order].tolist()
    return [targets[first:last] for first, last in pairwise(starts.tolist())]


def trim(network: WordNetwork) -> WordNetwork | None:
    """Keep what lies on a path from start to end; None if there is no such path."""
    nodes, source, target = len(network.node_word), network.source, network.target
    keep = _reached(neighbours(nodes, source, target), network.start)
    keep &= _reached(neighbours(nodes, target, source), network.end)
    if not keep.any():
        return None
    arcs, number = keep[source] & keep[target], np.cumsum(keep) - 1
    return make_network(
        [word for word, kept in zip(node_words(network), keep.tolist(), strict=True) if kept],
        number[source[arcs]],
        number[target[arcs]],
        network.log_probability[arcs],
        int(number[network.start]),
        int(number[network.end]),
    )


def _reached(following: list[list[int]], first: int) -> np.ndarray:
    seen, waiting = {first}, [first]
    while waiting:
        new = set(following[waiting.pop()]) - seen
        seen |= new
        waiting += new
    reached = np.zeros(len(following), bool)
    reached[list(seen)] = True
    return reached


def merge_null_cycles(network: WordNetwork) -> WordNetwork:
    """Make one node of the null nodes that can reach each other; `trim` drops the rest of them.

    Raises ValueError if that would change the score of a best path.
    """
    source, target, weights = network.source, network.target, network.log_probability
    is_null = network.node_word == NULL
    silent = is_null[source] & is_null[target]
    leader = np.arange(len(is_null))
    for members in _components(neighbours(len(is_null), source[silent], target[silent])):
        if len(members) > 1:
            leader[members] = min(members)
    inside = silent & (leader[source] == leader[target])
    harmless = (weights == 0) | ((source == target) & (weights < 0))
    if (inside & ~harmless).any():
        raise ValueError(f"node {source[inside & ~harmless][0]}")
    return replace(
        network,
        source=leader[source[~inside]],
        target=leader[target[~inside]],
        log_probability=weights[~inside],
        start=int(leader[network.start]),
        end=int(leader[network.end]),
    )


def _components(following: list[list[int]]) -> Iterator[list[int]]:
    """The strongly connected components, by Tarjan's method with no recursion."""
    finished = len(following)
    low: dict[int, int] = {}  # The lowest place on `stack` that a node reaches.
    stack: list[int] = []
    for root, onward in enumerate(following):
        if root in low or not onward:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(onward))]
        while path:
            node, place, rest = path[-1]
            for other in rest:
                if other not in low:
                    low[other] = len(stack)
                    path.append((other, len(stack), iter(following[other])))
                    stack.append(other)
                    break
                low[node] = min(low[node], low[other])
            else:
                path.pop()
                if low[node] == place:
                    yield stack[place:]
                    low.update(dict.fromkeys(stack[place:], finished))
                    del stack[place:]
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])


def drop_needless_nulls(network: WordNetwork) -> WordNetwork:
    """In a network with no weights, bypass each inner null node that saves no arcs."""
    nodes, source, target = len(network.node_word), network.source, network.target
    after = [set(x) for x in neighbours(nodes, source, target)]
    before = [set(x) for x in neighbours(nodes, target, source)]
    nulls = np.flatnonzero(network.node_word == NULL).tolist()
    inner = [node for node in nulls if node not in (network.start, network.end)]
    # Small nodes go first, so that a long list of arcs is not handed along a chain of nodes.
    for node in sorted(inner, key=lambda node: len(before[node]) + len(after[node])):
        tails, heads = before[node], after[node]
        if len(tails) * len(heads) <= len(tails) + len(heads):
            for tail in tails:
                after[tail].remove(node)
                after[tail] |= heads
            for head in heads:
                before[head].remove(node)
                before[head] |= tails
            before[node], after[node] = set(), set()
    source = np.repeat(np.arange(nodes), [len(heads) for heads in after])
    target = np.array([head for heads in after for head in sorted(heads)], np.int64)
    return replace(network, source=source, target=target, log_probability=np.zeros(len(source)))
