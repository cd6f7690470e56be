"""Clustering states from the bottom up by their distances, with no questions about contexts."""

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.model_set import ModelSet
from asrkit.ragged import run_starts

MAX_STATES = 10_000  # whose distances take 400 MB


def state_distances(models: ModelSet, states: np.ndarray) -> np.ndarray:
    """For single Gaussians, a weighted distance of means. For mixtures, how badly each fits the
    other's means."""
    if len(states) > MAX_STATES:
        raise InputError(f"it can cluster {MAX_STATES:,} states at once; list fewer, or use TB")
    components, sizes = models.components_of(states), np.diff(models.state_start)[states]
    means = models.means[models.component_mean[components]]
    variances = models.variances[models.component_variance[components]]
    distances = np.empty((len(states), len(states)), np.float32)
    if np.diff(models.state_start).max() == 1:
        scales = variances**-0.5
        for row, (mean, scale) in enumerate(zip(means, scales, strict=True)):
            distances[row] = np.sqrt(((means - mean) ** 2 * scales) @ scale / models.dimensions)
        return distances
    constants = np.log(models.component_weight[components])
    constants -= 0.5 * models.gaussian_constants[models.component_gaussian[components]]
    starts = run_starts(sizes)
    for row, own in enumerate(map(slice, starts[:-1], starts[1:])):
        squares = ((means[:, None] - means[own]) ** 2 / variances[own]).sum(axis=2)
        fits = np.logaddexp.reduce(constants[own] - 0.5 * squares, axis=1)
        distances[row] = -np.add.reduceat(fits, starts[:-1]) / sizes
    return distances + distances.T


def cluster_states(
    distances: np.ndarray, count: int, size: float, frames: np.ndarray, least_frames: float
) -> list[list[int]]:
    """Merge the nearest clusters until `count` are left, or the next would be as wide as `size`.

    Two clusters are as far apart as their furthest members. At the end, each that has fewer than
    `least_frames` joins its nearest. `distances` and `frames` are overwritten.
    """
    members = {state: [state] for state in range(len(distances))}
    np.fill_diagonal(distances, np.inf)
    nearest, every = distances.argmin(axis=1), np.arange(len(distances))

    def merge(one: int) -> None:
        kept, gone = sorted((one, int(nearest[one])))
        members[kept] += members.pop(gone)
        distances[kept] = distances[:, kept] = np.maximum(distances[kept], distances[gone])
        distances[gone] = distances[:, gone] = np.inf
        frames[kept], frames[gone] = frames[kept] + frames[gone], np.inf
        stale = (nearest == kept) | (nearest == gone)
        nearest[stale], nearest[gone] = distances[stale].argmin(axis=1), gone

    while len(members) > count and (gaps := distances[every, nearest]).min() < size:
        merge(int(gaps.argmin()))
    while len(members) > 1 and frames.min() < least_frames:
        merge(int(frames.argmin()))
    return [*members.values()]
