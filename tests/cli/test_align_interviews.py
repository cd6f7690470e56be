import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile
from trained_models import DEMO

from asrkit.cli.dispatch import run
from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.formats.textgrid import read_textgrid, write_textgrid

TEXT = "五 七 九 零"
SAMPLES, RATE = soundfile.read(DEMO / "audio" / "voice-m1-0.flac")
LENGTH = len(SAMPLES) / RATE


def said(tier):
    return [interval for interval in tier if interval[2]]


def test_one_textgrid_holds_each_speaker_from_their_own_channel(tmp_path, monkeypatch, phone_model):
    monkeypatch.chdir(tmp_path)
    Path("c").mkdir()
    first, second = np.pad(SAMPLES, (0, 2 * RATE)), np.pad(SAMPLES, (RATE, RATE))
    soundfile.write("c/talk.wav", np.stack([first, second], axis=1), RATE)
    too_short = (LENGTH + 1.5, LENGTH + 1.55, TEXT)
    tiers = {"Zoe": [(1, 1 + LENGTH, TEXT), too_short], "Cy": [], "Ann": [(0, LENGTH, TEXT)]}
    write_textgrid(Path("c/talk.TextGrid"), tiers, LENGTH + 2)
    formats = ["--format=textgrid", "--format=ctm"]
    assert run(["align", str(phone_model), "c", "--output", "o", *formats]) == 1

    assert [path.name for path in Path("o").glob("*.TextGrid")] == ["talk.TextGrid"]
    grid = read_textgrid(Path("o/talk.TextGrid"))
    assert [*grid] == [f"{who} - {level}" for who in tiers for level in ("words", "phones")]
    assert [word for *_, word in said(grid["Ann - words"])] == TEXT.split()
    later = [
        (pytest.approx(a + 1), pytest.approx(b + 1), x) for a, b, x in said(grid["Ann - phones"])
    ]
    assert said(grid["Zoe - phones"]) == later
    (row,) = csv.DictReader(Path("o/suspects.csv").read_text("utf-8").splitlines())
    assert (row["speaker"], float(row["start"])) == ("Zoe", pytest.approx(too_short[0]))
    lines = Path("o/words.ctm").read_text("utf-8").splitlines()
    assert [line.split()[:2] for line in lines] == [["talk", "1"]] * 4 + [["talk", "2"]] * 4

    Path("o/talk.TextGrid").replace("c/talk.TextGrid")
    again = load_corpus(CorpusSettings("c")).utterances
    assert [(u.speaker, " ".join(u.words)) for u in again] == [("Ann", TEXT), ("Zoe", TEXT)]


def test_rows_that_overlap_lose_no_word(tmp_path, monkeypatch, phone_model):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", SAMPLES, RATE)
    Path("m.csv").write_text(f"audio,text,start\na.wav,{TEXT},0\na.wav,{TEXT},0.01\n", "utf-8")
    assert run(["align", str(phone_model), "m.csv", "--output", "o", "--no-check"]) == 0
    grid = read_textgrid(Path("o/a.TextGrid"))
    assert [*grid] == ["words", "phones", "(2) - words", "(2) - phones"]
    assert len(said(grid["words"])) == len(said(grid["(2) - words"])) == 4
