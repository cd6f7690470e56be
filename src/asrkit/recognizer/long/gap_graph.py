"""Graphs of transcripts that a path may leave before any word, and take up again at another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.corpus.roles import GARBAGE, SILENCE
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.contexts import across_words
from asrkit.graph.units import OutputLabel, Pause, UnitGraph, expand_words
from asrkit.graph.word_expansion import BOUNDARY
from asrkit.recognizer.long.filler import FILLER

# What a path prints. Where it takes the text up again, it prints the number of the next word.
WORD, GAP = "word", "gap"
_LEAVE, _RESUME = "leaving the text", "resuming the text"  # no transcript can spell these
_PAUSE = Pause(SILENCE, 0.5)


class GapCosts(NamedTuple):
    """The costs of a gap are log-likelihoods."""

    edge: float  # to leave the text, and again to resume it
    word: float  # for each word that is passed over
    stride: int  # the text is resumed at every so many words
    back: float | None = None  # for each word that a path goes back, if it may


def gap_graph(
    expansion: WordExpansion,
    transcripts: Sequence[Sequence[str]],
    expanded: Lexicon,
    costs: GapCosts,
) -> UnitGraph:
    """Build a network for each transcript. `expanded` is a lexicon from `expand_lexicon`."""
    vocabulary = {word: n for n, word in enumerate([BOUNDARY, _LEAVE, _RESUME])}
    nodes: list[int] = []
    arcs: list[tuple[int, int, float]] = []
    ends, resumed = [], []

    def node(word: str | None, *sources: tuple[int, float]) -> int:
        nodes.append(NULL if word is None else vocabulary.setdefault(word, len(vocabulary)))
        arcs.extend((source, len(nodes) - 1, -cost) for source, cost in sources)
        return len(nodes) - 1

    for words in transcripts:
        resuming = first = node(None)
        said = node(None, (first, 0), (node(BOUNDARY, (first, 0)), 0))
        passing: list[tuple[int, float]] = []
        for number, word in enumerate([*words, None]):
            passing.append((node(_LEAVE, (said, costs.edge)), costs.edge))
            if number % costs.stride == 0 or word is None:
                passed = node(None, *passing)
                before, resuming = resuming, node(_RESUME, (passed, 0))
                if number and costs.back:
                    arcs.append((resuming, before, -costs.back * costs.stride))
                said = node(None, (said, 0), (resuming, 0))
                passing = [(passed, costs.word * costs.stride)]
                resumed.append(number)
            said = node(word, (said, 0))
        ends.append((first, said))

    lexicon = {word: [Pronunciation((SILENCE,), "")] for word in (BOUNDARY, _LEAVE, _RESUME)}
    lexicon |= {
        word: [each._replace(output=WORD) for each in expanded[word]]
        for word in vocabulary.keys() - lexicon.keys()
    }
    source, target, weight = map(np.array, zip(*arcs, strict=True))
    network = WordNetwork(tuple(vocabulary), np.array(nodes), source, target, weight, 0, 0)
    firsts, lasts = np.array(ends).T
    graph = _numbering(expand_words(network, lexicon, _PAUSE, (firsts, lasts)), resumed)
    return _with_fillers(
        across_words(graph, SILENCE) if expansion.contexts == "across_words" else graph
    )


def _numbering(graph: UnitGraph, resumed: list[int]) -> UnitGraph:
    olabel = graph.nonemitting_olabel.copy()
    resuming = olabel == graph.olabels.index(OutputLabel(_RESUME, ""))
    olabel[resuming] = len(graph.olabels) + np.array(resumed)
    olabels = [OutputLabel(_LEAVE, GAP) if each.word == _LEAVE else each for each in graph.olabels]
    olabels += (OutputLabel(_RESUME, str(number)) for number in range(max(resumed) + 1))
    return replace(graph, olabels=tuple(olabels), nonemitting_olabel=olabel)


def _with_fillers(graph: UnitGraph) -> UnitGraph:
    """The fillers have stood as silence so far, which is what they are to their neighbours."""
    ends_filler = np.array([*(each.word in (_LEAVE, _RESUME) for each in graph.olabels), False])
    is_filler = ends_filler[graph.nonemitting_olabel[graph.target]]
    unit = np.where(is_filler, len(graph.units), graph.unit)
    units = (FILLER if name == GARBAGE else name for name in graph.units)
    return replace(graph, units=(*units, FILLER), unit=unit)
