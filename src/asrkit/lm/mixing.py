"""Scoring text, and mixing two estimated n-gram models of the same words into one."""

import numpy as np

from asrkit.formats.arpa import NgramModel, Ngrams, as_log10, row_keys
from asrkit.kernels.ngram import score_text
from asrkit.lm.kneser_ney import END, START
from asrkit.lm.states import ngram_states

# Neither model is ever dropped: a small dev set can make one look useless.
_WEIGHTS = np.arange(5, 96) / 100
_NOTHING_LEFT = 1e-6  # of a history's probability, given the rounding of float32


class Probabilities:
    """Those of a model whose words are numbered as `numbered_text` numbers them."""

    def __init__(self, model: NgramModel) -> None:
        self.model = model
        self._states, self._start = ngram_states(model, model.vocabulary[END + 1 :])

    def of_text(self, text: np.ndarray) -> np.ndarray:
        """For each word and each </s> of a numbered text."""
        return np.exp(self._scores(text[text != START], self._start), dtype=np.float64)

    def of_ngrams(self, ngrams: np.ndarray) -> np.ndarray:
        """For the last word of each row, after the others."""
        scores = np.full(len(ngrams), -np.inf)
        opens = ngrams[:, 0] == START
        for rows, state, first in (~opens, 0, 0), (opens, self._start, 1):
            if first < ngrams.shape[1]:
                text = np.pad(ngrams[rows, first:], [(0, 0), (0, 1)], constant_values=END)
                scores[rows] = self._scores(text.ravel(), state).reshape(text.shape)[:, -2]
        return np.exp(scores)

    def _scores(self, text: np.ndarray, state: int) -> np.ndarray:
        scores = np.empty(len(text), np.float32)
        score_text(self._states, state, (text - (END + 1)).astype(np.int32), scores)
        return scores


def perplexity(probabilities: np.ndarray) -> float:
    return float(np.exp(-np.log(probabilities).mean()))


def best_weight(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the first model that makes a text likeliest, given its words' probabilities."""
    return float(min(_WEIGHTS, key=lambda share: perplexity(share * first + (1 - share) * second)))


def mixed(first: Probabilities, second: Probabilities, weight: float) -> NgramModel:
    """Each n-gram of either model gets its weighted mean, and histories sum to one again."""

    def mean(ngrams: np.ndarray) -> np.ndarray:
        return weight * first.of_ngrams(ngrams) + (1 - weight) * second.of_ngrams(ngrams)

    vocabulary = first.model.vocabulary
    orders: list[Ngrams] = []
    for pair in zip(first.model.orders, second.model.orders, strict=True):
        words = np.concatenate([ngrams.words for ngrams in pair])
        words = words[np.unique(row_keys(words, len(vocabulary)), return_index=True)[1]]
        probability = mean(words)
        if orders:
            count = len(orders[-1].words)
            keys = row_keys(np.concatenate([orders[-1].words, words[:, :-1]]), len(vocabulary))
            history = np.searchsorted(keys[:count], keys[count:])
            spare, unlisted = (
                1 - np.bincount(history, listed, count)
                for listed in (probability, mean(words[:, 1:]))
            )
            backoff = np.divide(
                spare, unlisted, out=np.zeros(count), where=unlisted > _NOTHING_LEFT
            )
            orders[-1].log10_backoff[:] = as_log10(backoff)
        orders.append(Ngrams(words, as_log10(probability), np.zeros(len(words))))
    return NgramModel(vocabulary, tuple(orders))
