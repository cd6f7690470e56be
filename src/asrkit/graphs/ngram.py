"""Estimating a bigram, and turning a back-off n-gram model into a word network."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.arpa import LOG10_ZERO, NgramModel, Ngrams
from asrkit.formats.network_building import make_network, trim
from asrkit.formats.word_network import WordNetwork

SENTENCE_STARTS = ("<s>", "<S>", "!ENTER")
SENTENCE_ENDS = ("</s>", "</S>", "!EXIT")
UNKNOWN_WORDS = ("<unk>", "<UNK>", "!!UNK")

_NO_NODE = -1
_START, _END, _BACKOFF = range(3)
_Arcs = tuple[np.ndarray, np.ndarray, np.ndarray]  # source, target, log10 weight


def estimate_bigram(sentences: Iterable[Sequence[str]], vocabulary: Sequence[str]) -> NgramModel:
    """Interpolated Kneser-Ney over `vocabulary` and any other word that the sentences hold."""
    words, pairs, counts = counted_pairs(sentences, vocabulary)
    size = len(words)
    history, word = pairs.T
    # Ney's estimate n1 / (n1 + 2 n2), smoothed so that it lies strictly between 0 and 1.
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    discount = (once + 1) / (once + 2 * twice + 2)
    contexts = np.bincount(word, minlength=size) + 1.0
    unigram = contexts / contexts[1:].sum()
    totals, followers = np.bincount(history, counts, size), np.bincount(history, minlength=size)
    backoff = np.where(followers, discount * followers / np.maximum(totals, 1), 1.0)
    bigram = (counts - discount) / totals[history] + backoff[history] * unigram[word]
    log_unigram = np.append(LOG10_ZERO, np.log10(unigram[1:]))
    unigrams = Ngrams(np.arange(size)[:, None], log_unigram, np.log10(backoff))
    return NgramModel(words, (unigrams, Ngrams(pairs, np.log10(bigram), np.zeros(len(pairs)))))


def counted_pairs(
    sentences: Iterable[Sequence[str]], vocabulary: Sequence[str]
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """All the words, after <s> and </s>; the pairs of their numbers; and the pairs' counts."""
    ids = {word: index for index, word in enumerate(dict.fromkeys(["<s>", "</s>", *vocabulary]))}
    text = []
    for sentence in sentences:
        text += [0, *(i for word in sentence if (i := ids.setdefault(word, len(ids))) > 1), 1]
    return tuple(ids), *count_bigrams(np.array(text, np.int64), len(ids), end=1)


def count_bigrams(text: np.ndarray, size: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs (n, 2) in a run of word numbers, none after `end`, and their counts."""
    keys, counts = np.unique((text[:-1] * size + text[1:])[text[:-1] != end], return_counts=True)
    return np.column_stack(np.divmod(keys, size)), counts


def ngram_network(
    model: NgramModel, vocabulary: Collection[str], marks: tuple[str, str] | None = None
) -> WordNetwork:
    """The back-off graph of the model over the words of `vocabulary`.

    Those that the model lacks share the unigram probability of its <unk>, and are left out if it
    has none. `marks` spells the sentence start and end, if they are not the usual ones.
    """
    ids = {word: index for index, word in enumerate(model.vocabulary)}
    start = _mark(ids, marks[:1] if marks else SENTENCE_STARTS)
    end = _mark(ids, marks[1:] if marks else SENTENCE_ENDS)
    wanted = set(vocabulary) - {model.vocabulary[start], model.vocabulary[end]}
    graph = _BackoffGraph(model, sorted(ids[word] for word in wanted & ids.keys()), start, end)
    unknown = next((ids[word] for word in UNKNOWN_WORDS if word in ids), None)
    if unknown is not None and (
        missing := sorted(wanted - ids.keys() - set(SENTENCE_STARTS + SENTENCE_ENDS))
    ):
        graph.add_unknown_words(missing, unknown)
    network = graph.network()
    if network is None or not network.vocabulary:
        raise InputError(
            "the language model allows no sentence of the known words; see that it spells them as"
            " the lexicon does, in the same case"
        )
    return network


def _mark(ids: dict[str, int], spellings: Sequence[str]) -> int:
    for spelling in spellings:
        if spelling in ids:
            return ids[spelling]
    raise InputError(f"the language model has no {spellings[0]}; make it with sentence marks")


class _BackoffGraph:
    """A word node for each word, and for each pair of words that is the history of a trigram."""

    def __init__(self, model: NgramModel, kept: list[int], start: int, end: int) -> None:
        self._model = model
        self._size = size = len(model.vocabulary)
        self._words: list[str | None] = [None] * 3
        self._arcs: list[_Arcs] = []
        # By word: the node that says it with no longer history, and the node its bigrams leave.
        self._entry = np.full(size, _NO_NODE)
        self._entry[kept] = self._add_nodes([model.vocabulary[word] for word in kept])
        self._exit = self._entry.copy()
        self._entry[end], self._exit[start] = _END, _START
        unigrams = model.orders[0]
        bigrams, trigrams = self._usable(2), self._usable(3)
        histories = np.unique(self._keys(trigrams.words[:, :2]))
        self._add_bigrams_and_trigrams(
            self._with_histories(bigrams, histories), trigrams, histories
        )
        self._add_arcs(_BACKOFF, self._entry, unigrams.log10_probability)
        self._add_arcs(self._exit, _BACKOFF, unigrams.log10_backoff * (len(model.orders) > 1))

    def add_unknown_words(self, words: list[str], unknown: int) -> None:
        nodes = self._add_nodes(words)
        probability = self._model.orders[0].log10_probability[unknown]
        self._add_arcs(_BACKOFF, nodes, probability - math.log10(len(words)))
        self._add_arcs(nodes, _BACKOFF, 0.0)

    def network(self) -> WordNetwork | None:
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
        backoff = bigrams.log10_backoff * (len(self._model.orders) > 2)
        self._add_arcs(node[is_history], self._exit[last_words], backoff[is_history])
        # A pair that starts no trigram always backs off, so it pays for that on the way in.
        toll = np.where(is_history | (node == _END), 0.0, backoff)
        self._add_arcs(self._exit[first], node, bigrams.log10_probability + toll)
        history, _ = _look_up(keys, self._keys(trigrams.words[:, :2]))
        pair, listed = _look_up(keys, self._keys(trigrams.words[:, 1:]))
        target = np.where(listed, node[pair], self._entry[trigrams.words[:, 2]])
        self._add_arcs(node[history], target, trigrams.log10_probability + listed * toll[pair])

    def _keys(self, pairs: np.ndarray) -> np.ndarray:
        return pairs[:, 0] * self._size + pairs[:, 1]

    def _add_nodes(self, words: Sequence[str | None]) -> np.ndarray:
        self._words += words
        return np.arange(len(self._words) - len(words), len(self._words))

    def _add_arcs(
        self, source: np.ndarray | int, target: np.ndarray | int, weight: np.ndarray | float
    ) -> None:
        tails, heads, weights = np.broadcast_arrays(source, target, weight)
        keep = (tails != _NO_NODE) & (heads != _NO_NODE) & (weights > LOG10_ZERO)
        self._arcs.append((tails[keep], heads[keep], weights[keep]))


def _look_up(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each wanted key, and whether it is really there."""
    order = np.argsort(keys)
    places = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return places, keys[places] == wanted
