"""Mean and variance normalisation that does not follow the amount of pause."""

import math

import numpy as np

from asrkit.kernels.compiler import kernel

_SPEECH_DEPTH_DB = 18.0  # below the mean level of speech
_FLOOR_SHARE = 0.3  # of the way up from the lowest level, where noise fills that depth
_RAMP_DB = 4.0
_ROUNDS = 6


@kernel
def weigh_speech(decibels: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> None:
    """From 0 for a frame that is quiet beside the speech of its utterance, to 1."""
    for utterance in range(len(starts) - 1):
        own, level, least = range(starts[utterance], starts[utterance + 1]), -math.inf, math.inf
        for t in own:
            level, least = max(level, decibels[t]), min(least, decibels[t])
        # Down from the peak, to a level that is the mean of all above its own threshold.
        for _ in range(_ROUNDS):
            threshold = max(level - _SPEECH_DEPTH_DB, least + _FLOOR_SHARE * (level - least))
            total, count = 0.0, 0
            for t in own:
                if decibels[t] >= threshold:
                    total, count = total + decibels[t], count + 1
            level = total / count
        for t in own:
            weights[t] = min(max((decibels[t] - threshold) / _RAMP_DB + 0.5, 0.0), 1.0)


@kernel
def apply_cmvn(
    frames: np.ndarray,  # float32 (frames, dimensions)
    weights: np.ndarray,  # float32 (frames,)
    bounds: np.ndarray,
    prior: np.ndarray,  # float32 (2, dimensions): a mean and a variance
    prior_frames: int,
    statics: int,
    result: np.ndarray,
    sums: np.ndarray,  # float64 (2, dimensions), scratch
    terms: np.ndarray,  # float32 (2, dimensions), scratch
) -> None:
    """Give each run of frames a variance of 1, and its first `statics` columns a mean of 0."""
    dimensions = frames.shape[1]
    for run in range(len(bounds) - 1):
        count = 0.0
        for d in range(dimensions):
            sums[0, d] = sums[1, d] = 0.0
        for t in range(bounds[run], bounds[run + 1]):
            weight = np.float64(weights[t])
            count += weight
            for d in range(dimensions):
                deviation = np.float64(frames[t, d] - prior[0, d])
                sums[0, d] += weight * deviation
                sums[1, d] += weight * deviation * deviation
        for d in range(dimensions):
            shift = sums[0, d] / (count + prior_frames) if d < statics else 0.0
            scatter = sums[1, d] - shift * (2 * sums[0, d] - count * shift)
            terms[0, d] = prior[0, d] + shift
            terms[1, d] = math.sqrt((count + prior_frames) / (scatter + prior_frames * prior[1, d]))
        for t in range(bounds[run], bounds[run + 1]):
            for d in range(dimensions):
                result[t, d] = (frames[t, d] - terms[0, d]) * terms[1, d]
