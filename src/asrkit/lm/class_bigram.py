"""A bigram for a small vocabulary, smoothed towards classes of words that it finds itself.

A pair that was never seen is then likely if its words are like those of pairs that were: a letter
after a letter, a year after a month. A word may belong to several classes.
"""

import numpy as np

from asrkit.formats.arpa import LOG10_ZERO, NgramModel, Ngrams
from asrkit.lm.kneser_ney import END
from asrkit.lm.ngram import count_bigrams

MOST_WORDS = 300  # every pair is an arc of the search graph
DISCOUNT = 0.9  # times the root of a count, which is about its standard error
CLASSES = (2, 3, 4, 5, 6, 8)  # the average of several is steadier than any one
_ROUNDS, _PRIOR = 60, 0.1


def class_bigram(words: tuple[str, ...], text: np.ndarray) -> NgramModel:
    """The model of a numbered text. It lists every pair, and never backs off."""
    pairs, seen = count_bigrams(text, len(words), END)
    counts = np.zeros((len(words), len(words)))
    counts[*pairs.T] = seen
    counts = counts[:, END:]  # nothing leads to the start
    roots, totals = np.sqrt(counts), counts.sum(axis=1, keepdims=True)
    by_class = np.mean([_through_classes(roots, classes) for classes in CLASSES], axis=0)
    kept = (counts - DISCOUNT * roots) / np.maximum(totals, 1)
    bigram = kept + (1 - kept.sum(axis=1, keepdims=True)) * by_class
    unigram = np.append(LOG10_ZERO, np.log10(by_class.mean(axis=0)))
    every = np.indices(bigram.shape).reshape(2, -1).T
    every = every[every[:, 0] != END]
    return NgramModel(
        words,
        (
            Ngrams(np.arange(len(words))[:, None], unigram, np.full(len(words), LOG10_ZERO)),
            Ngrams(every + np.array([0, END]), np.log10(bigram[*every.T]), np.zeros(len(every))),
        ),
    )


def _through_classes(counts: np.ndarray, classes: int) -> np.ndarray:
    """P(word | history) as the sum of P(class | history) P(word | class), fitted by EM."""
    start = np.random.RandomState(classes)  # its numbers are the same in every version of numpy
    into = _as_shares(1 + start.random_sample((len(counts), classes)))
    out_of = _as_shares(1 + start.random_sample((classes, counts.shape[1])))
    for _ in range(_ROUNDS):
        ratio = counts / (into @ out_of)
        into, out_of = (
            _as_shares(into * (ratio @ out_of.T) + _PRIOR),
            _as_shares(out_of * (into.T @ ratio) + _PRIOR),
        )
    return into @ out_of


def _as_shares(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)
