"""A quick look at forced paths, which spares most right transcripts the search of a free loop.

No path can do much better than the state that fits each moment best. A transcript whose path
keeps close to that yardstick throughout has no stretch in which the free loop could lead by far.
"""

from collections.abc import Sequence

import numpy as np

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.features.frames import Frames
from asrkit.formats.model_set import ModelSet
from asrkit.search.hypothesis import Hypothesis
from asrkit.training.unlearning import merged_mixtures

_BLOCK_FRAMES = 3  # that one state must fit together
_FEWEST_FRAMES = 100  # in fewer, a wrong word has too little room to fall behind
_ALLOWANCE, _ALLOWED_FRAMES = 4.5, 10  # for each of a unit's first frames
_MOST_SHORTFALL = 35.0
_MOST_MEAN_LEAD = 1.0  # for each frame; large mixtures beat the yardstick, which is then raised
_MOST_CELLS = 1 << 20  # blocks times states, scored at once


class Screen:
    """The yardstick has one Gaussian for each state. Threads may share it."""

    def __init__(self, models: ModelSet, longest_unit: int) -> None:
        gaussians = pack_gaussians(merged_mixtures(models))
        scale, shift = gaussians.terms[:, : models.dimensions].transpose(2, 0, 1)
        constants = gaussians.constants - (shift**2).sum(axis=1)
        self._weights = np.column_stack([-(scale**2), -2 * scale * shift, constants])
        self._longest_unit = longest_unit

    def stands_out(self, frames: Frames, paths: Sequence[Hypothesis]) -> list[bool]:
        """`paths` have their units, and were forced through `frames` by the same models."""
        best = np.split(self._yardstick(frames), frames.starts[1:-1])
        return [
            bool(path) and self._falls_behind(path, own)
            for path, own in zip(paths, best, strict=True)
        ]

    def _falls_behind(self, path: Hypothesis, best: np.ndarray) -> bool:
        if len(best) < _FEWEST_FRAMES:
            return True
        totals = [0.0, *best.cumsum(dtype=float).tolist()]
        units = [unit for word in path for unit in word.parts]
        lift = max(
            0.0, (sum(unit.score for unit in units) - totals[-1]) / len(best) - _MOST_MEAN_LEAD
        )
        behind = 0.0
        for unit in units:
            length = unit.end - unit.start
            shortfall = totals[unit.end] - totals[unit.start] + lift * length - unit.score
            behind = max(0.0, behind + shortfall - _ALLOWANCE * min(length, _ALLOWED_FRAMES))
            if behind > _MOST_SHORTFALL or length > self._longest_unit:
                return True
        return False

    def _yardstick(self, frames: Frames) -> np.ndarray:
        """For each frame, its share of the best score that any one state gives its block."""
        values, lengths = frames.values, np.diff(frames.starts)
        place = np.arange(len(values)) - frames.starts[:-1].repeat(lengths)
        firsts = np.flatnonzero(place % _BLOCK_FRAMES == 0)
        sizes = np.diff(firsts, append=len(values))
        rows = firsts + np.minimum(np.arange(_BLOCK_FRAMES)[:, None], sizes - 1)
        blocks = values.take(rows, axis=0)
        ones = np.ones((len(firsts), 1), np.float32)
        moments = np.hstack([(blocks**2).mean(axis=0), blocks.mean(axis=0), ones])
        parts = np.array_split(moments, 1 + len(moments) * len(self._weights) // _MOST_CELLS)
        best = [(self._weights @ part.T).max(axis=0) for part in parts]
        return np.concatenate(best).repeat(sizes)
