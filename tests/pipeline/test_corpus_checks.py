import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from corpus_factory import lay_out, load, noise_wav, places

from asrkit.cli.dispatch import run
from asrkit.corpus.recordings import RecordingCache
from asrkit.formats.audio import Audio, write_wav
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.formats.htk.networks import read_network
from asrkit.pipeline.intake.checks import check_corpus

DATA = Path(__file__).parents[2] / "data"


def check(folder, rows, lexicon=None, **options):
    """Rows are `audio,text,split,start,end,id`; a, b and c.wav exist."""
    manifest = "\n".join(["audio,text,split,start,end,id", *rows])
    audio = {f"{name}.wav": None for name in "abc" if not (folder / f"{name}.wav").exists()}
    return check_corpus(
        load(lay_out(folder, {"manifest.csv": manifest} | audio)), lexicon, **options
    )


def lexicon_of(**units):
    return {word: [Pronunciation(tuple(text.split()))] for word, text in units.items()}


def test_every_fault_is_reported_at_once_with_its_line(tmp_path):
    whole = noise_wav(tmp_path / "a.wav").read_bytes()
    lay_out(tmp_path, {"empty.wav": b"", "cut.wav": whole[:999], "text.wav": "no audio here" * 9})
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(tmp_path / "a.wav", dtype="int16"))
    faults = {
        "a.wav,x": "used twice",
        "absent.wav,x": "No such file",
        "empty.wav,x": "is empty",
        "cut.wav,x": "cut short",
        "text.wav,x": "not audio",
        "copy.flac,x,test": "same audio as a",
        "b.wav,x,,0.5,0.2,reversed": "not after start",
        "b.wav,x,,0,1500,long": "outside the audio",
        "b.wav,x,,2,,late": "outside the audio",
        "b.wav,x,later": "train, dev or test",
        "b.wav,x,,,,../up": "cannot name a file",
        "c.wav,y x y": "y (2 times in training) is not in the lexicon",
    }
    problems = check(tmp_path, ["a.wav,x", *faults], lexicon_of(x="x"), threads=2).problems
    problems.sort(key=lambda problem: problem.line)
    assert places(problems) == [("manifest.csv", line) for line in range(3, 15)]
    for problem, cause in zip(problems, faults.values(), strict=True):
        assert cause in problem.message


def test_parts_of_a_file_may_lie_in_train_and_test(tmp_path):
    assert not check(tmp_path, ["a.wav,x,train,0,0.51", "a.wav,x,test,0.5,1"]).problems
    assert check(tmp_path, ["a.wav,x,train,0,0.9", "a.wav,x,test,0.5,1"]).problems


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("0 5000000 sil\n4000000 9000000 x", "overlaps the segment sil"),
        ("5000000 2000000 x", "ends before it starts"),
        ("0 20000000 x", "passes the end"),
    ],
)
def test_bad_segments(tmp_path, labels, cause):
    (problem,) = check_corpus(
        load(lay_out(tmp_path, {"a.wav": None, "a.lab": labels})), None
    ).problems
    assert cause in problem.message
    assert problem.path == tmp_path / "a.lab"


def test_a_lexicon_in_another_encoding_is_named_as_the_cause(tmp_path):
    (problem,) = check(tmp_path, ["a.wav,一"], lexicon_of(**{"\udcd2\udcbb": "x"})).problems
    assert "not UTF-8" in problem.message


def test_grammar_words_need_trained_units(tmp_path):
    network = read_network(lay_out(tmp_path, {"g": "( SILENCE ( ab | ba | c | d ) )"}) / "g")
    rows = ["a.wav,ab", "b.wav,c,test"]
    found = check(tmp_path, rows, lexicon_of(ab="a b sp", ba="b a", c="a k"), network=network)
    untrained, unknown = map(str, found.problems)
    assert "c needs the units k" in untrained
    assert "d is not in the lexicon" in unknown
    assert len(check(tmp_path, rows, network=network).problems) == 3


def test_what_only_warns(tmp_path):
    write_wav(tmp_path / "c.wav", Audio(np.full(100, 32767, np.int16), 16000))
    found = check(tmp_path, ["a.wav,x", "b.wav,new y,test", "c.wav,"], lexicon_of(x="x", y="x"))
    assert not found.problems
    causes = ["new (1 time", "no training transcript", "empty transcript", "mixed", "100.0%"]
    for warning, cause in zip(found.warnings, causes, strict=True):
        assert cause in warning.message


def test_low_rate_and_nothing_to_train_on(tmp_path):
    low, nothing = check(tmp_path, ["a.wav,x,test"], sample_rate=16000).problems
    assert "8000 Hz, below the 16000" in low.message
    assert "no training utterances" in nothing.message
    assert "every training transcript is empty" in str(check(tmp_path, ["a.wav,"]).problems)


def check_rates(folder, rates, split="", **options):
    names = [noise_wav(folder / f"{n}.wav", rate).name for n, rate in enumerate(rates)]
    rows = [f"{name},x" for name in names[:-1]]
    return check(folder, [*rows, f"{names[-1]},x,{split}"], **options)


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_few_files_do_not_lower_the_rate_unasked(tmp_path, split):
    rates = [16000] * 10 + [11025, 8000]
    (problem,) = check_rates(tmp_path, rates, split).problems
    for part in "2 files", "10.wav", "11.wav", "remove them", "set sample_rate to 8000":
        assert part in problem.message
    asked = check_rates(tmp_path, rates, split, sample_rate=8000)
    assert (asked.problems, asked.rate) == ([], 8000)
    assert run(["check", str(tmp_path)]) == 1
    assert run(["check", str(tmp_path), "--sample-rate", "8000"]) == 0


@pytest.mark.parametrize("rates", [[16000] * 6 + [8000] * 3, [48000] * 9 + [16000]])
def test_a_mixed_corpus_trains_at_its_lowest_rate(tmp_path, rates):
    found = check_rates(tmp_path, rates)
    assert (found.problems, found.rate) == ([], rates[-1])
    assert f"{len(rates) - 1}.wav" in found.warnings[0].message


def test_the_same_audio_in_dev_and_test(tmp_path):
    (problem,) = check(tmp_path, ["a.wav,x", "b.wav,x,dev,,,d", "b.wav,x,test,,,t"]).problems
    assert "t in test is the same audio as d in dev" in problem.message


@pytest.mark.parametrize("levels", [[0], [497, 500, 502, 503], [-256, 0, 256]])
def test_silent_files_are_named_together(tmp_path, levels):
    for name in "s1", "s2", "scored", "pause":
        write_wav(tmp_path / f"{name}.wav", Audio(np.resize(np.int16(levels), 8000), 8000))
    write_wav(tmp_path / "faint.wav", Audio(np.resize(np.arange(-9, 9, dtype="i2"), 8000), 8000))
    rows = ["faint.wav,x", "s1.wav,x", "s2.wav,x", "scored.wav,x,test", "pause.wav,"]
    found = check(tmp_path, rows)
    (problem,) = found.problems
    assert problem.message.startswith(
        f"2 training utterances are silent: {tmp_path}/s1.wav (manifest.csv:3), {tmp_path}/s2.wav"
    )
    assert f"1 dev or test utterance is silent: {tmp_path}/scored.wav" in str(found.warnings[0])
    assert len(found.utterances) == len(rows)


def test_a_few_short_training_rows_are_left_out_and_test_rows_never(tmp_path):
    lexicon = lexicon_of(x="a b c d", y="a b c d")
    rows = [f"a.wav,x,,,,{n}" for n in range(9)] + ["c.wav,x x,test,0,0.2"]
    found = check(tmp_path, [*rows, "b.wav,x x,,0,0.2"], lexicon)
    assert not found.problems
    assert [u.id for u in found.utterances] == [*"012345678", "c"]
    scored, trained = map(str, found.warnings)
    assert f"too short for the words: {tmp_path}/c.wav" in scored
    assert f"1 training utterance is too short for the words: {tmp_path}/b.wav" in trained
    assert len(check(tmp_path, [*rows, "b.wav,x x,,0,0.25"], lexicon).utterances) == 11
    many, only_example = [*rows[5:], "b.wav,x x,,0,0.2"], [*rows, "b.wav,x y,,0,0.2"]
    for faulty in many, only_example:
        (problem,) = check(tmp_path, faulty, lexicon).problems
        assert "too short" in problem.message


def test_among_many_words_a_short_row_is_left_out_unless_it_alone_has_some_unit(tmp_path):
    lexicon = lexicon_of(**{f"w{n}": "a b" for n in range(300)}, rare="b a b a", odd="a b c d")
    rows = [f"a.wav,w{n},,,,{n}" for n in range(300)]
    found = check(tmp_path, [*rows, "b.wav,rare rare,,0,0.2"], lexicon)
    assert not found.problems
    assert len(found.utterances) == 300
    (problem,) = check(tmp_path, [*rows, "b.wav,odd odd,,0,0.2"], lexicon).problems
    assert "too short" in problem.message


def test_cache_notices_a_file_of_the_same_size_and_date(tmp_path):
    def checked():
        read = []
        cache = RecordingCache(tmp_path / "cache")
        options = {"cache": cache, "progress": lambda *done: read.append(done)}
        recordings = check(tmp_path, ["a.wav,x", "b.wav,x"], **options).recordings
        cache.save()
        return recordings, read

    first, read = checked()
    assert read == [(1, 2), (2, 2)]
    assert checked() == (first, [])
    audio = tmp_path / "a.wav"
    before = audio.stat()
    while audio.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock is coarse
        audio.write_bytes(noise_wav(tmp_path / "other.wav").read_bytes())
        os.utime(audio, ns=(before.st_atime_ns, before.st_mtime_ns))
    second, read = checked()
    assert read == [(1, 1)]
    assert second[str(audio)].digest != first[str(audio)].digest
    (tmp_path / "cache").write_bytes((tmp_path / "cache").read_bytes()[:50])
    assert checked() == (second, [(1, 2), (2, 2)])


def test_threads_find_and_remember_the_same(tmp_path):
    lay_out(tmp_path, {"empty.wav": b"", "录音.wav": None})
    rows = [f"{name}.wav,x" for name in ("a", "absent", "录音", "empty", "b", "c")]
    alone = check(tmp_path, rows)
    assert (len(alone.problems), len(alone.recordings)) == (2, 4)
    for _ in range(2):
        cache = RecordingCache(tmp_path / "cache")
        assert check(tmp_path, rows, cache=cache, threads=2) == alone
        cache.save()


def test_command_passes_the_demos(capsys):
    demo = DATA / "demo"
    task = ["--lexicon", f"{demo}/lexicon.txt", "--grammar", f"{demo}/grammar.txt"]
    for arguments in [str(demo), *task], [f"{demo}-isolated"]:
        assert run(["check", *arguments]) == 0
    out, err = capsys.readouterr()
    assert not err
    assert "8000 Hz (200 files)" in out
    assert "5 no 5 yes" in " ".join(out.split())


def test_command_prints_words_as_they_are(tmp_path, capsys):
    lexicon = "[/b] x [/b]\nx :smile:\n"
    lay_out(tmp_path, {"a.wav": None, "a.txt": "[/b] smile [/b] x", "lexicon.txt": lexicon})
    task = ["--lexicon", f"{tmp_path}/lexicon.txt", "--grammar", f"{tmp_path}/absent"]
    assert run(["check", str(tmp_path), *task]) == 1
    out, err = capsys.readouterr()
    assert "1 :smile: 2 [/b] 2 x Unknown words: 1 smile" in " ".join(out.split())
    assert err.count("error: ") == 2


def test_checking_does_not_import_numba():
    code = (
        "import sys, asrkit.cli.check, asrkit.pipeline.intake.splits;"
        " assert 'numba' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
