"""Estimating a bigram, and turning a back-off n-gram model into a word network."""

from collections.abc import Collection, Sequence

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.arpa import NgramModel
from asrkit.formats.word_network import WordNetwork
from asrkit.lm.backoff import BackoffGraph

SENTENCE_STARTS = ("<s>", "<S>", "!ENTER")
SENTENCE_ENDS = ("</s>", "</S>", "!EXIT")
UNKNOWN_WORDS = ("<unk>", "<UNK>", "!!UNK")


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
    if len(model.orders) > 3:
        raise InputError("a word network holds no more than trigrams; make a model of order 3")
    ids = {word: index for index, word in enumerate(model.vocabulary)}
    start, end = sentence_marks(ids, marks)
    wanted = set(vocabulary) - {model.vocabulary[start], model.vocabulary[end]}
    graph = BackoffGraph(model, sorted(ids[word] for word in wanted & ids.keys()), start, end)
    if (unknown := unknown_word(ids)) is not None and (
        missing := sorted(wanted - ids.keys() - set(SENTENCE_STARTS + SENTENCE_ENDS))
    ):
        graph.add_unknown_words(missing, unknown)
    network = graph.network()
    if network is None or not network.vocabulary:
        raise no_sentence()
    return network


def no_sentence() -> InputError:
    return InputError(
        "the language model allows no sentence of the known words; see that it spells them as"
        " the lexicon does, in the same case"
    )


def unknown_word(ids: dict[str, int]) -> int | None:
    return next((ids[word] for word in UNKNOWN_WORDS if word in ids), None)


def sentence_marks(ids: dict[str, int], marks: tuple[str, str] | None = None) -> tuple[int, int]:
    """The numbers of the sentence start and end, in their usual spellings or in `marks`."""
    starts, ends = (marks[:1], marks[1:]) if marks else (SENTENCE_STARTS, SENTENCE_ENDS)
    return _mark(ids, starts), _mark(ids, ends)


def _mark(ids: dict[str, int], spellings: Sequence[str]) -> int:
    for spelling in spellings:
        if spelling in ids:
            return ids[spelling]
    raise InputError(f"the language model has no {spellings[0]}; make it with sentence marks")
