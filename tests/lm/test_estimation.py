import random
from itertools import product
from pathlib import Path

import arpa as independent_reader
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_helpers import in_scratch_folder

from asrkit.formats.arpa import write_arpa
from asrkit.lm.estimation import Estimator
from asrkit.lm.kneser_ney import estimate_ngram

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)

texts = st.lists(st.lists(st.sampled_from("abc"), max_size=5), max_size=8)


def oracle(model):
    write_arpa(Path("lm"), model)
    return independent_reader.loadf("lm")[0]


def assert_sums_to_one(model):
    reference, words = oracle(model), model.vocabulary[2:]
    for length in range(len(model.orders)):
        for history in product(["<s>", *"abc"], repeat=length):
            total = sum(10 ** reference.log_p_raw((*history, word)) for word in (*words, "</s>"))
            assert total == pytest.approx(1, abs=1e-4)


def babble(seed, weights, count, words="abcd"):
    draw = random.Random(seed)
    return [draw.choices(words, weights, k=draw.randint(1, 5)) for _ in range(count)]


@settings(max_examples=40)
@given(texts, st.integers(1, 5))
def test_any_order_sums_to_one_on_tiny_texts(text, order):
    assert_sums_to_one(estimate_ngram(text, "abcd", order))


def test_a_bigram_by_hand():
    # Counts of 1 give up 0.5, and counts of 2 give up 1. So P(a) = 0.5 / 2 + 0.5 / 3.
    reference = oracle(estimate_ngram([["a"], ["a"]], ["a", "b"], 2))
    assert reference.p("<s> a") == pytest.approx(1 / 2 + 1 / 2 * 5 / 12, abs=1e-5)


def test_three_discounts_by_hand():
    # With </s>, n1 to n4 are 4, 2, 1 and 1. So Y = 1/2, and the discounts are 1/2, 5/4 and 1.
    model = estimate_ngram(["abcddeefffgggg"], "", 1)
    counts, discounts = np.array([1, 1, 1, 1, 2, 2, 3, 4]), np.repeat([0.5, 1.25, 1], [4, 2, 2])
    expected = (counts - discounts + discounts.mean()) / counts.sum()
    assert 10 ** model.orders[0].log10_probability[1:] == pytest.approx(expected)


@settings(max_examples=25)
@given(texts, texts, st.integers(2, 3))
def test_a_mixture_sums_to_one(transcripts, text, order):
    model, _ = Estimator("abd", order).estimate(transcripts, [["a", "b"]], text, refit=False)
    if order == 2:  # which has no <unk> for c
        reference = oracle(model)
        for history in ("<s>", *"abd"):
            total = sum(reference.p((history, word)) for word in (*"abd", "</s>"))
            assert total == pytest.approx(1, abs=1e-4)
    else:
        assert_sums_to_one(model)


def test_listed_ngrams_get_the_weighted_mean_and_the_weight_follows_dev():
    transcripts, text = babble(0, [9, 9, 1, 1], 300), babble(1, [1, 1, 9, 9], 300)
    estimator, weights = Estimator("abcd", 3), []
    for like in [1, 1, 9, 9], [9, 9, 1, 1], [1, 1, 1, 1]:
        model, record = estimator.estimate(transcripts, babble(2, like, 50), text, refit=False)
        weights.append(record["transcript_weight"])
    assert weights[0] < 0.2 < weights[2] < 0.8 < weights[1]
    assert min(record["dev_perplexity"], key=record["dev_perplexity"].get) == "mixed"
    own, other = (oracle(estimate_ngram(x, [*"abcd", "<unk>"], 3)) for x in (transcripts, text))
    merged = oracle(model)
    for ngram in "<s> a", "<s> c d", "a b a", "c c </s>", "d":
        mean = weights[2] * own.p(ngram) + (1 - weights[2]) * other.p(ngram)
        assert merged.p(ngram) == pytest.approx(mean, rel=1e-4)


def test_dev_reaches_the_model_only_in_a_refit_though_the_text_copies_it():
    transcripts, dev = babble(0, None, 20, "ab"), [list("cdcdcd")]
    estimator = Estimator("abcd", 3)

    def knows_dev(refit):
        model, _ = estimator.estimate(transcripts, dev, [*dev, ["b", "a"]], refit)
        return [4, 5] in model.orders[1].words.tolist()

    assert (knows_dev(refit=False), knows_dev(refit=True)) == (False, True)


def test_perplexity_is_an_independent_readers_and_leaves_out_unseen_words():
    transcripts, dev = babble(0, None, 50, "ab"), [["a", "b", "a"], ["c"]]
    model, record = Estimator("abc", 3).estimate(transcripts, dev, [], refit=False)
    reference = oracle(model)
    total = reference.log_s("a b a") + reference.log_p("<s> c </s>")
    assert record["dev_perplexity"] == {"transcripts": pytest.approx(10 ** (-total / 5), abs=0.01)}
    assert record["unseen_dev_words"] == 1
