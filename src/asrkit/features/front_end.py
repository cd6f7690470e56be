"""All that lies between samples and the vectors that an acoustic model's Gaussians score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Cuts, Timeline
from asrkit.features.qualifiers import loudness
from asrkit.features.settings import FeatureSettings
from asrkit.kernels.cmvn import apply_cmvn, weigh_speech

Cmvn = Literal["none", "utterance", "speaker"]
PRIOR_FRAMES = 100  # of the training data's mean and variance, which steady a short utterance
_BLOCK_FRAMES = 512  # are spliced at a time, and so stay in the cache


@dataclass(frozen=True, eq=False)
class FrontEnd:
    settings: FeatureSettings
    rate: float
    cmvn: Cmvn = "none"
    mean: np.ndarray | None = None  # of the training data, before normalisation
    variance: np.ndarray | None = None
    splice: int = 0  # static frames taken from each side, in place of the derivatives
    matrix: np.ndarray | None = None  # LDA, MLLT or their product
    speech_only: bool = False  # whether normalisation leaves the quiet frames out of its estimates

    @property
    def statics(self) -> int:
        return self.settings.dimensions // (1 + self.settings.parameter_kind.derivatives)

    @property
    def dimensions(self) -> int:
        return self.settings.dimensions if self.matrix is None else len(self.matrix)

    def timeline(self, cuts: Cuts = (), offset: float = 0.0) -> Timeline:
        return Timeline(self.settings, self.rate, cuts, offset)

    def apply(self, batch: Batch) -> Frames:
        frames = self.normalised(batch)
        if self.matrix is None:
            return frames
        matrix = self.matrix.T.astype(np.float32)
        if not self.splice:
            return frames._replace(values=frames.values @ matrix)
        windows, rows = self._windows(frames, self.splice)
        values = np.empty((len(rows), self.dimensions), np.float32)
        for first in range(0, len(rows), _BLOCK_FRAMES):
            block = slice(first, first + _BLOCK_FRAMES)
            np.matmul(windows[rows[block]], matrix, out=values[block])
        return frames._replace(values=values)

    def normalised(self, batch: Batch) -> Frames:
        frames = batch.frames
        if self.mean is None or self.variance is None:
            return frames
        bounds = batch.frame_bounds if self.cmvn == "speaker" else frames.starts
        values = np.empty_like(frames.values)
        weights = np.ones(len(values), np.float32)
        if self.speech_only and (decibels := loudness(frames.values, self.settings)) is not None:
            weigh_speech(decibels, frames.starts, weights)
        prior = np.array([self.mean, self.variance], np.float32)
        sums, terms = np.empty_like(prior, np.float64), np.empty_like(prior)
        apply_cmvn(
            frames.values, weights, bounds, prior, PRIOR_FRAMES, self.statics, values, sums, terms
        )
        return frames._replace(values=values)

    def spliced(self, frames: Frames, reach: int) -> np.ndarray:
        """Each frame's statics beside its neighbours'. An utterance's edge frames repeat."""
        windows, rows = self._windows(frames, reach)
        return windows[rows]

    def _windows(self, frames: Frames, reach: int) -> tuple[np.ndarray, np.ndarray]:
        """A view of overlapping runs of statics, and each frame's row in it."""
        lengths, width = np.diff(frames.starts), (2 * reach + 1) * self.statics
        if not lengths.any():
            return np.empty((0, width), np.float32), np.empty(0, np.int64)
        copies, has_frames = np.ones(len(frames.values), np.int64), lengths > 0
        copies[frames.starts[:-1][has_frames]] += reach
        copies[frames.starts[1:][has_frames] - 1] += reach
        padded = frames.values[:, : self.statics].repeat(copies, axis=0)
        before = 2 * reach * (np.cumsum(has_frames) - 1)
        rows = np.arange(len(frames.values)) + before.repeat(lengths)
        return sliding_window_view(padded.ravel(), width)[:: self.statics], rows


def transformed(frames: Frames, bounds: np.ndarray, transforms: np.ndarray) -> Frames:
    """Apply an affine transform, whose last column is the offset, to each run of frames."""
    values = np.empty_like(frames.values)
    for start, end, transform in zip(
        bounds, bounds[1:], transforms.astype(np.float32), strict=False
    ):
        np.matmul(frames.values[start:end], transform[:, :-1].T, out=values[start:end])
        values[start:end] += transform[:, -1]
    return frames._replace(values=values)
