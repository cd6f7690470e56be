"""Corpora as other tools and conventions lay them out."""

import pytest
from corpus_factory import lay_out, load, places

SPLITS = {"training": "train", "Validation": "dev", "valid": "dev", "eval": "test"}


@pytest.mark.parametrize("kind", ["folder", "manifest", "htk", "kaldi"])
def test_other_names_of_splits(tmp_path, kind):
    for name in "training", "valid", "eval":
        lay_out(tmp_path, {f"{name}/{name}.wav": None, f"{name}/{name}.txt": "x"})
        if kind == "htk":
            lay_out(tmp_path, {f"{name}.scp": f"{name}/{name}.wav"})
        if kind == "kaldi":
            tables = {f"{name}/wav.scp": f"{name} {name}.wav", f"{name}/text": f"{name} x"}
            lay_out(tmp_path, tables)
    expected = {name: SPLITS[name] for name in ("training", "valid", "eval")}
    if kind == "manifest":
        rows = [f"{name}.wav,x,{name}" for name in SPLITS]
        lay_out(tmp_path, {"manifest.csv": "\n".join(["audio,text,split", *rows])})
        expected = SPLITS
    assert {u.id: u.split for u in load(tmp_path, format=kind).utterances} == expected


def test_a_split_inside_a_folder_named_training(tmp_path):
    lay_out(tmp_path, {"training/test/a.wav": None, "training/valid/b.wav": None})
    assert [u.split for u in load(tmp_path, need_text=False).utterances] == ["test", "dev"]


def test_m4a_is_used_and_what_is_passed_over_is_named(tmp_path):
    files = dict.fromkeys(["a.m4a", "b.m4a", "b.wav", "c.mp4", "d.amr", "a.txt", "b.txt"], "x")
    corpus = load(lay_out(tmp_path, files))
    assert [u.audio for u in corpus.utterances] == [f"{tmp_path}/a.m4a", f"{tmp_path}/b.wav"]
    assert places(corpus.warnings) == [("b.m4a", None), ("c.mp4", None)]
    assert "d.amr" in corpus.warnings[1].message


@pytest.mark.parametrize(
    "table",
    [
        "audio,text,end\na.wav,total,1\nTotal,,1",
        "id,audio,text,end\na,a.wav,total,1\nTOTAL:,1,,1",
        "text,audio\ntotal,a.wav\nTotal",
    ],
)
def test_a_row_of_totals_is_no_utterance(tmp_path, table):
    corpus = load(lay_out(tmp_path, {"manifest.csv": table}))
    assert ([u.words for u in corpus.utterances], corpus.problems) == ([("total",)], [])
    assert places(corpus.warnings) == [("manifest.csv", 3)]


def transcribed(folder, text):
    return load(lay_out(folder, {"a.wav": None, "a.txt": text}))


@pytest.mark.parametrize(
    "text",
    [
        "0.100000\t0.400000\tup\r\n\\\t100.000000\t900.000000\r\n0.500000\t0.900000\t7\r\n",
        "0,500000\t0,900000\t7\n0,100000\t0,400000\tup",
        "0.100000 0.400000 up\n0.500000 0.900000 7\n",
        "0.1\t0.4\tup\n0.5\t0.9\t7\n",
    ],
)
def test_audacity_labels(tmp_path, text):
    (found,) = transcribed(tmp_path, text).utterances
    assert (found.words, found.segments) == (("up", "7"), ((0.1, 0.4, "up"), (0.5, 0.9, "7")))


def test_audacity_sentences_points_and_labels_with_no_text(tmp_path):
    parts = transcribed(tmp_path, "0.1\t0.4\tgo up\n0.5\t0.9\tno\n").utterances
    assert [(u.start, u.end, u.words) for u in parts] == [
        (0.1, 0.4, ("go", "up")),
        (0.5, 0.9, ("no",)),
    ]
    (found,) = transcribed(tmp_path, "0.1\t0.1\tgo up\n0.5\t0.5\tno\n").utterances
    assert (found.words, found.segments) == (("go", "up", "no"), ())
    assert places(transcribed(tmp_path, "0.1\t0.4\tup\n0.5\t0.9\t\n").problems) == [("a.txt", 2)]


@pytest.mark.parametrize("text", ["1\t2\t3", "1.5 2.5 metres"])
def test_spoken_numbers_are_no_times(tmp_path, text):
    assert transcribed(tmp_path, text).utterances[0].words == tuple(text.split())
