import subprocess
import sys

import pytest
from corpus_factory import lay_out

from asrkit.cli.dispatch import run
from asrkit.formats.textgrid import format_textgrid
from asrkit.formats.utterance import Segment
from asrkit.scoring import alignment
from asrkit.scoring.boundaries import Tiers, phone_boundaries, summarise, word_boundaries

WORDS = [(0.1, 0.4, "Tea,"), (0.6, 0.9, "Sue")]
PHONES = [(0.1, 0.2, "T"), (0.2, 0.4, "IY1"), (0.6, 0.7, "S"), (0.7, 0.9, "UW1")]
ALIGNED = format_textgrid({"words": WORDS, "phones": PHONES}, 1.0)
WRD = "1760 6400 tea\n9600 15200 sue\n"
PHN = (
    "0 1760 h#\n1760 2400 tcl\n2400 3200 t\n3200 6400 iy\n6400 9600 pau\n9600 11360 s\n"
    "11360 15200 ux\n15200 16000 h#\n"
)


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(files, *arguments):
        lay_out(tmp_path, files)
        status = run(["score-alignments", *(arguments or ("out", "marks"))])
        out, err = capsys.readouterr()
        return status, [" ".join(line.split()) for line in out.splitlines()], err

    return command


def test_marks_in_other_labels_are_paired_with_closures_joined_and_pauses_dropped(score):
    files = {"out/ann-1.TextGrid": ALIGNED, "marks/ann/1.wrd": WRD, "marks/ann/1.phn": PHN}
    status, lines, err = score(files | {"marks/bob/1.wrd": WRD})
    assert (status, lines[0]) == (0, "Compared 1 of 2 marked files.")
    # Words are 10, 0, 0 and 50 ms off; phones have two more boundaries, 0 and 10 ms off.
    assert lines[2:] == ["words 4 15.0 ms 75.0%", "phones 6 11.7 ms 83.3%"]
    assert "marks/bob/1.wrd" in err


def test_two_files_are_compared_whatever_their_names_and_speakers_by_their_own(score):
    late = [(start + 0.03, end + 0.03, word) for start, end, word in WORDS]
    marked = format_textgrid({"Bob - words": late, "Ann - words": WORDS[:1]}, 1.0)
    aligned = format_textgrid({"Ann - words": WORDS, "Bob - words": WORDS}, 1.0)
    _, lines, _ = score({"a.TextGrid": aligned, "b.TextGrid": marked}, "a.TextGrid", "b.TextGrid")
    assert lines[2:] == ["words 6 20.0 ms 33.3%", "phones 0"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"marks/2.wrd": WRD}, "name the files of the two alike"),
        ({"marks/a/1.wrd": WRD, "marks/b/1.wrd": WRD}, "name the files of the two alike"),
        ({"marks/1.txt": "tea"}, "is no TextGrid"),
        ({"marks/1.wrd": "0 one tea\n"}, "1.wrd:1"),
    ],
)
def test_nothing_is_scored_without_marks_that_surely_belong(score, files, message):
    status, lines, err = score({"out/1.TextGrid": ALIGNED} | files)
    assert (status, lines) == (1, [])
    assert message in err


def tier(names, late=0.0):
    return [Segment(at + late, at + 1 + late, name) for at, name in enumerate(names)]


def test_a_start_counts_only_after_a_paired_phone():
    marked, aligned = Tiers([], tier("abcd")), Tiers([], [*tier("abcd")[:1], *tier("abcd")[2:]])
    found = [(each.item, each.is_end) for each in phone_boundaries(marked, aligned)]
    assert found == [(0, False), (2, False), (2, True)]


def test_the_phones_of_a_long_recording_are_paired_in_blocks(monkeypatch):
    monkeypatch.setattr(alignment, "CELL_LIMIT", 101**2)
    words = [f"w{number}" for number in range(1000)]
    marked = Tiers(tier(words), tier("ab" * 500))
    aligned = Tiers(tier(words, 0.01), tier("cd" * 500, 0.01))
    assert summarise(phone_boundaries(marked, aligned)) == pytest.approx((1001, 10, 1))
    assert len(word_boundaries(marked, aligned)) == 2000


def test_scoring_needs_no_numba():
    code = "import sys, asrkit.cli.score_alignments; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
