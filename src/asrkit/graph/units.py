"""Unit graphs: word networks, expanded into the units that have models."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from asrkit.corpus.roles import GARBAGE
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.ragged import run_starts, take_runs

Name = TypeVar("Name")
EMPTY = -1  # the unit of an arc that takes no time
NO_OLABEL = -1
MAX_ARCS = 20_000_000
# The columns of `UnitGraph.costs`.
LANGUAGE, PRONUNCIATION, WORDS = range(3)


class OutputLabel(NamedTuple):
    """What has just ended when a path passes a labelled non-emitting state."""

    word: str
    output: str  # what is printed for it, which is nothing for silence


class Pause(NamedTuple):
    """What may come after each word that is printed."""

    unit: str
    probability: float = 1.0  # below 1, an arc goes round it
    longer: str | None = None  # a unit that may stand in its place


@dataclass(frozen=True, eq=False)
class UnitGraph:
    """One or more separate networks, whose non-emitting states are numbered network by network."""

    units: tuple[str, ...]
    olabels: tuple[OutputLabel, ...]
    source: np.ndarray  # (arcs,)
    target: np.ndarray  # (arcs,)
    unit: np.ndarray  # (arcs,): an index into `units`, or EMPTY
    costs: np.ndarray  # float32 (arcs, 3): two log probabilities, and the words begun
    nonemitting_olabel: np.ndarray  # (nonemitting,): an index into `olabels`, or NO_OLABEL
    starts: np.ndarray  # (networks,): a non-emitting state each, the first of its network
    finals: np.ndarray  # (networks,)

    @cached_property
    def olabel_outputs(self) -> np.ndarray:
        """For each output label, a number for what it prints."""
        numbers: dict[str, int] = {}
        return np.array(
            [numbers.setdefault(olabel.output, len(numbers)) for olabel in self.olabels]
        )

    def arc_network(self) -> np.ndarray:
        return np.searchsorted(self.starts, self.source, side="right") - 1

    def without_olabels(self) -> "UnitGraph":
        """For a search that need not tell where words end, and is faster for it."""
        return replace(self, nonemitting_olabel=np.full(len(self.nonemitting_olabel), NO_OLABEL))

    def with_arcs(self, chosen: np.ndarray) -> "UnitGraph":
        return replace(
            self,
            source=self.source[chosen],
            target=self.target[chosen],
            unit=self.unit[chosen],
            costs=self.costs.take(chosen, axis=0),
        )


class _WordGraph:
    """The small graph of one node. Its first non-emitting state leads in, its last out."""

    def __init__(self) -> None:
        self.arcs = array("d")  # of each: source, target, log probability and words begun
        self.units: list[str | None] = []  # of each arc
        self.olabels: list[OutputLabel | None] = [None]  # of each non-emitting state

    def add_word(self, word: str, choices: Sequence[Pronunciation], penalise_silence: bool) -> None:
        ends = []
        for units, output, probability in choices:
            olabel = OutputLabel(word, word if output is None else output)
            counted = bool(olabel.output) or penalise_silence
            at, costs = 0, (math.log(max(probability, 1e-30)), float(counted))
            for position, unit in enumerate(units or (None,), 1):
                at = self._arc(
                    at, self._nonemitting(olabel if position >= len(units) else None), unit, *costs
                )
                costs = (0.0, 0.0)
            ends.append(at)
        if len(ends) > 1:
            joined = self._nonemitting()
            for end in ends:
                self._arc(end, joined, None)

    def add_pause(self, pause: Pause) -> None:
        at, (unit, chance, longer) = len(self.olabels) - 1, pause
        paused = self._arc(at, self._nonemitting(OutputLabel(unit, "")), unit, math.log(chance))
        if longer:
            self._arc(at, paused, longer, math.log(chance))
        if chance < 1:
            out = self._arc(paused, self._nonemitting(), None)
            self._arc(at, out, None, math.log(1 - chance))

    def _nonemitting(self, olabel: OutputLabel | None = None) -> int:
        self.olabels.append(olabel)
        return len(self.olabels) - 1

    def _arc(
        self, source: int, target: int, unit: str | None, chance: float = 0, words: float = 0
    ) -> int:
        self.arcs.extend((source, target, chance, words))
        self.units.append(unit)
        return target


@lru_cache(maxsize=1 << 12)  # chunk after chunk has the same words
def _word_graph(
    word: str, choices: tuple[Pronunciation, ...], pause: Pause | None, penalise_silence: bool
) -> _WordGraph:
    word_graph = _WordGraph()
    word_graph.add_word(word, choices, penalise_silence)
    if pause:
        word_graph.add_pause(pause)
    return word_graph


def _numbered(
    runs: list[list[Name | None]], absent: int
) -> tuple[tuple[Name, ...], np.ndarray, np.ndarray]:
    """The distinct names, the runs end to end as numbers of those, and where each run starts."""
    members = [*chain.from_iterable(runs)]
    names = tuple(name for name in dict.fromkeys(members) if name is not None)
    number = {None: absent} | {name: index for index, name in enumerate(names)}
    numbers = np.fromiter(map(number.__getitem__, members), np.int64, len(members))
    return names, numbers, run_starts([*map(len, runs)])


def expand_words(
    network: WordNetwork,
    lexicon: Lexicon,
    pause: Pause | None = None,
    ends: tuple[np.ndarray, np.ndarray] | None = None,
    penalise_silence: bool = True,
) -> UnitGraph:
    """Replace each word by its pronunciations, side by side.

    `ends` gives the first and last nodes of the separate networks in `network`, if it holds
    several. Each must start at its lowest node. Without `penalise_silence`, words that print
    nothing do not count as words begun.
    """
    raise_problems(
        Problem(f"the word {word} is not in the dictionary; add its pronunciation")
        for word in network.vocabulary
        if not lexicon.get(word)
    )
    network, first_nodes, last_nodes = (
        _with_null_ends(network) if ends is None else (network, *ends)
    )
    sounding = (
        any(each.output != "" or GARBAGE in each.units for each in lexicon[word])
        for word in network.vocabulary
    )
    paused = np.array([*sounding, False])[network.node_word] & bool(pause)
    if ends is None:
        network, paused = _with_shared_pauses(network, paused)
    kind = 2 * (network.node_word - NULL) + paused
    occurs = np.bincount(kind) > 0
    word_graph = (np.cumsum(occurs) - 1)[kind]
    words = [("", ()), *((word, tuple(lexicon[word])) for word in network.vocabulary)]
    word_graphs = [
        _word_graph(*words[each // 2], pause if each % 2 else None, penalise_silence)
        for each in np.flatnonzero(occurs).tolist()
    ]
    units, unit, arc_starts = _numbered([each.units for each in word_graphs], EMPTY)
    olabels, olabel, nonemitting_starts = _numbered(
        [each.olabels for each in word_graphs], NO_OLABEL
    )
    check_size(np.diff(arc_starts)[word_graph].sum() + len(network.source))

    offset = run_starts(np.diff(nonemitting_starts)[word_graph])
    node, arc = take_runs(arc_starts, word_graph)
    table = np.frombuffer(b"".join([each.arcs for each in word_graphs])).reshape(-1, 4)
    source, target = table[:, :2].astype(np.int64).T
    costs = np.zeros((len(arc) + len(network.source), 3), np.float32)
    costs[: len(arc), PRONUNCIATION:] = table[:, 2:].take(arc, axis=0)
    costs[len(arc) :, LANGUAGE] = network.log_probability
    graph = UnitGraph(
        units=units,
        olabels=olabels,
        source=np.concatenate([offset[node] + source[arc], offset[network.source + 1] - 1]),
        target=np.concatenate([offset[node] + target[arc], offset[network.target]]),
        unit=np.concatenate([unit[arc], np.full(len(network.source), EMPTY)]),
        costs=costs,
        nonemitting_olabel=olabel[take_runs(nonemitting_starts, word_graph)[1]],
        starts=offset[first_nodes],
        finals=offset[last_nodes + 1] - 1,
    )
    return without_needless_states(graph)


def check_size(arcs: int, limit: int | None = None) -> None:
    if arcs > (limit := limit or MAX_ARCS):
        raise InputError(
            f"the search graph would have {arcs:,} arcs, and the limit is {limit:,};"
            " use a smaller grammar or prune the language model"
        )


def _with_null_ends(network: WordNetwork) -> tuple[WordNetwork, np.ndarray, np.ndarray]:
    last = len(network.node_word) + 1
    padded = WordNetwork(
        network.vocabulary,
        np.concatenate([[-1], network.node_word, [-1]]),
        np.concatenate([[0, network.end + 1], network.source + 1]),
        np.concatenate([[network.start + 1, last], network.target + 1]),
        np.concatenate([[0.0, 0.0], network.log_probability]),
        start=0,
        end=last,
    )
    return padded, np.array([0]), np.array([last])


def _with_shared_pauses(network: WordNetwork, paused: np.ndarray) -> tuple[WordNetwork, np.ndarray]:
    """Words that can only go on to the same node, as in a loop, pause at one new node before it."""
    source, nodes = network.source, len(network.node_word)
    sole = paused[source] & (np.bincount(source, minlength=nodes)[source] == 1)
    sole &= np.bincount(network.target, sole, nodes)[network.target] > 1
    after, which = np.unique(network.target[sole], return_inverse=True)
    target, paused = network.target.copy(), np.append(paused, np.ones(len(after), bool))
    target[sole], paused[source[sole]] = nodes + which, False
    shared = replace(
        network,
        node_word=np.append(network.node_word, np.full(len(after), NULL)),
        source=np.append(source, nodes + np.arange(len(after))),
        target=np.append(target, after),
        log_probability=np.append(network.log_probability, np.zeros(len(after))),
    )
    return shared, paused


def without_needless_states(graph: UnitGraph) -> UnitGraph:
    """Remove each unlabelled non-emitting state that only one empty arc leads to."""
    count = len(graph.nonemitting_olabel)
    needless = (np.bincount(graph.target, minlength=count) == 1) & (
        graph.nonemitting_olabel == NO_OLABEL
    )
    needless[graph.finals] = False
    removed = needless[graph.target] & (graph.unit == EMPTY)
    parent, owed = np.arange(count), np.zeros((count, 3), np.float32)
    parent[graph.target[removed]] = graph.source[removed]
    owed[graph.target[removed]] = graph.costs[removed]
    while len(deep := np.flatnonzero(parent != parent[parent])):
        owed[deep] += owed[parent[deep]]
        parent[deep] = parent[parent[deep]]
    kept = parent == np.arange(count)
    number = np.cumsum(kept) - 1
    rest = graph.with_arcs(np.flatnonzero(~removed))
    return replace(
        rest,
        source=number[parent[rest.source]],
        target=number[rest.target],
        costs=rest.costs + owed.take(rest.source, axis=0),
        nonemitting_olabel=graph.nonemitting_olabel[kept],
        starts=number[graph.starts],
        finals=number[graph.finals],
    )


def unit_sequences(sequences: Sequence[Sequence[str]]) -> UnitGraph:
    """A network for each sequence of units, with no words and no choices."""
    units: dict[str, int] = {}
    unit = np.array([units.setdefault(u, len(units)) for s in sequences for u in s], np.int64)
    lengths = np.array([len(sequence) for sequence in sequences], np.int64)
    starts = run_starts(lengths + 1)
    source = np.arange(len(unit)) + np.repeat(np.arange(len(lengths)), lengths)
    return UnitGraph(
        units=tuple(units),
        olabels=(),
        source=source,
        target=source + 1,
        unit=unit,
        costs=np.zeros((len(unit), 3), np.float32),
        nonemitting_olabel=np.full(starts[-1], NO_OLABEL),
        starts=starts[:-1],
        finals=starts[1:] - 1,
    )
