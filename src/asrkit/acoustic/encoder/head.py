"""The small network between a pretrained encoder and the states of the HMMs.

Its last layer is linear, and a linear score differs from that of a Gaussian with a shared variance
only by a term that all states have in common. So that layer is kept as one Gaussian for each state,
which the search scores on demand like any other, and the layers before it are a front end.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from asrkit.features.frames import Batch, Frames, encoded_count
from asrkit.features.front_end import FrontEnd
from asrkit.formats.arrays import holds
from asrkit.formats.model_set import ModelSet

_BLOCK_FRAMES = 2048
_LARGEST_WEIGHT = 1e6  # far above any that training gives, and far below an overflow


class Head(NamedTuple):
    """Each layer is float32 (inputs + 1, outputs), and its last row is the bias."""

    projection: np.ndarray  # of encoded frames, on the directions that tell states apart
    hidden: np.ndarray | None = None  # rectified

    @property
    def layers(self) -> list[np.ndarray]:
        return [layer for layer in self if layer is not None]

    def is_sound(self) -> bool:
        rows = None
        for layer in self.layers:
            if not holds(layer, np.float32, (rows, None), -_LARGEST_WEIGHT, _LARGEST_WEIGHT):
                return False
            rows = layer.shape[1] + 1
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class EncoderFrontEnd(FrontEnd):
    """Takes a batch's encoded frames. Its features serve only to say how many frames there are."""

    head: Head
    centres: np.ndarray | None = None  # float32: each pdf's mean after the projection

    def is_sound(self, pdfs: int) -> bool:
        return self.head.is_sound() and (
            self.centres is None
            or holds(self.centres, np.float32, (pdfs, self.head.projection.shape[1]))
        )

    @property
    def inputs(self) -> int:
        return len(self.head.projection) - 1

    @property
    def dimensions(self) -> int:
        return self.head.layers[-1].shape[1]

    def apply(self, batch: Batch) -> Frames:
        assert batch.encoded is not None
        projected = _affine(batch.encoded.values, self.head.projection)
        before, after, share = _neighbours(batch.frames.starts)
        values = np.empty((len(share), self.dimensions), np.float32)
        for first in range(0, len(values), _BLOCK_FRAMES):
            rows = slice(first, first + _BLOCK_FRAMES)
            block = projected[before[rows]] * (1 - share[rows])
            block += projected[after[rows]] * share[rows]
            for layer in self.head.layers[1:]:
                block = np.maximum(_affine(block, layer), 0)
            values[rows] = block
        return batch.frames._replace(values=values)


def _affine(rows: np.ndarray, layer: np.ndarray) -> np.ndarray:
    result = np.empty((len(rows), layer.shape[1]), np.float32)
    for first in range(0, len(rows), _BLOCK_FRAMES):
        block = slice(first, first + _BLOCK_FRAMES)
        result[block] = rows[block].astype(np.float32, copy=False) @ layer[:-1] + layer[-1]
    return result


def encoded_rows(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame: its number in its utterance, and that one's first and last encoded row."""
    lengths = np.diff(starts)
    ends = np.cumsum(encoded_count(lengths))
    number = np.arange(starts[-1]) - starts[:-1].repeat(lengths)
    return number, (ends - encoded_count(lengths)).repeat(lengths), ends.repeat(lengths) - 1


def _neighbours(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frame i lies at 10 i + 5 ms, between the encoded frames at multiples of 20 ms."""
    number, first, last = encoded_rows(starts)
    before = first + number // 2
    share = (0.25 + 0.5 * (number % 2)).astype(np.float32)
    return before, np.minimum(before + 1, last), share[:, None]


def with_one_gaussian(models: ModelSet, means: np.ndarray, variance: float) -> ModelSet:
    """The same HMMs, with a Gaussian at each state's row of `means`."""
    own = np.arange(models.state_count)
    return replace(
        models,
        kind="USER",
        means=means.astype(np.float64),
        variances=np.full(means.shape, variance),
        gaussian_mean=own,
        gaussian_variance=own,
        component_gaussian=own,
        component_weight=np.ones(len(own)),
        state_start=np.arange(len(own) + 1),
        variance_floor=None,
        macros={key: name for key, name in models.macros.items() if key[0] in "st"},
    )


def as_gaussians(hidden: np.ndarray, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a hidden layer, and means whose squared distances from it rank as `output` scores.

    With m = (w, sqrt(C - 2b - |w|²)), -|(h, 0) - m|² / 2 is w·h + b, plus a term without w or b.
    """
    weights, bias = output[:-1].T.astype(np.float64), output[-1].astype(np.float64)
    weights -= weights.mean(axis=0)
    lengths = 2 * bias + (weights**2).sum(axis=1)
    means = np.column_stack([weights, np.sqrt(lengths.max() - lengths)])
    return np.pad(hidden, ((0, 0), (0, 1))), means
