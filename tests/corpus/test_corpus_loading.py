from collections import Counter
from pathlib import Path

import pytest
from corpus_factory import lay_out, load, places

from asrkit.corpus.loading import attach_segments
from asrkit.corpus.settings import CorpusSettings
from asrkit.errors import InputError
from asrkit.formats.textgrid import write_textgrid

MARKED = "0 2000000 sil\n2000000 6000000 yes\n6000000 9000000 sil\n"
SEGMENTS = ((0, 0.2, "sil"), (0.2, 0.6, "yes"), (0.6, 0.9, "sil"))


def summary(corpus):
    assert not corpus.problems
    return {u.id: (" ".join(u.words), u.split) for u in corpus.utterances}


def test_folder_with_each_kind_of_transcript(tmp_path):
    files = {
        "a.txt": "\ufeffone\r\ntwo",
        "Train/b.lab": MARKED,
        "test/x/c.lab": "sil\n\\344\\270\\200\nsp\n",
    }
    files |= {"dev/d.lab": "1 2 3\n", "prompts.txt": "yes\n", "._a.wav": "junk"}
    files |= dict.fromkeys(["a.wav", "Train/b.WAV", "test/x/c.wav", "dev/d.wav", "e.wav"])
    write_textgrid(lay_out(tmp_path, files) / "e.TextGrid", {"p": [], "Words": [SEGMENTS[1]]}, 0.9)
    corpus = load(tmp_path)
    assert summary(corpus) == {
        "a": ("one two", None),
        "b": ("yes", "train"),
        "c": ("一", "test"),
        "d": ("1 2 3", "dev"),
        "e": ("yes", None),
    }
    assert {u.id: u.segments for u in corpus.utterances if u.segments} == dict.fromkeys(
        "be", SEGMENTS
    )
    assert not corpus.warnings


def test_tutorial_layout_by_a_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path, {"train/sig/a.sig": None, "train/lab/a.lab": MARKED}))
    (utterance,) = load(".").utterances
    assert (utterance.audio, utterance.segments) == (f"{tmp_path}/train/sig/a.sig", SEGMENTS)
    assert load("train/sig").utterances[0].segments == SEGMENTS


def test_repeated_names_and_speaker_folders(tmp_path):
    lay_out(tmp_path, {"train/ann/1.wav": None, "train/bo/1.wav": None})
    (tmp_path / "train" / "loop").symlink_to(tmp_path)
    corpus = load(tmp_path, need_text=False, speaker_folders=True)
    assert [(u.id, u.speaker) for u in corpus.utterances] == [
        ("train-ann-1", "ann"),
        ("train-bo-1", "bo"),
    ]


def test_textgrid_of_sentences_gives_an_utterance_for_each(tmp_path):
    lay_out(tmp_path, {"a.wav": None})
    write_textgrid(tmp_path / "a.TextGrid", {"Mary": [(0.1, 0.4, "a b"), (0.5, 0.9, "c")]}, 1)
    assert [(u.id, u.words, u.start, u.end) for u in load(tmp_path).utterances] == [
        ("a-00000100", ("a", "b"), 0.1, 0.4),
        ("a-00000500", ("c",), 0.5, 0.9),
    ]


def test_folder_faults_are_all_named(tmp_path):
    files = {"b.txt": "lost", "c.lab": "0.0 0.5 yes\n", "d.lab": "0 1 sil\n1 2 yes\n"}
    files |= {"e.txt": "零".encode("gbk"), "f.lab": MARKED + "no\n", "notes.txt": "two\nlines"}
    corpus = load(lay_out(tmp_path, files | {f"{name}.wav": None for name in "acdef"}))
    causes = {Path(problem.path).name: problem.message for problem in corpus.problems}
    expected = {
        "a.wav": "no transcript",
        "b.txt": "no audio",
        "c.lab": "seconds",
        "d.lab": "seconds",
    }
    expected |= {"e.txt": "corpus.encoding", "f.lab": "only some labels"}
    assert causes.keys() == expected.keys()
    assert all(expected[name] in causes[name] for name in causes)
    assert places(corpus.warnings) == [("notes.txt", None)]


def test_manifest_in_a_folder_and_its_segments(tmp_path):
    manifest = "audio,text,end\na.wav,yes,\nb.wav,yes,0.5\nc.wav,no,\n"
    lay_out(tmp_path, {"manifest.csv": manifest, "a.lab": MARKED, "b.lab": MARKED})
    utterances = load(tmp_path).utterances
    assert [u.segments for u in utterances] == [(), (), ()]
    cut = (SEGMENTS[0], (0.2, 0.5, "yes"))
    assert [u.segments for u in attach_segments(utterances)] == [SEGMENTS, cut, ()]


MLF = f'#!MLF!#\n"*/a.lab"\none\ntwo\n.\n"mfcc/b2.lab"\n{MARKED}.\n"*/spare.lab"\nx\n.\n'


def test_htk_lists(tmp_path):
    lists = {"train.scp": "wav\\a.wav\r\n", "test.scp": "wav/b.wav mfcc/b2.mfc\n"}
    lay_out(tmp_path, {"words.mlf": MLF, "wav/a.wav": None, "wav/b.wav": None, **lists})
    corpus = load(tmp_path)
    assert summary(corpus) == {"a": ("one two", "train"), "b": ("yes", "test")}
    assert [u.audio for u in corpus.utterances] == [f"{tmp_path}/wav/{x}.wav" for x in "ab"]
    assert corpus.utterances[1].segments == SEGMENTS
    named = load(tmp_path, mlf="words.mlf", train_list="test.scp", dev_list="train.scp")
    assert summary(named) == {"b": ("yes", "train"), "a": ("one two", "dev")}


def test_labels_in_a_folder_that_the_mlf_points_to_are_known_by_their_own_file(tmp_path):
    pointer = f'#!MLF!#\n"*" -> "{tmp_path}/apart"\n'
    lay_out(tmp_path, {"words.mlf": pointer, "apart/a.lab": "one\n", "wav/a.wav": None})
    (utterance,) = load(tmp_path).utterances
    assert (utterance.words, utterance.source) == (("one",), tmp_path / "apart" / "a.lab")


def test_mlf_without_lists(tmp_path):
    lay_out(tmp_path, {"words.mlf": MLF, "a.wav": None})
    assert (
        summary(load(tmp_path)) == summary(load(tmp_path / "words.mlf")) == {"a": ("one two", None)}
    )


def test_htk_faults(tmp_path):
    listing = "x.mfc\nx.wav y.wav\na.wav\nunlabelled.wav\n"
    lay_out(
        tmp_path, {"words.mlf": MLF, "other.mlf": MLF.replace("one", "w"), "train.scp": listing}
    )
    expected = [("train.scp", 1), ("train.scp", 2), ("other.mlf", 2), ("train.scp", 4)]
    assert places(load(tmp_path).problems) == expected


def test_kaldi_folders(tmp_path):
    files = {"wav/r 1.wav": None, "data/train/wav.scp": "r wav/r 1.wav\n"}
    files |= {
        "data/train/segments": "u1 r 0 0.5\nu2 r 0.5 -1\n",
        "data/train/text": "u2 c\nu1 a\tb\n",
    }
    files |= {"data/train/utt2spk": "u1 ann\nu2 u2\n"}
    files |= {"data/test/wav.scp": "t /t.wav\n", "data/test/text": "t a\n"}
    corpus = load(lay_out(tmp_path, files) / "data")
    assert not corpus.problems
    assert [u[:7] for u in corpus.utterances] == [
        ("u1", f"{tmp_path}/wav/r 1.wav", ("a", "b"), "ann", "train", 0, 0.5),
        ("u2", f"{tmp_path}/wav/r 1.wav", ("c",), None, "train", 0.5, None),
        ("t", "/t.wav", ("a",), None, "test", None, None),
    ]


def test_kaldi_faults_and_commands(tmp_path):
    listing = f"a touch {tmp_path}/ran |\nb x.ark:12\nc c.wav\nc c.wav\n"
    corpus = load(lay_out(tmp_path, {"wav.scp": listing, "text": "a x\nb x\nd x\n"}))
    assert sorted(places(corpus.problems)) == [("text", 3), *(("wav.scp", n) for n in range(1, 5))]
    assert not (tmp_path / "ran").exists()


def test_own_files_named_like_a_public_corpus_keep_their_transcripts(tmp_path):
    lay_out(tmp_path, {"recordings/1_ann_0.wav": None, "recordings/1_ann_0.txt": "eins"})
    assert summary(load(tmp_path)) == {"1_ann_0": ("eins", None)}


def test_settings_that_cannot_apply_are_refused(tmp_path):
    with pytest.raises(InputError, match="an4_subset does not apply"):
        load(lay_out(tmp_path, {"a.wav": None}), an4_subset="digits")
    with pytest.raises(InputError, match="one recording"):
        load(tmp_path / "a.wav")
    with pytest.raises(InputError, match="does not exist"):
        load(tmp_path / "absent")
    with pytest.raises(InputError, match="no known text encoding"):
        CorpusSettings(encoding="gbq")
    with pytest.raises(InputError, match="choose from"):
        CorpusSettings(format="timit")


@pytest.mark.parametrize(
    ("name", "settings", "train", "test", "first"),
    [
        ("yesno", {}, 30, 30, "NO NO NO NO YES YES YES YES"),
        ("fsdd", {}, 2700, 300, "ZERO"),
        ("fsdd", {"fsdd_split": "unseen"}, 2000, 1000, "ZERO"),
        ("an4", {}, 948, 130, "YES"),
    ],
)
def test_public_corpora(shared, name, settings, train, test, first):
    corpus = load(shared / "corpora" / name, **settings)
    assert not corpus.problems
    assert Counter(u.split for u in corpus.utterances) == {"train": train, "test": test}
    assert " ".join(corpus.utterances[0].words) == first
    assert (corpus.lexicon is not None) == (name == "an4")


def test_an4_digits_are_split_as_in_the_reference(shared):
    utterances = load(shared / "corpora/an4", an4_subset="digits").utterances
    for split, lines in ("train", "odd"), ("test", "even"):
        listing = shared / f"htk-reference/connected-digits/inputs/filelist_{lines}.txt"
        expected = [Path(name).stem for name in listing.read_text().split()]
        assert [u.id for u in utterances if u.split == split] == expected
