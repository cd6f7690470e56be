"""What the labeller writes, and what it never touches."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labeller_helpers import DEMO, YES, ask, bursts, serving, trainable

from asrkit.errors import InputError
from asrkit.formats.audio import Audio, audio_info, read_audio, write_htk_audio, write_wav
from asrkit.labeller import actions
from asrkit.labeller.energy import find_words
from asrkit.labeller.folder import Folder
from asrkit.labeller.prompts import PROMPTS_LIMIT, file_stem, read_prompts

MOVED = [[0, 0.25, "sil"], [0.25, 0.7, "yes"], [0.7, 1, "sil"]]


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path) as server:
        yield server


@pytest.fixture
def lab(tmp_path):
    write_wav(tmp_path / "yes_01.wav", bursts())
    (tmp_path / "yes_01.lab").write_text(YES)
    return tmp_path / "yes_01.lab"


def names(segments):
    return [name for _, _, name in segments]


def save(server, segments=MOVED, name="yes_01.wav", **fields):
    fields.setdefault("version", ask(server, "open", name=name).get("version", ""))
    return ask(server, "save", name=name, segments=segments, **fields)


@pytest.mark.parametrize(("captured", "kept"), [(48000, 16000), (44100, 22050), (16000, 8000)])
def test_a_take_is_fit_for_training_with_true_times(tmp_path, captured, kept):
    with serving(tmp_path, rate=kept) as server:
        answer = ask(server, "record", bursts([(19, 19.5)], 20, captured), words=["yes"])
    assert answer == {"status": 200, "name": "yes_01.wav", "notes": []}
    assert audio_info(tmp_path / "yes_01.wav") == (kept, 20 * kept, 1)
    segments = trainable(tmp_path)["yes_01"].segments
    assert names(segments) == ["sil", "yes", "sil"]
    assert [s.end for s in segments] == pytest.approx([19, 19.5, 20], abs=0.015)


@pytest.mark.parametrize(
    ("prompt", "stem"),
    [
        ("零", "零"), ("हिंदी", "हिंदी"), ("<b>", "b"), ("../../up", "up"), (".hidden", "hidden"),
        ("5", "5"), ("1 2 3", "1-2-3"), ("'em", "em"), ('a\\b:"c"*?', "a-b-c"), (".", "take"),
        ("{x}", "x"), ("-rf", "rf"), ("𠮷" * 41, "𠮷" * 40),
    ],
)  # fmt: skip
def test_any_prompt_is_kept_as_words_under_a_safe_name(tmp_path, server, prompt, stem):
    assert ask(server, "record", bursts(seconds=6), words=[prompt])["name"] == f"{stem}_01.wav"
    assert trainable(tmp_path)[f"{stem}_01"].words == tuple(prompt.split())


def test_numbers_pass_every_file_of_the_name_even_a_discarded_one(tmp_path, server):
    (tmp_path / "test").mkdir()
    write_htk_audio(tmp_path / "test" / "YES_07.sig", bursts(hertz=500))
    (tmp_path / "test" / "YES_07.lab").write_text(YES)
    assert ask(server, "record", bursts(), words=["yes"])["name"] == "yes_08.wav"
    audio = (tmp_path / "yes_08.wav").read_bytes()
    place = tmp_path / ask(server, "discard", name="yes_08.wav")["place"]
    assert (place / "yes_08.wav").read_bytes() == audio
    assert ask(server, "record", bursts(), words=["yes"])["name"] == "yes_09.wav"
    assert set(trainable(tmp_path)) == {"YES_07", "yes_09"}


def test_racing_processes_lose_no_take(tmp_path):
    sounds = [Audio(np.full(100, n, np.int16), 8000) for n in range(120)]
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        paths = list(pool.map(Folder(tmp_path).add_take, ["yes"] * len(sounds), sounds))
    assert [read_audio(path).samples[0] for path in paths] == list(range(120))


def test_of_racing_saves_only_one_wins(tmp_path, server, lab):
    version = ask(server, "open", name="yes_01.wav")["version"]
    with serving(tmp_path) as other, ThreadPoolExecutor(6) as pool:
        tabs = [server, other] * 3
        answers = pool.map(lambda n: save(tabs[n], [[0, 1, f"w{n}"]], version=version), range(6))
        statuses = [answer["status"] for answer in answers]
    assert sorted(statuses) == [200, *[409] * 5]
    assert lab.read_text() == f"0 10000000 w{statuses.index(200)}\n"


@pytest.mark.parametrize("version", ["", "stale"])
def test_labels_that_changed_on_disk_are_kept(server, lab, version):
    answer = save(server, version=version)
    assert answer["error"].startswith("yes_01.lab: changed on disk")
    assert lab.read_text() == YES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 5000000 sil\n4000000 9000000 yes\n", "overlaps"),
        ("9000000 4000000 yes\n", "reversed"),
        ("0.0 0.3 sil\n0.3 0.7 yes\n", "seconds"),
        ("0 3000000 sil\n3000000 7000000\n", "yes_01.lab:2: has two times but no label"),
        ("0 30000000 yes\n", "after the audio"),
        ("0 3000000 y yes\n", "several labels"),
        ("\0\1", "binary"),
    ],
)
def test_faulty_labels_are_reported_and_give_way_only_on_request(
    tmp_path, server, lab, text, cause
):
    lab.write_text(text)
    assert ask(server, "overview")["takes"][0]["state"] == "faulty"
    assert cause in ask(server, "open", name="yes_01.wav")["fault"]
    assert cause in save(server)["error"]
    assert lab.read_text() == text
    assert save(server, replace=True)["status"] == 200
    assert (tmp_path / "yes_01.lab.1.bak").read_text() == text
    assert trainable(tmp_path)["yes_01"].segments[1] == (0.25, 0.7, "yes")


@pytest.mark.parametrize(
    "segments",
    [
        [], [[0, 0.6, "a"], [0.5, 1, "b"]], [[0.6, 0.5, "a"]], [[-1, 1, "a"]], [[0, 2, "a"]],
        [[0, 1, " "]], [[0, float("nan"), "a"]], [[0, 1e308, "a"]], [[0, 0.001, "a"]],
        [[0, 1, "\ud800"]], [[0, 1]],
    ],
)  # fmt: skip
def test_labels_that_training_would_refuse_are_not_saved(server, lab, segments):
    assert save(server, segments)["status"] == 400
    assert lab.read_text() == YES


def test_an_edit_keeps_the_other_lines_exactly(server, lab):
    lab.write_bytes(b"\xef\xbb\xbf0 1234567 \xc1\xe3 -5.500000\r\n\r\n3000000\t7000000 yes -2\r\n")
    first, _ = ask(server, "open", name="yes_01.wav")["segments"]
    assert save(server, [first, [0.3, 0.8, "yes"]])["status"] == 200
    assert lab.read_bytes() == b"0 1234567 \xc1\xe3 -5.500000\n3000000 8000000 yes\n"


def test_sig_files_are_labelled_in_the_lab_folder_and_not_rewritten(tmp_path, server):
    sig = tmp_path / "train" / "sig" / "yes3.sig"
    write_htk_audio(sig, bursts())
    (tmp_path / "train" / "lab").mkdir()
    before = sig.read_bytes(), sig.stat().st_mtime_ns
    opened = ask(server, "open", name="train/sig/yes3.sig")
    assert (names(opened["segments"]), opened["source"]) == (["sil", "yes", "sil"], "the energy")
    assert list((tmp_path / "train" / "lab").iterdir()) == []
    save(server, opened["segments"], "train/sig/yes3.sig")
    assert trainable(tmp_path)["yes3"].source == tmp_path / "train" / "lab" / "yes3.lab"
    assert (sig.read_bytes(), sig.stat().st_mtime_ns) == before
    with pytest.raises(InputError, match="name the folder that holds both"):
        Folder(sig.parent)


@pytest.mark.parametrize("suffix", [".txt", ".lab"])
def test_a_transcript_without_times_gives_the_words(tmp_path, server, suffix):
    write_wav(tmp_path / "a.wav", bursts([(0.2, 0.4), (0.6, 0.8)]))
    (tmp_path / f"a{suffix}").write_text("三 七\n", "utf-8")
    opened = ask(server, "open", name="a.wav")
    assert names(opened["segments"]) == ["sil", "三", "sil", "七", "sil"]
    assert ("a.txt" in json.dumps(opened["notes"])) == (suffix == ".txt")


@pytest.mark.parametrize(
    ("samples", "cause"),
    [(np.zeros(8000), "no sound"), (np.ones(100), "shorter"), (np.full(8000, np.nan), "no sound")],
)
def test_a_useless_take_leaves_no_file(tmp_path, server, samples, cause):
    assert cause in ask(server, "record", Audio(samples, 16000), words=["yes"])["error"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("audio", "note"),
    [
        (bursts([]), "No speech"),
        (bursts([(0, 0.5)]), "touches an end"),
        (Audio(bursts().samples * 9, 16000), "clipped"),
    ],
)
def test_a_poor_take_is_kept_with_a_note(tmp_path, server, audio, note):
    answer = ask(server, "record", audio, words=["yes"])
    assert note in " ".join(answer["notes"])
    assert "yes" in (tmp_path / "yes_01.lab").read_text()


def test_audio_that_is_damaged_or_too_long_is_named(tmp_path, server, lab, monkeypatch):
    (tmp_path / "notes.wav").write_text("no audio")
    assert [take["state"] for take in ask(server, "overview")["takes"]] == ["faulty", "saved"]
    assert ask(server, "open", name="notes.wav")["error"].startswith("notes.wav: is not audio")
    monkeypatch.setattr(actions, "OPEN_LIMIT", 100)
    assert "limit of 100 samples" in ask(server, "samples", name="yes_01.wav")["error"]


def test_energy_passes_over_key_clicks_and_a_microphone_that_starts_late():
    audio = bursts([(0.45, 0.5), (1, 1.2), (1.35, 1.5), (2.3, 2.35)], 2.5)
    audio.samples[:6000] = 0
    ((start, end, _),), doubt = find_words(audio, ["eighty"])
    assert (start, end) == pytest.approx((1, 1.5), abs=0.011)
    assert doubt is None


def test_energy_parts_words_without_a_pause_where_it_is_quietest():
    found, doubt = find_words(bursts([(0.2, 0.4), (0.42, 0.8)]), ["a", "b"])
    assert [word.end for word in found] == pytest.approx([0.41, 0.8], abs=0.011)
    assert doubt == "the words number 2, and the stretches of sound 1"


@pytest.mark.parametrize("zeros", [slice(0), slice(4800), slice(-4800, None), slice(8000, 12800)])
@pytest.mark.parametrize("clicks", [[], [(0, 0.03), (2.47, 2.5)], [(0.1, 0.16), (2.3, 2.36)]])
def test_clicks_and_zeros_stretch_no_word(zeros, clicks):
    audio = bursts([(1, 1.5), *clicks], 2.5)
    audio.samples[:] += np.random.default_rng(1).normal(0, 150, len(audio.samples))
    audio.samples[zeros] = 0
    ((start, end, _),), doubt = find_words(audio, ["yes"])
    assert (start, end, doubt) == (pytest.approx(1, abs=0.03), pytest.approx(1.5, abs=0.03), None)


@pytest.mark.parametrize(
    ("text", "seconds", "is_trusted"),
    [("a b", 2, True), ("a", 2, False), ("a b c", 2, False), ("a b", 31, False)],
)
def test_a_proposal_says_when_it_cannot_be_trusted(tmp_path, server, text, seconds, is_trusted):
    write_wav(tmp_path / "a.wav", bursts([(0.3, 0.7), (1.2, 1.6)], seconds))
    (tmp_path / "a.lab").write_text(text)
    opened = ask(server, "open", name="a.wav")
    assert opened["needsReview"] == ("cannot be trusted" in str(opened["notes"])) != is_trusted


def test_energy_finds_the_words_of_the_synthetic_demo():
    for utterance in trainable(DEMO).values():
        (found,), _ = find_words(read_audio(DEMO / utterance.audio), utterance.words)
        assert found[:2] == pytest.approx(utterance.segments[1][:2], abs=0.08), utterance.id


def test_prompts_as_people_save_them(tmp_path):
    path = tmp_path / "prompts.txt"
    path.write_bytes("\ufeffyes \r\n\r\n三\t零\r\n007\r\n#a\r\nyes".encode())
    assert read_prompts(path) == ["yes", "三 零", "007", "#a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "no prompts"),
        ("零".encode("gbk"), "UTF-8"),
        (b"a\n" + b"b" * 1001, ":2: is longer"),
        (b"a\n" * PROMPTS_LIMIT, "limit"),
    ],
    ids=["empty", "gbk", "long", "large"],
)
def test_bad_prompts_are_named(tmp_path, content, cause):
    (tmp_path / "prompts.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_prompts(tmp_path / "prompts.txt")


WORDS = st.text(st.characters(categories="LMNPS"), min_size=1)


@given(st.lists(st.lists(WORDS, min_size=1).map(" ".join), min_size=1, unique=True))
def test_prompts_make_the_round_trip_and_name_files(tmp_path_factory, prompts):
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "prompts.txt").write_text("\n".join(prompts), "utf-8")
    assert read_prompts(folder / "prompts.txt") == prompts
    path = Folder(folder).add_take(file_stem(prompts[0]), bursts([], 0.01))
    assert path in Folder(folder).recordings()
