"""The best sentence that a network allows, among a few choices of words at each place."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from functools import cache

from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.automata import WordAutomaton
from asrkit.ragged import group

Option = tuple[Sequence[str], float]  # words, and their score
_END = ""  # the word that follows the network's last node


class SentenceChooser:
    _steps: Callable[[int, str], dict[int, float]]  # the nodes after a word, with their scores

    def choose(self, places: Sequence[Sequence[Option]], lm_weight: float) -> list[int] | None:
        """Which option to take at each place; None if the network allows no choice of them."""
        # For each node that a path can stand at: its score, and its choices as a linked list.
        paths: dict[int, tuple[float, tuple]] = {NULL: (0.0, ())}
        for options in [*places, [((_END,), 0.0)]]:
            arrived: dict[int, tuple[float, tuple]] = {}
            for index, (words, score) in enumerate(options):
                own = {
                    node: (so_far + score, (index, past)) for node, (so_far, past) in paths.items()
                }
                for word in words:
                    own = self._advance(own, word, lm_weight)
                arrived |= {
                    n: p for n, p in own.items() if n not in arrived or p[0] > arrived[n][0]
                }
            paths = arrived
        if not paths:
            return None
        choices, past = [], paths[NULL][1][1]
        while past:
            choices.append(past[0])
            past = past[1]
        return choices[::-1]

    def _advance(self, paths: dict[int, tuple[float, tuple]], word: str, weight: float) -> dict:
        moved: dict[int, tuple[float, tuple]] = {}
        for node, (score, past) in paths.items():
            for target, cost in self._steps(node, word).items():
                if target not in moved or score + weight * cost > moved[target][0]:
                    moved[target] = score + weight * cost, past
        return moved


class NetworkChooser(SentenceChooser):
    def __init__(self, network: WordNetwork, silent: Container[str]) -> None:
        """The `silent` words of the network may be passed unspoken."""
        self._network = network
        self._spoken = [None if word in silent else word for word in network.vocabulary]
        self._order, self._starts = group(network.source, len(network.node_word))
        self._onward, self._steps = cache(self._arcs_by_word), cache(self._steps_to)

    def _steps_to(self, node: int, word: str) -> dict[int, float]:
        """The nodes of `word` that can come next, each with its best log probability."""
        reached: dict[int, float] = {}
        passed: dict[int, float] = {}
        waiting = [(node, 0.0, 0)]
        while waiting:
            at, so_far, depth = waiting.pop()
            onward = self._onward(at)
            for target, cost in onward.get(word, ()):
                reached[target] = max(reached.get(target, -math.inf), so_far + cost)
            for target, cost in onward.get(None, ()):
                # The depth ends a loop of silence whose probability is above 1.
                if so_far + cost > passed.get(target, -math.inf) and depth <= len(passed):
                    passed[target] = so_far + cost
                    waiting.append((target, so_far + cost, depth + 1))
        return reached

    def _arcs_by_word(self, node: int) -> dict[str | None, list[tuple[int, float]]]:
        """NULL stands for the place before the network, and for the one after it."""
        network, onward = self._network, defaultdict(list)
        arcs = [(network.start, 0.0)]
        if node != NULL:
            own = self._order[self._starts[node] : self._starts[node + 1]]
            arcs = [
                *zip(
                    network.target[own].tolist(), network.log_probability[own].tolist(), strict=True
                )
            ]
        for target, cost in arcs:
            word = network.node_word[target]
            onward[None if word == NULL else self._spoken[word]].append((target, cost))
        if node == network.end:
            onward[_END].append((NULL, 0.0))
        return onward


class AutomatonChooser(SentenceChooser):
    def __init__(self, automaton: WordAutomaton) -> None:
        self._automaton, self._steps = automaton, self._steps_to

    def _steps_to(self, node: int, word: str) -> dict[int, float]:
        state = self._automaton.start if node == NULL else node
        if word == _END:
            return {NULL: float(self._automaton.states.end_score[state])}
        score, state, _ = self._automaton.step(state, self._automaton.numbers[word])
        return {state: score} if score > -math.inf else {}
