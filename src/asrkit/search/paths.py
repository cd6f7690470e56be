"""What a best path says: words, and within them units and states, with times and scores."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.graph.states import StateGraph
from asrkit.graph.units import EMPTY, NO_OLABEL, UnitGraph
from asrkit.kernels.search import BACKPOINTER
from asrkit.kernels.viterbi import Paths
from asrkit.ragged import run_starts
from asrkit.search.hypothesis import Hypothesis, Span


def with_unit_olabels(graph: UnitGraph) -> UnitGraph:
    """Add output labels before and after each unit, so that a path shows the units too.

    A unit's score is then acoustic alone, since costs fall on the arc that leads to it. These
    labels are numbered after those of the words: one for every entry, then one for each unit.
    """
    arcs = np.flatnonzero(graph.unit != EMPTY)
    arcs = arcs[np.argsort(graph.source[arcs], kind="stable")]
    source, unit = graph.source[arcs], graph.unit[arcs]
    costly = graph.costs[arcs].any(axis=1)
    # New states follow their arc's source, so that numbers still rise along every path.
    added = run_starts(np.where(costly, 2, 1))
    before = added[np.searchsorted(source, np.arange(len(graph.nonemitting_olabel)))]
    number = np.arange(len(graph.nonemitting_olabel)) + before
    ended = source + added[1:]
    entered = ended - 1
    nonemitting_olabel = np.empty(len(number) + added[-1], np.int64)
    nonemitting_olabel[number] = graph.nonemitting_olabel
    nonemitting_olabel[entered[costly]] = len(graph.olabels)
    nonemitting_olabel[ended] = len(graph.olabels) + 1 + unit
    empty = graph.with_arcs(np.flatnonzero(graph.unit == EMPTY))
    parts = [
        (
            np.where(costly, entered, number[source]),
            ended,
            unit,
            np.zeros((len(arcs), 3), np.float32),
        ),
        (
            ended,
            number[graph.target[arcs]],
            np.full(len(arcs), EMPTY),
            np.zeros((len(arcs), 3), np.float32),
        ),
        (
            number[source[costly]],
            entered[costly],
            np.full(costly.sum(), EMPTY),
            graph.costs[arcs[costly]],
        ),
        (number[empty.source], number[empty.target], empty.unit, empty.costs),
    ]
    source, target, unit, costs = map(np.concatenate, zip(*parts, strict=True))
    return replace(
        graph,
        source=source,
        target=target,
        unit=unit,
        costs=costs,
        nonemitting_olabel=nonemitting_olabel,
        starts=number[graph.starts],
        finals=number[graph.finals],
    )


class Level(NamedTuple):
    """All the words, all the units or all the states of some paths, by column."""

    item: (
        np.ndarray
    )  # the number of an output label, of a unit, or of a state in its model as HTK counts
    start: np.ndarray
    end: np.ndarray
    score: np.ndarray
    bounds: np.ndarray  # the run that belongs to each path, word or unit of the level above


class Levels(NamedTuple):
    """There are units and states as far as the search recorded them."""

    words: Level
    units: Level
    states: Level


def read_levels(graph: StateGraph, paths: Paths) -> Levels:
    backpointers, bounds = paths
    score, place, time = (
        backpointers["score"],
        backpointers["place"],
        backpointers["time"].astype(np.int64),
    )
    olabel, entry_olabel = graph.place_olabel[place], len(graph.units.olabels)

    def before(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """For each chosen backpointer, the value of the chosen one before it in its path, or 0."""
        shifted = np.concatenate([[0], values[chosen]])
        shifted[chosen.searchsorted(bounds)] = 0
        return shifted[:-1]

    labelled = np.flatnonzero(olabel != NO_OLABEL)
    word, is_unit = labelled[olabel[labelled] < entry_olabel], olabel[labelled] > entry_olabel
    gain = score[word] - before(score, word)
    words = Level(olabel[word], before(time, word), time[word], gain, word.searchsorted(bounds))

    unit, entry_score = labelled[is_unit], before(score, labelled)[is_unit]
    units = Level(
        olabel[unit] - (entry_olabel + 1),
        before(time, labelled)[is_unit],
        time[unit],
        score[unit] - entry_score,
        np.concatenate([[0], unit.searchsorted(word)]),
    )

    # A state is recorded as it is entered, and the first of a unit takes the way into it.
    state = np.flatnonzero(place < graph.nodes)
    firsts, start_score = np.concatenate([[0], state.searchsorted(unit)]), score[state]
    has_states = firsts[:-1] < firsts[1:]
    start_score[firsts[:-1][has_states]] = entry_score[has_states]
    first_node = graph.arc_node[graph.arc_node.searchsorted(place[state], "right") - 1]
    number, gain = place[state] - first_node + 2, score[state + 1] - start_score
    return Levels(words, units, Level(number, time[state], time[state + 1], gain, firsts))


def read_paths(graph: StateGraph, paths: Paths) -> list[Hypothesis]:
    """The words of each, with their units."""
    words, units, _ = read_levels(graph, paths)
    names = map(graph.units.units.__getitem__, units.item.tolist())
    parts = [*map(Span, names, *(column.tolist() for column in units[1:4]))]
    olabels = map(graph.units.olabels.__getitem__, words.item.tolist())
    columns = (column.tolist() for column in (*words[1:4], units.bounds[:-1], units.bounds[1:]))
    spans = [
        Span(word, start, end, score, parts[first:last], output)
        for (word, output), start, end, score, first, last in zip(olabels, *columns, strict=True)
    ]
    return [Hypothesis(spans[first:last]) for first, last in pairwise(words.bounds.tolist())]


def joined_paths(paths: Sequence[np.ndarray]) -> Paths:
    # As bytes, since numpy would compare the fields of each array with those of the others.
    return Paths(
        np.frombuffer(b"".join([path.tobytes() for path in paths]), BACKPOINTER),
        run_starts([*map(len, paths)]),
    )


def read_path(graph: StateGraph, backpointers: np.ndarray) -> Hypothesis:
    return read_paths(graph, joined_paths([backpointers]))[0]
