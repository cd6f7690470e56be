"""The two bigram estimates of the HTK Book: absolute discounting with back-off, and a matrix."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.formats.arpa import NgramModel, Ngrams, as_log10
from asrkit.formats.htk.bigram_matrix import BigramMatrix, check_matrix_size
from asrkit.formats.network_building import make_network, trim
from asrkit.formats.word_network import WordNetwork
from asrkit.lm.ngram import count_bigrams


class BigramCounts(NamedTuple):
    words: tuple[str, ...]  # The sentence start comes first, and the sentence end last.
    unigrams: np.ndarray  # (words,)
    pairs: np.ndarray  # (pairs, 2)
    counts: np.ndarray  # (pairs,)


def count_words(sentences: Iterable[Sequence[str]], words: Sequence[str]) -> BigramCounts:
    """Sentences hold their own start and end. Pairs with a word outside `words` are left out."""
    ids, size = {word: index for index, word in enumerate(words)}, len(words)
    text = np.array([ids.get(word, size) for sentence in sentences for word in sentence], np.int64)
    pairs, counts = count_bigrams(text, size + 1, end=size - 1)
    known = (pairs < size).all(axis=1) & (pairs[:, 1] > 0)
    unigrams = np.bincount(text, minlength=size)[:size]
    return BigramCounts(tuple(words), unigrams, pairs[known], counts[known])


def discounted_bigram(
    counted: BigramCounts, *, threshold: int, floor: float, discount: float
) -> NgramModel:
    """Pairs seen `threshold` times or fewer back off. Each word counts at least `floor` times."""
    size = len(counted.words)
    unigram = np.append(0.0, np.maximum(counted.unigrams[1:], floor))
    unigram /= unigram.sum() or 1
    kept = counted.counts > threshold
    history, word = counted.pairs[kept].T
    bigram = (counted.counts[kept] - discount) / counted.unigrams[history]
    spare, unseen = (1 - np.bincount(history, x, size) for x in (bigram, unigram[word]))
    backoff = np.divide(spare, unseen, out=np.zeros(size), where=unseen > 1e-12)
    unigrams = Ngrams(np.arange(size)[:, None], as_log10(unigram), as_log10(backoff))
    bigrams = Ngrams(counted.pairs[kept], as_log10(bigram), np.zeros(len(bigram)))
    return NgramModel(counted.words, (unigrams, bigrams))


def bigram_matrix(counted: BigramCounts, floor: float) -> BigramMatrix:
    """Relative frequencies, raised to `floor`; a word with no followers has even ones."""
    size = len(counted.words)
    check_matrix_size(size)
    probability = np.zeros((size, size))
    probability[counted.pairs[:, 0], counted.pairs[:, 1]] = counted.counts
    for row in probability[:, 1:]:
        low = row <= floor * row.sum()
        if low.all():
            row[:] = 1 / len(row)
        else:
            row *= (1 - floor * low.sum()) / row[~low].sum()
            row[low] = floor
    return BigramMatrix(counted.words, probability)


def matrix_network(matrix: BigramMatrix) -> WordNetwork | None:
    """A node for each word, the start and end among them; None if no path joins those."""
    end = len(matrix.words) - 1
    allowed = matrix.probability > 0
    allowed[end] = allowed[:, 0] = allowed[0, end] = False
    source, target = np.nonzero(allowed)
    weights = np.log(matrix.probability[source, target])
    return trim(make_network(matrix.words, source, target, weights, 0, end))
