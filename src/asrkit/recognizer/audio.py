"""Audio as a program gives it: a path, or an array with its sample rate."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.encoder.speech import kept_samples
from asrkit.errors import InputError
from asrkit.features import extraction
from asrkit.features.batches import Source, read_batch
from asrkit.features.front_end import FrontEnd
from asrkit.features.pauses import Cuts, kept_times
from asrkit.features.settings import FeatureSettings
from asrkit.formats.audio import FULL_SCALE, HIGHEST_RATE, LOWEST_RATE, Audio, read_audio
from asrkit.formats.channels import to_mono
from asrkit.formats.dither import is_silent

AnyPath = str | PathLike[str]
AudioSource = AnyPath | np.ndarray

MAX_CHANNELS = 8
_FLOAT_PEAK = 16  # processing may overshoot 1, but beyond this the scale is another one
_NO_SAMPLES = np.empty(0, np.float32)
_RATE_TOLERANCE = 0.003  # HTK's files round the sample period to 100 ns


def compute_features(
    audio: AudioSource, rate: float | None = None, settings: FeatureSettings | None = None
) -> np.ndarray:
    """HTK's features, as float32 (frames, dimensions). The default settings give MFCC_E_D_A."""
    return extraction.compute_features(load_audio(audio, rate), settings or FeatureSettings())


def load_audio(audio: AudioSource, rate: float | None) -> Audio:
    if not isinstance(audio, str | PathLike):
        return Audio(mono_samples(audio), checked_rate(rate))
    loaded = read_audio(Path(audio))
    if rate is not None and abs(loaded.rate / checked_rate(rate) - 1) > _RATE_TOLERANCE:
        raise InputError(f"has a rate of {loaded.rate:g} Hz, not {rate:g}; leave rate out", audio)
    return loaded


def checked_rate(rate: float | None) -> float:
    if rate is None:
        raise InputError("an array of samples needs its sample rate; add rate=16000, for example")
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(f"the rate is {rate:g}; give it in Hz, such as 16000")
    return float(rate)


def mono_samples(samples: np.ndarray) -> np.ndarray:
    """Mix samples to one channel on the 16-bit scale. Channels may lie along either axis."""
    if not isinstance(samples, np.ndarray):
        raise InputError(
            f"the audio is of the type {type(samples).__name__}; give a path or a numpy array"
            " (for 16-bit bytes, numpy.frombuffer(data, numpy.int16))"
        )
    if samples.ndim == 2 and samples.shape[1] > MAX_CHANNELS:
        samples = samples.T
    if samples.ndim != 1 and not (samples.ndim == 2 and 0 < samples.shape[1] <= MAX_CHANNELS):
        raise InputError(
            f"the audio has the shape {samples.shape}; give (samples,), or (samples, channels)"
            f" with at most {MAX_CHANNELS} channels"
        )
    scaled = _on_16_bit_scale(samples)
    return scaled if scaled.ndim == 1 else to_mono(scaled)


def _on_16_bit_scale(samples: np.ndarray) -> np.ndarray:
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if (kind, size) == ("i", 2):
        return np.require(samples, np.int16, ["C", "W", "A"])
    if (kind, size) == ("i", 4):
        return samples.astype(np.float32) / np.float32(1 << 16)
    if (kind, size) == ("u", 1):
        return (samples.astype(np.float32) - 128) * 256
    if kind != "f":
        raise InputError(
            f"the samples are {samples.dtype}, which does not tell their full scale;"
            " give int16, int32, uint8, or floats from -1 to 1"
        )
    if not np.abs(samples).max(initial=0) <= _FLOAT_PEAK:
        raise InputError(
            "the samples are floats that are NaN, infinite or far outside -1 to 1;"
            f" if they are on the 16-bit scale, divide them by {FULL_SCALE}"
        )
    return samples.astype(np.float32) * FULL_SCALE


def check_rate_serves(rate: float, front_end: FrontEnd, path: AnyPath | None = None) -> None:
    if rate < front_end.rate * (1 - _RATE_TOLERANCE):
        raise InputError(
            f"audio at {rate:g} Hz cannot serve a model trained at {front_end.rate:g} Hz;"
            f" record at {front_end.rate:g} Hz or more, or train with sample_rate: {rate:g}",
            path,
        )


class Coded(NamedTuple):
    """A recording as a model takes it."""

    features: np.ndarray
    cuts: Cuts
    samples: np.ndarray  # of the same frames, if the model has an encoder


def coded(front_end: FrontEnd, audio: Audio, features: np.ndarray, cuts: Cuts) -> Coded:
    if not isinstance(front_end, EncoderFrontEnd):
        return Coded(features, cuts, _NO_SAMPLES)
    times = kept_times(cuts, len(features))
    return Coded(features, cuts, kept_samples(audio, times, front_end.settings))


def read_speech(
    front_end: FrontEnd,
    sources: Iterable[Source],
    load: Callable[[Source], tuple[Audio, AnyPath | None]],
) -> list[Coded | InputError]:
    """Code each source, or give its fault. Silent audio has no frames."""

    def read(source: Source) -> Audio | Coded:
        audio, path = load(source)
        check_rate_serves(audio.rate, front_end, path)
        if is_silent(audio.samples):  # normalising it would make something out of nothing
            return Coded(np.empty((0, front_end.settings.dimensions), np.float32), (), _NO_SAMPLES)
        return extraction.resample(audio, front_end.rate)

    def code(recordings: list[Audio]) -> Iterable[Coded]:
        speech = extraction.speech_of_each(recordings, front_end.settings)
        return (
            coded(front_end, audio, *own) for audio, own in zip(recordings, speech, strict=True)
        )

    return read_batch(sources, read, code)
