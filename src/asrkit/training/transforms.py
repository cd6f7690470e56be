"""Linear transforms of features: LDA, MLLT, and fMLLR for each speaker.

MLLT and fMLLR follow Gales, "Maximum likelihood linear transformations for HMM-based speech
recognition" (1998). Both maximise, over the rows w of a matrix W = [A b],

    count * log |det A| + sum over rows of (w . linear - w quadratic w / 2)
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from asrkit.formats.model_set import ModelSet
from asrkit.kernels.accumulation import Projection
from asrkit.kernels.lanes import LANES
from asrkit.kernels.transforms import improve_rows, invert, outer_products
from asrkit.training.statistics import padded

_BLOCK = 256  # frames whose outer products are held at once
_MLLT_PRIOR_FRAMES = 100
_LIGHT, _THINNING = 0.1, 8


def estimate_lda(
    counts: np.ndarray,
    sums: np.ndarray,
    scatter: np.ndarray,
    dimensions: int,
    shrinkage: float = 0.0,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Rows that best separate the classes, scaled to unit variance within a class.

    `counts` and `sums` are by class; `scatter` is the sum of all frames' outer products.
    The covariance within classes shrinks towards its diagonal, and that between them goes by
    the `weights`, if there are any.
    """
    seen = counts > 0
    total = counts.sum()
    mean = sums.sum(axis=0) / total
    of_means = (sums[seen].T / counts[seen]) @ sums[seen] / total
    within, between = scatter / total - of_means, of_means - np.outer(mean, mean)
    if weights is not None:
        centred = sums[seen] / counts[seen, None] - mean
        between = (centred.T * weights[seen]) @ centred / weights.sum()
    within += shrinkage * (np.diag(np.diag(within)) - within)
    within += 1e-6 * np.trace(within) / len(within) * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    _, directions = np.linalg.eigh(whiten @ between @ whiten.T)
    return directions[:, ::-1][:, :dimensions].T @ whiten


@dataclass
class RowStatistics:
    """For a batch of transforms."""

    counts: np.ndarray  # (transforms,)
    linear: np.ndarray  # (transforms, dimensions, columns)
    quadratic: np.ndarray  # (transforms, dimensions, columns, columns)


def precision_projection(
    models: ModelSet, frames: int, weights: np.ndarray | None = None
) -> Projection:
    """Room for each frame's expected precision, precision times mean, and weight.

    `weights` says how much each state counts.
    """
    precision = 1 / models.variances[models.component_variance]
    rows = np.hstack(
        [precision, precision * models.means[models.component_mean], np.ones((len(precision), 1))]
    )
    if weights is not None:
        rows *= weights[models.component_state, None]
    rows = padded(rows, LANES)
    return Projection(rows, np.zeros((frames, rows.shape[1]), np.float32))


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each row of a packed upper triangle starts, and the packed index of each cell."""
    upper = np.triu_indices(size)
    index = np.zeros((size, size), np.int64)
    index[upper] = index.T[upper] = np.arange(len(upper[0]))
    return np.append(np.diag(index), len(upper[0])), index


def _weighted_scatter(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column of `weights`, the weighted sum of the vectors' outer products."""
    size = vectors.shape[1]
    starts, index = _triangle(size)
    packed = np.zeros((weights.shape[1], starts[-1]))
    spare = np.zeros((LANES, size), np.float32)
    vectors, weights = (
        np.concatenate([vectors, spare], dtype=np.float32),
        weights.astype(np.float32, copy=False),
    )
    products = np.empty((_BLOCK + LANES, starts[-1]), np.float32)
    for at in range(0, len(weights), _BLOCK):
        block = weights[at : at + _BLOCK]
        outer_products(vectors[at:], len(block), products)
        packed += block.T @ products[: len(block)]
    return packed.take(index, axis=1)


def row_statistics(
    features: np.ndarray, projected: np.ndarray, bounds: np.ndarray
) -> RowStatistics:
    """The statistics of an affine transform for each run of frames between `bounds`."""
    dimensions, runs = features.shape[1], len(bounds) - 1
    counts, linear = np.zeros(runs), np.zeros((runs, dimensions, dimensions + 1))
    quadratic = np.zeros((*linear.shape, dimensions + 1))
    for run, (start, end) in enumerate(pairwise(bounds.tolist())):
        weight = projected[start:end, 2 * dimensions]
        # Of the frames that count little, a few stand for the rest.
        stands_for = np.where(
            weight < _LIGHT, _THINNING * (np.arange(end - start) % _THINNING == 0), 1
        )
        rows = np.flatnonzero(weight * stands_for)
        expected = projected[start + rows] * stands_for[rows, None].astype(np.float32)
        extended = np.ones((len(rows), dimensions + 1), np.float32)
        extended[:, :-1] = features[start + rows]
        counts[run] = expected[:, 2 * dimensions].sum(dtype=np.float64)
        linear[run] = expected[:, dimensions : 2 * dimensions].T @ extended
        quadratic[run] = _weighted_scatter(extended, expected[:, :dimensions])
    return RowStatistics(counts, linear, quadratic)


def maximise_rows(statistics: RowStatistics, iterations: int) -> np.ndarray:
    """The best transforms, row by row from the identity: (transforms, dimensions, columns)."""
    batch, dimensions, columns = statistics.linear.shape
    inverse_quadratic = statistics.quadratic.copy()
    invert(inverse_quadratic.reshape(-1, columns, columns), np.empty(columns))
    pull = (inverse_quadratic @ statistics.linear[..., None])[..., 0]
    transform = np.tile(np.eye(dimensions, columns), (batch, 1, 1))
    for i, count in enumerate(statistics.counts.tolist()):
        inverse, work = np.eye(dimensions), np.empty((3, columns))
        improve_rows(
            transform[i], inverse, inverse_quadratic[i], pull[i], float(count), iterations, work
        )
    return transform


def identity_prior(models: ModelSet, frames: float) -> RowStatistics:
    """The statistics of so many frames that fit the models as they are."""
    weights = models.component_weight / models.state_count
    variances = models.variances[models.component_variance]
    means = np.hstack([models.means[models.component_mean], np.ones((len(weights), 1))])
    scaled = frames * weights[:, None] / variances
    quadratic = _weighted_scatter(means, scaled)
    dimension = np.arange(models.dimensions)
    quadratic[:, dimension, dimension] += scaled.T @ variances
    return RowStatistics(np.array([frames]), (scaled * means[:, :-1]).T @ means, quadratic)


def estimate_speaker_transforms(statistics: RowStatistics, prior: RowStatistics) -> np.ndarray:
    """fMLLR for each speaker of the statistics."""
    smoothed = RowStatistics(
        statistics.counts + prior.counts,
        statistics.linear + prior.linear,
        statistics.quadratic + prior.quadratic,
    )
    return maximise_rows(smoothed, iterations=8)


def estimate_mllt(
    statistics: RowStatistics, models: ModelSet, counts: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    """The square transform under which diagonal Gaussians fit best.

    `statistics` are those of all frames as one run; `counts` and `sums` are by component.
    """
    seen = counts > 0
    precision = 1 / models.variances[models.component_variance][seen]
    of_means = _weighted_scatter(sums[seen], precision / counts[seen, None])
    scatter = statistics.quadratic[:, :, :-1, :-1] - of_means
    # Some frames that fit the Gaussians as they are keep the result in bounds.
    expected = (precision.T * counts[seen] / counts.sum()) @ (1 / precision)
    scatter += _MLLT_PRIOR_FRAMES * expected[:, :, None] * np.eye(models.dimensions)
    frames = statistics.counts + _MLLT_PRIOR_FRAMES
    return maximise_rows(RowStatistics(frames, np.zeros(scatter.shape[:3]), scatter), 20)[0]


def in_new_space(
    models: ModelSet,
    counts: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    floor_share: float,
) -> ModelSet:
    """The models with this mean and variance for each component, and a floor to match."""
    shares = counts / counts.sum()
    floor = floor_share * shares @ (variances + (means - shares @ means) ** 2)
    own = np.arange(len(counts))
    return replace(
        models,
        kind="USER",
        means=means,
        variances=np.maximum(variances, floor),
        gaussian_mean=own,
        gaussian_variance=own,
        component_gaussian=own,
        variance_floor=floor,
    )
