"""Interpolated modified Kneser-Ney estimates of any order (Chen and Goodman, 1998)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from asrkit.formats.arpa import LOG10_ZERO, NgramModel, Ngrams

START, END = 0, 1  # the numbers of <s> and </s>
# For counts of 0, 1, 2 and more, where a text is too small or too regular to estimate them.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


class _Counts(NamedTuple):
    """The distinct n-grams of one order."""

    words: np.ndarray  # (n-grams, order)
    prefix: np.ndarray  # the index, in the order below, of all but the last word
    suffix: np.ndarray  # and of all but the first
    times: np.ndarray  # that it was seen


def estimate_ngram(
    sentences: Iterable[Sequence[str]], vocabulary: Sequence[str], order: int
) -> NgramModel:
    """A model over `vocabulary` and any other word that the sentences hold."""
    return kneser_ney(*numbered_text(sentences, vocabulary), order)


def numbered_text(
    sentences: Iterable[Sequence[str]], vocabulary: Sequence[str]
) -> tuple[tuple[str, ...], np.ndarray]:
    """All the words, after <s> and </s>; and the text as their numbers, with those marks."""
    ids = {word: index for index, word in enumerate(dict.fromkeys(["<s>", "</s>", *vocabulary]))}
    text = []
    for sentence in sentences:
        text += [
            START,
            *[i for word in sentence if (i := ids.setdefault(word, len(ids))) > END],
            END,
        ]
    return tuple(ids), np.array(text, np.int64)


def kneser_ney(words: tuple[str, ...], text: np.ndarray, order: int) -> NgramModel:
    """The model of a numbered text. Words that it lacks share what the unigrams give up."""
    levels = _count(text, len(words), order)
    orders: list[Ngrams] = []
    probability = np.array([1 / (len(words) - 1)])
    for level, longer in zip(levels, [*levels[1:], None], strict=True):
        count = level.times
        if longer:  # Below the top, an n-gram counts once for each word that comes before it.
            before = np.bincount(longer.suffix, minlength=len(count))
            count = np.where(level.words[:, 0] == START, count, before)
        discount = _discounts(count)[np.minimum(count, 3)]
        total, spare = (np.bincount(level.prefix, x, len(probability)) for x in (count, discount))
        backoff = np.divide(spare, total, out=np.ones(len(total)), where=total > 0)
        kept = (count - discount) / np.maximum(total, 1)[level.prefix]
        probability = kept + backoff[level.prefix] * probability[level.suffix]
        if orders:
            orders[-1].log10_backoff[:] = np.log10(backoff)
        orders.append(Ngrams(level.words, np.log10(probability), np.zeros(len(count))))
    orders[0].log10_probability[START] = LOG10_ZERO
    return NgramModel(words, tuple(orders))


def _count(text: np.ndarray, size: int, order: int) -> list[_Counts]:
    root = np.zeros(size, np.int64)
    unigrams = np.bincount(text[text != START], minlength=size)
    levels = [_Counts(np.arange(size)[:, None], root, root, unigrams)]
    ngram = text.copy()  # the index of the n-gram that starts at each place
    places = np.arange(len(text))
    for length in range(1, order):
        places = places[text[places + length - 1] != END]
        keys, index, count = np.unique(
            ngram[places] * size + text[places + length], return_inverse=True, return_counts=True
        )
        prefix, last = np.divmod(keys, size)
        suffix = np.empty(len(keys), np.int64)
        suffix[index] = ngram[places + 1]
        ngram[places] = index
        levels.append(
            _Counts(np.column_stack([levels[-1].words[prefix], last]), prefix, suffix, count)
        )
    return levels


def _discounts(counts: np.ndarray) -> np.ndarray:
    """D(k) = k - (k + 1) Y n(k + 1) / n(k), where n(k) n-grams have the count k."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if n.all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (discounts > 0).all():
            return np.append(0.0, discounts)
    return np.array(FALLBACK_DISCOUNTS)
