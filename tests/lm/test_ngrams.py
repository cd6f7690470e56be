import gzip
import math
import random
from itertools import product
from pathlib import Path

import arpa as independent_reader
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_helpers import (
    as_users_save,
    fail,
    in_scratch_folder,
    put,
    put_mlf,
    refusal,
    sentences,
    succeed,
)

from asrkit.errors import InputError
from asrkit.formats import arpa
from asrkit.formats.arpa import read_arpa, write_arpa
from asrkit.formats.htk.bigram_matrix import BigramMatrix, read_bigram_matrix, write_bigram_matrix
from asrkit.formats.htk.networks import read_network
from asrkit.formats.word_network import NULL
from asrkit.lm.class_bigram import class_bigram
from asrkit.lm.kneser_ney import estimate_ngram, numbered_text
from asrkit.lm.ngram import ngram_network

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)

LN10 = math.log(10)
texts = st.lists(st.lists(st.sampled_from("abc"), max_size=5), max_size=8)
BIGRAM = """\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-99 <s> -0.5
-1 </s>
-0.5 a -0.25
-0.75 b
-2 <unk>

\\2-grams:
-0.125 <s> a
-0.25 a b

\\end\\
"""


def estimate_bigram(text, words):
    return estimate_ngram(text, words, 2)


def estimate_class_bigram(text, words):
    return class_bigram(*numbered_text(text, words))


def oracle(model):
    write_arpa(Path("lm"), model)
    return independent_reader.loadf("lm")[0]


def oracle_score(reference, words, order):
    padded = ("<s>", *words, "</s>")
    return LN10 * sum(
        reference.log_p_raw(padded[max(0, end - order) : end]) for end in range(2, len(padded) + 1)
    )


@pytest.mark.parametrize("estimate", [estimate_bigram, estimate_class_bigram])
@given(texts)
def test_estimate_sums_to_one_and_its_network_scores_as_an_independent_reader(estimate, text):
    model = estimate(text, "abcd")
    reference = oracle(model)
    for history in ("<s>", *"abcd"):
        total = sum(reference.p((history, word)) for word in (*"abcd", "</s>"))
        assert total == pytest.approx(1, abs=1e-5)
    found = sentences(ngram_network(model, "abcd"), 3)
    assert len(found) == 1 + 4 + 16 + 64
    for sentence, score in found.items():
        assert score == pytest.approx(oracle_score(reference, sentence.split(), 2), abs=1e-4)


def test_an_unseen_pair_is_likely_if_it_is_like_the_seen_ones():
    pairs = [*product("abcde", repeat=2), *product("12345", repeat=2)]
    reference = oracle(estimate_class_bigram([p for p in pairs if p != ("a", "b")] * 3, []))
    assert reference.p("a b") > 2 * reference.p("a 2")


@pytest.mark.parametrize("seed", range(20))
def test_trigram_network_scores_as_an_independent_reader(seed):
    """Each order is far likelier than the one below, so that no back-off path is better."""
    draw = random.Random(seed)
    grams = [["<s>", "a", "b", "c", "</s>"]]
    for order in (2, 3):
        every = product(["<s>", *"abc"], *["abc"] * (order - 2), [*"abc", "</s>"])
        grams.append([" ".join(gram) for gram in every if draw.random() < 0.5])
    text = "\\data\\\n" + "".join(f"ngram {n}={len(x)}\n" for n, x in enumerate(grams, 1))
    for order, listed in enumerate(grams, 1):
        text += f"\n\\{order}-grams:\n"
        for gram in listed:
            backoff = f"\t{-draw.uniform(0.01, 0.1):.3f}" * (order < 3)
            text += f"{-draw.uniform(0.1, 0.2) - (3 - order):.3f}\t{gram}{backoff}\n"
    model = read_arpa(put("tri", text + "\n\\end\\\n"))
    reference = independent_reader.loadf("tri")[0]
    found = sentences(ngram_network(model, "abc"), 3)
    assert len(found) == 40
    for sentence, score in found.items():
        assert score == pytest.approx(oracle_score(reference, sentence.split(), 3))


@as_users_save
def test_arpa_as_users_save_it(saved):
    notes = "Made by a tool.\nThe data start at \\data\\\nngram 1=nr\n\\1-grams:\n\\end\\\n"
    network = ngram_network(read_arpa(put("lm", saved(notes + BIGRAM))), ["a", "b"])
    assert sentences(network, 2)["a b"] == pytest.approx(-1.375 * LN10)
    assert network.node_word[network.start] == network.node_word[network.end] == NULL


def test_htk_marks_and_gzip(monkeypatch):
    text = BIGRAM.replace("<s>", "!ENTER").replace("</s>", "!EXIT")
    Path("lm.gz").write_bytes(gzip.compress(text.encode() + b"\n" * 5000))
    assert ngram_network(read_arpa(Path("lm.gz")), ["a", "!ENTER"]).vocabulary == ("a",)
    monkeypatch.setattr(arpa, "ARPA_LIMIT", 1000)
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_arpa(Path("lm.gz"))


def test_words_that_the_model_lacks_share_its_unknown_word():
    found = sentences(ngram_network(read_arpa(put("lm", BIGRAM)), "axy"), 1)
    assert set(found) == {"", "a", "x", "y"}
    assert found["x"] == pytest.approx(-3.5 * LN10 - math.log(2))
    closed = read_arpa(put("lm", BIGRAM.replace("<unk>", "c")))
    assert ngram_network(closed, "axy").vocabulary == ("a",)
    with pytest.raises(InputError, match="same case"):
        ngram_network(closed, "AB")


def test_an4_model(shared):
    model = read_arpa(shared / "corpora/an4/etc/an4.lm")
    assert [len(order.words) for order in model.orders] == [107, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ngram 2=2", "ngram 2=2\nngram 6=1", "bad:4: 6-grams are not supported"),
        ("ngram 2=2", "ngram 2=99999999999", "says ngram 2=99999999999 but has 2"),
        ("\\end\\", "", "cut short"),
        ("a b", "a z", "bad:14: z is not among the 1-grams"),
        ("a b", "<s> a", "bad:14: this 2-gram is listed twice"),
        ("-0.75", "0.75", "bad:9: expected a log probability"),
        ("-0.75", "nan", "bad:9: expected a log probability"),
        ("\\data\\", "", "no ARPA model"),
    ],
)
def test_bad_arpa(old, new, message):
    assert message in refusal(read_arpa, BIGRAM.replace(old, new))


@given(st.lists(st.lists(st.text("a' \\一", min_size=1, max_size=2), max_size=4), max_size=4))
def test_arpa_round_trip(text):
    model = estimate_bigram(text, [])
    write_arpa(Path("lm"), model)
    again = read_arpa(Path("lm"))
    assert again.vocabulary == model.vocabulary
    for order, same in zip(model.orders, again.orders, strict=True):
        for column, other in zip(order, same, strict=True):
            np.testing.assert_allclose(column, other, atol=1e-6)


@given(st.lists(st.sampled_from([0, 0.25, 1]), min_size=9, max_size=9))
def test_matrix_round_trip(cells):
    write_bigram_matrix(Path("m"), BigramMatrix(("<s>", "'em", "5"), np.reshape(cells, (3, 3))))
    words, probability = read_bigram_matrix(Path("m"))
    assert (words, probability.ravel().tolist()) == (("<s>", "'em", "5"), cells)


def test_bad_matrix():
    assert "bad:2: expected a word and 2" in refusal(read_bigram_matrix, "a 0 1\nb 0*99999999999\n")


@pytest.fixture
def transcriptions():
    put_mlf("l.mlf", "lab", u="0 100000 a,100000 400000 b", v="0 300000 a,300000 400000 a")
    put("list", "b a\na\nc\n")
    put("words", "a\nb\nc\n!ENTER\n!EXIT\n")


def test_hlstats_counts(transcriptions, capsys):
    succeed("HLStats -d -c 1 -p 0 -l seen list l.mlf")
    durations, logical, physical = (
        [" ".join(line.split()) for line in block.strip().splitlines()[2:]]
        for block in capsys.readouterr().out.split("\n\n")
    )
    assert durations[1:4] == ["a 3 16.7 10.0 30.0", "b 1 30.0 30.0 30.0", "c 0"]
    assert logical == ["c 0 0", "b 1 4"]
    assert physical == ["!ENTER 0", "c 0", "!EXIT 0"]
    assert Path("seen").read_text().split() == ["!ENTER", "a", "b", "!EXIT"]


@pytest.mark.parametrize(
    ("making", "building", "sentence", "probability"),
    [
        ("-o", "-n lm", "!ENTER a c !EXIT", 1.5 / 2 * 3.5 / 7 * 2 / 7),
        ("-o -t 1 -h 1", "-n lm", "!ENTER a b !EXIT", 1.5 / 2 * 1 / 7 * 2 / 7),
        ("-o -t 1 -u 2", "-n lm", "!ENTER a b !EXIT", 1.5 / 2 * 2 / 9 * 2 / 9),
        ("-o -t 1 -C cfg", "-n lm", "!ENTER a b !EXIT", 1.75 / 2 * 1 / 7 * 2 / 7),
        ("-o -t 1 -s c !EXIT", "-n lm -s c !EXIT", "c a !EXIT", 1.5 / 2 * 2 / 6),
        ("", "-m lm", "!ENTER a b !EXIT", 1 / 3),
        ("-f 0.1", "-m lm", "!ENTER a c !EXIT", 0.7 * 0.1 * 0.25),
    ],
)
def test_hlstats_then_hbuild(transcriptions, making, building, sentence, probability):
    put("cfg", "DISCOUNT = 0.25\n")
    succeed(f"HLStats -b lm {making} list l.mlf")
    succeed(f"HBuild {building} words n")
    score = sentences(read_network(Path("n")), 4)[sentence]
    assert score == pytest.approx(math.log(probability), abs=1e-4)


def test_hbuild_loop():
    put("words", "a\nb\n")
    succeed("HBuild words n")
    half = math.log(0.5)
    assert sentences(read_network(Path("n")), 1) == pytest.approx({"a": half, "b": half})
    succeed("HBuild -t S E words n")
    assert sentences(read_network(Path("n")), 4)["S b a E"] == pytest.approx(2 * half)


def test_hbuild_unknown_word_and_marks(capsys):
    put("lm", BIGRAM)
    put("words", "a\nb\n<s>\n</s>\n")
    assert "has no !ENTER; name its marks" in fail("HBuild -n lm words n", capsys)
    assert "lacks the word <unk>" in fail("HBuild -n lm -s <s> </s> words n", capsys)
    succeed("HBuild -n lm -s <s> </s> -u <unk> -z words n")
    assert set(read_network(Path("n")).vocabulary) == {"a", "b", "<s>", "</s>"}


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("seed", range(30))
def test_what_is_never_is_not_reached_by_backing_off(seed, order):
    draw, words = random.Random(seed), "abcde"
    grams = [["<s>", *words, "</s>"]]
    for n in range(2, order + 1):
        every = product(["<s>", *words], *[words] * (n - 2), [*words, "</s>"])
        grams.append([" ".join(gram) for gram in every if draw.random() < 0.4])
    text = "\\data\\\n" + "".join(f"ngram {n}={len(x)}\n" for n, x in enumerate(grams, 1))
    for n, listed in enumerate(grams, 1):
        text += f"\n\\{n}-grams:\n"
        for gram in listed:
            backoff = -99 if draw.random() < 0.05 else draw.uniform(-0.1, 0.1)
            never = draw.random() < (0.3 if n > 1 else 0.05)
            probability = -99 if never else -draw.uniform(0.1, 0.2) - (3 - n)
            text += f"{probability:.3f}\t{gram}" + f"\t{backoff:.3f}" * (n < order) + "\n"
    model = read_arpa(put("lm", text + "\n\\end\\\n"))
    reference = independent_reader.loadf("lm")[0]
    every = [sentence for n in range(4) for sentence in product(words, repeat=n)]
    scores = {" ".join(each): oracle_score(reference, each, order) for each in every}
    possible = {sentence: score for sentence, score in scores.items() if score > -90 * LN10}
    try:
        found = sentences(ngram_network(model, words), 3)
    except InputError:
        found = {}
    assert found == pytest.approx(possible)


def test_words_that_share_unk_follow_a_history_with_a_ban():
    found = sentences(
        ngram_network(read_arpa(put("lm", BIGRAM.replace("-0.25 a b", "-99 a b"))), "abx"), 2
    )
    assert ("a b" in found, found["a x"]) == (False, pytest.approx(-3.375 * LN10))
