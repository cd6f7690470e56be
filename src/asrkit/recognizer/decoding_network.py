"""What may be said, and its file."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from asrkit.acoustic.consistency import lexicon_fits, network_is_sound
from asrkit.acoustic.model import AcousticModel
from asrkit.formats.arrays import (
    are_indices,
    are_names,
    damaged,
    holds,
    pack_json,
    read_arrays,
    unpack_json,
    write_arrays,
)
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.automata import WordAutomaton, automaton_is_sound, network_automaton
from asrkit.graph.lexical_tree import SENTENCE_END
from asrkit.graph.units import EMPTY, NO_OLABEL, OutputLabel, UnitGraph
from asrkit.kernels.ngram import NgramStates
from asrkit.lexicon.lookup import lexicon_from_json

# Up to so many words, a graph of the whole network is searched faster than a lexical tree.
MOST_WORDS_IN_A_GRAPH = 300

_NETWORK_ARRAYS = ("node_word", "source", "target", "log_probability")
_TREE_ARRAYS = ("source", "target", "unit", "costs", "nonemitting_olabel", "starts", "finals")


@dataclass(frozen=True, eq=False)
class DecodingNetwork:
    """A word network or a large n-gram model, and the pronunciations of its words."""

    network: WordNetwork | WordAutomaton
    lexicon: Lexicon
    trees: dict[str, UnitGraph] = field(default_factory=dict)  # those compiled, by `tree_key`

    @cached_property
    def is_large(self) -> bool:
        """Whether it is searched through a lexical tree: an n-gram, or a long list of words."""
        network, words = self.network, len(self.network.vocabulary)
        if isinstance(network, WordAutomaton):
            return True
        return words > MOST_WORDS_IN_A_GRAPH and len(network.source) <= 2 * words + 1

    @cached_property
    def automaton(self) -> WordAutomaton:
        network = self.network
        return network if isinstance(network, WordAutomaton) else network_automaton(network)


def tree_key(acoustic_model: AcousticModel) -> str:
    """Acoustic models that tie their states alike can share a lexical tree."""
    own = acoustic_model.expansion, acoustic_model.trees
    words = sorted(acoustic_model.models.names) if acoustic_model.expansion.whole_words else None
    return hashlib.sha256(repr((own, words)).encode(errors="replace")).hexdigest()[:16]


def save_decoding_network(path: Path, decoding_network: DecodingNetwork) -> None:
    network, trees = decoding_network.network, dict(sorted(decoding_network.trees.items()))
    if isinstance(network, WordAutomaton):
        arrays, end = network.states._asdict(), None
    else:
        arrays, end = {name: getattr(network, name) for name in _NETWORK_ARRAYS}, int(network.end)
    words = [network.vocabulary, int(network.start), end, decoding_network.lexicon]
    if trees:
        arrays["trees"] = pack_json({key: (t.units, t.olabels) for key, t in trees.items()})
        arrays |= {f"{key}-{x}": getattr(t, x) for key, t in trees.items() for x in _TREE_ARRAYS}
    write_arrays(path, arrays | {"words": pack_json(words)})


def load_decoding_network(path: Path) -> DecodingNetwork:
    arrays = read_arrays(path)
    try:
        vocabulary, start, end, lexicon = unpack_json(arrays["words"])
        network: WordNetwork | WordAutomaton
        if end is None:
            states = NgramStates(*(arrays[name] for name in NgramStates._fields))
            is_sound = automaton_is_sound(
                network := WordAutomaton(tuple(vocabulary), states, start)
            )
        else:
            parts = {name: arrays[name] for name in _NETWORK_ARRAYS}
            network = WordNetwork(tuple(vocabulary), **parts, start=start, end=end)
            is_sound = network_is_sound(network)
        trees = {
            key: UnitGraph(
                tuple(units),
                tuple(map(OutputLabel._make, olabels)),
                **{name: arrays[f"{key}-{name}"] for name in _TREE_ARRAYS},
            )
            for key, (units, olabels) in unpack_json(arrays.get("trees", pack_json({}))).items()
        }
        lexicon = lexicon_from_json(lexicon)
        if is_sound and lexicon_fits(lexicon, network.vocabulary):  # noqa: SIM102
            if all(_tree_is_sound(tree, lexicon) for tree in trees.values()):
                return DecodingNetwork(network, lexicon, trees)
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise damaged(path)


def _tree_is_sound(tree: UnitGraph, lexicon: Lexicon) -> bool:
    last, arcs = len(tree.nonemitting_olabel) - 1, tree.source.shape[:1]
    return (
        are_names([*tree.units, *(name for olabel in tree.olabels for name in olabel)])
        and all(word in lexicon for word, _ in tree.olabels[:SENTENCE_END])
        and all(holds(each, np.int64, arcs, 0, last) for each in (tree.source, tree.target))
        and all(holds(each, np.int64, (1,), 0, last) for each in (tree.starts, tree.finals))
        and holds(tree.unit, np.int64, arcs, EMPTY, len(tree.units) - 1)
        and holds(tree.costs, np.float32, (*arcs, 3))
        and holds(tree.nonemitting_olabel, np.int64, (None,), NO_OLABEL, len(tree.olabels) - 1)
        and are_indices([end := len(tree.olabels) + SENTENCE_END], len(tree.olabels))
        and tree.nonemitting_olabel[tree.finals[0]] == end
    )
