"""The choices in a word network: giving them even odds, and making them at random."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.network_building import neighbours, node_words
from asrkit.formats.word_network import NULL, WordNetwork

STEP_LIMIT = 1_000_000  # Nodes on the path of one random sentence.


def with_even_odds(network: WordNetwork) -> WordNetwork:
    """Make all that can follow a word, through any null nodes, equally likely."""
    following = neighbours(len(network.node_word), network.source, network.target)
    passed = (network.node_word == NULL).tolist()
    passed[network.start] = passed[network.end] = False

    @cache
    def cost(heads: tuple[int, ...]) -> float:
        seen, waiting = set(heads), list(heads)
        while waiting:
            if passed[node := waiting.pop()]:
                new = set(following[node]) - seen
                seen |= new
                waiting += new
        return math.log(sum(not passed[node] for node in seen) or 1)

    costs = [0.0 if passed[node] else cost(tuple(x)) for node, x in enumerate(following)]
    return replace(network, log_probability=0.0 - np.array(costs)[network.source])


def random_sentences(network: WordNetwork) -> Iterator[tuple[list[str], float]]:
    """Sentences without end, each with the natural logarithm of the probability of its path."""
    words, target = node_words(network), network.target.tolist()
    leaving = neighbours(len(words), network.source, np.arange(len(target)))

    @cache
    def odds(node: int) -> tuple[list[float], list[float]]:
        weights = network.log_probability[leaving[node]]
        weights = weights - np.logaddexp.reduce(weights)
        return weights.tolist(), list(accumulate(np.exp(weights).tolist()))

    while True:
        path, log_probability = [network.start], 0.0
        while path[-1] != network.end:
            weights, sums = odds(path[-1])
            (choice,) = random.choices(range(len(sums)), cum_weights=sums)
            log_probability += weights[choice]
            path.append(target[leaving[path[-1]][choice]])
            if len(path) > STEP_LIMIT:
                message = f"a sentence passed {STEP_LIMIT:,} nodes; make its end more likely"
                raise InputError(message)
        yield [word for node in path if (word := words[node]) is not None], log_probability
