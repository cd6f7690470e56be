from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_helpers import (
    as_users_save,
    in_scratch_folder,
    put,
    refusal,
)

from asrkit.formats.htk import dictionary, labels, lists, mlf
from asrkit.formats.htk.dictionary import Pronunciation, read_dictionary, write_dictionary
from asrkit.formats.htk.edit_script import Edit, read_edit_script
from asrkit.formats.htk.labels import Label, read_labels, segment_problems, write_labels
from asrkit.formats.htk.lists import read_model_list, read_script, read_word_list, write_model_list
from asrkit.formats.htk.mlf import read_mlf, write_mlf
from asrkit.formats.htk.names import pattern_regex, quote_name, split_fields

pytestmark = pytest.mark.usefixtures(in_scratch_folder.__name__)

names = st.text("ab15.-e \t\"'\\#[]();/一\u3000\udcff", min_size=1, max_size=4)
scores = st.none() | st.integers(-9999, 9999).map(lambda x: x / 8)
spans = st.sampled_from([(None, None), (7, None), (0, 100000), (12345, 10**12)])
label_lists = st.lists(
    st.builds(
        lambda name, span, score, more: Label(name, *span, score, tuple(more)),
        *(names, spans, scores, st.lists(st.tuples(names, scores), max_size=2)),
    ),
    max_size=4,
)


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("#a 5 3: x-y", ["#a", "5", "3:", "x-y"]),
        ("'em 'n it's", ["'em", "'n", "it's"]),
        (r""" "\"Q" \"Q '"Q' \042Q """, ['"Q'] * 4),
        (r'"a b" a\ b', ["a b", "a b"]),
        ("\\344\\270\\200 一 一\u3000二", ["一", "一", "一\u3000二"]),
    ],
)
def test_fields(line, fields):
    assert split_fields(line) == fields


@given(st.lists(names))
def test_names_round_trip(words):
    assert split_fields(" ".join(map(quote_name, words))) == words


def test_patterns_have_two_wildcards_and_do_not_backtrack_without_end():
    assert pattern_regex("*/a?[1].lab").match("x/y/ab[1].lab")
    assert not pattern_regex("*/a?.lab").match("x/ab.labs")
    assert not pattern_regex("*a" * 40 + "b").match("a" * 200)


@as_users_save
def test_scripts(saved):
    text = 'data\\001\\301\\302.wav "b{1}.mfc"\n\\344\\270\\200.wav\n'
    assert read_script(put("s", saved(text))) == ["data/001/301/302.wav", "b{1}.mfc", "一.wav"]


def test_script_paths_with_spaces():
    put("my take.wav", "")
    assert read_script(put("s", 'my take.wav\n"a b" c\n')) == ["my take.wav", "a b", "c"]


@as_users_save
def test_model_and_word_lists(saved):
    path = put("list", saved("b\na-b+c b\n#a\nb\n"))
    assert read_model_list(path) == {"b": "b", "a-b+c": "b", "#a": "#a"}
    assert read_word_list(path) == ["b", "a-b+c", "#a"]


def test_bad_model_list_names_every_line():
    message = refusal(read_model_list, "a b c\nx y\nx z\n")
    assert "bad:1: has 3 fields" in message
    assert "bad:3: x already stands for y" in message


@as_users_save
def test_labels(saved):
    text = '0 1234567.8 5 -1.5 W\n2000000 3e6 3: "7"\n'
    assert read_labels(put("a.lab", saved(text))) == [
        Label("5", 0, 1234568, -1.5, (("W", None),)),
        Label("3:", 2000000, 3000000, None, (("7", None),)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.0 0.35 sil\n0.35 1 yes\n", "bad:1: times seem to be in seconds"),
        ("a\n0 100\n", "bad:2: has two times but no label"),
        ("a\n///\nb\n", "bad:2: alternative transcriptions (///) are not supported"),
        ("0 1e999 a\n", "too large"),
        ("#!MLF!#\n", "give it with -I"),
    ],
)
def test_bad_labels(text, message):
    assert message in refusal(read_labels, text)


def test_segments_may_have_gaps_but_not_overlap_or_run_backwards():
    assert not segment_problems([Label("b", 20, 30), Label("a", 0, 10), Label("c")], Path("x"))
    segments = [Label("a", 0, 50), Label("b", 10, 20), Label("c", 40, 60), Label("d", 90, 80)]
    found = [problem.message for problem in segment_problems(segments, Path("x"))]
    assert ["overlaps" in message for message in found] == [True, True, False]
    assert "reversed" in found[2]


@as_users_save
def test_mlf_patterns(saved):
    patterns = ["*/a.lab", "b.lab", "data\\c.lab", "*/s1/d.lab", "*/s2/d.lab", "*/e?.*", "*/e1.lab"]
    text = "#!MLF!#\n" + "".join(f'"{x}"\n{n}\n.\n' for n, x in enumerate(patterns))
    found = read_mlf(put("m", saved(text))).find
    paths = ["a.lab", "x/b.lab", "data/c.lab", "x/s1/d.lab", "s2/d.lab", "x/e1.lab"]
    assert [found(path) for path in paths] == [[Label(str(n))] for n in range(6)]
    assert found("s3/d.lab") is found("x/aa.lab") is None


def test_mlf_searches_folders():
    put("flat/a.lab", "x\n")
    put("deep/s1/b.lab", "y\n")
    found = read_mlf(put("m", '#!MLF!#\n"*" -> "flat"\n"*" => "deep"\n')).find
    assert [found("d/s1/a.lab"), found("d/s1/b.lab")] == [[Label("x")], [Label("y")]]


def test_mlf_folder_that_cannot_exist():
    assert read_mlf(put("m", f'#!MLF!#\n"*" -> "{"x" * 5000}"\n')).find("a.lab") is None


def test_bad_mlf():
    assert "first line must be #!MLF!#" in refusal(read_mlf, '"*/a.lab"\nx\n.\n')
    message = refusal(read_mlf, '#!MLF!#\n"*/a.lab"\nx\n"*/b.lab"\ny\n')
    assert "bad:4: a new entry starts here" in message
    assert "bad:4: this entry is cut short" in message


@as_users_save
def test_dictionary(saved):
    text = ";;; note\nB [b] 0.5 b iy sp\n!ENTER []\nA ah\nB(2) 1 b\n'em 3: m\none 1 sp\nA ah\n"
    assert read_dictionary(put("d", saved(text))) == {
        "B": [Pronunciation(("b", "iy", "sp"), "b", 0.5), Pronunciation(("b",))],
        "!ENTER": [Pronunciation((), "")],
        "A": [Pronunciation(("ah",))],
        "'em": [Pronunciation(("3:", "m"))],
        "one": [Pronunciation(("1", "sp"))],
    }


def test_bad_dictionary():
    message = refusal(read_dictionary, "A [a ah\nB 1.5 b\n")
    assert "bad:1: A: the output symbol has no closing ]" in message
    assert "bad:2: B: the probability 1.5" in message


@given(label_lists)
def test_labels_and_mlf_round_trip(transcription):
    write_labels(Path("new/a.lab"), transcription)
    assert read_labels(Path("new/a.lab")) == transcription
    write_mlf(Path("m"), [("*/一 二.lab", transcription)])
    assert read_mlf(Path("m")).entries == [("*/一 二.lab", transcription, 2)]


@given(st.dictionaries(names, names))
def test_model_list_round_trip(models):
    write_model_list(Path("list"), models)
    assert read_model_list(Path("list")) == models


@given(st.lists(st.lists(names, min_size=1)))
def test_edit_script_round_trip(rows):
    path = put("s", "".join(f"DE {' '.join(map(quote_name, row))}\n" for row in rows))
    assert read_edit_script(path, {"DE": "A..."}) == [Edit("DE", row) for row in rows]


pronunciations = st.builds(
    Pronunciation,
    st.lists(names, max_size=3).map(tuple),
    st.sampled_from([None, ""]) | names,
    st.just(1.0) | st.floats(1e-9, 1),
)


@given(st.dictionaries(names, st.lists(pronunciations, min_size=1, max_size=2, unique=True)))
def test_dictionary_round_trip(lexicon):
    write_dictionary(Path("d"), lexicon)
    assert read_dictionary(Path("d")) == lexicon


@pytest.mark.parametrize(
    ("module", "limit", "reader"),
    [
        (lists, "LIST_LIMIT", read_script),
        (labels, "LABEL_LIMIT", read_labels),
        (mlf, "MLF_LIMIT", read_mlf),
        (dictionary, "DICTIONARY_LIMIT", read_dictionary),
    ],
)
def test_size_limits(module, limit, reader, monkeypatch):
    monkeypatch.setattr(module, limit, 4)
    assert "larger than the limit" in refusal(reader, "a b c d e\n")
