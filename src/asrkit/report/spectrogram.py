"""A spectrogram as a PNG that a page can hold."""

import base64
import io

import numpy as np
from PIL import Image

from asrkit.formats.audio import Audio

_HIGHEST_HZ = 8000
_WINDOW_SECONDS = 0.012
_COLUMNS, _ROWS = 640, 112
_RANGE_DB = 60
_PREEMPHASIS = 0.9
_SHADES = 32
_COLOURS = np.array([
    (9, 12, 28), (28, 18, 72), (88, 24, 124), (170, 50, 122), (240, 98, 92), (254, 176, 118),
    (252, 250, 196),
])  # fmt: skip


def highest_frequency(rate: float) -> float:
    return min(rate / 2, _HIGHEST_HZ)


def spectrogram_uri(audio: Audio) -> str:
    return "data:image/png;base64," + base64.b64encode(_png(_shades(audio))).decode()


def _shades(audio: Audio) -> np.ndarray:
    """Rows of falling frequency, and a column for each of evenly spaced times."""
    length = max(4, round(_WINDOW_SECONDS * audio.rate))
    samples = np.pad(audio.samples.astype(np.float32), (length // 2 + 1, length))
    samples = samples[1:] - _PREEMPHASIS * samples[:-1]
    starts = ((np.arange(_COLUMNS) + 0.5) * len(audio.samples) / _COLUMNS).astype(int)
    frames = samples[starts[:, None] + np.arange(length)] * np.hanning(length).astype(np.float32)
    size = 1 << (2 * length - 1).bit_length()
    bins = np.linspace(size * highest_frequency(audio.rate) / audio.rate, 0, _ROWS).round()
    levels = 20 * np.log10(np.abs(np.fft.rfft(frames, size)[:, bins.astype(int)]).T + 1e-3)
    # Digital silence stays dark.
    floor = max(levels.max() - _RANGE_DB, -_RANGE_DB / 2)
    return np.clip((levels - floor) * _SHADES / _RANGE_DB, 0, _SHADES - 1).astype(np.uint8)


def _png(shades: np.ndarray) -> bytes:
    stops = np.linspace(0, _SHADES - 1, len(_COLOURS))
    palette = np.stack([np.interp(np.arange(_SHADES), stops, part) for part in _COLOURS.T], 1)
    image, file = Image.fromarray(shades), io.BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
