"""What may be said, as an automaton that a search walks beside a lexical tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asrkit.formats.arrays import are_indices, are_names, holds
from asrkit.formats.network_building import trim
from asrkit.formats.word_network import NULL, WordNetwork
from asrkit.graph.units import check_size
from asrkit.kernels.ngram import NgramStates
from asrkit.ragged import best_rows, group, run_starts, take_runs


@dataclass(frozen=True, eq=False)
class WordAutomaton:
    """An n-gram model; or with no back-off, a grammar, whose words may have several arcs."""

    vocabulary: tuple[str, ...]
    states: NgramStates
    start: int

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    def step(self, state: int, word: int) -> tuple[float, int, bool]:
        """In an n-gram model: the word's score, the next state, and whether it had to back off."""
        states, score, first_state = self.states, 0.0, state
        while state >= 0:
            first, end = states.first_arc[state : state + 2]
            arc = first + states.word[first:end].searchsorted(word)
            if arc < end and states.word[arc] == word:
                return (
                    score + states.score.item(arc),
                    states.next_state.item(arc),
                    state != first_state,
                )
            score, state = (
                score + states.backoff_score.item(state),
                states.backoff_state.item(state),
            )
        return -np.inf, 0, True

    def scores(self, words: Sequence[str]) -> np.ndarray:
        """Of each word and of the end. Silences get 0, and so does all that `step` cannot find."""
        state, scores = self.start, []
        for word in words:
            score, onward, _ = self.step(state, self.numbers.get(word, -1))
            scores.append(score)
            state = onward if score > -np.inf else state
        return np.nan_to_num([*scores, self.states.end_score[state]], neginf=0)


def automaton_is_sound(automaton: WordAutomaton) -> bool:
    """For one from a file, since kernels check no bounds."""
    first_arc, word, score, next_state, backoff_state, backoff_score, end_score = automaton.states
    count, arcs = len(first_arc) - 1, word.shape[:1]
    return (
        are_names(automaton.vocabulary)
        and are_indices([automaton.start], count)
        and holds(first_arc, np.int32, (None,), 0, len(word))
        and (first_arc[0], first_arc[-1], (np.diff(first_arc) < 0).any()) == (0, len(word), False)
        and holds(word, np.int32, arcs, 0, len(automaton.vocabulary) - 1)
        and holds(score, np.float32, arcs, -np.inf)
        and holds(next_state, np.int32, arcs, 0, count - 1)
        and holds(backoff_state, np.int32, (count,), -1)
        and bool((backoff_state < np.arange(count)).all())
        and all(holds(each, np.float32, (count,), -np.inf) for each in (backoff_score, end_score))
    )


def listed_automaton(
    vocabulary: Sequence[str], arcs: Sequence[np.ndarray], end_score: np.ndarray, start: int
) -> WordAutomaton:
    """`arcs` has four columns: state, word, next state and score. Of equal arcs the best stays."""
    kept = best_rows(arcs[:3], arcs[3])
    state, word, next_state, score = (column[kept] for column in arcs)
    count = len(end_score)
    states = NgramStates(
        run_starts(np.bincount(state, minlength=count)).astype(np.int32),
        word.astype(np.int32),
        score.astype(np.float32),
        next_state.astype(np.int32),
        np.full(count, -1, np.int32),
        np.zeros(count, np.float32),
        end_score.astype(np.float32),
    )
    return WordAutomaton(tuple(vocabulary), states, start)


def network_automaton(network: WordNetwork) -> WordAutomaton:
    """The same sentences with the same scores, and no null nodes."""
    before = len(network.node_word)  # a node that leads to the start
    node_word = np.append(network.node_word, NULL)
    order, first = group(np.append(network.source, before), before + 1)
    target = np.append(network.target, network.start)[order]
    weight = np.append(network.log_probability, 0.0)[order]

    # Words that can only go on to one null node, as in a loop, share its state.
    onward, sole = np.arange(before + 1), np.flatnonzero(np.diff(first) == 1)
    arc = first[sole]
    passing = (node_word[target[arc]] == NULL) & (weight[arc] == 0) & (sole != network.end)
    onward[sole[passing]] = target[arc[passing]]
    while (onward != onward[onward]).any():
        onward = onward[onward]
    node = np.unique(onward[np.append(np.flatnonzero(node_word != NULL), before)])
    state_of = np.searchsorted(node, onward)

    state, score = np.arange(len(node)), np.zeros(len(node))
    end_score, found, count = np.full(len(node), -np.inf), [], 0
    while len(state):
        np.maximum.at(end_score, state[node == network.end], score[node == network.end])
        check_size(count := count + int(np.diff(first)[node].sum()))
        row, arc = take_runs(first, node)
        state, node, score = state[row], target[arc], score[row] + weight[arc]
        said = node_word[node] != NULL
        found.append((state[said], node_word[node[said]], state_of[node[said]], score[said]))
        rest = np.flatnonzero(~said)
        rest = rest[best_rows([state[rest], node[rest]], score[rest])]
        state, node, score = state[rest], node[rest], score[rest]
    arcs = [np.concatenate(column) for column in zip(*found, strict=True)]
    return listed_automaton(network.vocabulary, arcs, end_score, int(state_of[before]))


def automaton_network(automaton: WordAutomaton) -> WordNetwork:
    """For HTK: a null node for each state, with back-off as an arc that any word may take."""
    states, count = automaton.states, len(automaton.states.end_score)
    keys, node = np.unique(states.word.astype(np.int64) * count + states.next_state, False, True)
    word, after = np.divmod(keys, count)
    every, end = np.arange(count), count + len(keys)
    parts = (
        (every.repeat(np.diff(states.first_arc)), count + node, states.score),
        (count + np.arange(len(keys)), after, np.zeros(len(keys))),
        (every, states.backoff_state, states.backoff_score),
        (every, np.full(count, end), states.end_score),
    )
    source, target, score = map(np.concatenate, zip(*parts, strict=True))
    usable = np.isfinite(score) & (target >= 0)
    node_word = np.concatenate([np.full(count, NULL), word, [NULL]])
    arcs = source[usable], target[usable], score[usable]
    network = trim(WordNetwork(automaton.vocabulary, node_word, *arcs, automaton.start, end))
    assert network is not None
    return network


def by_rank(automaton: WordAutomaton, ranks: dict[str, list[int]]) -> NgramStates:
    """The automaton with an arc for each pronunciation of a word, and its rank for the word."""
    states, own = automaton.states, [ranks.get(word, ()) for word in automaton.vocabulary]
    starts = run_starts([*map(len, own)])
    arc, member = take_runs(starts, states.word)
    rank = np.array([rank for each in own for rank in each], np.int32)[member]
    del member
    first_arc = run_starts(np.diff(starts)[states.word])[states.first_arc]
    key = np.arange(len(first_arc) - 1).repeat(np.diff(first_arc)) << 32 | rank
    order = np.argsort(key, kind="stable")
    del key
    arc = arc[order]
    return states._replace(
        first_arc=first_arc.astype(np.int32),
        word=rank[order],
        score=states.score[arc],
        next_state=states.next_state[arc],
    )
