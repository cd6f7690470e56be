from pathlib import Path

import pytest
from text_helpers import (
    fail,
    in_scratch_folder,
    put,
    put_mlf,
    succeed,
)

from asrkit.formats.htk.labels import Label, format_labels, read_labels
from asrkit.formats.htk.mlf import read_mlf

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)


@pytest.mark.parametrize(
    ("flags", "script", "before", "after"),
    [
        ("-d d", "EX;IS sil sil", "A B", "sil,a,sp,b,c,sil"),
        ("", "EX", "0 4 a_b -1,4 5 c", "0 2 a -1.000000,2 4 b 0.000000,4 5 c 0.000000"),
        ("", "IS s e", "1 2 a,2 3 b", "1 1 s,1 2 a,2 3 b,3 3 e"),
        ("", "# A note;DE a c", "a b c", "b"),
        ("", "RE x a b;R y c", "a b c", "x,x,y"),
        ("", "ME x a b", "0 1 a,1 2 a,2 3 b", "0 1 a,1 3 x"),
        ("", "DC v a;CH x * a *;CH y v b *", "a b b", "x,y,b"),
        ("", "SB s;DC v s;CH x v a *", "a a", "x,a"),
        ("", "IT;CH x * a *", "b-a+c b", "x,b"),
        ("", "WB sp;WB sil;TC", "sil a b sp c sil", "sil,a+b,a-b,sp,c,sil"),
        ("", "WB sp;NB sp;TC", "sil a sp c sil", "sil,sil-a+c,sp,a-c+sil,sil"),
        ("", "TC L R", "a b", "L-a+b,a-b+R"),
        ("", "TC L", "a b", "L-a+b,a-b+L"),
        ("", "LC", "a b c", "a,a-b,c"),
        ("", "LC L", "a b", "L-a,a-b"),
        ("", "RC R", "a b", "a+b,b+R"),
        ("", "SO", "5 6 b,0 5 a", "0 5 a,5 6 b"),
        ("-g 2", "FG g", "0 1 a,3 4 b,9 10 c", "0 1 a,3 4 b,4 9 g,9 10 c"),
        ("-b -m", "", "0 1 a-b+c W,1 2 d", "b W,d"),
    ],
)
def test_hled(flags, script, before, after):
    put("d", "A a sp\nA z\nB b c\n")
    put("s", script.replace(";", "\n"))
    put_mlf("in.mlf", "lab", u=before)
    succeed(f"HLEd {flags} -l * -i out.mlf s in.mlf")
    assert format_labels(read_mlf(Path("out.mlf")).find("u.lab")).splitlines() == after.split(",")


def test_hled_writes_label_files_and_a_list():
    put("s", "RE 5 a\n")
    put("in/u.lab", "b\na\nb\n")
    put_mlf("in.mlf", "lab", v="c")
    succeed("HLEd -I in.mlf -l new/labels -X phn -n list s in/u.lab v.lab")
    assert Path("new/labels/u.phn").read_text() == 'b\n"5"\nb\n'
    assert read_labels(Path("new/labels/v.phn")) == [Label("c")]
    assert Path("list").read_text() == "b\n5\nc\n"


def test_hled_names_all_missing_words_and_writes_nothing(capsys):
    put("d", "A a\n")
    put("s", "EX\n")
    put_mlf("in.mlf", "lab", u="A X Y", v="Y")
    message = fail("HLEd -d d -i out.mlf s in.mlf", capsys)
    assert "d: lacks the word Y (used 2 times)" in message
    assert "d: lacks the word X" in message
    assert not Path("out.mlf").exists()


def test_hled_refuses_bad_scripts(capsys):
    put("s", "ML 2\nIS sil\n")
    message = fail("HLEd s in.mlf", capsys)
    assert "s:1: the command ML is not supported" in message
    assert "s:2: expected `IS A B`" in message


def entries(name="out"):
    return ",".join(" ".join(line.split()) for line in Path(name).read_text().splitlines())


@pytest.mark.parametrize(
    ("script", "after"),
    [
        ("AS sp sil", "Go g O1 sp,Go g O1 sil,To t u sp,To t u sil"),
        ("RS cmu", "Go g O,To t u"),
        ("MP x t u", "Go g O1,To x"),
        ("RP x g u", "Go x O1,To t x"),
        ("SP u v w;DP g", "Go O1,To t v w"),
        ("DW Go", "To t u"),
        ("DD To t;DD Go O1", "Go g O1"),
        ("DC v g #;CR x v t *;CR y g O1 v;CR z g u *", "Go g y,To x u"),
        ("FW To", "Go g O1,To To.t To.u"),
        ("LC", "Go g g-O1,To t t-u"),
        ("RC R", "Go g+O1 O1+R,To t+u u+R"),
        ("DW Go;AS sp;TC L", "To L-t+u t-u+sp u-sp+L"),
        ("LP;UW", "GO g o1,TO t u"),
        ("UP;LW", "go G O1,to T U"),
        ("RW A To", "A t u,Go g O1"),
    ],
)
def test_hdman_scripts(script, after):
    put("source", "# A note\nTo t u\nGo g O1\n")
    put("global.ded", script.replace(";", "\n"))
    succeed("HDMan out source")
    assert entries() == after


@pytest.mark.parametrize(
    ("flags", "script", "after"),
    [
        ("", "", "A a,B b c"),
        ("-m", "", "A a,A z,B b c"),
        ("-m", "DS one", "A z,B b c"),
        ("-i -j -t", "", "A [] 0.500000 a [one],B [B] 1.000000 b c [two]"),
        ("-b sp", "AS sp;TC", "A a sp,B b+c b-c sp"),
        ("-h 1 1", "", "A z,B b c"),
        ("-a A", "", "B b c"),
    ],
)
def test_hdman_flags(flags, script, after):
    put("one", "A [] 0.5 a\n")
    put("two", "A z\nB b c\n")
    put("edits", script.replace(";", "\n"))
    succeed(f"HDMan {flags} -g edits out one two")
    assert entries() == after


def test_hdman_word_list_source_script_and_log(capsys):
    put("source", "'N' n\nA a\nB b\n")
    put("scripts/source.ded", "IR\nLW\n")
    put("scripts/global.ded", "AS sp\n")
    put("words", "a\n\"'n'\"\nzoo\n")
    put("known", "sp\n")
    succeed("HDMan -e scripts -w words -n phones -p known -l log out source")
    assert (entries(), entries("phones")) == ("\"'n'\" n sp,a a sp", "n,sp,a")
    assert "zoo" in capsys.readouterr().err
    for part in (
        "-,zoo,",
        "3 words required, 1 missing",
        "-,1. sp : 2,New Phone",
        "source 3 2 3 2",
    ):
        assert part in entries("log")
    succeed("HDMan -o unwritten source")
    assert not Path("unwritten").exists()
