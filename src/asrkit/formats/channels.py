"""Several channels to one, for files, arrays and streams alike."""

from typing import Final, Literal

import numpy as np

IN_PHASE: Final = "in phase"
BLOCK_FRAMES = 1 << 19
# Channels are opposed if their sum has less than this share of the power of their difference.
_CANCELLED = 0.25
_FRAMES_FOR_AN_OFFSET = 80  # the mean of fewer is sound, not a DC offset

Channel = int | Literal["in phase"] | None


def to_mono(frames: np.ndarray, channel: Channel = IN_PHASE) -> np.ndarray:
    """One channel of (frames, channels), or with None their plain average, as in HTK.

    By default, a channel that would cancel those before it is inverted before averaging.
    """
    channels = frames.shape[1]
    if channels == 1:
        return frames[:, 0]
    if isinstance(channel, int):
        return frames[:, channel].copy()
    mixed = frames[:, 0].astype(np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        total = mixed[start : start + BLOCK_FRAMES]
        for column in frames[start : start + BLOCK_FRAMES].T[1:]:
            other = column.astype(np.float32)
            if channel == IN_PHASE and _power(total + other) < _CANCELLED * _power(total - other):
                total -= other
            else:
                total += other
    mixed /= channels
    return mixed


def _power(samples: np.ndarray) -> float:
    return float(samples.var() if len(samples) >= _FRAMES_FOR_AN_OFFSET else np.mean(samples**2))
