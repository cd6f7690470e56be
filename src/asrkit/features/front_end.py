"""All that lies between samples and the vectors that an acoustic model's Gaussians score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Cuts, Timeline
from asrkit.features.qualifiers import loudness
from asrkit.features.settings import FeatureSettings
from asrkit.kernels.cmvn import apply_cmvn, weigh_speech

Cmvn = Literal["none", "utterance", "speaker"]
PRIOR_FRAMES = 100  # of the training data's mean and variance, which steady a short utterance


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
        values = self.spliced(frames, self.splice) if self.splice else frames.values
        return frames._replace(values=values @ self.matrix.T.astype(np.float32))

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
        lengths = np.diff(frames.starts)
        rows = np.arange(len(frames.values))[:, None] + np.arange(-reach, reach + 1)
        first, last = (
            np.repeat(frames.starts[:-1], lengths),
            np.repeat(frames.starts[1:], lengths) - 1,
        )
        np.clip(rows, first[:, None], last[:, None], out=rows)
        statics = np.ascontiguousarray(frames.values[:, : self.statics])
        return statics.take(rows, axis=0).reshape(len(rows), rows.shape[1] * self.statics)


def transformed(frames: Frames, bounds: np.ndarray, transforms: np.ndarray) -> Frames:
    """Apply an affine transform, whose last column is the offset, to each run of frames."""
    values = np.empty_like(frames.values)
    for start, end, transform in zip(
        bounds, bounds[1:], transforms.astype(np.float32), strict=False
    ):
        np.matmul(frames.values[start:end], transform[:, :-1].T, out=values[start:end])
        values[start:end] += transform[:, -1]
    return frames._replace(values=values)
