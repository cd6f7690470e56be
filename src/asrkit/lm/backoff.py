"""The graph of a back-off n-gram model, in which no path holds an n-gram that can never be."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.formats.arpa import LOG10_ZERO, NgramModel, Ngrams
from asrkit.formats.network_building import make_network, trim
from asrkit.formats.word_network import WordNetwork

_NO_NODE = _NO_WORD = -1
_START, _END, _BACKOFF = range(3)
_Arcs = tuple[np.ndarray, np.ndarray, np.ndarray]  # source, target, log10 weight


class _Fan(NamedTuple):
    """The arcs to the words that may follow a history, in blocks that each leave a null node.

    A back-off that must avoid some words enters the other blocks whole, so it takes few arcs.
    """

    word: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    block: np.ndarray  # the null node of each arc


class BackoffGraph:
    """A word node for each word, and for each pair of words that is the history of a trigram."""

    def __init__(self, model: NgramModel, kept: list[int], start: int, end: int) -> None:
        self._model = model = NgramModel(model.vocabulary, _with_true_zeros(model.orders))
        self._size = size = len(model.vocabulary)
        self._words: list[str | None] = [None] * 3
        self._arcs: list[_Arcs] = []
        # By word: the node that says it with no longer history, and the node its bigrams leave.
        self._entry = np.full(size, _NO_NODE)
        self._entry[kept] = self._add_nodes([model.vocabulary[word] for word in kept])
        self._exit = self._entry.copy()
        self._entry[end], self._exit[start] = _END, _START
        unigrams = model.orders[0]
        # The word, node and probability of each arc that leaves the back-off node.
        self._unigram_arcs = [(np.arange(size), self._entry, unigrams.log10_probability)]
        bigrams, trigrams = self._usable(2), self._usable(3)
        histories = np.unique(self._keys(trigrams.words[:, :2]))
        bigrams = self._with_histories(bigrams, histories)
        self._banned = _banned(bigrams, trigrams, end)
        self._banned_pairs: list[tuple[int, int, int, float]] = []  # words, node, back-off weight
        self._add_bigrams_and_trigrams(bigrams, trigrams, histories)
        self._add_arcs(_BACKOFF, self._entry, unigrams.log10_probability)
        free = self._exit.copy()
        free[[history[0] for history in self._banned if len(history) == 1]] = _NO_NODE
        self._add_arcs(free, _BACKOFF, unigrams.log10_backoff)

    def add_unknown_words(self, words: list[str], unknown: int) -> None:
        nodes = self._add_nodes(words)
        probability = self._model.orders[0].log10_probability[unknown]
        shares = np.full(len(words), probability - math.log10(len(words)))
        self._add_arcs(_BACKOFF, nodes, shares)
        self._add_arcs(nodes, _BACKOFF, 0.0)
        self._unigram_arcs.append((np.full(len(words), _NO_WORD), nodes, shares))

    def network(self) -> WordNetwork | None:
        if self._banned:
            self._add_back_offs_that_avoid_words()
        source, target, weight = map(np.concatenate, zip(*self._arcs, strict=True))
        return trim(make_network(self._words, source, target, weight * math.log(10), _START, _END))

    def _usable(self, order: int) -> Ngrams:
        if order > len(self._model.orders):
            return Ngrams(np.zeros((0, order), np.int64), np.zeros(0), np.zeros(0))
        ngrams = self._model.orders[order - 1]
        keep = (self._exit[ngrams.words[:, :-1]] != _NO_NODE).all(axis=1)
        keep &= (self._entry[ngrams.words[:, 1:]] != _NO_NODE).all(axis=1)
        return Ngrams(*(column[keep] for column in ngrams))

    def _with_histories(self, bigrams: Ngrams, histories: np.ndarray) -> Ngrams:
        """Pruning can leave a trigram whose first two words are no bigram; add that bigram."""
        first, second = np.divmod(np.setdiff1d(histories, self._keys(bigrams.words)), self._size)
        unigrams = self._model.orders[0]
        probability = unigrams.log10_backoff[first] + unigrams.log10_probability[second]
        added = (np.column_stack([first, second]), probability, np.zeros(len(first)))
        return Ngrams(*map(np.concatenate, zip(bigrams, added, strict=True)))

    def _add_bigrams_and_trigrams(
        self, bigrams: Ngrams, trigrams: Ngrams, histories: np.ndarray
    ) -> None:
        keys, (first, second) = self._keys(bigrams.words), bigrams.words.T
        is_history = np.isin(keys, histories)
        last_words = second[is_history]
        # Pairs back off to a null node that holds the bigrams of their last word.
        shared = np.unique(last_words)
        self._exit[shared] = self._add_nodes([None] * len(shared))
        self._add_arcs(self._entry[shared], self._exit[shared], 0.0)
        node = self._entry[second]
        node[is_history] = self._add_nodes([self._model.vocabulary[x] for x in last_words.tolist()])
        backoff = bigrams.log10_backoff
        bans = np.isin(keys, [h[0] * self._size + h[1] for h in self._banned if len(h) == 2])
        self._banned_pairs += zip(
            *(x[bans].tolist() for x in (first, second, node, backoff)), strict=True
        )
        free = is_history & ~bans
        self._add_arcs(node[free], self._exit[second[free]], backoff[free])
        # A pair that starts no trigram always backs off, so it pays for that on the way in.
        toll = np.where(is_history | (node == _END), 0.0, backoff)
        self._bigram_arcs = first, second, node, bigrams.log10_probability + toll
        self._add_arcs(self._exit[first], node, bigrams.log10_probability + toll)
        history, _ = _look_up(keys, self._keys(trigrams.words[:, :2]))
        pair, listed = _look_up(keys, self._keys(trigrams.words[:, 1:]))
        target = np.where(listed, node[pair], self._entry[trigrams.words[:, 2]])
        weight = trigrams.log10_probability + np.where(listed, toll[pair], 0.0)
        self._add_arcs(node[history], target, weight)

    def _add_back_offs_that_avoid_words(self) -> None:
        unigrams = self._fan(*map(np.concatenate, zip(*self._unigram_arcs, strict=True)))
        backoff = self._model.orders[0].log10_backoff
        for history, words in self._banned.items():
            if len(history) == 1:
                self._enter(self._exit[history[0]], unigrams, backoff[history[0]], words)
        history_word, *arcs = self._bigram_arcs
        bigrams: dict[int, _Fan] = {}
        for first, last, node, weight in self._banned_pairs:
            if last not in bigrams:
                rows = history_word == last
                bigrams[last] = self._fan(*(column[rows] for column in arcs))
            words = self._banned[first, last]
            self._enter(node, bigrams[last], weight, words)
            words = words | self._banned.get((last,), set())
            self._enter(node, unigrams, weight + backoff[last], words)

    def _fan(self, word: np.ndarray, target: np.ndarray, weight: np.ndarray) -> _Fan:
        word, target, weight = (column[target != _NO_NODE] for column in (word, target, weight))
        side = math.isqrt(len(word)) + 1
        block = self._add_nodes([None] * side)[np.arange(len(word)) // side]
        self._add_arcs(block, target, weight)
        return _Fan(word, target, weight, block)

    def _enter(self, source: int, fan: _Fan, weight: float, avoided: Collection[int]) -> None:
        if weight == -math.inf:
            return
        banned = np.isin(fan.word, list(avoided))
        broken = np.isin(fan.block, fan.block[banned])
        self._add_arcs(source, np.unique(fan.block[~broken]), weight)
        self._add_arcs(source, fan.target[broken & ~banned], weight + fan.weight[broken & ~banned])

    def _keys(self, pairs: np.ndarray) -> np.ndarray:
        return pairs[:, 0] * self._size + pairs[:, 1]

    def _add_nodes(self, words: Sequence[str | None]) -> np.ndarray:
        self._words += words
        return np.arange(len(self._words) - len(words), len(self._words))

    def _add_arcs(
        self, source: np.ndarray | int, target: np.ndarray | int, weight: np.ndarray | float
    ) -> None:
        tails, heads, weights = np.broadcast_arrays(source, target, weight)
        keep = (tails != _NO_NODE) & (heads != _NO_NODE) & np.isfinite(weights)
        self._arcs.append((tails[keep], heads[keep], weights[keep]))


def _with_true_zeros(orders: Sequence[Ngrams]) -> tuple[Ngrams, ...]:
    """No weight can then lift "never". The highest order has nothing to back off from."""
    exact = [
        Ngrams(words, *(np.where(logs > LOG10_ZERO, logs, -np.inf) for logs in columns))
        for words, *columns in orders
    ]
    return (*exact[:-1], exact[-1]._replace(log10_backoff=np.zeros(len(exact[-1].words))))


def _banned(bigrams: Ngrams, trigrams: Ngrams, end: int) -> dict[tuple[int, ...], set[int]]:
    """For each history, the words that backing off from it must not reach."""
    banned: dict[tuple[int, ...], set[int]] = defaultdict(set)
    for first, second, third in trigrams.words[np.isinf(trigrams.log10_probability)].tolist():
        banned[first, second].add(third)
        banned[(first,)].add(second)  # or the pair could be said without entering its node
    closed = np.isinf(bigrams.log10_backoff) & (bigrams.words[:, 1] != end)
    for first, second in bigrams.words[np.isinf(bigrams.log10_probability) | closed].tolist():
        banned[(first,)].add(second)
    return dict(banned)


def _look_up(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each wanted key, and whether it is really there."""
    order = np.argsort(keys)
    places = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return places, keys[places] == wanted
