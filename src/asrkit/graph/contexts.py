"""Units named for their neighbours, across word boundaries as well as inside words.

Each junction is copied for every pair of a unit that can come before it and one that can come
after it. Each arc is copied for every neighbour that its two ends allow.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.questions import base_phone
from asrkit.graph.units import EMPTY, UNMARKED, UnitGraph, check_size, without_needless_junctions
from asrkit.ragged import distinct, group, run_starts, take_runs


def with_positions(units: Sequence[str]) -> tuple[str, ...]:
    """Mark each phone of a word as its beginning, inside, end or single phone."""
    places = "S" if len(units) == 1 else "B" + "I" * (len(units) - 2) + "E"
    return tuple(f"{unit}^{place}" for unit, place in zip(units, places, strict=True))


class _Neighbours:
    """For each junction, the contexts that can lie on one side of it. Silence is context 0."""

    def __init__(
        self,
        near: np.ndarray,
        far: np.ndarray,
        context: np.ndarray,
        edges: np.ndarray,
        indifferent: np.ndarray,
        size: int,
    ) -> None:
        """Arcs run from `far` to `near`. An `indifferent` junction is not copied for this side."""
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

    def position(self, junction: np.ndarray, context: np.ndarray) -> np.ndarray:
        key = junction * self._size + np.where(self._indifferent[junction], 0, context)
        return np.searchsorted(self._keys, key) - self.starts[junction]


def across_words(
    graph: UnitGraph, silence: str, models_of: Callable[[list[str]], np.ndarray] | None = None
) -> UnitGraph:
    """Rename each unit but `silence` to `left-unit+right`. Beyond the ends lies silence.

    `models_of` tells which names share a model. With it, in a graph of one network, the copies
    of an arc that share a model become one, which makes a word loop several times smaller.
    """
    phones = [silence, *sorted({base_phone(unit) for unit in graph.units} - {silence})]
    size, count = len(phones), len(graph.junction_mark)
    context = np.array([*(phones.index(base_phone(unit)) for unit in graph.units), EMPTY])[
        graph.unit
    ]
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
        silence if graph.units[c] == silence else f"{phones[a]}-{graph.units[c]}+{phones[b]}"
        for c, a, b in zip(centres.tolist(), lefts.tolist(), rights.tolist(), strict=True)
    ]
    expanded = UnitGraph(
        units=tuple(names),
        marks=graph.marks,
        source=first_copy[source] + before * right.counts[source] + ahead,
        target=first_copy[target] + behind * right.counts[target] + after,
        unit=unit,
        costs=graph.costs[arc],
        junction_mark=np.repeat(graph.junction_mark, np.diff(first_copy)),
        starts=first_copy[graph.starts],
        finals=first_copy[graph.finals],
    )
    if models_of is not None:
        model = np.append(models_of(names), 0)[unit]
        expanded = _merge_copies(
            expanded, np.unique(arc * (model.max() + 1) + model, return_inverse=True)[1]
        )
    return without_needless_junctions(expanded)


def _merge_copies(graph: UnitGraph, kind: np.ndarray) -> UnitGraph:
    """Units of one kind that share their source, or else their target, become one unit."""
    # A word's mark moves up to where its copies are still one, so that it is recorded once.
    marks = graph.junction_mark
    graph = graph.without_marks()
    graph, kind = _share(graph, kind, marks[graph.target])
    backwards = replace(graph, source=graph.target, target=graph.source)
    backwards, _ = _share(backwards, kind, np.full(len(kind), UNMARKED))
    return replace(backwards, source=backwards.target, target=backwards.source)


def _share(graph: UnitGraph, kind: np.ndarray, mark: np.ndarray) -> tuple[UnitGraph, np.ndarray]:
    """Units of one kind and source become one, which ends at a new junction with `mark`."""
    count = len(graph.junction_mark)
    units = np.flatnonzero(graph.unit != EMPTY)
    key = kind[units] * count + graph.source[units]
    _, first, family, members = np.unique(key, True, True, True)
    rerouted = (members > 1) | (mark[units[first]] != UNMARKED)
    junction = count + np.cumsum(rerouted) - 1
    moved, leaders = units[rerouted[family]], units[first[rerouted]]
    target = graph.target.copy()
    target[leaders] = junction[rerouted]
    kept = np.ones(len(target), bool)
    kept[moved], kept[leaders] = False, True
    shared = replace(
        graph,
        source=np.concatenate([graph.source[kept], junction[family][rerouted[family]]]),
        target=np.concatenate([target[kept], graph.target[moved]]),
        unit=np.concatenate([graph.unit[kept], np.full(len(moved), EMPTY)]),
        costs=np.concatenate([graph.costs[kept], np.zeros((len(moved), 3), np.float32)]),
        junction_mark=np.concatenate([graph.junction_mark, mark[leaders]]),
    )
    return shared, np.concatenate([kind[kept], kind[moved]])
