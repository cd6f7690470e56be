"""Telling a recording that holds only dither, for the corpus check and recognition alike."""

import numpy as np

DITHER_RANGE = 8  # from the lowest 16-bit sample to the highest
COARSE_DITHER_RANGE = 2 * 256  # one step of an 8-bit sample each way
_COARSE_VALUES = 3


def is_silent(samples: np.ndarray) -> bool:
    spread = float(samples.max()) - float(samples.min()) if len(samples) else 0.0
    return spread <= DITHER_RANGE or (
        spread <= COARSE_DITHER_RANGE and len(np.unique(samples)) <= _COARSE_VALUES
    )


def telling_samples(samples: np.ndarray) -> np.ndarray:
    """Return a few samples that stand for all of these in `is_silent`, whatever is added."""
    values = np.unique(samples)
    return np.append(values[:_COARSE_VALUES], values[-1:])
