"""HBuild: make a word network from a word list or an n-gram model."""

import math
from collections.abc import Iterable
from pathlib import Path

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.arpa import read_arpa
from asrkit.formats.htk.bigram_matrix import read_bigram_matrix
from asrkit.formats.htk.lists import read_word_list
from asrkit.formats.htk.slf import write_slf
from asrkit.formats.network_building import NULL_WORD, make_network, node_words
from asrkit.formats.word_network import WordNetwork
from asrkit.htk.arguments import Arguments, Flag, command
from asrkit.lm.counted_bigrams import matrix_network
from asrkit.lm.ngram import ngram_network


@command(
    "HBuild",
    "wordList outLatFile",
    Flag("m", "Matrix bigram", Path),
    Flag("n", "Back-off n-gram in the ARPA format", Path),
    Flag("s", "Sentence start and end of -n", (str, str), default=("!ENTER", "!EXIT")),
    Flag("t", "Words before and after a word loop", (str, str)),
    Flag("u", "The unknown word", str, default=NULL_WORD),
    Flag("z", "Leave out the unknown word"),
    lacks={"b": "binary lattices", "w": "word-pair grammars", "x": "multi-level lattices"},
)
def main(arguments: Arguments) -> None:
    word_list, lattice = map(Path, arguments.positional)
    words = read_word_list(word_list)
    if "m" in arguments and "n" in arguments:
        raise InputError("-m and -n each name the language model; give one of them")
    if "m" in arguments or "n" in arguments:
        dropped = {NULL_WORD, arguments["u"]} if arguments["z"] else {NULL_WORD}
        network = (_from_matrix if "m" in arguments else _from_ngrams)(arguments, dropped)
        _check_listed(network.vocabulary, set(words), word_list)
    elif words := [word for word in words if word != NULL_WORD]:
        network = _with_ends(_word_loop(words), arguments["t"] or (NULL_WORD, NULL_WORD))
    else:
        raise InputError("has no words; list one on each line", word_list)
    write_slf(lattice, network)


def _word_loop(words: list[str]) -> WordNetwork:
    start, top, bottom, end = range(4)
    arcs = [(start, top, 0.0), (bottom, top, 0.0), (bottom, end, 0.0)]
    for node in range(4, 4 + len(words)):
        arcs += [(top, node, -math.log(len(words))), (node, bottom, 0.0)]
    source, target, weights = zip(*arcs, strict=True)
    return make_network([NULL_WORD] * 4 + words, source, target, weights, start, end)


def _from_ngrams(arguments: Arguments, dropped: set[str]) -> WordNetwork:
    model, marks = read_arpa(arguments["n"]), arguments["s"]
    raise_problems(
        Problem(f"has no {mark}; name its marks, as in -s '<s>' '</s>'", arguments["n"])
        for mark in marks
        if mark not in model.vocabulary
    )
    return _with_ends(ngram_network(model, set(model.vocabulary) - dropped, marks), marks)


def _from_matrix(arguments: Arguments, dropped: set[str]) -> WordNetwork:
    matrix = read_bigram_matrix(arguments["m"])
    matrix.probability[:, [word in dropped for word in matrix.words]] = 0
    if (network := matrix_network(matrix)) is None:
        message = "allows no path from its first word to its last; make it with a floor (-f)"
        raise InputError(message, arguments["m"])
    return network


def _with_ends(network: WordNetwork, ends: tuple[str, str]) -> WordNetwork:
    words = node_words(network)
    words[network.start], words[network.end] = ends
    arcs = (network.source, network.target, network.log_probability)
    return make_network(words, *arcs, network.start, network.end)


def _check_listed(used: Iterable[str], listed: set[str], word_list: Path) -> None:
    remedy = "add it, or if it is the unknown word leave it out with -u WORD -z"
    raise_problems(
        Problem(f"lacks the word {word} of the language model; {remedy}", word_list)
        for word in used
        if word not in listed
    )
