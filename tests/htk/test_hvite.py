"""HVite on inputs that can be worked by hand."""

import math
import re
from pathlib import Path

import pytest
from htk_task import (
    ONE_STATE,
    SKIPPABLE,
    TWO_STATES,
    htk,
    write_frames,
    write_set,
    write_transcripts,
)

from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.formats.htk.mlf import read_mlf
from asrkit.lexicon.word_contexts import word_internal_lexicon

FRAME = math.log(0.5) - math.log(2 * math.pi) / 2  # at its state's mean, and the move after it
SKIP, ENTER, HALF = math.log(0.25), math.log(0.75), math.log(0.5)
NETWORK = """VERSION=1.0
N=5 L=5
I=0 W=SIL
I=1 W=A
I=2 W=B
I=3 W=!NULL
I=4 W=SIL
J=0 S=0 E=1 l=-2
J=1 S=0 E=2 l=-1
J=2 S=1 E=3
J=3 S=2 E=3
J=4 S=3 E=4
"""


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topologies = {"sil": ONE_STATE, "a": TWO_STATES, "b": ONE_STATE, "sp": SKIPPABLE}
    write_set("set", topologies, [0, 10, 20, 30, -10])
    Path("dict").write_text("A [ay] 0.5 a sp\nB b sp\nSIL [] sil\n")
    Path("net").write_text(NETWORK)
    write_frames("data/x.fea", [0, 10, 10, 20, 0])
    write_transcripts("words.mlf", x="A")


def decode(flags):
    """The fields of each line that is written, with times in frames."""
    assert htk(f"HVite {flags} -H set -i out/o.mlf dict set.list data/x.fea") == 0

    def value(field):
        if field.isdigit():
            return int(field) / 100_000
        return pytest.approx(float(field), abs=1e-4) if "." in field else field

    return [list(map(value, x.split())) for x in Path("out/o.mlf").read_text().splitlines()[2:-1]]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [1, 4, "ay", 3 * FRAME + SKIP + HALF - 2]),
        ("-s 3 -r 2 -p -5", [1, 4, "ay", 3 * FRAME + SKIP + 2 * HALF - 6 - 5]),
        ("-t 100 -u 50 -v 100", [1, 4, "ay", 3 * FRAME + SKIP + HALF - 2]),
        ("-o N", [1, 4, "ay", FRAME + (SKIP + HALF - 2) / 3]),
        ("-o CS", [1.5, 3.5, "ay"]),
        ("-o ST", ["ay"]),
    ],
)
def test_recognised_words(flags, expected):
    assert decode(f"-w net {flags}") == [expected]


def test_models_carry_acoustic_scores_and_words_the_networks():
    assert decode("-w net -m -s 3") == [
        [0, 1, "sil", FRAME, "SIL"],
        [1, 4, "a", 3 * FRAME, "A", -6],
        [4, 4, "sp", SKIP],
        [4, 5, "sil", FRAME, "SIL"],
    ]
    assert decode("-a -b SIL -I words.mlf -m -o SWT") == [["sil"], ["a"], ["sp"], ["sil"]]


def test_states_alone_and_beside_their_models():
    write_frames("data/x.fea", [10, 10, 20, -10])
    assert decode("-a -I words.mlf -f") == [
        [0, 2, "a[2]", 2 * FRAME, "A"],
        [2, 3, "a[3]", FRAME + ENTER],
        [3, 4, "sp[2]", FRAME + HALF],
    ]
    assert decode("-a -I words.mlf -f -m") == [
        [0, 2, "s2", 2 * FRAME, "a", 3 * FRAME, "A"],
        [2, 3, "s3", FRAME],
        [3, 4, "s2", FRAME, "sp", FRAME + ENTER],
    ]
    assert decode("-a -I words.mlf -f -m -o MST") == [["s2", "A"], ["s3"], ["s2"]]


def test_where_labels_come_from_and_go_to(capsys):
    Path("text").mkdir()
    Path("text/x.txt").write_text("A\n")
    line = "HVite -a -b SIL -L text -X txt -o ST -H set dict set.list data/x.fea"
    assert htk(line) == htk(f"{line} -l new -y lab") == htk(f"{line} -l * -i o.mlf -T 1") == 0
    assert Path("data/x.rec").read_text() == Path("new/x.lab").read_text() == "ay\n"
    assert read_mlf(Path("o.mlf")).entries[0].pattern == "*/x.rec"
    assert f"SIL A SIL  ==  [5 frames] {FRAME + (SKIP + HALF) / 5:.4f}" in capsys.readouterr().out


def test_a_file_with_no_path_is_named_and_all_of_them_fail(capsys):
    write_frames("short.fea", [0])
    line = "HVite -w net -H set -i o.mlf dict set.list short.fea"
    assert htk(line) == 1
    assert not Path("o.mlf").exists()
    assert htk(f"{line} data/x.fea") == 0
    assert "short.fea is skipped: it has too few frames" in capsys.readouterr().err
    assert [entry.pattern for entry in read_mlf(Path("o.mlf")).entries] == ["data/x.rec"]


@pytest.mark.parametrize(("beam", "status"), [("10 10 30", 1), ("10 100 500", 0)])
def test_alignment_is_retried_up_to_the_limit(beam, status):
    write_frames("data/x.fea", [10, 20, 20, 20])
    write_transcripts("words.mlf", x="A SIL")
    assert htk(f"HVite -a -t {beam} -I words.mlf -H set dict set.list data/x.fea") == status


def test_unknown_words_and_models_are_named_at_once(capsys):
    Path("dict").write_text("A a q\n")
    write_transcripts("words.mlf", x="A C")
    assert htk("HVite -a -b SIL -I words.mlf -H set dict set.list data/x.fea") == 1
    errors = capsys.readouterr().err
    for culprit in ("lacks C, which is a word of data/x.fea", "lacks SIL", "lacks q"):
        assert culprit in errors


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-w net", "live audio"),
        ("-w net -n 4 0 data/x.fea", "from 1 to"),
        ("-w net -n 4 -z lat -l * -i o.mlf data/x.fea", "must name a folder"),
        ("-w net -n 4 -z lat -m -q td data/x.fea", "alignments inside a lattice"),
        ("data/x.fea", "either -w"),
    ],
)
def test_refusals_name_their_cause(flags, cause, capsys):
    assert htk(f"HVite -H set dict set.list {flags}") == 1
    assert cause in capsys.readouterr().err


TRIPHONES = "a+b a-b b+a b-a a-b+b b-b+a sp"


def models_used(listed, spelling, config, letters=""):
    write_set("set", dict.fromkeys(listed.split(), ONE_STATE), [0] * len(listed.split()))
    Path("dict").write_text(f"A {spelling}\n")
    Path("config").write_text(config)
    return " ".join(name for (name,) in decode(f"-C config -a -I words.mlf -m -o SWT{letters}"))


@pytest.mark.parametrize(
    ("listed", "spelling", "config", "expected"),
    [
        (TRIPHONES, "a b sp b a", "", "a+b a-b sp b+a b-a"),
        (TRIPHONES, "a b sp b a", "ALLOWXWRDEXP = T", "a+b a-b sp b+a b-a"),
        (TRIPHONES, "a b sp b a", "CFWORDBOUNDARY = F", "a+b a-b+b sp b-b+a b-a"),
        (f"{TRIPHONES} a b", "a b sp", "", "a b sp"),
        (f"{TRIPHONES} a b", "a b sp", "FORCECXTEXP = T", "a+b a-b sp"),
        (f"{TRIPHONES} a b", "a b sp", "FORCECXTEXP = T\nALLOWCXTEXP = F", "a b sp"),
        (f"{TRIPHONES} a", "a a sp a b", "", "a a sp a+b a-b"),
        ("sil sil-a+sil", "sil a sil", "", "sil sil-a+sil sil"),
        ("a a-b b-a", "a b a", "", "a a-b b-a"),
    ],
)
def test_contexts_inside_words(listed, spelling, config, expected):
    assert models_used(listed, spelling, config) == expected


def test_contexts_can_be_stripped_from_the_output():
    assert models_used(TRIPHONES, "a b sp", "", "X") == "a b sp"


ACROSS = "FORCECXTEXP = T\nALLOWXWRDEXP = T\n"
IN_CONTEXT = [
    f"{left}{centre}{right}"
    for left in ("", "a-", "b-", "sil-")
    for centre in "ab"
    for right in ("", "+a", "+b", "+sil")
]


def align_across_words(listed, config, letters="SWT"):
    names = [*listed, "sil", "sp"]
    write_set("set", dict.fromkeys(names, ONE_STATE), [0] * len(names))
    write_frames("x.fea", [0] * 9)
    write_transcripts("words.mlf", x="A B S A")
    Path("dict").write_text("A 0.5 a b sp\nB b sp\nS sil\n")
    Path("config").write_text(config)
    return htk(f"HVite -C config -a -m -o {letters} -I words.mlf -H set dict set.list x.fea")


@pytest.mark.parametrize(
    ("lacking", "config", "expected"),
    [
        ((), ACROSS, "a+b a-b+b sp b-b+sil sp sil sil-a+b a-b sp"),
        (("a", "b", "b-b+a"), ACROSS, "a+b a-b+b sp b-b+sil sp sil sil-a+b a-b sp"),
        (("b-b+sil",), ACROSS, "a+b a-b+b sp b sp sil sil-a+b a-b sp"),
        ((), "ALLOWXWRDEXP = T\nFORCELEFTBI = T", "a a-b sp b-b sp sil sil-a a-b sp"),
        ((), ACROSS + "FORCERIGHTBI = T", "a+b b+b sp b+sil sp sil a+b b sp"),
        ((), "FORCELEFTBI = T", "a a-b sp b sp sil a a-b sp"),
    ],
)
def test_contexts_across_words_and_on_one_side(lacking, config, expected):
    listed = [name for name in IN_CONTEXT if name not in lacking]
    assert align_across_words(listed, config) == 0
    assert Path("x.rec").read_text().split() == expected.split()


def test_words_keep_their_places_and_scores_across_contexts():
    assert align_across_words(IN_CONTEXT, ACROSS, "T") == 0
    words = [line.split()[2:] for line in Path("x.rec").read_text().splitlines()]
    assert words == [["A"], [], [], ["B"], [], ["S"], ["A"], [], []]


def test_recognition_goes_by_contexts_across_words():
    names = ["sil", "sil-a+a", "a-a+a", "a-a+sil", "sil-a+sil"]
    topologies = dict.fromkeys(names, ONE_STATE) | {"sp": SKIPPABLE}
    write_set("set", topologies, [0, 10, 20, 30, 40, 50])
    write_frames("x.fea", [0, 10, 50, 20, 30, 0])
    Path("dict").write_text("A a sp\nS [] sil\n")
    Path("grammar").write_text("( S < A > S )")
    Path("config").write_text("ALLOWXWRDEXP = T")
    assert htk("HVite -C config -w grammar -o S -H set dict set.list x.fea") == 0
    assert Path("x.rec").read_text() == "100000 300000 A\n300000 400000 A\n400000 500000 A\n"


@pytest.mark.parametrize(
    ("lacking", "cause"),
    [(r"^b$|b-b\+sil", "lacks b-b+sil for contexts"), ("sil", "no phone of S as a context")],
)
def test_models_that_cannot_serve_across_words(lacking, cause, capsys):
    listed = [name for name in IN_CONTEXT if not re.search(lacking, name)]
    assert align_across_words(listed, ACROSS) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("expression", "winner"),
    [
        ("$w", "X"), ("[ $w ]", "X"), ("< X | Y | Z >", "X"), ("< $w S >", "X"), ("$loop", "X"),
        ("< $w >", "Z"), ("{ X | Y | Z }", "Z"), ("< $w [S] >", "Z"), ("$w {S}", "Z"),
    ],
)  # fmt: skip
def test_homophones_fall_as_in_htk(expression, winner):
    write_set("set", {"sil": ONE_STATE, "a": ONE_STATE}, [0, 10])
    write_frames("x.fea", [0, 10, 0, 0])
    Path("dict").write_text("X a\nY a\nZ a\nS [] sil\n")
    Path("grammar").write_text(f"$w = X | Y | Z; $loop = < $w >; ( S {expression} S )")
    assert htk("HParse grammar net") == htk("HVite -w net -o ST -H set dict set.list x.fea") == 0
    assert Path("x.rec").read_text().split() == [winner]


def test_a_lexicon_in_context_keeps_outputs_and_boundaries():
    lexicon = {"A": [Pronunciation(("a", "b", "c", "sp"), "x", 0.5), Pronunciation(("a", "sil"))]}
    assert word_internal_lexicon(lexicon)["A"] == [
        Pronunciation(("a+b", "a-b+c", "b-c", "sp"), "x", 0.5),
        Pronunciation(("a", "sil")),
    ]


def test_each_file_can_have_its_own_network(capsys):
    write_frames("data/y.fea", [0, 10, 10, 20, 0])
    Path("nets").mkdir()
    Path("nets/x.slf").write_text(NETWORK)
    line = "HVite -w -L nets -X slf -o ST -H set dict set.list data/x.fea data/y.fea"
    assert htk(line) == 1
    assert "nets/y.slf" in capsys.readouterr().err
    Path("nets/y.slf").write_text("( SIL B SIL )")
    assert htk(line) == htk(line.replace("-w", "-w ''")) == 0
    assert [Path(f"data/{name}.rec").read_text() for name in "xy"] == ["ay\n", "B\n"]


@pytest.mark.parametrize(
    ("flags", "expected"), [("", ["B"]), ("-m", ["b", "B", "sp"]), ("-n 2 2", ["B"])]
)
def test_forced_output_has_the_words_that_ended(flags, expected, capsys):
    write_frames("data/x.fea", [30, 30, 10])
    Path("net").write_text("( B A A )")
    Path("config").write_text("FORCEOUT = T")
    assert [
        field for line in decode(f"-C config -w net -o ST {flags}") for field in line
    ] == expected
    assert "only the words that have ended" in capsys.readouterr().err
