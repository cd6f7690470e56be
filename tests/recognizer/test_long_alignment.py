"""Long recordings whose transcripts lack some speech, or hold text that was never spoken."""

import re
from itertools import accumulate, combinations, pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from trained_models import demo_rows

import asrkit
from asrkit.features.pauses import Timeline
from asrkit.features.settings import FeatureSettings
from asrkit.recognizer.long.pieces import Stretch, stretches
from asrkit.recognizer.long.placing import UNPLACED, Placer, Places, longest_rise

ROWS = demo_rows("train")[:70]
AUDIO, (RATE, *_) = zip(*(soundfile.read(u.audio, dtype="int16") for u in ROWS), strict=True)
STARTS = [at / RATE for at in accumulate(map(len, AUDIO), initial=0)]
NEVER_SAID = ("五", "五", "二") * 20


@pytest.fixture(scope="module", params=["word_model", "phone_model"])
def model(request):
    return asrkit.load_model(request.getfixturevalue(request.param))


def aligned(model, lacking=(), unspoken=(), check=False, count=None):
    """The gaps that are told, once every spoken word has been found in its own sentence."""
    kept = [at for at in range(len(ROWS[:count])) if at not in lacking]
    text = [word for at in kept for word in (NEVER_SAID * (at in unspoken) + ROWS[at].words)]
    result = model.align(np.concatenate(AUDIO[:count]), " ".join(text), RATE, check=check)
    middles = [(word.start + word.end) / 2 for word in result.words]
    found = zip(result.words, np.searchsorted(STARTS, middles) - 1, strict=True)
    assert [(w.text, at) for w, at in found] == [(w, at) for at in kept for w in ROWS[at].words]
    told = result.doubt.split("; ") if result.doubt else []
    return [
        (re.sub(r".*? s, ", "", gap), [*map(float, re.findall(r"\d+\.\d+", gap))]) for gap in told
    ]


def test_a_right_transcript_has_no_gaps(model):
    assert aligned(model, check=True) == []


def test_speech_that_the_transcript_lacks_is_told_and_moves_no_word(model):
    runs = [(0, 3), (10, 11), (25, 45), (68, 70)]
    assert aligned(model, lacking={at for run in runs for at in range(*run)}) == [
        ("the transcript lacks what is said", pytest.approx([STARTS[a], STARTS[b]], abs=0.6))
        for a, b in runs
    ]


def test_text_that_was_never_spoken_is_told_and_left_out(model):
    gaps = aligned(model, unspoken={0, 30})
    assert [times for _, times in gaps] == [pytest.approx([STARTS[at]], abs=0.6) for at in (0, 30)]
    assert gaps[1][0] == '"五 五 二 五 ... 二 五 五 二" (60 words) is not spoken, and is left out'


def test_a_short_recording_is_searched_for_gaps_only_if_its_path_is_strained(model, monkeypatch):
    ((_, times),) = aligned(model, lacking={2, 3}, count=7)
    assert times == pytest.approx([STARTS[2], STARTS[4]], abs=0.6)
    assert len(aligned(model, unspoken={3}, count=7)) == 1
    monkeypatch.delattr(Placer, "place")
    assert aligned(model, count=7) == []


def placed(*words, frames, filler=()):
    is_filler = np.zeros(frames, bool)
    is_filler[[*filler]] = True
    return Places(np.array([word or (UNPLACED, UNPLACED) for word in words]), is_filler)


def test_a_recording_is_cut_in_its_pauses_but_not_into_scraps():
    places = placed((0, 40), (60, 200), (202, 300), (320, 500), (520, 560), frames=570)
    assert stretches(places) == [
        Stretch(range(310), range(3), True),
        Stretch(range(310, 570), range(3, 5), True),
    ]


def test_speech_without_a_full_pause_is_cut_at_its_longest():
    places = placed((0, 500), (502, 1000), (1010, 1400), (1404, 2000), frames=2000)
    assert [each.frames for each in stretches(places)] == [range(1005), range(1005, 2000)]


def test_words_that_fit_badly_are_kept_where_there_is_room_for_them():
    one = placed((0, 40), None, (80, 120), frames=120, filler=range(40, 80))
    assert stretches(one) == [Stretch(range(120), range(3), True)]
    swallowed = placed((0, 40), None, (42, 120), frames=120, filler=range(40, 42))
    assert stretches(swallowed) == stretches(one)
    many = placed((0, 40), *[None] * 5, (240, 280), frames=280, filler=range(40, 240))
    assert stretches(many)[1] == Stretch(range(50, 230), range(1, 6), False)


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 60), st.booleans()), min_size=1))
def test_the_stretches_hold_each_word_once_and_no_frame_twice(steps):
    words, filler, at = [], [], 0
    for pause, length, is_sound in steps:
        filler += range(at, at + pause * is_sound)
        words.append(length and (at + pause, at + pause + length))
        at += pause + length
    cut = stretches(placed(*words, frames=at, filler=filler))
    assert [word for each in cut for word in each.words] == [*range(len(words))]
    assert all(a.frames.stop <= b.frames.start for a, b in pairwise(cut))


@given(st.lists(st.integers(0, 9), max_size=8))
def test_the_longest_rise_against_brute_force(values):
    def rises(some):
        return all(a < b for a, b in pairwise(some))

    chosen = longest_rise(values)
    assert rises(chosen)
    assert rises([values[at] for at in chosen])
    assert not any(map(rises, combinations(values, len(chosen) + 1)))


def test_a_part_of_a_timeline_tells_the_same_times():
    whole = Timeline(FeatureSettings(), 16000, [(0, 7), (50, 100), (120, 300)], offset=2.0)
    for first in 0, 30, 50, 70:
        part = whole.part(range(first, 200))
        for start, end in (first, first + 30), (125, 200):
            assert part.span(start - first, end - first) == whole.span(start, end)
