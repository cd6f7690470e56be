"""Copies of training audio as other microphones and rooms would have recorded it."""

import numpy as np

from asrkit.formats.audio import Audio

TILT_DB = 3.0  # an octave: the standard deviation
NOISY_SHARE, SIGNAL_TO_NOISE_DB = 0.6, (5.0, 25.0)
REVERBERANT_SHARE, REVERBERATION_SECONDS, DIRECT_TO_TAIL_DB = 0.35, (0.2, 0.7), (-2.0, 10.0)
_EDGE_SECONDS = 0.1  # of noise alone at each end, so that trimmed takes teach what quiet is
_SWELL_SECONDS = 0.15  # between the random levels of the noise
_LOWEST_HZ = 150.0  # tilts level off below it
_BLOCK_SECONDS = 30  # a long recording changes its room so often


def augmented(audio: Audio, seed: int) -> Audio:
    """Give audio a random tilt, and at random synthetic reverberation and noise."""
    random, rate = np.random.default_rng(seed), audio.rate
    blocks = np.array_split(audio.samples, 1 + int(len(audio.samples) / rate / _BLOCK_SECONDS))
    return Audio(np.concatenate([_in_a_room(block, rate, random) for block in blocks]), rate)


def _in_a_room(samples: np.ndarray, rate: float, random: np.random.Generator) -> np.ndarray:
    edge = round(_EDGE_SECONDS * rate)
    if len(samples) < edge:
        return samples.astype(np.float32)
    length = len(samples) + 2 * edge
    size = 1 << (length + 2 * edge).bit_length()
    octaves = np.log2(np.maximum(_LOWEST_HZ, np.fft.rfftfreq(size, 1 / rate)) / 1000, dtype="f4")
    spectrum = np.fft.rfft(np.pad(samples - samples.mean(), edge).astype(np.float32), size)
    spectrum *= _amplitude(random.normal(0, TILT_DB) * octaves)
    if random.random() < REVERBERANT_SHARE:
        spectrum *= np.fft.rfft(_impulse_response(rate, random), size)
    speech = np.fft.irfft(spectrum)[:length]
    speech *= samples.std() / (speech[edge:-edge].std() + 1e-6)
    if random.random() >= NOISY_SHARE:
        return speech[edge:-edge]
    noise = _noise(octaves, random)[:length]
    swells = random.uniform(0.2, 1, 2 + int(length / rate / _SWELL_SECONDS)) ** random.uniform(0, 2)
    noise *= np.interp(np.linspace(0, len(swells) - 1, length), np.arange(len(swells)), swells)
    level = samples.std() * _amplitude(-random.uniform(*SIGNAL_TO_NOISE_DB))
    return speech + noise * np.float32(level / noise.std())


def _impulse_response(rate: float, random: np.random.Generator) -> np.ndarray:
    """The direct sound, and a tail of noise that falls by 60 dB."""
    length = round(random.uniform(*REVERBERATION_SECONDS) * rate)
    tail = random.standard_normal(length, np.float32) * _amplitude(np.linspace(0, -60, length))
    tail *= _amplitude(-random.uniform(*DIRECT_TO_TAIL_DB)) / np.linalg.norm(tail)
    tail[0] = 1.0
    return tail


def _noise(octaves: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """From white to rumbling, with a hump or a dip in each octave."""
    corners = np.arange(-3, 4)
    decibels = random.uniform(-6, 0) * corners + random.normal(0, 4, len(corners))
    white = random.standard_normal(2 * len(octaves), np.float32).view(np.complex64)
    return np.fft.irfft(white * _amplitude(np.interp(octaves, corners, decibels)))


def _amplitude(decibels: np.ndarray | float) -> np.ndarray:
    return np.exp(np.float32(np.log(10) / 20) * np.asarray(decibels, np.float32))
