import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from text_helpers import put
from trained_models import DEMO, SYLLABLES, demo_rows

from asrkit.bundled import DEFAULT_CONFIG
from asrkit.cli.dispatch import run
from asrkit.formats.htk.labels import read_labels
from asrkit.formats.htk.mlf import read_mlf
from asrkit.formats.textgrid import read_textgrid, write_textgrid
from asrkit.formats.trn import write_trn
from asrkit.recognizer import batches
from asrkit.scoring.scores import score

TEXT = "五 七 九 零"
SAMPLES, RATE = soundfile.read(DEMO / "audio" / "voice-m1-0.flac")
EVERY_FORMAT = [f"--format={name}" for name in "text json csv ctm mlf trn textgrid lab".split()]  # noqa: SIM905


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs in a folder that holds a.wav, and gives the exit status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", SAMPLES, RATE)
    return lambda *arguments: (run(list(map(str, arguments))), *capsys.readouterr())


def read(name):
    return Path(name).read_text("utf-8")


def spoken(tier):
    return [interval for interval in tier if interval[2]]


def test_a_bad_file_is_named_and_the_rest_are_printed(command, word_model):
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    soundfile.write("short.wav", SAMPLES[4000:4100], RATE)
    soundfile.write("slow.wav", SAMPLES, 4000)
    files = ["silent.wav", put("text.wav", "no audio"), "./a.wav", "slow.wav", "short.wav"]
    status, out, err = command("recognize", word_model, *files, "absent.wav")
    assert (status, out) == (1, f"silent.wav\t\n./a.wav\t{TEXT}\nshort.wav\t\n")
    named = [line.split(": ")[1] for line in err.splitlines() if line.startswith("error")]
    assert named == ["text.wav", "slow.wav", "absent.wav"]


def test_order_and_words_do_not_depend_on_threads(command, word_model, monkeypatch):
    rows = sorted(demo_rows("test"), key=lambda row: row.id[::-1])  # speakers take turns
    put("m.csv", "audio,speaker\n" + "".join(f"{row.audio},{row.speaker}\n" for row in rows))
    status, out, _ = command("recognize", word_model, "m.csv", "--cores", 1)
    assert status == 0
    assert [line.split("\t")[0] for line in out.splitlines()] == [row.audio for row in rows]
    monkeypatch.setattr(batches, "CHUNK_SECONDS", 1)
    assert command("recognize", word_model, "m.csv", "--cores", 3)[1] == out


def test_every_format_tells_the_same(command, word_model):
    shutil.move("a.wav", "=a b.wav")
    status, out, _ = command("recognize", word_model, "=a b.wav", "--output", "o", *EVERY_FORMAT)
    assert (status, out, read("o/words.txt")) == (0, f"=a b.wav\t{TEXT}\n", out)
    [result] = json.loads(read("o/words.json"))
    expected = [(word["start"], word["end"], word["text"]) for word in result["words"]]
    assert spoken(read_textgrid(Path("o/=a b.TextGrid"))["words"]) == expected
    labels = read_labels(Path("o/=a b.lab"))
    assert [(x.start / 1e7, x.end / 1e7, x.name) for x in labels] == expected
    assert read_mlf(Path("o/words.mlf")).find("x/=a b.rec") == labels
    rows = list(csv.DictReader(read("o/words.csv").splitlines()))
    assert [(float(row["start"]), float(row["end"]), row["word"]) for row in rows] == expected
    assert (rows[0]["id"], float(rows[0]["score"]) < 0) == ("'=a b", True)
    name, _, start, length, word, confidence = read("o/words.ctm").split("\n")[0].split()
    assert (name, word, 0.5 < float(confidence) <= 1) == ("=a%20b", "五", True)
    assert float(start) + float(length) == pytest.approx(expected[0][1], abs=0.001)
    assert read("o/words.trn") == f"{TEXT} (all-=a%20b)\n"
    assert command("recognize", word_model, "=a b.wav", "--format", "ctm")[1] == read("o/words.ctm")
    assert command("recognize", word_model, "=a b.wav", "--format", "lab")[0] == 2


def test_files_of_one_name_get_their_own_outputs(command, word_model):
    for folder in "xy":
        Path(folder).mkdir()
        shutil.copy("a.wav", folder)
    assert command("recognize", word_model, "x/a.wav", "y/a.wav", "--output", "o")[0] == 0
    assert sorted(path.name for path in Path("o").glob("[!.]*")) == ["x-a.TextGrid", "y-a.TextGrid"]


@pytest.mark.skipif(not shutil.which("sctk"), reason="sclite is not installed")
def test_sclite_scores_the_export_as_asrkit_does(command, word_model):
    rows = demo_rows("test")
    rows = [row._replace(words=row.words[1:] if i % 3 else ("一",)) for i, row in enumerate(rows)]
    put("m.csv", "audio,speaker\n" + "".join(f"{row.audio},{row.speaker}\n" for row in rows))
    out = command("recognize", word_model, "m.csv", "--output", "o", "--format", "trn")[1]
    heard = [line.split("\t")[1].split() for line in out.splitlines()]
    ours = score(zip([row.words for row in rows], heard, strict=True))
    write_trn(Path("ref"), [(row.id, row.speaker, row.words) for row in rows])
    line = "sctk sclite -r ref trn -h o/words.trn trn -i rm -e utf-8 -o rsum stdout"
    report = subprocess.check_output(line.split(), text=True)
    totals = next(line for line in report.splitlines() if "| Sum " in line).replace("|", " ")
    _, _, words, *_, errors, _ = totals.split()
    assert (int(words), int(errors)) == (ours.words, ours.errors)


def test_htks_triphones(command, phone_model):
    lexicon = put("dict", "".join(f"{word} {units} sp\n" for word, units in SYLLABLES.items()))
    htk = [phone_model / "hmmdefs", "--htk-config", phone_model / "features.cfg"]
    htk += ["--model-list", phone_model / "hmmlist", "--lexicon", lexicon, "--sample-rate", RATE]
    expected = command("recognize", phone_model, "a.wav")[:2]
    assert expected == (0, f"a.wav\t{TEXT}\n")
    assert command("recognize", *htk, "a.wav")[:2] == expected
    put("a.txt", TEXT)
    assert command("align", *htk, ".", "--output", "o")[0] == 0
    assert [x[2] for x in spoken(read_textgrid(Path("o/a.TextGrid"))["phones"])[:2]] == ["w", "u"]
    status, _, err = command("recognize", phone_model / "hmmdefs", "a.wav")
    assert (status, "--htk-config" in err) == (2, True)


def test_a_segment_is_aligned_in_the_time_of_its_file(command, phone_model):
    soundfile.write("b.wav", np.concatenate([np.zeros(5 * RATE), SAMPLES, SAMPLES]), RATE)
    end = 5 + len(SAMPLES) / RATE
    put("m.csv", f"id,audio,text,start,end\nwhole,a.wav,{TEXT},,\npart,b.wav,{TEXT},5,{end}\n")
    assert command("align", phone_model, "m.csv", "--output", "o", *EVERY_FORMAT)[0] == 0
    whole, part = (read_textgrid(Path(f"o/{name}.TextGrid")) for name in ("whole", "part"))
    assert list(part) == ["words", "phones"]
    for tier in part:
        later = [(pytest.approx(a + 5), pytest.approx(b + 5), x) for a, b, x in spoken(whole[tier])]
        assert spoken(part[tier]) == later
        assert part[tier][-1][1] == pytest.approx(5 + 2 * len(SAMPLES) / RATE)
    first = read_labels(Path("o/part.lab"))[0]
    assert (first.name, first.more[0][0]) == ("w", "五")
    assert {line.split()[0] for line in read("o/phones.ctm").splitlines()} == {"whole", "b"}
    assert command("recognize", phone_model, "m.csv")[1].endswith(f"b.wav\t{TEXT}\n")


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_praat_opens_the_alignment(command, phone_model):
    put("a.txt", TEXT)
    assert command("align", phone_model, ".", "--output", "o")[0] == 0
    script = [
        'Read from file: "o/a.TextGrid"',
        "tier$ = Get tier name: 2",
        'fives = Count intervals where: 1, "is equal to", "五"',
        'writeInfoLine: tier$, " ", fives',
    ]
    arguments = ["praat", "--no-pref-files", "--run", put("read.praat", "\n".join(script))]
    assert subprocess.check_output(arguments, text=True).split() == ["phones", "1"]


def test_align_lists_suspects_and_names_what_it_cannot_do(command, word_model):
    texts = {"good": TEXT, "wrong": "五 二 九 零", "unknown": "五 cat", "long": "五 " * 200}
    rows = "".join(f"{name},a.wav,{text}\n" for name, text in texts.items())
    put("m.csv", f"id,audio,text\n{rows}lost,absent.wav,五\n")
    status, out, err = command("align", word_model, "m.csv", "--output", "o")
    assert status == 1
    assert sorted(path.stem for path in Path("o").glob("*.TextGrid")) == ["good", "wrong"]
    assert out.startswith("wrong\tsuspect: ")
    assert [row["id"] for row in csv.DictReader(read("o/suspects.csv").splitlines())] == ["wrong"]
    for message in "m.csv:4: unknown: the word cat", "m.csv:5: long: the words", "m.csv:6: lost":
        assert message in err
    assert "suspect" not in command("align", word_model, "m.csv", "--output", "p", "--no-check")[1]


@pytest.mark.parametrize("corpus", [".", "m.csv"])
def test_align_never_overwrites_the_corpus(command, word_model, corpus):
    write_textgrid(Path("a.TextGrid"), {"words": [(0.1, 1.0, TEXT)]}, len(SAMPLES) / RATE)
    if corpus == "m.csv":
        put(corpus, f"audio,text\na.wav,{TEXT}\n")
    Path("link").symlink_to(".")
    before = read("a.TextGrid")
    status, _, err = command("align", word_model, corpus, "--output", "link")
    assert (status, read("a.TextGrid")) == (1, before)
    assert "or that was edited since (a.TextGrid)" in err


def test_align_keeps_to_its_folder_and_spares_the_manifest(command, word_model):
    before = read(put("words.csv", f"id,audio,text\n../a,a.wav,{TEXT}\n"))
    status, _, err = command("align", word_model, "words.csv", "--output", ".", *EVERY_FORMAT)
    assert (status, read("words.csv")) == (1, before)
    assert "the id ../a cannot name a file" in err
    assert "words.csv: belongs to the input" in err


def test_init_copies_the_demo_and_overwrites_nothing(command):
    status, out, _ = command("init", "my run")
    assert (status, "cd 'my run'" in out) == (0, True)
    assert read("my run/config.yaml") == read(DEFAULT_CONFIG)
    assert command("init", "my run")[0] == 0
    put("my run/config.yaml", "mine")
    status, _, err = command("init", "my run")
    assert (status, read("my run/config.yaml"), "config.yaml: exists" in err) == (1, "mine", True)
    assert len(list(Path("my run/data/demo/audio").iterdir())) == len(list(DEMO.glob("audio/*")))
