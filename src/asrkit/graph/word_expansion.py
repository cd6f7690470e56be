"""Lexicon lookup and context expansion: from words to a graph of an acoustic model's units."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from asrkit.acoustic.word_expansion import Spelling
from asrkit.corpus.roles import SILENCE, is_silence, is_speech
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.contexts import across_words, with_positions
from asrkit.graph.networks import between, spell_transcripts
from asrkit.graph.units import Pause, UnitGraph, spell
from asrkit.lexicon.word_contexts import in_context

BOUNDARY = ""  # the word for the silence at each end; no transcript or grammar can spell it


def expand_lexicon(spelling: Spelling, lexicon: Lexicon) -> Lexicon:
    """Return the lexicon in the model's own units, with nothing printed but speech."""
    spelt = {
        word: list(dict.fromkeys(_respelt(spelling, word, each) for each in pronunciations))
        for word, pronunciations in lexicon.items()
    }
    return spelt | {BOUNDARY: [Pronunciation((SILENCE,), "")]}


@lru_cache(maxsize=1 << 14)
def _respelt(spelling: Spelling, word: str, pronunciation: Pronunciation) -> Pronunciation:
    units, output, probability = pronunciation
    if not is_speech(pronunciation):
        return Pronunciation(units, "", probability)
    if spelling.whole_words:
        return Pronunciation((word,), output)
    if spelling.contexts == "inside_words":
        units = in_context(units, (SILENCE, spelling.pause or SILENCE))
    elif spelling.contexts == "across_words":
        marked = with_positions(units)
        units = tuple(u if u == SILENCE else m for u, m in zip(units, marked, strict=True))
    return Pronunciation(units, output, probability)


def transcript_graph(
    spelling: Spelling, transcripts: Sequence[Sequence[str]], spelt: Lexicon
) -> UnitGraph:
    """`spelt` is a lexicon that `expand_lexicon` returned."""
    graph = spell_transcripts(
        transcripts,
        spelt,
        _pause(spelling),
        BOUNDARY,
        spelling.optional_boundary,
        penalise_silence=False,
    )
    return across_words(graph, SILENCE) if spelling.contexts == "across_words" else graph


def network_graph(
    spelling: Spelling,
    network: WordNetwork,
    spelt: Lexicon,
    models_of: Callable[[list[str]], np.ndarray],
) -> UnitGraph:
    # In a long pause the closing silence would beat `sp`, and what follows would be lost.
    pause = _pause(spelling, longer=None if spelling.pause == SILENCE else SILENCE)
    graph = spell(with_boundaries(spelling, network, spelt), spelt, pause, penalise_silence=False)
    return across_words(graph, SILENCE, models_of) if spelling.contexts == "across_words" else graph


def with_boundaries(spelling: Spelling, network: WordNetwork, spelt: Lexicon) -> WordNetwork:
    """A grammar that speaks of silence is taken as it is; any other gets it at both ends."""
    if any(is_silence(each) for word in network.vocabulary for each in spelt.get(word, ())):
        return network
    return between(network, BOUNDARY, spelling.optional_boundary)


def _pause(spelling: Spelling, longer: str | None = None) -> Pause | None:
    return (
        Pause(spelling.pause, spelling.pause_probability, longer=longer) if spelling.pause else None
    )
