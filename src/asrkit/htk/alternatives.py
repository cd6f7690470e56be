"""HVite's lattices (-z), and the sentences in them that may be among the N best (-n)."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np

from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.labels import TIME_UNITS_PER_SECOND
from asrkit.formats.htk.lattices import Link, format_lattice
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.states import Scales
from asrkit.graph.units import OutputLabel, UnitGraph, expand_words
from asrkit.ragged import run_starts
from asrkit.search.lattice import Lattice

_SPARES_EACH, _MOST_SPARES = 10, 100


def with_variants(lexicon: Lexicon) -> Lexicon:
    """Each pronunciation prints its number, so that a lattice can tell which was heard."""
    return {
        word: [each._replace(output=str(number)) for number, each in enumerate(own, 1)]
        for word, own in lexicon.items()
    }


def candidate_sentences(lattice: Lattice, wanted: int, lexicon: Lexicon) -> UnitGraph:
    """A network for each, with its language scores. Words that print nothing count too.

    There are more than `wanted`, since a lattice underrates those whose boundaries it lacks.
    """
    count = wanted + min(_SPARES_EACH * (wanted - 1), _MOST_SPARES)
    by_words = replace(lattice, olabels=[OutputLabel(word, word) for word, _ in lattice.olabels])
    paths = [lattice.arcs[path] for path in islice(by_words.sentences(), count)]
    vocabulary: dict[str, int] = {}
    node_word: list[int] = []
    for path in paths:
        words = (lattice.olabels[word].word for word in path["word"][:-1].tolist())
        node_word += [NULL, *(vocabulary.setdefault(word, len(vocabulary)) for word in words), NULL]
    starts = run_starts([len(path) + 1 for path in paths])
    first, last = starts[:-1], starts[1:] - 1
    source, language = np.delete(np.arange(starts[-1]), last), np.concatenate(paths)["language"]
    network = WordNetwork(
        tuple(vocabulary), np.array(node_word), source, source + 1, language, start=0, end=0
    )
    return expand_words(network, lexicon, ends=(first, last))


def lattice_text(
    lattice: Lattice, lexicon: Lexicon, scales: Scales, period: int, names: dict, fields: str
) -> str:
    """For one that was found `with_variants`. `names` are the files that the header tells of."""
    links = []
    for source, target, olabel, acoustic, language in lattice.arcs.tolist():
        word, number = lattice.olabels[olabel]
        variant = int(number or 1)
        chance = math.log(max(lexicon[word][variant - 1].probability, 1e-30)) if word else 0.0
        acoustic -= scales.pronunciation * chance
        links.append(Link(source, target, word or None, acoustic, language, variant, chance))
    header = names | {"lmscale": scales.language, "wdpenalty": scales.word_penalty}
    if "r" in fields:
        header["prscale"] = scales.pronunciation
    times = (lattice.time * (period / TIME_UNITS_PER_SECOND)).tolist()
    return format_lattice(times, links, header, fields)
