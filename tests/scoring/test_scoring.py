import random
import re
import shutil
import subprocess
from functools import cache
from itertools import product
from pathlib import Path

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_helpers import (
    fail,
    in_scratch_folder,
    put,
    put_mlf,
    succeed,
)

from asrkit.formats.trn import write_trn
from asrkit.pipeline.stages.evaluate.scores import as_line, describe, score_against
from asrkit.scoring import alignment
from asrkit.scoring.alignment import HTK_COSTS, NIST_COSTS, align_words
from asrkit.scoring.scores import score
from asrkit.scoring.significance import confidence_interval, paired_p_value
from asrkit.scoring.text import format_confusions, format_summary

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)

strings = st.text("abc", min_size=1, max_size=9)


def with_sparse_errors(words, draw):
    """Errors so far apart that every choice of costs finds the same ones."""
    heard = []
    for place, word in enumerate(words):
        heard += draw.choice([[], ["x"], [word, "x"], [word]]) if place % 4 == 0 else [word]
    return heard


@pytest.mark.parametrize(
    ("said", "heard", "expected"),
    [
        ("aa", "a", [("a", None), ("a", "a")]),
        ("ab", "c", [("a", None), ("b", "c")]),
        ("ab", "ba", [(None, "b"), ("a", "a"), ("b", None)]),
        ("", "a", [(None, "a")]),
    ],
)
def test_ties_fall_as_in_htk(said, heard, expected):
    assert align_words(said, heard) == expected


@given(strings, strings, st.sampled_from([HTK_COSTS, NIST_COSTS]))
def test_no_alignment_is_cheaper(said, heard, costs):
    @cache
    def least(i, j):
        if not (i and j):
            return costs.gap * (i + j)
        paired = least(i - 1, j - 1) + costs.substitution * (said[i - 1] != heard[j - 1])
        return min(paired, costs.gap + least(i - 1, j), costs.gap + least(i, j - 1))

    wrong = [pair for pair in align_words(said, heard, costs) if pair[0] != pair[1]]
    cost = sum(costs.gap if None in pair else costs.substitution for pair in wrong)
    assert cost == least(len(said), len(heard))


@given(strings, strings)
def test_unit_costs_give_jiwers_distance(said, heard):
    pairs = align_words(said, heard, alignment.Costs(1, 1))
    theirs = jiwer.wer(" ".join(said), " ".join(heard)) * len(said)
    assert sum(a != b for a, b in pairs) == round(theirs)
    assert ["".join(filter(None, side)) for side in zip(*pairs, strict=True)] == [said, heard]


def test_one_long_utterance_agrees_with_jiwer():
    said = [f"w{n % 997}" for n in range(10_000)]
    heard = with_sparse_errors(said, random.Random(0))
    ours, theirs = score([(said, heard)]), jiwer.process_words(" ".join(said), " ".join(heard))
    for count in ("hits", "substitutions", "deletions", "insertions"):
        assert getattr(ours, count) == getattr(theirs, count)


def test_scores_and_their_text():
    scores = score([("abc", "axcd"), ("a", "a"), ("b", "")])
    assert (scores.utterance_errors, scores.utterance_words) == ([2, 0, 1], [3, 1, 1])
    assert scores.word_error_rate == 60
    assert format_summary(scores) == (
        "SENT: %Correct=33.33 [H=1, S=2, N=3]\n"
        "WORD: %Corr=60.00, Acc=40.00 [H=3, D=1, S=1, I=1, N=5]\n"
    )
    assert format_confusions(scores).splitlines() == [
        "       a   c   d   x  Del [ %c / %e]",
        "   a   2   0   0   0    0",
        "   b   0   0   0   1    1 [ 0.0/20.0]",
        "   c   0   1   0   0    0",
        "Ins    0   0   1   0",
    ]
    assert score([]).word_error_rate == 0


@pytest.mark.skipif(not shutil.which("sctk"), reason="sclite is not installed")
def test_sclite_gives_the_same_totals():
    draw = random.Random(1)
    vocabulary = ["one", "(two)", "{", "/", "@", ";;", "一", "a b", "it's", "up-"]
    said = [draw.sample(vocabulary, 9) for _ in range(40)]
    heard = [[], *(with_sparse_errors(words, draw) for words in said[1:])]
    for name, text in (("ref", said), ("hyp", heard)):
        write_trn(Path(name), [(f"u ({n})", [None, "s-1"][n % 2], x) for n, x in enumerate(text)])
    line = "sctk sclite -r ref trn -h hyp trn -i rm -s -o rsum stdout"
    printed = subprocess.run(line.split(), capture_output=True, text=True, check=True).stdout
    ours = score(zip(said, heard, strict=True))
    assert list(map(int, re.findall(r"\d+", re.search(r"\| Sum .*", printed)[0])))[:6] == [
        *(40, ours.words, ours.hits, ours.substitutions, ours.deletions, ours.insertions)
    ]


def test_interval_at_zero_errors():
    assert confidence_interval([0] * 10, [10] * 10) == pytest.approx((0, 3.84), abs=0.01)
    assert confidence_interval([0] * 10, [10] * 10, "ababababab")[1] == pytest.approx(3.84, 0.01)
    assert confidence_interval([], []) == (0, 100)


def test_interval_widens_with_groups_that_differ():
    errors, words = [0, 1] * 10 + [2, 3] * 10, [10] * 40
    low, high = confidence_interval(errors, words)
    assert confidence_interval(errors, words, [None] * 40) == (low, high)
    wide = confidence_interval(errors, words, [n // 10 for n in range(40)])
    assert 0 <= wide[0] < low < 15 < high < wide[1] <= 100


def test_interval_covers_the_true_rate():
    draw = np.random.default_rng(0)
    covered = 0
    for _ in range(400):
        speakers = np.repeat(np.arange(8), 10)
        errors = draw.binomial(6, draw.uniform(0.02, 0.18, 8)[speakers])
        low, high = confidence_interval(errors.tolist(), [6] * 80, speakers.tolist())
        covered += low <= 10 <= high
    assert 0.93 <= covered / 400 < 1


@given(st.lists(st.integers(-3, 3), max_size=7))
def test_p_value_is_that_of_all_swaps(differences):
    sums = [abs(np.dot(signs, differences)) for signs in product((1, -1), repeat=len(differences))]
    a, b = [3 + x for x in differences], [3] * len(differences)
    assert paired_p_value(a, b) == pytest.approx(np.mean(np.array(sums) >= abs(sum(differences))))


def test_p_value_of_many_utterances():
    a = [1] * 5098 + [0] * 4902
    assert paired_p_value(a, [1 - x for x in a]) == pytest.approx(0.0512, abs=5e-4)


@pytest.fixture
def hresults(capsys):
    put("list", "b\na\nsil\n")

    def printed(flags, said, heard):
        put_mlf("ref.mlf", "lab", **said)
        put_mlf("rec.mlf", "rec", **heard)
        succeed(f"HResults {flags} -I ref.mlf list rec.mlf")
        return capsys.readouterr()

    return printed


@pytest.mark.parametrize(
    ("flags", "heard", "expected"),
    [
        ("", "a sil b", "WORD: %Corr=100.00, Acc=50.00 [H=2, D=0, S=0, I=1, N=2]"),
        ("-e ??? sil", "a sil b", "Acc=100.00"),
        ("-z none -e none sil", "a sil b", "Acc=100.00"),
        ("-e a x", "x b", "Acc=100.00"),
        ("-c", "A b", "Acc=100.00"),
        ("-s", "a+b a-b", "Acc=100.00"),
        ("-a PHRASE -b PHONE", "a b", "PHRASE: %Correct=100.00 [H=1, S=0, N=1]\nPHONE: "),
        ("-f", "a", "s1_u.rec:   50.00( 50.00)  [H=   1, D=  1, S=  0, I=  0, N=  2]"),
        ("-t", "sil", "s1_u.lab vs s1_u.rec\n LAB: a b   \n REC:   sil \n"),
        ("-t -n", "sil", " LAB: a   b \n REC: sil   \n"),
        ("-p", "b b", "   b   1    0\n   a   1    0 [ 0.0/50.0]\nIns    0\n"),
        (
            "-k %%_*",
            "a",
            "s1:  50.00( 50.00)  [H=   1, D=  1, S=  0, I=  0, N=   2]   0.00 [N=  1]",
        ),
        ("-k */%%_*", "a", "s1:  50.00( 50.00)"),
        ("-h", "a", "| Sum/Avg |    1  |  50.00   0.00  50.00   0.00  50.00 100.00 |"),
    ],
)
def test_hresults(hresults, flags, heard, expected):
    printed = hresults(flags, {"s1_u": "a b"}, {"s1_u": heard})
    assert expected in printed.out
    assert not printed.err


def test_hresults_names_what_it_leaves_out(hresults):
    said, heard = dict.fromkeys("uvwx", "a"), {"u": "a", "v": "", "x": "b"}
    printed = hresults("-m 2", said, heard)
    assert "[H=1, S=0, N=1]" in printed.out
    assert "empty hypothesis or reference: v.rec" in printed.err
    assert "with no hypothesis: */w.lab */x.lab" in printed.err


def test_hresults_finds_label_files(capsys):
    for name in ("list", "out/u.rec", "out/v.rec", "out/w.rec", "said/u.txt"):
        put(name, "a\n")
    succeed("HResults -L said -X txt list out/u.rec")
    assert "Acc=100.00" in capsys.readouterr().out
    message = fail("HResults -L said -X txt list out/v.rec out/w.rec", capsys)
    assert "said/v.txt: no such label file" in message
    assert "said/w.txt: no such label file" in message


def test_a_rate_is_rounded_once():
    references = {str(i): (["a"], None) for i in range(179)}
    heard = {str(i): ["a"] for i in range(11, 179)}
    assert as_line(describe(score_against(references, heard), references)).startswith("6.15% ")
