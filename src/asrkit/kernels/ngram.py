"""A back-off n-gram model as an automaton in flat arrays, and the scoring of words with it."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel


class NgramStates(NamedTuple):
    """A state for each history that the model tells apart. Scores are natural logs, perhaps -inf.

    State 0 is the empty history. It has an arc for every word, whose index is the word's number.
    """

    first_arc: np.ndarray  # int32 (states + 1,)
    word: np.ndarray  # int32 (arcs,), ascending within a state
    score: np.ndarray  # float32 (arcs,)
    next_state: np.ndarray  # int32 (arcs,)
    backoff_state: np.ndarray  # int32 (states,): a lower number, and -1 for state 0
    backoff_score: np.ndarray  # float32 (states,)
    end_score: np.ndarray  # float32 (states,): log P(</s> | state), already backed off


@inlined
def successor(states: NgramStates, state: int, word: int) -> tuple[np.float32, np.int32]:
    """log P(word | state), and the state after the word."""
    score = np.float32(0.0)
    while state > 0:
        arc, count = states.first_arc[state], states.first_arc[state + 1] - states.first_arc[state]
        while count > 1:
            half = count >> 1
            arc += half if states.word[arc + half] <= word else 0
            count -= half
        if count and states.word[arc] == word:
            return score + states.score[arc], states.next_state[arc]
        score += states.backoff_score[state]
        state = states.backoff_state[state]
    return score + states.score[word], states.next_state[word]


@kernel
def score_text(states: NgramStates, start: int, text: np.ndarray, scores: np.ndarray) -> None:
    """Score each word of `text`, in which -1 ends a sentence and is scored as </s>."""
    state = start
    for position in range(len(text)):
        if text[position] < 0:
            scores[position], state = states.end_score[state], start
        else:
            scores[position], state = successor(states, state, text[position])
