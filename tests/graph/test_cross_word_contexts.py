"""Graphs of phones in context, against naming each sentence's phones by hand."""

from itertools import product

import numpy as np
import pytest

from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.networks import word_choice
from asrkit.graph.units import EMPTY, NO_OLABEL
from asrkit.graph.word_expansion import expand_lexicon, network_graph, transcript_graph

EXPANSION = WordExpansion(False, "across_words", "sil", 0.5, optional_boundary=True)
LEXICON = expand_lexicon(EXPANSION, {
    "A": [Pronunciation(("a",))],
    "BA": [Pronunciation(("b", "a")), Pronunciation(("b", "c", "a"))],
    "CB": [Pronunciation(("c", "b"))],
})  # fmt: skip


def paths(graph, most_words, network=0):
    """Each is its words and its units."""
    found, waiting = set(), [(graph.starts[network], (), ())]
    while waiting:
        nonemitting, words, units = waiting.pop()
        if (olabel := graph.nonemitting_olabel[nonemitting]) != NO_OLABEL and graph.olabels[
            olabel
        ].output:
            words += (graph.olabels[olabel].output,)
        if len(words) <= most_words:
            if nonemitting == graph.finals[network]:
                found.add((words, units))
            for arc in np.flatnonzero(graph.source == nonemitting):
                unit = () if graph.unit[arc] == EMPTY else (graph.units[graph.unit[arc]],)
                waiting.append((graph.target[arc], words, units + unit))
    return found


def by_hand(words):
    maybe_silence = [(), ("sil",)]
    choices = [maybe_silence]
    for word in words:
        choices += [[each.units for each in LEXICON[word]], maybe_silence]
    for parts in product(*choices, maybe_silence):
        units = sum(parts, ())
        phones = ["sil", *(unit.partition("^")[0] for unit in units), "sil"]
        named = (
            u if u == "sil" else f"{phones[i]}-{u}+{phones[i + 2]}" for i, u in enumerate(units)
        )
        yield words, tuple(named)


def test_each_transcript_gets_just_its_own_contexts():
    transcripts = [("A", "BA", "A"), (), ("CB",)]
    graph = transcript_graph(EXPANSION, transcripts, LEXICON)
    for network, words in enumerate(transcripts):
        assert paths(graph, 3, network) == set(by_hand(words))


@pytest.mark.parametrize(
    "model_of", [str, lambda name: name.partition("+")[0], lambda name: name.split("-")[-1]]
)
def test_a_loop_with_shared_models_allows_the_same_model_sequences(model_of):
    def models_of(names):
        return np.unique(list(map(model_of, names)), return_inverse=True)[1]

    def as_models(found):
        return {(words, tuple(map(model_of, units))) for words, units in found}

    words = ["A", "BA", "CB"]
    graph = network_graph(EXPANSION, word_choice(words, repeated=True), LEXICON, models_of)
    sentences = [*product(words), *product(words, repeat=2)]
    assert as_models(paths(graph, 2)) == as_models(p for s in sentences for p in by_hand(s))
