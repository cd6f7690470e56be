import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asrkit.errors import InputError
from asrkit.features.extraction import compute_features, compute_together, resample, speech_features
from asrkit.features.settings import FeatureSettings
from asrkit.features.streaming import FeatureStream
from asrkit.formats.audio import Audio
from asrkit.kernels import front_end

NOISE = np.random.default_rng(0).normal(50, 900, 9000).astype(np.int16)
KINDS = ["MFCC_E_D_A", "MFCC_0_D_A_T_Z", "PLP_0_E_D", "FBANK_E_D_N", "MELSPEC"]


def textbook_mfcc(samples, rate, settings):
    window, step = settings.window_samples(rate), settings.step_samples(rate)
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), window)[::step]
    if settings.remove_offset:
        frames = frames - frames.mean(axis=1, keepdims=True)
    shaped = (frames - 0.97 * np.c_[frames[:, :1], frames[:, :-1]]) * np.hamming(window)
    size = 2 ** int(np.ceil(np.log2(window)) + settings.double_fft)
    spectrum = np.abs(np.fft.rfft(shaped, size)) ** (1 + settings.power)
    mels = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    filters = np.maximum(0, 1 - np.abs(mels[:, None] / mels[-1] * 27 - np.arange(1, 27)))
    orders = np.arange(1, 13)
    cosines = np.cos(np.pi / 26 * np.outer(np.arange(26) + 0.5, orders)) * np.sqrt(2 / 26)
    cepstra = np.log(np.maximum(spectrum @ filters, 1)) @ cosines
    energy = np.log(((frames if settings.raw_energy else shaped) ** 2).sum(axis=1))
    return np.c_[cepstra * (1 + 11 * np.sin(np.pi * orders / 22)), energy]


@pytest.mark.parametrize(
    "changes",
    [
        *({"window_ms": ms} for ms in (1, 2, 4, 8, 16, 25, 32, 33, 100, 200)),
        {"double_fft": True},
        {"power": True, "remove_offset": True, "raw_energy": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("rate", [8000, 16000])
def test_agrees_with_the_textbook_at_any_window_size(changes, rate):
    settings = FeatureSettings("MFCC_E", normalize_energy=False, **changes)
    found = compute_features(Audio(NOISE, rate), settings)
    np.testing.assert_allclose(found, textbook_mfcc(NOISE, rate, settings), atol=2e-3)


def test_derivatives_by_hand():
    settings = FeatureSettings("MFCC_D_A_T", delta_window=2, acceleration_window=1, third_window=3)
    frames = compute_features(Audio(NOISE, 16000), settings)
    c, d, a, t = frames[:, ::12].T
    assert d[0] == pytest.approx((c[1] - c[0] + 2 * (c[2] - c[0])) / 10, abs=1e-5)
    assert a[-1] == pytest.approx((d[-1] - d[-2]) / 2, abs=1e-5)
    assert t[3] == pytest.approx(a[:7] @ np.arange(-3, 4) / 28, abs=1e-5)
    simple = compute_features(Audio(NOISE, 16000), replace(settings, simple_differences=True))
    assert simple[2, 12] == pytest.approx((c[4] - c[0]) / 4, abs=1e-5)


def test_normalisation_and_suppressed_energy():
    audio = Audio(np.r_[NOISE, np.zeros(800, np.int16)], 16000)
    frames = compute_features(audio, FeatureSettings("MFCC_E_D_Z"))
    np.testing.assert_allclose(frames[:, :12].mean(axis=0), 0, atol=1e-5)
    assert frames[:, 12].max() == 1
    assert frames[-1, 12] == pytest.approx(1 - 0.1 * np.log(1e5))
    without = compute_features(audio, FeatureSettings("MFCC_E_D_Z_N"))
    np.testing.assert_array_equal(without, np.delete(frames, 12, axis=1))


def test_the_cepstrum_of_one_pole_is_its_powers_over_n():
    frames, lags = np.empty((1, 6), np.float32), np.float32([4 * 0.5 ** np.arange(4)])
    front_end.predict_cepstra(lags, frames, np.ones(5), True, np.empty((2, 6)), 3)
    orders = np.arange(1, 6)
    np.testing.assert_allclose(frames[0], [*(0.5**orders / orders), np.log(3)], atol=1e-6)


def loudest_channel(hertz, **changes):
    tone = Audio(np.float32(9000 * np.sin(2 * np.pi * hertz / 16000 * np.arange(400))), 16000)
    return compute_features(tone, FeatureSettings("FBANK", channels=60, **changes)).argmax()


@pytest.mark.parametrize("warp", [0.85, 1.15])
def test_a_warp_scales_frequency(warp):
    assert loudest_channel(2000 / warp, warp=warp) == loudest_channel(2000)
    assert loudest_channel(2000, warp=warp) != loudest_channel(2000)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("samples", "count"), [(0, 0), (399, 0), (400, 1), (4000, 23)])
def test_digital_silence_and_short_audio(kind, samples, count):
    settings = FeatureSettings(kind, normalize_energy=False)
    frames = compute_features(Audio(np.zeros(samples, np.int16), 16000), settings)
    assert frames.shape == (count, settings.dimensions)
    assert (np.abs(frames) < 20).all()


@given(st.lists(st.integers(0, 9000)), st.sampled_from(KINDS), st.sampled_from([10, 40]))
def test_chunks_give_exactly_the_whole(cuts, kind, step_ms):
    settings = FeatureSettings(kind, step_ms=step_ms)
    stream = FeatureStream(settings, 16000)
    count = sum(len(stream.add(chunk)) for chunk in np.split(NOISE, sorted(cuts)))
    assert count == len(compute_features(Audio(NOISE, 16000), settings))
    whole = speech_features([Audio(NOISE, 16000)], settings).frames.values
    assert len(whole) > count / 2
    assert stream.speech(np.arange(count)).frames.values.tobytes() == whole.tobytes()


@given(
    st.lists(st.integers(0, 3000), min_size=1, max_size=6),
    st.sampled_from(KINDS),
    st.sampled_from([10, 40]),
)
def test_recordings_coded_together_are_exactly_as_they_are_alone(lengths, kind, step_ms):
    settings = FeatureSettings(kind, step_ms=step_ms)
    recordings = [
        Audio(NOISE[n : 2 * n] * np.float32(0.3) if n % 3 else NOISE[n : 2 * n], 16000)
        for n in lengths
    ]
    together = compute_together(recordings, settings).split()
    alone = [compute_features(audio, settings) for audio in recordings]
    assert [each.tobytes() for each in together] == [each.tobytes() for each in alone]


def test_long_audio_is_analysed_in_blocks():
    audio, settings = Audio(np.tile(NOISE[:8000], 600), 16000), FeatureSettings("MFCC")
    compute_features(Audio(NOISE, 16000), settings)
    tracemalloc.start()
    frames = compute_features(audio, settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < frames.nbytes + 3e6
    np.testing.assert_array_equal(frames[50:], frames[:-50])


def test_times_are_whole_samples():
    assert FeatureSettings().step_seconds(22050) == 220 / 22050
    assert FeatureSettings().window_samples(1e7 / (1e7 / 48000)) == 1200


def test_resampling_keeps_pitch_and_level():
    def tone(rate):
        return 9000 * np.sin(2 * np.pi * 440 / rate * np.arange(25 * rate))

    found = resample(Audio(tone(44100).astype(np.int16), 44100), 8000)
    np.testing.assert_allclose(found.samples[200:-200], tone(8000)[200:-200], atol=3)


def test_impossible_settings_are_all_named():
    with pytest.raises(InputError, match=r"preemphasis is 2.*\ncepstra is 30"):
        FeatureSettings(preemphasis=2, cepstra=30)
    with pytest.raises(InputError, match="ends at 4000 Hz"):
        compute_features(Audio(NOISE, 8000), FeatureSettings(high_hz=7000))
