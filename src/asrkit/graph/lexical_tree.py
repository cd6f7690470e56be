"""A loop over a lexicon in which words share their beginnings, for any language model.

A word is known before its last unit, so words also share that unit and its copies for each next
word. See `kernels.tree_search` for ranks and ranges.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asrkit.corpus.roles import GARBAGE, SILENCE
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.contexts import across_words
from asrkit.graph.states import Scales, StateGraph, Topologies, expand
from asrkit.graph.units import (
    EMPTY,
    NO_OLABEL,
    PRONUNCIATION,
    OutputLabel,
    Pause,
    UnitGraph,
    without_needless_states,
)
from asrkit.kernels.tree_search import NO_RANK, Ranges

# The output labels are the ranks, and then these. A junction is where paths meet inside a word.
SENTENCE_END, SILENCE_END, WORD_END, JUNCTION = range(-4, 0)
_START, _ROOT, _PAUSED, _SOUNDED, _UNPAUSED, _FINAL = range(6)


def lexical_tree(
    lexicon: Lexicon,
    pause: Pause | None = None,
    boundary: str | None = None,
    optional_boundary: bool = False,
    models_of: Callable[[list[str]], np.ndarray] | None = None,
) -> UnitGraph:
    """`boundary` is the unit at both ends. With `models_of`, contexts reach across words."""
    entries = sorted(
        ((each, word) for word, own in lexicon.items() for each in own if each.units),
        key=lambda entry: entry[0].units,
    )
    olabels = [OutputLabel(word, word if p.output is None else p.output) for p, word in entries]
    olabels += [OutputLabel(name, "") for name in ("", SILENCE, "", "")]
    count = len(olabels)
    olabel = [NO_OLABEL] * 2 + [
        count + each for each in (SILENCE_END, *[WORD_END] * 2, SENTENCE_END)
    ]
    arcs = _between_words(pause, boundary, optional_boundary)
    children: dict[tuple[int, str], int] = {}
    lasts: dict[tuple[int, str], int] = {}
    for rank, ((units, _, probability), _) in enumerate(entries):
        at = _ROOT
        for unit in units[:-1]:
            if (child := children.setdefault((at, unit), len(olabel))) == len(olabel):
                olabel.append(NO_OLABEL)
                arcs.append((at, child, unit, 0.0))
            at = child
        end = _SOUNDED if olabels[rank].output or GARBAGE in units else _UNPAUSED
        if (last := lasts.setdefault((end, units[-1]), len(olabel))) == len(olabel):
            olabel.append(NO_OLABEL)
            arcs.append((last, end, units[-1], 0.0))
        arcs += (
            (at, len(olabel), None, math.log(max(probability, 1e-30))),
            (len(olabel), last, None, 0.0),
        )
        olabel.append(rank)

    source, target, names, chances = zip(*arcs, strict=True)
    units = tuple(name for name in dict.fromkeys(names) if name)
    number = {None: EMPTY} | {name: index for index, name in enumerate(units)}
    costs = np.zeros((len(arcs), 3), np.float32)
    costs[:, PRONUNCIATION] = chances
    graph = UnitGraph(
        units, tuple(olabels), np.array(source), np.array(target),
        np.array([*map(number.__getitem__, names)]), costs, np.array(olabel),
        starts=np.array([_START]), finals=np.array([_FINAL]),
    )  # fmt: skip
    if models_of is None:
        return _with_junctions(without_needless_states(graph))
    graph = across_words(graph, SILENCE, models_of, keep_histories=True)
    # One name stands for each model, so that few have to be looked up again.
    _, first, model = np.unique(models_of(list(graph.units)), True, True)
    units = tuple(graph.units[index] for index in first.tolist())
    return _with_junctions(replace(graph, units=units, unit=np.append(model, EMPTY)[graph.unit]))


def _between_words(
    pause: Pause | None, boundary: str | None, optional_boundary: bool
) -> list[tuple[int, int, str | None, float]]:
    arcs: list[tuple[int, int, str | None, float]] = []
    arcs += (_PAUSED, _ROOT, None, 0.0), (_UNPAUSED, _ROOT, None, 0.0)
    if boundary:
        arcs += (_START, _PAUSED, boundary, 0.0), (_ROOT, _FINAL, boundary, 0.0)
    if optional_boundary or not boundary:
        arcs += (_START, _ROOT, None, 0.0), (_ROOT, _FINAL, None, 0.0)
    chance = pause.probability if pause else 0.0
    if pause:
        units = filter(None, (pause.unit, pause.longer))
        arcs += ((_SOUNDED, _PAUSED, unit, math.log(chance)) for unit in units)
    if chance < 1:
        arcs.append((_SOUNDED, _ROOT, None, math.log(1 - chance)))
    return arcs


def _with_junctions(graph: UnitGraph) -> UnitGraph:
    """Paths are noted wherever they meet, so that a lattice has the losers too."""
    olabel = graph.nonemitting_olabel
    ways_in = np.bincount(graph.target[graph.source != graph.starts[0]], minlength=len(olabel))
    junction = len(graph.olabels) + JUNCTION
    return replace(
        graph, nonemitting_olabel=np.where((ways_in > 1) & (olabel == NO_OLABEL), junction, olabel)
    )


@dataclass(frozen=True, eq=False)
class TreeGraph:
    """The states of a lexical tree. Weights are no part of it."""

    graph: StateGraph
    ranges: Ranges

    @property
    def olabels(self) -> tuple[OutputLabel, ...]:
        return self.graph.units.olabels

    @cached_property
    def ranks(self) -> dict[str, list[int]]:
        ranks: dict[str, list[int]] = {}
        for rank, (word, _) in enumerate(self.olabels[:SENTENCE_END]):
            ranks.setdefault(word, []).append(rank)
        return ranks

    @cached_property
    def place_word(self) -> np.ndarray:
        """The word or silence that is known at each place, or NO_OLABEL."""
        olabel = self.graph.place_olabel
        return np.where(olabel < len(self.olabels) + WORD_END, olabel, NO_OLABEL)

    @cached_property
    def ends_word(self) -> np.ndarray:
        """Whether a word or a silence ends at each place."""
        kind = self.graph.place_olabel - len(self.olabels)
        return (kind >= SENTENCE_END) & (kind <= WORD_END)


def expand_tree(
    units: UnitGraph,
    topologies: Topologies,
    pronunciation: float = 1.0,
    count_silence: bool = False,
) -> TreeGraph:
    """`pronunciation` weighs those probabilities. With `count_silence`, it takes a penalty too."""
    last = len(units.olabels) + SENTENCE_END
    rank = np.where(units.nonemitting_olabel <= last, units.nonemitting_olabel, NO_RANK)
    bounds, regions = _ranges(units, rank, last + 1)
    graph = expand(units, topologies, Scales(pronunciation=pronunciation), regions)
    assert graph.place_region is not None
    counted = [bool(output) or count_silence for _, output in units.olabels[:SENTENCE_END]]
    # Ranges that one place leads to get numbers in a row, and so lie together in the cache.
    met = np.append(graph.place_region[graph.layout.forward.link_target], np.arange(len(bounds)))
    order = np.argsort(np.unique(met, return_index=True)[1])
    of_place = np.argsort(order)[graph.place_region].astype(np.int32)
    return TreeGraph(
        graph,
        Ranges(
            of_place,
            bounds[order].astype(np.int32),
            rank[graph.nonemitting_states].astype(np.int32),
            np.array([*counted, False]),
            of_place.item(graph.ends[0, 1]),
        ),
    )


def _ranges(units: UnitGraph, rank: np.ndarray, ranks: int) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of the distinct ranges, and the range of each non-emitting state."""
    changed = rank != NO_RANK
    low, high = np.where(changed, rank, ranks), rank + 1
    source, target = units.source[~changed[units.source]], units.target[~changed[units.source]]
    while len(arc := np.flatnonzero(changed[target])):
        old = high - low
        np.minimum.at(low, source[arc], low[target[arc]])
        np.maximum.at(high, source[arc], high[target[arc]])
        changed = high - low != old
    keys, regions = np.unique(low * (ranks + 1) + high, return_inverse=True)
    return np.column_stack(np.divmod(keys, ranks + 1)), regions
