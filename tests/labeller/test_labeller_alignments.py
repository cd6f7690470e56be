"""Words and phones, saved to the file that they came from."""

import pytest
from corpus_factory import lay_out
from labeller_helpers import aligned, ask, bursts, serving

from asrkit.errors import InputError
from asrkit.formats.audio import write_wav
from asrkit.formats.textgrid import write_textgrid
from asrkit.labeller.aligned import AlignedCorpus


def move(server, name, old, new, tiers=slice(None)):
    """Move a boundary on these tiers, and give the answer to saving."""
    opened = ask(server, "open", name=name)
    lists = [tier["segments"] for tier in opened["tiers"]]
    lists[tiers] = [[[new if x == old else x for x in s] for s in tier] for tier in lists[tiers]]
    return ask(server, "save", name=name, tiers=lists, version=opened["version"])


@pytest.mark.parametrize("separator", ",;\t")
def test_doubtful_takes_come_first_with_their_places(tmp_path, separator):
    with serving(aligned(tmp_path)) as server:
        table = tmp_path / "aligned" / "suspects.csv"
        table.write_text(table.read_text().replace(",", separator).replace(f"s{separator} ", "s, "))
        takes = ask(server, "overview")["takes"]
    assert [(take["name"], [doubt[:2] for doubt in take["doubts"]]) for take in takes] == [
        ("b.wav", [[0.2, 0.5], [0.5, 0.8]]),
        ("c.wav", [[None, None]]),
        ("a.wav", []),
    ]


def test_the_corpus_of_an_alignment_is_never_changed(tmp_path):
    with serving(aligned(tmp_path)) as server:
        before = {path: path.read_bytes() for path in (tmp_path / "corpus").iterdir()}
        (tmp_path / "aligned" / "c.TextGrid").unlink()
        assert move(server, "a.wav", 0.5, 0.55)["status"] == 200
        assert "not aligned" in ask(server, "open", name="c.wav")["lock"]
        assert ask(server, "discard", name="a.wav")["status"] == 404
        assert ask(server, "record", bursts(), words=["we"])["status"] == 404
        assert ask(server, "samples", name="../corpus/a.wav")["status"] == 400
    assert {path: path.read_bytes() for path in (tmp_path / "corpus").iterdir()} == before


def test_a_manifest_names_the_alignments(tmp_path):
    lay_out(tmp_path, {"x/a.wav": None, "list/m.csv": "id,audio,text\nu1,../x/a.wav,we\n"})
    write_textgrid(tmp_path / "out" / "u1.TextGrid", {"words": [(0, 0.1, "we")]}, 0.1)
    with serving(AlignedCorpus(tmp_path / "list" / "m.csv", tmp_path / "out")) as server:
        assert ask(server, "open", name="a.wav")["segments"] == [[0, 0.1, "we"]]
    (tmp_path / "out" / "suspects.csv").write_text("who,what\nthe butler,all\n")
    with pytest.raises(InputError, match="is not as asrkit align writes it"):
        serving(AlignedCorpus(tmp_path / "list" / "m.csv", tmp_path / "out")).__enter__()


def test_each_speaker_has_words_and_phones_and_other_tiers_stay(tmp_path):
    write_wav(tmp_path / "a.wav", bursts())
    names = ["Ann - words", "Ann - phones", "comments", "Bo - words", "Bo - phones"]
    write_textgrid(grid := tmp_path / "a.TextGrid", {x: [(0.25, 0.75, "a")] for x in names}, 1)
    head, mark, tail = grid.read_text().partition("Bo - words")
    with serving(tmp_path) as server:
        tiers = ask(server, "open", name="a.wav")["tiers"]
        assert move(server, "a.wav", 0.25, 0.125, slice(2, 4))["status"] == 200
    assert [(tier["name"], tier["depth"]) for tier in tiers] == [
        ("Ann - words", 0), ("Ann - phones", 1), ("Bo - words", 0), ("Bo - phones", 1),
    ]  # fmt: skip
    assert grid.read_text() == head + mark + tail.replace("0.25", "0.125")


@pytest.mark.parametrize(
    "text",
    [
        "0 2000000 sil\n2000000 3000000 w we\n3000000 5000000 i\n5000000 10000000 sp\n",
        "0 2000000 sil sil\n2000000 3000000 w -1.500000 we -9.000000\n3000000 5000000 i\n",
        "0 2000000 s2 sil\n2000000 3000000 s2 -1.000000 w we\n"
        "3000000 4000000 s2 i\n4000000 5000000 s3\n",
    ],
    ids=["phones", "scores", "states"],
)
def test_a_label_file_with_a_word_column_keeps_its_form(tmp_path, text):
    write_wav(tmp_path / "a.wav", bursts())
    (tmp_path / "a.lab").write_text(text)
    with serving(tmp_path) as server:
        words, phones, *_ = ask(server, "open", name="a.wav")["tiers"]
        assert words["segments"][:2] == [[0, 0.2, "sil"], [0.2, 0.5, "we"]]
        assert phones["segments"][1:3] == [[0.2, 0.3, "w"], [0.3, 0.5, "i"]]
        assert move(server, "a.wav", 0.5, 0.6)["status"] == 200
    assert (tmp_path / "a.lab").read_text() == text.replace("5000000 ", "6000000 ")
