"""Folders that other tools and tutorials lay out, read with no config."""

import numpy as np
import pytest
import soundfile
from corpus_factory import lay_out, load, noise_wav

from asrkit.errors import InputError
from asrkit.formats.htk.networks import read_network
from asrkit.formats.manifest import read_manifest, write_manifest


def rows(corpus):
    assert not corpus.problems
    return [(u.id, " ".join(u.words), u.speaker, u.split) for u in corpus.utterances]


def mlf(**entries):
    return "#!MLF!#\n" + "".join(f'"*/{name}.lab"\n{x}\n.\n' for name, x in entries.items())


def test_a_folder_for_each_word(tmp_path):
    files = dict.fromkeys(["up/ann_nohash_0.wav", "no/ann_nohash_0.wav", "no/7.wav", "_hum_/a.wav"])
    corpus = load(lay_out(tmp_path, files | {"testing_list.txt": "up/ann_nohash_0.flac\r\n"}))
    assert rows(corpus) == [
        ("7", "no", None, None),
        ("no-ann_nohash_0", "no", "ann", None),
        ("up-ann_nohash_0", "up", "ann", "test"),
    ]
    assert corpus.has_word_folders
    assert [w.message.rpartition(": ")[2] for w in corpus.warnings] == ["no, up", "_hum_"]


@pytest.mark.parametrize(
    ("folders", "seconds", "more"),
    [
        (["spk1", "spk2"], 1, {}),
        (["ann", "bo"], 9, {}),
        (["ann/up", "bo/no"], 1, {}),
        (["ann", "bo"], 1, {"ann/all.txt": "0 up\n1 no"}),
        (["ann", "bo"], 1, {"ann/x.wav": None, "ann/x.txt": "up"}),
    ],
)
def test_other_folders_lack_transcripts_and_say_so_once(tmp_path, folders, seconds, more):
    for name in (f"{folder}/{take}.wav" for folder in folders for take in range(8)):
        noise_wav(tmp_path / name, seconds=seconds)
    (problem,) = load(lay_out(tmp_path, more)).problems
    assert problem.message.startswith("has no transcript")
    assert "16 in all" in problem.message
    assert problem.message.endswith("and 5 more")


@pytest.mark.parametrize("named", ["", "speech"])
def test_speech_beside_label(tmp_path, named):
    files = {"speech/a.wav": None, "label/a.lab": "up", "speech/x/b.wav": None}
    corpus = load(lay_out(tmp_path, files | {"label/x/b.txt": "no"}) / named)
    assert rows(corpus) == [("a", "up", None, None), ("b", "no", None, None)]


def test_the_htk_books_layout(tmp_path):
    files = dict.fromkeys(["waves/1.wav", "waves/b.wav", "waves/t.wav"]) | {
        "codetr.scp": "waves/1.wav mfc/a.mfc\n/elsewhere/b.wav mfc/b.mfc\n",
        "train.scp": "mfc/a.mfc\nmfc\\b.mfc\n",
        "test.scp": "mfc/t.mfc\n",
        "words.mlf": mlf(a="UP", b="NO"),
        "phones0.mlf": mlf(a="ah\np", b="n\now"),
        "wintri.mlf": mlf(a="ah+p\nah-p"),
        "dict": "UP ah p\nNO n ow\n",
    }
    corpus = load(lay_out(tmp_path, files))
    assert rows(corpus) == [("1", "UP", None, "train"), ("b", "NO", None, "train")]
    assert (corpus.lexicon, corpus.warnings[0].path) == (tmp_path / "dict", tmp_path / "test.scp")
    assert rows(load(lay_out(tmp_path, {"testref.mlf": mlf(t="UP")})))[2] == (
        "t",
        "UP",
        None,
        "test",
    )
    (problem,) = load(lay_out(tmp_path, {"train.scp": "x.mfc\ny.mfc\nz.mfc"})).problems
    assert "codetr.scp; likewise 2 more" in problem.message


def test_a_manifest_with_repeated_names_and_channels(tmp_path):
    text = (
        "audio,text,channel\nc/up/a.wav,up,\nc/no/a.wav,no,phone\nc/b.wav,x,1.0\nc/b.wav,y,Right\n"
    )
    found = load(lay_out(tmp_path, {"manifest.csv": text})).utterances
    expected = [("up-a", None), ("no-a", None), ("b-1-00000000", 0), ("b-2-00000000", 1)]
    assert [(u.id, u.channel) for u in found] == expected
    write_manifest(tmp_path / "again.csv", found)
    assert [(u.id, u.channel) for u in read_manifest(tmp_path / "again.csv")[0]] == expected


def test_kaldis_segments_with_a_channel_and_a_late_end(tmp_path):
    soundfile.write(tmp_path / "r.wav", np.zeros((8000, 2)), 8000)
    files = {"wav.scp": "r r.wav", "text": "a x\nb x\nc x\nd x"}
    files["segments"] = "a r 0 1.5 1\nb r 0 1.6 A\nc r 0 1 2\nd r 0 1"
    corpus = load(lay_out(tmp_path, files))
    assert [(u.end, u.channel) for u in corpus.utterances] == [(1, 1), (1.6, 0), (1, None)]
    assert "c is on a channel that its audio lacks" in corpus.problems[0].message


@pytest.mark.parametrize(
    "text",
    [
        "0.1,0.4,up\n0.5,1,7\n,,\n",
        '"0.100000","0.400000","up"\n"0.500000","1.000000","7"\n',
        '"0,1","0,4",up\n"0,5",1,7\n',
        "1.0E-01\t0.4\tup\n5.0E-01\t1\t7\n",
        "0,1;0,4;up;\n0,5;1;7;\n",
        '"0.1"\t"0.4"\t"up"\n"0.5"\t"1"\t"7"\n',
        "0.100, 0.400, up\n0.500, 1.000, 7\n",
    ],
)
def test_audacitys_labels_saved_again(tmp_path, text):
    (found,) = load(lay_out(tmp_path, {"a.wav": None, "a.txt": text})).utterances
    assert found.segments == ((0.1, 0.4, "up"), (0.5, 1, "7"))


def test_timits_files_and_htks_alignments_give_words(tmp_path):
    files = dict.fromkeys(["a.wav", "b.wav", "c.wav"]) | {
        "a.TXT": "0 8000 Oh no.",
        "a.PHN": "0 800 h#",
        "b.wrd": "800 4000 oh\n3800 7000 no\n",
        "c.lab": "0 2000000 ow oh\n2000000 3000000 n no\n3000000 5000000 ow\n5000000 6000000 sil\n",
    }
    corpus = load(lay_out(tmp_path, files))
    assert [words for _, words, *_ in rows(corpus)] == ["Oh no.", "oh no", "oh no"]
    assert corpus.utterances[2].segments == ((0, 0.2, "oh"), (0.2, 0.5, "no"), (0.5, 0.6, "sil"))


@pytest.mark.parametrize(
    "text", ["# calls\nS : NS_B CALL NS_E\nCALL: DIAL N # (a number)\n", "% N\nONE w ah n"]
)
def test_julius_is_refused_by_name(tmp_path, text):
    with pytest.raises(InputError, match="of Julius"):
        read_network(lay_out(tmp_path, {"a.grammar": text}) / "a.grammar")
