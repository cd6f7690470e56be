"""HSGen: print random sentences of a word network."""

import math
from itertools import islice
from pathlib import Path

from asrkit.errors import Problem, raise_problems
from asrkit.formats.htk.dictionary import read_dictionary
from asrkit.formats.htk.networks import read_network
from asrkit.formats.word_network import NULL
from asrkit.htk.arguments import Arguments, Flag, at_least, command
from asrkit.lm.branching import random_sentences


@command(
    "HSGen",
    "wdnet dictFile",
    Flag("l", "Number the sentences"),
    Flag("n", "Number of sentences", at_least(1), default=100),
    Flag("q", "Print no sentences"),
    Flag("s", "Print statistics of the network"),
)
def main(arguments: Arguments) -> None:
    network_path, dictionary = map(Path, arguments.positional)
    network, lexicon = read_network(network_path), read_dictionary(dictionary)
    raise_problems(
        Problem(f"lacks the word {word} of {network_path}; add it", dictionary)
        for word in network.vocabulary
        if word not in lexicon
    )
    lengths, surprise = [], 0.0
    for words, log_probability in islice(random_sentences(network), arguments["n"]):
        lengths.append(len(words))
        surprise -= log_probability
        if not arguments["q"]:
            print(*([f"{len(lengths)}."] if arguments["l"] else []), *words, "")
    if arguments["s"]:
        entropy = surprise / math.log(2) / max(sum(lengths), 1)
        nodes, nulls = len(network.node_word), (network.node_word == NULL).sum()
        print(
            f"Number of Nodes = {nodes} [{nulls} null], Vocab Size = {len(lexicon)}\n"
            f"Entropy = {entropy:f},  Perplexity = {2 ** min(entropy, 1000):f}\n"
            f"{len(lengths)} Sentences: average len = {sum(lengths) / len(lengths):.1f},"
            f" min={min(lengths)}, max={max(lengths)}"
        )
