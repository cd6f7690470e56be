"""From the lists of a back-off n-gram model to the automaton that searches walk."""

import math
from collections.abc import Sequence

import numpy as np

from asrkit.formats.arpa import LOG10_ZERO, NgramModel, Ngrams
from asrkit.kernels.ngram import NgramStates
from asrkit.lm.ngram import no_sentence, sentence_marks, unknown_word
from asrkit.ragged import distinct, run_starts


def ngram_states(model: NgramModel, words: Sequence[str]) -> tuple[NgramStates, int]:
    """The model's automaton over `words`, numbered in that order, and its start state.

    Words that the model lacks share the unigram probability of its <unk>. If it has none they
    score -inf, as does all that the file gives -99.
    """
    ids = {word: index for index, word in enumerate(model.vocabulary)}
    marks = sentence_marks(ids)
    end, start = len(words), len(words) + 1
    listed = np.array([ids.get(word, -1) for word in words], np.int64)
    number = np.full(len(ids), -1, np.int32)
    number[listed[listed >= 0]] = np.flatnonzero(listed >= 0)
    number[list(marks)] = start, end

    unigrams = np.full(len(words) + 2, -np.inf, np.float32)
    if (unknown := unknown_word(ids)) is not None and (missing := np.flatnonzero(listed < 0)).size:
        share = _natural(model.orders[0].log10_probability[[unknown]]) - math.log(len(missing))
        unigrams[missing] = share
    automaton = _Automaton(unigrams)
    automaton.add([_usable(ngrams, number, start, end) for ngrams in model.orders], end)
    states = automaton.without_marks(end)
    if not np.isfinite(states.score).any():
        raise no_sentence()
    return states, int(automaton.next_state[start])


def _natural(log10: np.ndarray) -> np.ndarray:
    return np.where(log10 > LOG10_ZERO, log10 * math.log(10), -np.inf).astype(np.float32)


_Order = tuple[np.ndarray, np.ndarray, np.ndarray]  # words, scores and back-off scores


def _usable(ngrams: Ngrams, number: np.ndarray, start: int, end: int) -> _Order:
    words = number[ngrams.words]
    keep = (words >= 0).all(axis=1)
    keep &= (words[:, 1:] != start).all(axis=1) & (words[:, :-1] != end).all(axis=1)
    return (
        words[keep],
        _natural(ngrams.log10_probability)[keep],
        _natural(ngrams.log10_backoff)[keep],
    )


class _Automaton:
    """It grows an order at a time. The sentence marks are words, and arcs are sorted by key."""

    def __init__(self, unigrams: np.ndarray) -> None:
        self.size = len(unigrams)
        self._unlisted = unigrams
        self.key = np.zeros(0, np.int64)  # state * size + word
        self.score = np.zeros(0, np.float32)
        self.next_state = np.zeros(0, np.int32)
        self.backoff_state = np.full(1, -1, np.int32)
        self.backoff_score = np.zeros(1, np.float32)

    def add(self, orders: list[_Order], end: int) -> None:
        # For each n-gram, the state of as many of its first words as have been added.
        prefixes = [np.zeros(len(words), np.int32) for words, _, _ in orders]
        for position in range(len(orders)):
            keys, *longer = (
                prefix * np.int64(self.size) + words[:, position]
                for prefix, (words, _, _) in zip(prefixes, orders, strict=True)
            )
            words, score, backoff = orders.pop(0)
            weighted = (backoff != 0) & (words[:, -1] != end) & bool(longer)
            histories = distinct(keys[weighted], *longer)
            first = len(self.backoff_state)
            prefixes = [first + np.searchsorted(histories, x).astype(np.int32) for x in longer]
            weights = np.zeros(len(histories), np.float32)
            weights[np.searchsorted(histories, keys[weighted])] = backoff[weighted]
            del words, backoff, longer
            self._add_order(keys, score, histories, weights)

    def _add_order(
        self, listed: np.ndarray, scores: np.ndarray, histories: np.ndarray, weights: np.ndarray
    ) -> None:
        """A history that pruning has taken from the list gets an arc with its backed-off score."""
        if len(self.key):
            keys = distinct(listed, histories)
            state = keys // self.size
            score, target = self._look_up(self.backoff_state[state], keys % self.size)
            score += self.backoff_score[state]
        else:
            keys, score, target = (
                np.arange(self.size),
                self._unlisted,
                np.zeros(self.size, np.int32),
            )
        score[np.searchsorted(keys, listed)] = scores
        entering = np.searchsorted(keys, histories)
        shorter = target[entering]
        target[entering] = len(self.backoff_state) + np.arange(len(histories))
        self.key = np.append(self.key, keys)
        self.score = np.append(self.score, score)
        self.next_state = np.append(self.next_state, target)
        self.backoff_state = np.append(self.backoff_state, shorter)
        self.backoff_score = np.append(self.backoff_score, weights)

    def _look_up(self, state: np.ndarray, word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `successor` gives, for many pairs at once."""
        key = state * np.int64(self.size) + word
        arc = np.searchsorted(self.key, key).clip(max=len(self.key) - 1)
        score, target = self.score[arc], self.next_state[arc]
        absent = self.key[arc] != key
        del key, arc
        if absent.any():
            state = state[absent]
            shorter, target[absent] = self._look_up(self.backoff_state[state], word[absent])
            score[absent] = self.backoff_score[state] + shorter
        return score, target

    def without_marks(self, end: int) -> NgramStates:
        count = len(self.backoff_state)
        end_score, _ = self._look_up(np.arange(count), np.full(count, end))
        word = (self.key % self.size).astype(np.int32)
        keep = word < end
        first_arc = run_starts(np.bincount(self.key[keep] // self.size, minlength=count))
        arcs = word[keep], self.score[keep], self.next_state[keep]
        return NgramStates(
            first_arc.astype(np.int32), *arcs, self.backoff_state, self.backoff_score, end_score
        )
