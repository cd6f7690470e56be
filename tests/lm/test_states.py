import math
import random
from itertools import product

import arpa as independent_reader
import numpy as np
import pytest
from text_helpers import in_scratch_folder, put

from asrkit.errors import InputError
from asrkit.formats import arpa
from asrkit.formats.arpa import read_arpa
from asrkit.kernels.ngram import score_text
from asrkit.lm.states import ngram_states

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)


def pruned_model(seed, order, words=("a", "b", "c", "d")):
    """Its n-grams lack prefixes and suffixes at random, and some can never be."""
    draw = random.Random(seed)
    grams = [["<s>", *words, "</s>"]]
    for n in range(2, order + 1):
        every = product(["<s>", *words], *[words] * (n - 2), [*words, "</s>"])
        grams.append([" ".join(gram) for gram in every if draw.random() < 0.25])
        draw.shuffle(grams[-1])
    text = "\\data\\\n" + "".join(f"ngram {n}={len(x)}\n" for n, x in enumerate(grams, 1))
    for n, listed in enumerate(grams, 1):
        text += f"\n\\{n}-grams:\n"
        for gram in listed:
            backoff = f"\t{draw.uniform(-1, 0.2):.3f}" * (n < order and draw.random() < 0.7)
            probability = -99 if n > 1 and draw.random() < 0.05 else -draw.uniform(0.1, 2)
            text += f"{probability:.3f}\t{gram}{backoff}\n"
    return put("lm", text + "\n\\end\\\n")


def scores_of(states, start, text):
    scores = np.empty(len(text), np.float32)
    score_text(states, start, np.array(text, np.int32), scores)
    return scores


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("seed", range(4))
def test_every_word_scores_as_in_an_independent_reader(seed, order, monkeypatch):
    monkeypatch.setattr(arpa, "_BLOCK", 100)
    words = ["c", "a", "d"]
    states, start = ngram_states(read_arpa(pruned_model(seed, order)), words)
    reference = independent_reader.loadf("lm")[0]
    assert states.word[: states.first_arc[1]].tolist() == [0, 1, 2]
    assert (states.backoff_state < np.arange(len(states.backoff_state))).all()
    for sentence in (each for n in range(6) for each in product(range(3), repeat=n)):
        padded = ("<s>", *(words[word] for word in sentence), "</s>")
        ends = range(2, len(padded) + 1)
        expected = np.array([reference.log_p_raw(padded[max(0, n - order) : n]) for n in ends])
        expected = np.where(expected < -90, -np.inf, expected * math.log(10))
        np.testing.assert_allclose(scores_of(states, start, [*sentence, -1]), expected, atol=1e-5)


def test_words_that_the_model_lacks_share_its_unknown_word():
    model = read_arpa(pruned_model(0, 3, ("a", "<unk>")))
    states, _ = ngram_states(model, ["x", "a", "y"])
    share = model.orders[0].log10_probability[2] * math.log(10) - math.log(2)
    assert states.score[[0, 2]] == pytest.approx([share, share])
    assert states.next_state[[0, 2]].tolist() == [0, 0]
    closed = read_arpa(pruned_model(0, 3))
    assert ngram_states(closed, ["x", "a"])[0].score[0] == -np.inf
    with pytest.raises(InputError, match="allows no sentence"):
        ngram_states(closed, ["x"])
