"""Recordings with several speakers: tiers, subtitles, ELAN's files and channels."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from corpus_factory import lay_out, load, places

from asrkit.corpus.groups import speaker_groups
from asrkit.formats.textgrid import write_textgrid
from asrkit.formats.utterance import Utterance
from asrkit.pipeline.stages.data.features import read_copy

TURNS = [("Bo", 0.1, 0.5, "so it"), ("Ann", 0.4, 0.9, "no")]
TIERS = {"Ann": [(0.4, 0.9, "no")], "Cy": [], "Bo": [(0.1, 0.5, "so it")]}
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///a.mp4"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.wav" TIME_ORIGIN="100"/></HEADER><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="400"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="300"/><TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="800"/>
</TIME_ORDER><TIER TIER_ID="default"/>
<TIER TIER_ID="Ann"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="c" TIME_SLOT_REF2="d">
<ANNOTATION_VALUE>no</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="ref@B" PARTICIPANT="Bo"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>001</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="ft@B" PARENT_REF="ref@B"><ANNOTATION><REF_ANNOTATION ANNOTATION_REF="2">
<ANNOTATION_VALUE>also es</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="tx@B" PARENT_REF="ref@B"><ANNOTATION><REF_ANNOTATION ANNOTATION_REF="2">
<ANNOTATION_VALUE>so it</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
SRT = (
    "1\r\n00:00:00,100 --> 00:00:00,500\r\nBo: <i>so</i>\r\nit\r\n\r\n"
    "2\r\n00:00:00,400 --> 00:00:00,900\r\n{\\an8}- Ann: no\r\n"
)
VTT = (
    "WEBVTT\n\n00:00.100 --> 00:00.500 align:start\n<v Bo>so it</v>\n\nNOTE a door\n\n"
    "second\n00:00.400 --> 00:00.900\n<v.loud Ann>no\n"
)


def turns(corpus):
    assert not corpus.problems
    return [(u.speaker, u.start, u.end, " ".join(u.words)) for u in corpus.utterances]


def with_grid(folder, tiers):
    write_textgrid(lay_out(folder, {"a.wav": None}) / "a.TextGrid", tiers, 1)
    return load(folder)


def test_a_tier_for_each_speaker(tmp_path):
    corpus = with_grid(tmp_path, TIERS | {"notes": [(0, 1, "a door")]})
    assert turns(corpus) == TURNS
    assert [u.id for u in corpus.utterances] == ["a-Bo-00000100", "a-Ann-00000400"]
    assert [*corpus.speakers.values()] == [["Ann", "Cy", "Bo"]]
    assert corpus.warnings[0].message.startswith("notes: ")


def test_a_tier_with_the_times_of_another_is_no_speaker(tmp_path):
    said = [(at / 8, (at + 1) / 8, "ja so") for at in range(5)]
    tiers = {"de": said, "en": [(start, end, "I see") for start, end, _ in said]}
    assert turns(with_grid(tmp_path, tiers)) == [(None, *interval) for interval in said]


def test_an_alignment_is_read_by_its_word_tiers(tmp_path):
    tiers = {
        "Bo - words": [(0.25, 0.375, "so"), (0.375, 0.5, "it")],
        "Bo - phones": [(0.25, 0.3, "s")],
        "Ann - words": [(0.1, 0.9, "no")],
        "Ann - phones": [(0.1, 0.9, "n")],
    }
    assert turns(with_grid(tmp_path, tiers)) == [("Ann", 0, 1, "no"), ("Bo", 0.1, 0.65, "so it")]


def test_chinese_sentences_and_negative_times(tmp_path):
    with_grid(tmp_path, {"text": [(0, 0.5, "今天天气很好"), (0.5, 1, "好")]})
    grid = tmp_path / "a.TextGrid"
    grid.write_text(grid.read_text().replace("xmin = 0\n", "xmin = -0.25\n"))
    assert turns(load(tmp_path)) == [(None, 0, 0.5, "今天天气很好"), (None, 0.5, 1, "好")]


@pytest.mark.parametrize(("name", "text"), [("a.eaf", EAF), ("a.srt", SRT), ("a.vtt", VTT)])
def test_elan_and_subtitles(tmp_path, name, text):
    assert turns(load(lay_out(tmp_path, {"a.wav": None, name: text}))) == TURNS


def test_subtitles_with_numbers_colons_and_a_late_end(tmp_path):
    text = "1\n0:0:0,0 --> 0:0:0,5\nLook: 12\n7\n\n2\n0:0:0,0 --> 0:0:02,0\n42\n"
    corpus = load(lay_out(tmp_path, {"a.wav": None, "a.srt": text}))
    assert turns(corpus) == [(None, 0, 0.5, "Look: 12 7"), (None, 0, 1, "42")]
    assert len({u.id for u in corpus.utterances}) == 2


def test_faults_and_hidden_subtitles_are_named(tmp_path):
    files = {"a.srt": SRT.replace("00,400 -->", "00,400 ->"), "b.eaf": EAF[:300]}
    files |= {"c.txt": "so", "c.srt": SRT} | dict.fromkeys(["a.wav", "b.wav", "c.wav"])
    corpus = load(lay_out(tmp_path, files))
    assert places(corpus.problems) == [("a.srt", 7), ("b.eaf", 5)]
    assert places(corpus.warnings) == [("c.srt", None)]


@pytest.mark.parametrize(
    ("ann", "gains", "channels"),
    [
        ((0.4, 0.9), [[0.1, 1], [1, 0.1]], {"Ann": 1, "Bo": 0}),  # by sound, not by order
        ((0.4, 0.9), [[1, 0.9], [0.8, 1]], {"Ann": None, "Bo": None}),  # one stereo microphone
        ((0.4, 0.9), [[1, 0], [0.2, 0]], {"Ann": 0, "Bo": 0}),  # a dead channel
        ((0.1, 0.5), [[1, 0], [0, 1]], {"Ann": 0, "Bo": 1}),  # never alone
        ((0.1, 0.5), [[1, 1], [1, 1]], {"Ann": None, "Bo": None}),
    ],
)
def test_a_speaker_on_each_channel(tmp_path, ann, gains, channels):
    voices = np.random.default_rng(0).uniform(-0.3, 0.3, (8000, 2))
    times = np.arange(8000)[:, None] / 8000
    voices *= (times >= [ann[0], 0.1]) & (times < [ann[1], 0.5])
    soundfile.write(tmp_path / "a.wav", voices @ gains, 8000)
    write_textgrid(tmp_path / "a.TextGrid", TIERS | {"Ann": [(*ann, "no")]}, 1)
    assert {u.speaker: u.channel for u in load(tmp_path).utterances} == channels


def test_training_codes_the_speakers_own_channel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile(np.int16([1, 7]), (800, 1)), 8000)
    row = ["", "a", str(tmp_path / "a.wav"), None, None, 1, "digest", 0.1]
    settings = SimpleNamespace(speed=1, rate=8000, augmented=False)
    assert set(read_copy(row, settings).samples) == {7}


def test_the_guests_of_two_interviews_are_not_adapted_to_together():
    rows = [Utterance(f"{a}{i}", a, (), "Guest", None, i, i + 1) for a in "ab" for i in (0, 1)]
    assert len(set(speaker_groups(rows, [20] * 4))) == 2
    assert len(set(speaker_groups(rows, [2] * 4))) == 1
