"""Lexicon lookup and context expansion: from words to a graph of an acoustic model's units."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from asrkit.acoustic.stress import stress_apart, unstressed
from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.corpus.roles import CONTEXT_FREE, SILENCE, is_silence, is_speech
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.contexts import across_words, with_positions
from asrkit.graph.lexical_tree import lexical_tree
from asrkit.graph.networks import between, expand_transcripts
from asrkit.graph.units import Pause, UnitGraph, expand_words
from asrkit.lexicon.word_contexts import in_context

BOUNDARY = ""  # the word for the silence at each end; no transcript or grammar can spell it


def expand_lexicon(expansion: WordExpansion, lexicon: Lexicon) -> Lexicon:
    """Return the lexicon in the model's own units, with nothing printed but speech."""
    expanded = {
        word: list(dict.fromkeys(_expanded(expansion, word, each) for each in pronunciations))
        for word, pronunciations in lexicon.items()
    }
    return expanded | {BOUNDARY: [Pronunciation((SILENCE,), "")]}


@lru_cache(maxsize=1 << 14)
def _expanded(expansion: WordExpansion, word: str, pronunciation: Pronunciation) -> Pronunciation:
    units, output, probability = pronunciation
    if not is_speech(pronunciation):
        return Pronunciation(units, "", probability)
    if expansion.whole_words:
        return Pronunciation((word,), output)
    if expansion.shares_stress:
        units = stress_apart(units) if expansion.contexts == "across_words" else unstressed(units)
    if expansion.contexts == "inside_words":
        units = in_context(units, (*CONTEXT_FREE, expansion.pause or SILENCE))
    elif expansion.contexts == "across_words":
        positioned = with_positions(units)
        units = tuple(u if u in CONTEXT_FREE else m for u, m in zip(units, positioned, strict=True))
    return Pronunciation(units, output, probability)


def transcript_graph(
    expansion: WordExpansion, transcripts: Sequence[Sequence[str]], expanded: Lexicon
) -> UnitGraph:
    """`expanded` is a lexicon that `expand_lexicon` returned."""
    graph = expand_transcripts(
        transcripts,
        expanded,
        _pause(expansion),
        BOUNDARY,
        expansion.optional_boundary,
        penalise_silence=False,
    )
    return across_words(graph, SILENCE) if expansion.contexts == "across_words" else graph


def network_graph(
    expansion: WordExpansion,
    network: WordNetwork,
    expanded: Lexicon,
    models_of: Callable[[list[str]], np.ndarray],
) -> UnitGraph:
    network = with_boundaries(expansion, network, expanded)
    graph = expand_words(network, expanded, _decoding_pause(expansion), penalise_silence=False)
    return (
        across_words(graph, SILENCE, models_of) if expansion.contexts == "across_words" else graph
    )


def tree_graph(
    expansion: WordExpansion,
    words: Sequence[str],
    expanded: Lexicon,
    models_of: Callable[[list[str]], np.ndarray],
) -> UnitGraph:
    """The lexical tree of those of the words that `expanded` has, in the lexicon's order."""
    wanted = set(words)
    return lexical_tree(
        {word: entries for word, entries in expanded.items() if word in wanted},
        _decoding_pause(expansion),
        None if _names_silence(words, expanded) else SILENCE,
        expansion.optional_boundary,
        models_of if expansion.contexts == "across_words" else None,
    )


def with_boundaries(
    expansion: WordExpansion, network: WordNetwork, expanded: Lexicon
) -> WordNetwork:
    """A grammar that speaks of silence is taken as it is; any other gets it at both ends."""
    if _names_silence(network.vocabulary, expanded):
        return network
    return between(network, BOUNDARY, expansion.optional_boundary)


def _names_silence(words: Sequence[str], expanded: Lexicon) -> bool:
    return any(is_silence(each) for word in words for each in expanded.get(word, ()))


def _decoding_pause(expansion: WordExpansion) -> Pause | None:
    """In a long pause the closing silence would beat `sp`, and what follows would be lost."""
    return _pause(expansion, longer=None if expansion.pause == SILENCE else SILENCE)


def _pause(expansion: WordExpansion, longer: str | None = None) -> Pause | None:
    return (
        Pause(expansion.pause, expansion.pause_probability, longer=longer)
        if expansion.pause
        else None
    )
