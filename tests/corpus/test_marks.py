import numpy as np
import pytest

from asrkit.corpus.marks import find_marks, read_marks
from asrkit.errors import InputError
from asrkit.formats.audio import Audio, write_wav
from asrkit.formats.textgrid import write_textgrid
from asrkit.formats.utterance import Utterance


def test_a_part_gets_the_marks_of_its_own_speaker(tmp_path):
    tiers = {
        "Ann - words": [(0.1, 0.5, "so"), (2.0, 2.5, "no")],
        "Ann - phones": [(0.1, 0.3, "s"), (0.3, 0.5, "ow")],
        "Bo - words": [(0.2, 0.6, "oh")],
        "notes": [(0, 1, "a door slams")],
    }
    write_textgrid(tmp_path / "a.TextGrid", tiers, 3)
    rows = [Utterance(who, str(tmp_path / "a.wav"), (), who, None, 0, 1) for who in ("Ann", "Bo")]
    assert {name: marks[:2] for name, marks in find_marks(rows).items()} == {
        "Ann": (((0.1, 0.5, "so"),), ((0.1, 0.3, "s"), (0.3, 0.5, "ow"))),
        "Bo": (((0.2, 0.6, "oh"),), ()),
    }


def test_sentences_are_no_marks(tmp_path):
    write_textgrid(tmp_path / "a.TextGrid", {"words": [(0, 1, "so it is")]}, 1)
    assert read_marks(tmp_path / "a.TextGrid") == {}


def test_marks_in_a_folder_of_their_own(tmp_path):
    rows = [Utterance(f"{who}-a", str(tmp_path / "c" / who / "a.wav"), ()) for who in "xyz"]
    write_wav(tmp_path / "c/x/a.wav", Audio(np.ones(8000, np.int16), 8000))
    write_textgrid(tmp_path / "m/y-a.TextGrid", {"word": [(0, 1, "no")]}, 1)
    write_textgrid(tmp_path / "m/a.TextGrid", {"words": [(0, 1, "whose")]}, 1)
    (tmp_path / "m/x").mkdir()
    (tmp_path / "m/x/a.wrd").write_text("2000 4000 oh\n")
    (tmp_path / "m/x/a.phn").write_text("0 2000 h#\n2000 4000 ow\n")
    assert {name: marks[:2] for name, marks in find_marks(rows, tmp_path / "m").items()} == {
        "x-a": (((0.25, 0.5, "oh"),), ((0, 0.25, "h#"), (0.25, 0.5, "ow"))),
        "y-a": (((0, 1, "no"),), ()),
    }
    (tmp_path / "m/x/a.phn").write_text("0 2000 h#\n0.25 0.5 ow\n")
    with pytest.raises(InputError, match=r"a\.phn:2: expected a start and an end in samples"):
        find_marks(rows, tmp_path / "m")
