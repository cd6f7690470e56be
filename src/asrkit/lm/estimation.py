"""The language model of a training run: of the transcripts, mixed with any other text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from asrkit.formats.arpa import NgramModel
from asrkit.lm.class_bigram import MOST_WORDS, class_bigram
from asrkit.lm.kneser_ney import END, START, kneser_ney, numbered_text
from asrkit.lm.mixing import Probabilities, best_weight, mixed, perplexity

UNKNOWN = "<unk>"
# A sentence of this many words that is both in dev and in the other text is a copy, not chance.
COPIED_WORDS = 6

Sentences = Iterable[Sequence[str]]


class Estimator:
    """Makes models of one order over one vocabulary, outside which words count as <unk>."""

    def __init__(self, vocabulary: Sequence[str], order: int) -> None:
        self._order, self._by_class = order, order == 2 and len(vocabulary) <= MOST_WORDS
        # A class bigram lists every pair, so it has no use for <unk>.
        self._unknown = [] if self._by_class else [UNKNOWN]
        self._words, _ = numbered_text([], [*vocabulary, *self._unknown])

    def _numbered(self, sentences: Sentences) -> np.ndarray:
        words, text = numbered_text(sentences, self._words)
        known = text < len(self._words)
        return text[known] if self._by_class else np.where(known, text, words.index(UNKNOWN))

    def _model(self, text: np.ndarray) -> NgramModel:
        if self._by_class:
            return class_bigram(self._words, text)
        return kneser_ney(self._words, text, self._order)

    def estimate(
        self, transcripts: Sentences, dev: Sequence[Sequence[str]], text: Sentences, refit: bool
    ) -> tuple[NgramModel, dict[str, Any]]:
        """The model, and a record of its mixing weight and its perplexities on `dev`.

        With `refit`, the dev sentences join the transcripts once all has been measured.
        """
        copies = {tuple(sentence) for sentence in dev if len(sentence) >= COPIED_WORDS}
        own, held = self._numbered(transcripts), self._numbered(dev)
        other = self._numbered(each for each in text if each and tuple(each) not in copies)
        # Words that only dev holds would not be in the vocabulary of a real test.
        seen = np.bincount(np.append(own, other), minlength=len(self._words)) > 0
        seen[END] = True
        seen[[*map(self._words.index, self._unknown)]] = False
        scored = seen[held[held != START]]
        sources = {"transcripts": own} | ({"text": other} if len(other) else {})
        models = {name: Probabilities(self._model(each)) for name, each in sources.items()}
        on_dev = {name: each.of_text(held)[scored] for name, each in models.items()}
        weight = best_weight(on_dev["transcripts"], on_dev["text"]) if len(other) else 1.0
        if refit:
            models["transcripts"] = Probabilities(self._model(np.append(own, held)))
        model = models["transcripts"].model
        if len(other):
            model = mixed(models["transcripts"], models["text"], weight)
            on_dev["mixed"] = weight * on_dev["transcripts"] + (1 - weight) * on_dev["text"]
        return model, {
            "ngrams": [len(ngrams.words) for ngrams in model.orders],
            "words": {name: int(np.sum(x > END)) for name, x in (sources | {"dev": held}).items()},
            "unseen_dev_words": int(np.sum(~scored)),
            "transcript_weight": weight,
            "dev_perplexity": {name: round(perplexity(each), 2) for name, each in on_dev.items()},
        }
