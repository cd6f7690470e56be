"""HVite's N best sentences and its lattices, against the alignment of every sentence."""

import math
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from htk_task import ONE_STATE, SKIPPABLE, htk, write_frames, write_set, write_transcripts

from asrkit.search import viterbi

FILES = "-H set dict set.list"
SCALES = "-s 2 -p -1 -r 3"
# START takes no time, GAP need not, and neither prints anything.
DICTIONARY = "START []\nGAP [] sp\nA 0.5 a sp\nA 0.25 b a sp\nB b sp\nSIL [] sil\n"
NETWORK = """N=7 L=9
I=0 W=START
I=1 W=A
I=2 W=B
I=3 W=!NULL
I=4 W=A
I=5 W=B
I=6 W=SIL
J=0 S=0 E=1 l=-1
J=1 S=0 E=2 l=-2
J=2 S=1 E=3
J=3 S=2 E=3
J=4 S=3 E=4 l=-1
J=5 S=3 E=5 l=-2
J=6 S=4 E=6
J=7 S=5 E=6
J=8 S=3 E=6 l=-3
"""
LANGUAGE = {"A": -1, "B": -2, "": -3}


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contexts = product(("", "a-", "b-"), "ab", ("", "+a", "+b", "+sil"))
    topologies = dict.fromkeys([*map("".join, contexts), "sil"], ONE_STATE) | {"sp": SKIPPABLE}
    random = np.random.default_rng(1)
    write_set("set", topologies, random.normal(size=len(topologies)))
    write_frames("x.fea", random.normal(size=9))
    Path("dict").write_text(DICTIONARY)
    Path("net").write_text(NETWORK)
    Path("config").write_text("")


def sentences(flags):
    """The words and the total score of each alternative."""
    assert htk(f"HVite -C config {SCALES} {flags} {FILES} x.fea") == 0
    found = []
    for text in Path("x.rec").read_text().split("///\n"):
        rows = [line.split() for line in text.splitlines()]
        found.append(([row[2] for row in rows], sum(float(row[3]) for row in rows)))
    return found


def approximately(found):
    return [(words, pytest.approx(score, abs=1e-3)) for words, score in found]


@pytest.mark.parametrize("config", ["", "FORCECXTEXP = T", "FORCECXTEXP = T\nALLOWXWRDEXP = T"])
def test_the_n_best_are_those_of_an_exhaustive_search(config):
    Path("config").write_text(config)
    start = "START b\n" if "XWRD" in config else "START\n"  # contexts cannot cross an empty word
    Path("dict").write_text(DICTIONARY.replace("START []\n", start).replace("SIL []", "SIL"))
    expected = []
    for first, second in product("AB", LANGUAGE):
        write_transcripts("words.mlf", x=f"START {first} {second} SIL")
        ((words, score),) = sentences("-a -I words.mlf")
        expected.append((words, score + 2 * (LANGUAGE[first] + LANGUAGE[second])))
    expected.sort(key=lambda each: -each[1])
    assert sentences("-w net -n 4 10") == approximately(expected)
    assert sentences("-w net -n 4 2") == approximately(expected[:2])
    assert sentences("-w net") == approximately(expected[:1])


def test_alternatives_differ_in_words_that_print_nothing():
    Path("net").write_text("( B [ GAP ] SIL )")
    assert [words for words, _ in sentences("-w net -n 2 5")] == [["B"], ["B"]]
    assert sorted(words.count("sp") for words, _ in sentences("-w net -n 2 5 -m")) == [1, 2]


@pytest.mark.parametrize("fields", ["tval", "Atvalr"])
def test_a_lattice_serves_as_the_network_of_its_file(fields):
    expected = sentences(f"-w net -n 4 3 -z lat -q {fields}")
    assert sentences("-w -X lat -n 4 3") == approximately(expected)


def test_a_lattice_keeps_its_scores_apart():
    write_set("set", {"a": ONE_STATE, "b": ONE_STATE}, [0, 10])
    write_frames("x.fea", [10, 0, 0])
    Path("dict").write_text("A 0.5 a\nA 0.25 b a\n")
    Path("net").write_text("N=2 L=1\nI=0 W=!NULL\nI=1 W=A\nJ=0 S=0 E=1 l=-1.5")
    assert htk(f"HVite {SCALES} -t 20 -w net -n 2 -z lat -q Atvalr -l out {FILES} x.fea") == 0
    text, frame = Path("out/x.lat").read_text(), math.log(0.5) - math.log(2 * math.pi) / 2
    assert f"W=A v=2 a={3 * frame:.2f} l=-1.5000 r={math.log(0.25):.4f}\n" in text
    assert re.findall(r" t=(\S+)", text) == ["0.000", "0.030", "0.030"]


def test_alternatives_survive_the_dropping_of_backpointers(monkeypatch):
    Path("net").write_text("( SIL < A | B > SIL )")
    write_frames("x.fea", np.random.default_rng(2).normal(size=60))
    expected = sentences("-w net -n 3 5")
    monkeypatch.setattr(viterbi, "BACKPOINTERS_BEFORE_COLLECTING", 50)
    assert sentences("-w net -n 3 5") == expected
    assert len(expected) == 5


def test_the_first_alternative_is_scored(capsys):
    (best, _), *others = sentences("-w net -n 4 3")
    write_transcripts("words.mlf", x=" ".join(best))
    assert htk("HResults -I words.mlf dict x.rec") == 0
    assert "Acc=100.00" in capsys.readouterr().out
    assert others
