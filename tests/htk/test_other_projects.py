"""What HTK lets pass in the files and command lines of other people's projects."""

import struct
from pathlib import Path

import numpy as np
import pytest
from htk_task import ONE_STATE, htk, load, write_frames, write_set, write_transcripts

from asrkit.cli import label
from asrkit.formats.htk.features import Features, read_features, write_features


@pytest.fixture(autouse=True)
def task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set("a", {"a": ONE_STATE}, [0])
    write_frames("x.fea", [1, 2, 3, 6])
    Path("empty").write_text("")


def test_backslashes_in_arguments_part_folders():
    assert htk(r"HCompV -M 'm\one' a x.fea") == htk(r"HCompV -M 'm\two' 'm\one\a' x.fea") == 0
    assert Path("m/two/a").is_file()


def test_the_later_of_two_definitions_of_a_model_is_used(capsys):
    write_set("later", {"a": ONE_STATE}, [9])
    assert htk("HHEd -H a -H later -w out empty a.list") == 0
    assert load("out").means.tolist() == [[9]]
    assert "the later one is used" in capsys.readouterr().err


def test_a_header_may_count_values_but_a_file_may_not_be_cut_short(capsys):
    frames, path = np.arange(12, dtype=np.float32).reshape(4, 3), Path("y.fea")
    write_features(path, Features(frames, "USER", 100_000))
    rest = path.read_bytes()[4:]
    path.write_bytes(struct.pack(">i", 12) + rest)
    assert read_features(path).frames.tolist() == frames.tolist()
    path.write_bytes(struct.pack(">i", 11) + rest)
    assert htk("HList y.fea") == 1
    assert "is cut short" in capsys.readouterr().err


def test_a_broken_entry_matters_only_if_it_is_used(capsys):
    Path("ref.mlf").write_text('#!MLF!#\n"*/y.lab"\na\n"*/x.lab"\n0.0 0.5 a\n.\n')
    for name in "xy":
        Path(f"{name}.rec").write_text("a\n")
    assert htk("HResults -I ref.mlf a.list x.rec") == 0
    assert "Acc=100.00" in capsys.readouterr().out
    assert htk("HResults -I ref.mlf a.list y.rec") == 1
    assert "ref.mlf:4: a new entry starts here" in capsys.readouterr().err


def test_a_label_file_in_seconds_is_named_and_skipped(capsys):
    write_frames("y.fea", [100, 200])
    Path("x.lab").write_text("0 400000 a\n")
    Path("y.lab").write_text("0.0 0.02 a\n")
    assert htk("HInit -m 1 -l a -M out a x.fea y.fea") == 0
    assert load("out/a").means.tolist() == [[3]]
    assert "y.lab:1: its segments are skipped: times seem" in capsys.readouterr().err
    assert htk("HInit -m 1 -l a -M out a y.fea") == 1


@pytest.mark.parametrize("flags", ["-G TIMIT", "-C config"])
def test_timit_labels_count_samples(flags):
    Path("x.phn").write_text("0 1600 h#\n1600 3200 b\n")
    Path("config").write_text("SOURCELABEL = TIMIT")
    assert htk(f"HLEd {flags} empty x.phn") == 0
    assert Path("x.lab").read_text() == "0 1000000 h#\n1000000 2000000 b\n"


@pytest.mark.parametrize("order", "<>")
def test_audio_of_timits_prototype_disc(order):
    Path("x.adc").write_bytes(struct.pack(f"{order}4HI3h", 6, 0, 1, 250, 3, 4, -1, 300))
    assert htk("HCopy -F TIMIT x.adc x.sig") == 0
    assert struct.unpack(">IIHH3h", Path("x.sig").read_bytes()) == (3, 625, 2, 0, 4, -1, 300)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("TC 1.5 s", {"ab", "c", "de"}),
        ("TC 2.4 s", {"ab", "c", "de"}),  # c is near b, but not near a
        ("TC 3.1 s", {"abc", "de"}),
        ("NC 2 s", {"abc", "de"}),
        ("MU 2 {*.state[2].mix}\nNC 3 s", {"ab", "c", "de"}),
        ("RO 15 stats\nTC 1.5 s", {"abc", "de"}),
    ],
)
def test_states_are_clustered_by_their_furthest_members(script, expected):
    write_set("set", dict.fromkeys("abcde", ONE_STATE), [0, 1, 3, 10, 10.5])
    Path("stats").write_text("".join(f'{i} "{x}" 1 10.0\n' for i, x in enumerate("abcde", 1)))
    Path("edits").write_text(script + " {*.state[2]}")
    assert htk("HHEd -H set -w out edits set.list") == 0
    models = load("out")
    states = {name: models.hmm(name).states for name in "abcde"}
    assert {"".join(x for x in states if states[x] == own) for own in states.values()} == expected
    assert sorted(models.macros.values()) == [f"s{i + 1}" for i in range(len(expected))]


def test_a_tied_variance_is_taken_about_the_old_means():
    write_set("set", dict.fromkeys("ab", ONE_STATE), [0, 100])
    write_frames("x.fea", [1, 3, 101, 103])
    write_transcripts("words.mlf", x="a b")
    Path("edits").write_text("TI v {*.state[2].mix[1].cov}")
    assert htk("HHEd -H set edits set.list") == 0
    assert htk("HERest -m 1 -I words.mlf -H set set.list x.fea") == 0
    assert load("set").variances.tolist() == [[pytest.approx(5)]]


@pytest.mark.parametrize(("name", "opened"), [("data/yes_01.sig",) * 2, ("noname", "noname.sig")])
def test_hslab_opens_the_labeller_on_its_file(name, opened, monkeypatch):
    calls = []
    monkeypatch.setattr(label.command, "callback", lambda **options: calls.append(options))
    Path("config").write_text("SOURCERATE = 1250")
    assert htk(f"HSLab -C config {name}") == 0
    assert [(call["path"], call["rate"]) for call in calls] == [(Path(opened), 8000)]
