"""Whisper's log-mel spectrogram, of a recording that is brought to a fixed level."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 16000
HOP = 160
PEAK = 0.5
_WINDOW = 400
_DECADES = 8  # of power, that are kept below the recording's greatest
_BLOCK = 256  # frames at a time, which stay in the cache
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)


def log_mel(samples: np.ndarray, frames: int, channels: int) -> np.ndarray:
    """Return (frames, channels), with frame j centred on sample `HOP * j`.

    The samples may have any scale. They are mirrored before their start, and zeros follow them.
    """
    peak = max(float(samples.max()), -float(samples.min()))
    if not np.isfinite(peak):
        raise ValueError("the samples must be finite")
    gain = PEAK / peak if peak else 0.0
    bins, weights = _mel_filters(channels)
    levels = np.empty((frames, channels), np.float32)
    for first in range(0, frames, _BLOCK):
        block = levels[first : first + _BLOCK]
        signal = _excerpt(samples, first * HOP - _WINDOW // 2, (len(block) - 1) * HOP + _WINDOW)
        signal = (signal * gain).astype(np.float32)
        spectra = np.fft.rfft(sliding_window_view(signal, _WINDOW)[::HOP] * _HANN)
        power = (spectra.real**2 + spectra.imag**2).T.copy()
        # A matrix product would go to BLAS, whose sums can vary with its threads.
        block[:] = np.einsum("ctf,ct->cf", power[bins], weights).T
    np.maximum(levels, max(1e-10, levels.max() * 10.0**-_DECADES), out=levels)
    np.log10(levels, out=levels)
    levels /= 4
    levels += 1
    return levels


def _excerpt(samples: np.ndarray, start: int, length: int) -> np.ndarray:
    signal, before = np.zeros(length), max(0, -start)
    present = samples[start + before : start + length]
    signal[before : before + len(present)] = present
    signal[:before] = signal[2 * before : before : -1]
    return signal


@cache
def _mel_filters(channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Slaney's triangles of equal area, as FFT bins and their weights, both (channels, taps)."""
    # His scale is linear up to 15 mels at 1 kHz. Above that, 27 mels are a factor of 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), channels + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))[:, None]
    low, middle, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    heights = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    filters = (np.maximum(heights, 0) * 2 / (high - low)).astype(np.float32)
    taps = np.count_nonzero(filters, axis=1).max()
    bins = np.argsort(filters == 0, axis=1, kind="stable")[:, :taps]
    return bins, np.take_along_axis(filters, bins, axis=1)
