import numpy as np
import pytest

from asrkit.features.speech_detection import LONGEST_SECONDS, SpeechDetector, find_speech
from asrkit.formats.audio import Audio

RATE = 16000


def noise(seconds, level=20.0, rate=RATE):
    return level * np.random.default_rng(0).standard_normal(round(seconds * rate))


def with_words(samples, *spans, level=2000.0, rate=RATE):
    """Add a synthetic vowel at each span."""
    samples = samples.copy()
    for start, end in spans:
        time = np.arange(round(start * rate), round(end * rate))
        vowel = sum(np.sin(2 * np.pi * 140 * k * time / rate) / k for k in range(1, 20))
        samples[time] += level * vowel * (1 + 0.5 * np.sin(2 * np.pi * 5 * time / rate))
    return samples


def found(samples, rate=RATE, **options):
    return np.array([sound[:2] for sound in find_speech(Audio(samples, rate), **options)])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("background", [0.0, 20.0, 400.0])
def test_words_are_found_whatever_the_rate_and_the_background(rate, background):
    spans = np.array([(0.0, 0.4), (1.0, 1.5), (2.0, 2.2), (3.6, 4.0)])
    samples = with_words(noise(4, background, rate), *spans, rate=rate)
    assert found(samples, rate) == pytest.approx(spans, abs=0.03)


def test_clicks_zeros_and_changes_of_background_are_no_speech():
    samples = np.concatenate([np.zeros(RATE), noise(3), noise(3, 600), noise(2, 5), np.zeros(RATE)])
    for at in range(RATE, 4 * RATE, RATE // 5):
        samples[at : at + 240] += noise(0.015, 8000)
    assert not len(found(samples))
    spans = np.array([(2.1, 2.5), (4.3, 4.8), (7.5, 8.0)])
    assert found(with_words(samples, *spans, level=4000)) == pytest.approx(spans, abs=0.06)


@pytest.mark.parametrize("seconds", [0, 0.001, 0.3, 1])
def test_a_short_recording_of_noise_holds_no_speech(seconds):
    assert not len(found(noise(seconds, 300)))


def test_a_shorter_pause_parts_more():
    samples = with_words(noise(3), (1.0, 1.4), (1.6, 2.0))
    assert [len(found(samples, pause=pause)) for pause in (0.1, 0.3)] == [2, 1]


def test_a_stream_gives_the_same_sounds_soon_after_each_ends():
    samples = with_words(noise(6), (0.5, 1.0), (2.0, 2.6), (4.0, 4.3))
    detector, sounds = SpeechDetector(RATE), []
    for first in range(0, len(samples), 123):
        settled = detector.settled
        for sound in detector.add(samples[first : first + 123]):
            assert settled <= sound.start
            assert first / RATE - sound.end < 0.4
            sounds.append(sound)
    assert np.array(sounds) == pytest.approx(np.array(find_speech(Audio(samples, RATE))))


def test_speech_without_a_pause_is_parted_between_words():
    spans = [(start, start + 0.35) for start in np.arange(1, 50, 0.5)]
    starts, ends = found(with_words(noise(51), *spans)).T
    assert (ends - starts).max() <= LONGEST_SECONDS
    assert len(starts) <= 5
    assert starts % 0.5 == pytest.approx(0.49, abs=0.02)
