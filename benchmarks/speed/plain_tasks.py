"""Tasks that need only asrkit's Python API, or numpy. Each returns the function to be timed."""

import json
from pathlib import Path

import numpy as np

import asrkit

from .internals import Timed

_BLOCK = 256  # rows at a time: they stay in the cache, and the call costs nothing beside them


def recognition(model: str, listing: str) -> Timed:
    said = json.loads(Path(listing).read_text())

    def timed() -> dict[str, list[str]]:
        loaded = asrkit.load_model(model)
        return {name: loaded.recognize(audio).text.split() for name, audio, _ in said}

    return timed


def alignment(model: str, listing: str) -> Timed:
    said = json.loads(Path(listing).read_text())

    def timed() -> dict[str, list[tuple[str, float, float]]]:
        loaded = asrkit.load_model(model)
        return {
            name: [(w.text, w.start, w.end) for w in loaded.align(audio, text, check=False).words]
            for name, audio, text in said
        }

    return timed


def matrix_product(count: int, gaussians: int, dimensions: int) -> Timed:
    """`count` Gaussian scores as a product with [x, x²], before any exponential."""
    random = np.random.default_rng(0)
    frames = random.standard_normal((count // gaussians, 2 * dimensions), np.float32)
    terms = random.standard_normal((2 * dimensions, gaussians), np.float32)
    scores = np.empty((_BLOCK, gaussians), np.float32)

    def timed() -> int:
        for first in range(0, len(frames), _BLOCK):
            block = frames[first : first + _BLOCK]
            np.matmul(block, terms, out=scores[: len(block)])
        return len(frames) * gaussians

    return timed


def fourier_transform(count: int, size: int) -> Timed:
    windows = np.random.default_rng(0).standard_normal((_BLOCK, size), np.float32)
    spectra = np.empty((_BLOCK, size // 2 + 1), np.complex64)

    def timed() -> int:
        for first in range(0, count, _BLOCK):
            # Unless it is asked to scale, numpy works in float64 and is much slower.
            np.fft.rfft(windows[: count - first], norm="forward", out=spectra[: count - first])
        return count

    return timed
