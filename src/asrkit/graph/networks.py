"""Word networks that need no grammar: transcripts and loops."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.units import Pause, UnitGraph, expand_words
from asrkit.ragged import run_starts


def expand_transcripts(
    transcripts: Sequence[Sequence[str]],
    lexicon: Lexicon,
    pause: Pause | None = None,
    boundary: str | None = None,
    optional_boundary: bool = False,
    penalise_silence: bool = True,
) -> UnitGraph:
    """A network for each transcript, with the word `boundary` at both its ends."""
    vocabulary: dict[str, int] = {}
    edge = [] if boundary is None else [vocabulary.setdefault(boundary, 0)]
    if optional_boundary:
        edge.append(NULL)
    node_word: list[int] = []
    for words in transcripts:
        node_word += [NULL, *edge]
        node_word += [vocabulary.setdefault(word, len(vocabulary)) for word in words]
        node_word += [*edge[::-1], NULL]
    starts = run_starts(np.array([len(words) + 2 * len(edge) + 2 for words in transcripts]))
    first, last = starts[:-1], starts[1:] - 1
    source = np.delete(np.arange(starts[-1]), last)
    target = source + 1
    if optional_boundary:
        source = np.concatenate([source, first, last - 2])
        target = np.concatenate([target, first + 2, last])
    network = WordNetwork(
        tuple(vocabulary), np.array(node_word), source, target, np.zeros(len(source)), 0, 0
    )
    return expand_words(network, lexicon, pause, (first, last), penalise_silence)


def word_choice(words: Sequence[str], repeated: bool) -> WordNetwork:
    """One of the words, or one or more of them."""
    nodes = np.arange(len(words)) + 1
    after = len(words) + 1
    source = np.concatenate([np.zeros_like(nodes), nodes, np.array([after] * repeated, int)])
    target = np.concatenate([nodes, np.full_like(nodes, after), np.array([0] * repeated, int)])
    node_word = np.concatenate([[NULL], nodes - 1, [NULL]])
    return WordNetwork(tuple(words), node_word, source, target, np.zeros(len(source)), 0, after)


def between(network: WordNetwork, word: str, optional: bool) -> WordNetwork:
    """The network with `word` before and after it."""
    vocabulary = tuple(dict.fromkeys([*network.vocabulary, word]))
    start, before, after, end = len(network.node_word) + np.arange(4)
    arcs = [(start, before), (before, network.start), (network.end, after), (after, end)]
    if optional:
        arcs += [(start, network.start), (network.end, end)]
    source, target = np.array(arcs).T
    index = vocabulary.index(word)
    return WordNetwork(
        vocabulary,
        np.concatenate([network.node_word, [NULL, index, index, NULL]]),
        np.concatenate([network.source, source]),
        np.concatenate([network.target, target]),
        np.concatenate([network.log_probability, np.zeros(len(arcs))]),
        int(start),
        int(end),
    )


def with_words(network: WordNetwork, words: Container[str]) -> WordNetwork:
    """The network without the paths through any other word."""
    kept = np.array([*(word in words for word in network.vocabulary), True])
    usable = kept[network.node_word[network.source]] & kept[network.node_word[network.target]]
    number = np.where(kept, np.cumsum(kept) - 1, NULL)
    number[NULL] = NULL
    return replace(
        network,
        vocabulary=tuple(word for word in network.vocabulary if word in words),
        node_word=number[network.node_word],
        source=network.source[usable],
        target=network.target[usable],
        log_probability=network.log_probability[usable],
    )
