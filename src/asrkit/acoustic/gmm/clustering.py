"""The likelihood of pooled frames under one Gaussian, and bottom-up clustering by it.

Statistics are packed along the last axis: the count, the sums, then the sums of squares.
"""

from collections.abc import Iterator

import numpy as np

Floor = np.ndarray | float
LEAST_VARIANCE = 1e-10  # where no floor is given


def pack_moments(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return np.concatenate([np.asarray(counts)[..., None], sums, squares], axis=-1, dtype=np.float64)


def weighted_moments(counts: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The statistics that would give these Gaussians."""
    return pack_moments(counts, counts[:, None] * means, counts[:, None] * (variances + means**2))


def mean_and_variance(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both are 0 where there are no frames."""
    averages = moments[..., 1:] / np.maximum(moments[..., :1], 1e-30)
    mean, square = np.split(averages, 2, axis=-1)
    return mean, square - mean**2


def relative_floor(moments: np.ndarray) -> np.ndarray:
    """A hundredth of the variance of all the frames."""
    _, variance = mean_and_variance(moments.reshape(-1, moments.shape[-1]).sum(axis=0))
    return np.maximum(0.01 * variance, LEAST_VARIANCE)


def log_likelihood(moments: np.ndarray, floor: Floor) -> np.ndarray:
    """Up to a constant for each frame, which no comparison of partitions sees."""
    _, variance = mean_and_variance(moments)
    floored = np.maximum(variance, floor)
    return -0.5 * moments[..., 0] * (np.log(floored) + variance / floored).sum(axis=-1)


def cheapest_merges(moments: np.ndarray, floor: Floor) -> Iterator[tuple[int, int, float]]:
    """Merge until one cluster is left. Yields the survivor, the other, and the likelihood lost.

    `moments` is clusters by positions by statistics; each position has a Gaussian of its own.
    """
    moments = moments.copy()
    own = log_likelihood(moments, floor).sum(axis=1)
    alive = np.ones(len(moments), bool)
    losses = np.full((len(moments), len(moments)), np.inf)

    def compare(i: int, others: np.ndarray) -> None:
        merged = log_likelihood(moments[others] + moments[i], floor).sum(axis=1)
        losses[i, others] = losses[others, i] = own[others] + own[i] - merged

    for i in range(1, len(moments)):
        compare(i, np.arange(i))
    for _ in range(len(moments) - 1):
        i, j = divmod(int(losses.argmin()), len(moments))
        yield i, j, float(losses[i, j])
        own[i] += own[j] - losses[i, j]
        moments[i] += moments[j]
        alive[j], losses[j], losses[:, j] = False, np.inf, np.inf
        compare(i, np.setdiff1d(np.flatnonzero(alive), [i], assume_unique=True))
