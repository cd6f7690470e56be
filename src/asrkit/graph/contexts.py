"""Units named for their neighbours, across word boundaries as well as inside words.

Each non-emitting state is copied for every pair of a unit that can come before it and one that
can come after it. Each arc is copied for every neighbour that its two ends allow.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.questions import base_phone
from asrkit.corpus.roles import GARBAGE
from asrkit.graph.units import EMPTY, NO_OLABEL, UnitGraph, check_size, without_needless_states
from asrkit.ragged import distinct, group, run_starts, take_runs


def with_positions(units: Sequence[str]) -> tuple[str, ...]:
    """Mark each phone of a word as its beginning, inside, end or single phone."""
    places = "S" if len(units) == 1 else "B" + "I" * (len(units) - 2) + "E"
    return tuple(f"{unit}^{place}" for unit, place in zip(units, places, strict=True))


class _Neighbours:
    """The contexts that can lie on one side of each non-emitting state. Silence is context 0."""

    def __init__(
        self,
        near: np.ndarray,
        far: np.ndarray,
        context: np.ndarray,
        edges: np.ndarray,
        indifferent: np.ndarray,
        size: int,
    ) -> None:
        """Arcs run from `far` to `near`. An `indifferent` state is not copied for this side."""
        empty = context == EMPTY
        order, starts = group(far[empty], len(indifferent))
        onward = near[empty][order]
        keys = fresh = distinct(edges * size, near[~empty] * size + context[~empty])
        while len(fresh):
            owner, arc = take_runs(starts, fresh // size)
            fresh = distinct(onward[arc] * size + fresh[owner] % size)
            fresh = fresh[keys.take(keys.searchsorted(fresh), mode="clip") != fresh]
            keys = distinct(keys, fresh)
        keys = distinct(keys[~indifferent[keys // size]], np.flatnonzero(indifferent) * size)
        self._keys, self._size, self._indifferent = keys, size, indifferent
        self.context = keys % size
        self.counts = np.bincount(keys // size, minlength=len(indifferent))
        self.starts = run_starts(self.counts)

    def position(self, nonemitting: np.ndarray, context: np.ndarray) -> np.ndarray:
        key = nonemitting * self._size + np.where(self._indifferent[nonemitting], 0, context)
        return np.searchsorted(self._keys, key) - self.starts[nonemitting]


def across_words(
    graph: UnitGraph,
    silence: str,
    models_of: Callable[[list[str]], np.ndarray] | None = None,
    keep_histories: bool = False,
) -> UnitGraph:
    """Rename each unit but `silence` and garbage to `left-unit+right`. Beyond the ends is silence.

    `models_of` tells which names share a model. With it, in a graph of one network, the copies
    of an arc that share a model become one, which makes a word loop several times smaller.
    With `keep_histories`, paths from different left contexts stay apart until the unit has ended.
    """
    bases = [silence if unit == GARBAGE else base_phone(unit) for unit in graph.units]
    phones = [silence, *sorted({*bases} - {silence})]
    size, count = len(phones), len(graph.nonemitting_olabel)
    context = np.array([*map(phones.index, bases), EMPTY])[graph.unit]
    cares = context != 0
    source, target = graph.source, graph.target
    left = _Neighbours(
        target, source, context, graph.starts, np.bincount(source, cares, count) == 0, size
    )
    right = _Neighbours(
        source, target, context, graph.finals, np.bincount(target, cares, count) == 0, size
    )
    first_copy = run_starts(left.counts * right.counts)

    copies = left.counts[source] * right.counts[target]
    check_size(copies.sum())
    arc = np.repeat(np.arange(len(copies)), copies)
    source, target, context = source[arc], target[arc], context[arc]
    before, after = np.divmod(np.arange(len(arc)) - run_starts(copies)[arc], right.counts[target])
    previous = left.context[left.starts[source] + before]
    following = right.context[right.starts[target] + after]
    empty = context == EMPTY
    ahead = right.position(source, np.where(empty, following, context))
    behind = left.position(target, np.where(empty, previous, context))

    triple = graph.unit[arc] * size**2 + (previous * size + following) * (context > 0)
    triples, named = np.unique(triple[~empty], return_inverse=True)
    unit = np.full(len(arc), EMPTY)
    unit[~empty] = named
    centres, lefts, rights = triples // size**2, triples // size % size, triples % size
    names = [
        graph.units[c] if bases[c] == silence else f"{phones[a]}-{graph.units[c]}+{phones[b]}"
        for c, a, b in zip(centres.tolist(), lefts.tolist(), rights.tolist(), strict=True)
    ]
    expanded = UnitGraph(
        units=tuple(names),
        olabels=graph.olabels,
        source=first_copy[source] + before * right.counts[source] + ahead,
        target=first_copy[target] + behind * right.counts[target] + after,
        unit=unit,
        costs=graph.costs[arc],
        nonemitting_olabel=np.repeat(graph.nonemitting_olabel, np.diff(first_copy)),
        starts=first_copy[graph.starts],
        finals=first_copy[graph.finals],
    )
    if models_of is not None:
        model = np.append(models_of(names), 0)[unit]
        kind = np.unique(arc * (model.max() + 1) + model, return_inverse=True)[1]
        expanded = _merge_copies(expanded, kind, keep_histories)
    return without_needless_states(expanded)


def _merge_copies(graph: UnitGraph, kind: np.ndarray, keep_histories: bool) -> UnitGraph:
    """Units of one kind that share their source, or else their target, become one unit."""
    if keep_histories:
        return _share(graph, kind, np.full(len(kind), NO_OLABEL))[0]
    # A word's output label moves up to where its copies are still one, so that it is recorded once.
    olabels = graph.nonemitting_olabel
    graph = graph.without_olabels()
    graph, kind = _share(graph, kind, olabels[graph.target])
    backwards = replace(graph, source=graph.target, target=graph.source)
    backwards, _ = _share(backwards, kind, np.full(len(kind), NO_OLABEL))
    return replace(backwards, source=backwards.target, target=backwards.source)


def _share(graph: UnitGraph, kind: np.ndarray, olabel: np.ndarray) -> tuple[UnitGraph, np.ndarray]:
    """Units of one kind and source become one, which ends at a new state with `olabel`."""
    count = len(graph.nonemitting_olabel)
    units = np.flatnonzero(graph.unit != EMPTY)
    key = kind[units] * count + graph.source[units]
    _, first, family, members = np.unique(key, True, True, True)
    rerouted = (members > 1) | (olabel[units[first]] != NO_OLABEL)
    nonemitting = count + np.cumsum(rerouted) - 1
    moved, leaders = units[rerouted[family]], units[first[rerouted]]
    target = graph.target.copy()
    target[leaders] = nonemitting[rerouted]
    kept = np.ones(len(target), bool)
    kept[moved], kept[leaders] = False, True
    shared = replace(
        graph,
        source=np.concatenate([graph.source[kept], nonemitting[family][rerouted[family]]]),
        target=np.concatenate([target[kept], graph.target[moved]]),
        unit=np.concatenate([graph.unit[kept], np.full(len(moved), EMPTY)]),
        costs=np.concatenate([graph.costs[kept], np.zeros((len(moved), 3), np.float32)]),
        nonemitting_olabel=np.concatenate([graph.nonemitting_olabel, olabel[leaders]]),
    )
    return shared, np.concatenate([kind[kept], kind[moved]])
