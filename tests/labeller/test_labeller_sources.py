"""Labels that users bring: the page shows them, and saves edits where training reads them."""

import codecs
import shutil

import pytest
from corpus_factory import lay_out, load
from labeller_helpers import YES, ask, bursts, serving, trainable

from asrkit.formats.audio import write_wav
from asrkit.formats.textgrid import read_textgrid, write_textgrid
from asrkit.labeller.folder import Folder

WORDS = [[0, 0.25, "sil"], [0.25, 0.75, "是"], [0.75, 1, "sil"]]
MOVED = [[0, 0.125, "sil"], [0.125, 0.75, "是"], [0.75, 1, "sil"]]
LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 1
tiers? <exists>
size = 3
item []:
    item [1]:
        class = "TextTier"
        name = "tones"
        xmin = 0
        xmax = 1
        points: size = 1
        points [1]:
            number = 0.3333333333333333
            mark = " H* ! 5 "
    item [2]:
        class = "IntervalTier"
        name = "Words"
        xmin = 0
        xmax = 1
        intervals: size = 3
        intervals [1]:
            xmin = 0
            xmax = 0.25
            text = ""
        intervals [2]:
            xmin = 0.25
            xmax = 0.75
            text = "是"
        intervals [3]:
            xmin = 0.75
            xmax = 1
            text = "sil"
    item [3]:
        class = "IntervalTier"
        name = "notes"
        xmin = 0
        xmax = 1
        intervals: size = 1
        intervals [1]:
            xmin = 0
            xmax = 1
            text = "a ""creaky"" one

  and 2 more"
"""
SHORT = "\n".join(
    [
        'File type = "ooTextFile"', 'Object class = "TextGrid"', "", "0", "1", "<exists>", "2",
        '"IntervalTier"', '"words"', "0", "1", "3",
        "0", "0.25", '""', "0.25", "0.75", '"是"', "0.75", "1", '""',
        '"TextTier"', '"tones"', "0", "1", "1", "0.5", '"H*"', "",
    ]
)  # fmt: skip


@pytest.fixture
def server(tmp_path):
    write_wav(tmp_path / "a.wav", bursts())
    with serving(tmp_path) as server:
        yield server


def opened(server):
    ask(server, "overview")
    return ask(server, "open", name="a.wav")


def save(server, segments=MOVED, **fields):
    version = opened(server)["version"]
    return ask(server, "save", name="a.wav", segments=segments, version=version, **fields)


@pytest.mark.parametrize("name", ["a.TextGrid", "a.textgrid"])
@pytest.mark.parametrize(
    "encode",
    [
        LONG.encode,
        SHORT.encode,
        lambda: codecs.BOM_UTF16_BE + LONG.encode("utf-16-be"),
        lambda: LONG.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["long", "short", "utf-16", "windows"],
)
def test_an_edit_changes_one_time_in_a_textgrid_and_nothing_else(tmp_path, server, name, encode):
    (tmp_path / name).write_bytes(before := encode())
    assert ask(server, "overview")["takes"][0]["state"] == "saved"
    assert opened(server)["segments"] == WORDS
    assert save(server)["status"] == 200
    encoding = "utf-16-be" if before.startswith(codecs.BOM_UTF16_BE) else "utf-8"
    expected = before.decode(encoding).replace("0.25", "0.125")
    assert (tmp_path / name).read_bytes().decode(encoding) == expected
    assert list(map(list, trainable(tmp_path)["a"].segments)) == MOVED
    assert not (tmp_path / "a.lab").exists()


def test_a_tier_stays_covered_and_grows_to_the_audio(tmp_path, server):
    write_textgrid(tmp_path / "a.TextGrid", {"Mary": [(0.1, 0.4, "a")]}, 0.5)
    assert save(server, [[0.00005, 0.2, 'a"'], [0.6, 0.9, "b"]])["status"] == 200
    assert read_textgrid(tmp_path / "a.TextGrid") == {
        "Mary": [(0, 0.00005, ""), (0.00005, 0.2, 'a"'), (0.2, 0.6, ""), (0.6, 0.9, "b")]
    }
    assert (tmp_path / "a.TextGrid").read_text().count("xmax = 0.9") == 3


def test_a_textgrid_with_no_word_tier_gains_one_only_on_request(tmp_path, server):
    (grid := tmp_path / "a.TextGrid").write_text(LONG.replace("Words", "gloss"), "utf-8")
    before = read_textgrid(grid)
    assert "tier named words" in save(server)["error"]
    assert save(server, replace=True)["status"] == 200
    assert read_textgrid(grid) == before | {
        "words": [(0, 0.125, ""), (0.125, 0.75, "是"), (0.75, 1, "")]
    }
    assert " H* " in grid.read_text("utf-8")


def test_a_damaged_textgrid_is_not_hidden_by_a_new_file(tmp_path, server):
    (tmp_path / "a.TextGrid").write_text(LONG[:500], "utf-8")
    assert "cut short" in save(server)["error"]
    assert save(server, replace=True)["status"] == 200
    assert (tmp_path / "a.TextGrid.1.bak").read_text("utf-8") == LONG[:500]
    assert trainable(tmp_path)["a"].source.name == "a.TextGrid"


def test_a_textgrid_that_appears_later_is_not_hidden_either(tmp_path, server):
    version = opened(server)["version"]
    (tmp_path / "a.TextGrid").write_text(LONG, "utf-8")
    assert ask(server, "save", name="a.wav", segments=MOVED, version=version)["status"] == 409


@pytest.mark.parametrize("name", ["a.txt", "a.lab"])
def test_an_alignment_is_shown_beside_the_text_that_it_came_from(tmp_path, server, name):
    (tmp_path / name).write_text("是\n", "utf-8")
    (tmp_path / "a.TextGrid").write_text(LONG, "utf-8")
    answer = opened(server)
    assert answer["segments"] == WORDS
    assert answer["notes"] == [f"Edits go to a.TextGrid, which training reads only without {name}."]


def test_a_textgrid_that_a_lab_hides_is_named(tmp_path, server):
    (tmp_path / "a.lab").write_text(YES)
    (tmp_path / "a.TextGrid").write_text(LONG, "utf-8")
    assert "a.lab comes before a.TextGrid" in opened(server)["notes"][0]


@pytest.mark.parametrize("text", ["up", "go up"])
@pytest.mark.parametrize("frequencies", ["", "\\\t100.0\t900.0\n"])
def test_audacity_labels_are_edited_in_their_file(tmp_path, server, text, frequencies):
    pause = "0.000000\t0.100000\tsil\n"
    (tmp_path / "a.txt").write_text(before := f"{pause}0.25\t0.75\t{text}\n{frequencies}")
    first, second = opened(server)["segments"]
    assert second == [0.25, 0.75, text]
    for end in 0.8, 0.9:
        assert save(server, [first, [0.25, end, text]])["status"] == 200
    assert (tmp_path / "a.txt").read_text() == f"{pause}0.250000\t0.900000\t{text}\n"
    assert [path.read_text() for path in tmp_path.glob("*.bak")] == [before] * bool(frequencies)
    assert trainable(tmp_path)["a"].words == tuple(text.split())


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_an_unreadable_text_gives_the_error_of_check_and_no_word(tmp_path, server, encoding):
    (tmp_path / "a.txt").write_text("零", encoding)
    answer = opened(server)
    assert f"{tmp_path}/{answer['fault']}" == str(load(tmp_path).problems[0])
    assert answer["segments"] == [[0, 1, "sil"]]
    assert ask(server, "overview")["takes"][0]["state"] == "faulty"
    assert save(server, replace=True)["error"] == answer["fault"]
    with serving(Folder(tmp_path, encoding)) as told:
        assert opened(told)["segments"][1][2] == "零"


def test_subtitles_are_shown_and_neither_changed_nor_hidden(tmp_path, server):
    (tmp_path / "a.srt").write_text("1\n00:00:00,250 --> 00:00:00,750\ngo up\n")
    assert opened(server)["segments"] == [[0.25, 0.75, "go up"]]
    assert "cannot write this format" in save(server, replace=True)["error"]


@pytest.mark.parametrize("listed", [False, True])
def test_labels_in_the_search_folder_of_a_master_label_file(tmp_path, server, monkeypatch, listed):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path, {"words.mlf": '#!MLF!#\n"*" -> marks\n', "marks/a.lab": YES})
    write_wav(tmp_path / "b.wav", bursts(hertz=500))
    if listed:
        (tmp_path / "train.scp").write_text("a.wav\nb.wav\n")
    assert (opened(server)["segments"][1], opened(server)["notes"]) == ([0.3, 0.7, "yes"], [])
    assert save(server)["status"] == 200
    assert ask(server, "save", name="b.wav", segments=WORDS)["status"] == 200
    marked = {name: [*map(list, u.segments)] for name, u in trainable(tmp_path).items()}
    assert marked == {"a": MOVED, "b": WORDS}
    assert {path.parent.name for path in tmp_path.rglob("*.lab")} == {"marks"}


def test_a_search_folder_outside_is_shown_and_left_alone(tmp_path):
    mlf = f'#!MLF!#\n"*" -> "{tmp_path}/marks"\n'
    lay_out(tmp_path, {"in/words.mlf": mlf, "marks/a.lab": YES})
    write_wav(tmp_path / "in" / "a.wav", bursts())
    with serving(tmp_path / "in") as server:
        assert opened(server)["segments"][1] == [0.3, 0.7, "yes"]
        assert "marks/a.lab: training takes the labels from here" in save(server)["error"]


def test_labels_that_mirror_the_folders_of_the_audio(tmp_path):
    lay_out(tmp_path, {"speech/ann/a.wav": None, "label/ann/notes.md": ""})
    with serving(tmp_path) as server:
        ask(server, "save", name="speech/ann/a.wav", segments=[[0, 0.1, "yes"]])
    assert (tmp_path / "label" / "ann" / "a.lab").exists()


@pytest.mark.parametrize(("entry", "listed"), [(YES, True), (YES, False), ("yes\n", False)])
def test_a_master_label_file_is_shown_and_never_hidden(tmp_path, server, entry, listed):
    (tmp_path / "words.mlf").write_text(f'#!MLF!#\n"*/a.lab"\n{entry}.\n')
    if listed:
        (tmp_path / "train.scp").write_text("a.wav\n")
    answer = opened(server)
    assert [name for _, _, name in answer["segments"]] == ["sil", "yes", "sil"]
    assert ("source" in answer) == (entry != YES)
    assert save(server)["error"].startswith("words.mlf:2: training takes the labels from here")
    assert trainable(tmp_path)["a"].source.name == "words.mlf"


@pytest.mark.parametrize(
    "files",
    [
        {"manifest.csv": "audio,text,start,end\na.wav,two,0.5,1\na.wav,one,0,0.5\n"},
        {"wav.scp": "a a.wav\n", "text": "a one two\n"},
        {"train.scp": "a.wav\n", "words.mlf": '#!MLF!#\n"*/a.lab"\none\ntwo\n.\n'},
    ],
    ids=["manifest", "kaldi", "htk"],
)
def test_lists_give_the_words_of_a_proposal(tmp_path, server, files):
    write_wav(tmp_path / "a.wav", bursts([(0.15, 0.35), (0.65, 0.85)]))
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    segments = opened(server)["segments"]
    assert [name for _, _, name in segments] == ["sil", "one", "sil", "two", "sil"]
    assert segments[3][:2] == pytest.approx([0.65, 0.85], abs=0.02)
    assert save(server, segments)["status"] == 200


@pytest.mark.parametrize(
    ("kept", "twin", "lab"),
    [("x.wav", "x.flac", "x.lab"), ("sig/x.wav", "wav/x.wav", "lab/x.lab")],
)
def test_discard_leaves_labels_that_a_twin_needs(tmp_path, server, kept, twin, lab):
    for name in kept, twin, lab:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(tmp_path / "a.wav", tmp_path / name)
    (tmp_path / lab).write_text(YES)
    assert f"{kept} has the same name" in ask(server, "open", name=twin)["notes"][0]
    place = ask(server, "discard", name=twin)["place"]
    assert (tmp_path / lab).read_text() == (tmp_path / place / lab).read_text() == YES
    (tmp_path / lab).write_text("0 10000000 newer\n")
    assert ask(server, "restore", place=place)["status"] == 200
    assert (tmp_path / twin).exists()
    assert "newer" in (tmp_path / lab).read_text()


def test_restoring_replaces_nothing_and_moves_only_what_was_discarded(tmp_path, server):
    (tmp_path / "a.TextGrid").write_text(LONG, "utf-8")
    place = ask(server, "discard", name="a.wav")["place"]
    (tmp_path / "a.wav").write_text("another")
    assert "exists again" in ask(server, "restore", place=place)["error"]
    assert (tmp_path / "a.wav").read_text() == "another"
    for other in "", ".discarded", ".discarded/..", f"{place}/../..":
        assert ask(server, "restore", place=other)["status"] == 400
    (tmp_path / "a.wav").unlink()
    assert ask(server, "restore", place=place)["status"] == 200
    assert trainable(tmp_path)["a"].words == ("是",)
    assert list((tmp_path / ".discarded").iterdir()) == []
