"""New parameters from statistics. Whatever has no data keeps its old value."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from asrkit.formats.model_set import ModelSet
from asrkit.training.statistics import Statistics

SMALLEST_VARIANCE = 1e-12


@dataclass(frozen=True)
class UpdateOptions:
    means: bool = True
    variances: bool = True
    weights: bool = True
    transitions: bool = True
    min_examples: int = 0  # a model seen fewer times is left alone
    min_frames: float = 1e-3  # and so is a Gaussian with fewer frames
    min_variance: float = 0.0  # where the set has no variance floor of its own
    variance_prior_frames: float = 0.0
    min_weight: float = 0.0
    min_transition: float = 0.0  # for transitions that exist; none is ever created
    tied_about_old_means: bool = False  # as HTK estimates a variance that Gaussians share


class Update(NamedTuple):
    models: ModelSet
    floored_variances: int
    starved_hmms: list[str]


def update_models(models: ModelSet, statistics: Statistics, options: UpdateOptions) -> Update:
    fed = statistics.examples >= options.min_examples
    state_fed, matrix_fed = (
        np.zeros(models.state_count, bool),
        np.zeros(len(models.transitions), bool),
    )
    chosen = [hmm for hmm, enough in zip(models.hmms, fed.tolist(), strict=True) if enough]
    state_fed[[state for hmm in chosen for state in hmm.states]] = True
    matrix_fed[[hmm.transitions for hmm in chosen]] = True
    component_fed = state_fed[models.component_state]

    means = models.means
    if options.means:
        means = _pooled_ratio(
            models.component_mean, statistics.sums, statistics, component_fed, means, options
        )[0]
    variances, floored = models.variances, 0
    if options.variances:
        mean = means[models.component_mean]
        if options.tied_about_old_means:
            tied = np.bincount(models.gaussian_variance)[models.component_variance] > 1
            mean[tied] = models.means[models.component_mean[tied]]
        scatter = statistics.squares - mean * (
            2 * statistics.sums - statistics.counts[:, None] * mean
        )
        if options.variance_prior_frames:
            scatter = _smoothed(models, scatter, statistics.counts, options.variance_prior_frames)
        variances, changed = _pooled_ratio(
            models.component_variance, scatter, statistics, component_fed, variances, options
        )
        floor = options.min_variance if models.variance_floor is None else models.variance_floor
        low = (variances < np.maximum(floor, SMALLEST_VARIANCE)) & changed[:, None]
        # With no floor to stand on, a collapsed variance keeps its old value.
        variances = np.where(
            low, np.where(np.greater(floor, 0), floor, models.variances), variances
        )
        floored = int(low.sum())
    updated = replace(
        models,
        means=means,
        variances=variances,
        component_weight=_weights(models, statistics.counts, state_fed & options.weights, options),
        transitions=_transitions(
            models, statistics.transitions, matrix_fed & options.transitions, options
        ),
    )
    starved = [models.hmms[index].name for index in np.flatnonzero(~fed)]
    return Update(updated, floored, starved)


def _smoothed(
    models: ModelSet, scatter: np.ndarray, counts: np.ndarray, prior: float
) -> np.ndarray:
    """Each variance is drawn towards its state's average, and that towards the average of all."""
    starts, frames = models.state_start[:-1], counts[:, None]
    of_all = scatter.sum(axis=0) / counts.sum()
    of_state = (np.add.reduceat(scatter, starts) + prior * of_all) / (
        np.add.reduceat(frames, starts) + prior
    )
    return (scatter + prior * of_state[models.component_state]) * (frames / (frames + prior))


def _pooled_ratio(
    row: np.ndarray,
    totals: np.ndarray,
    statistics: Statistics,
    component_fed: np.ndarray,
    old: np.ndarray,
    options: UpdateOptions,
) -> tuple[np.ndarray, np.ndarray]:
    """Totals over counts, pooled among the components that share a row; and which rows changed."""
    pooled = np.zeros_like(old)
    if np.bincount(row).max() == 1:
        pooled[row] = totals
    else:
        np.add.at(pooled, row, totals)
    counts = np.bincount(row, statistics.counts, len(old))
    changed = (counts > options.min_frames) & (np.bincount(row, component_fed, len(old)) > 0)
    return np.divide(pooled, counts[:, None], out=old.copy(), where=changed[:, None]), changed


def _weights(
    models: ModelSet, counts: np.ndarray, fed: np.ndarray, options: UpdateOptions
) -> np.ndarray:
    state = models.component_state
    occupancy = np.bincount(state, counts, models.state_count)
    changed = (fed & (occupancy > options.min_frames))[state]
    weights = np.divide(counts, occupancy[state], out=models.component_weight.copy(), where=changed)
    if options.min_weight > 0:
        low = changed & (weights < options.min_weight)
        left = 1 - options.min_weight * np.bincount(state, low)
        others = np.maximum(np.bincount(state, weights * ~low), 1e-300)
        weights = np.where(low, options.min_weight, weights * (left / others)[state])
    return weights


def _transitions(
    models: ModelSet, counts: np.ndarray, fed: np.ndarray, options: UpdateOptions
) -> tuple[np.ndarray, ...]:
    sizes = np.array([len(matrix) for matrix in models.transitions])
    row_sizes = np.repeat(sizes, sizes)
    row = np.repeat(np.arange(len(row_sizes)), row_sizes)
    old = np.concatenate([matrix.ravel() for matrix in models.transitions])
    counts = counts[: len(old)]
    leaving = np.bincount(row, counts)
    changed = (np.repeat(fed, sizes) & (leaving > 0))[row]
    new = np.divide(counts, leaving[row], out=old.copy(), where=changed)
    if options.min_transition > 0:
        new = np.where(old > 0, np.maximum(new, options.min_transition), 0)
        new = np.divide(new, np.bincount(row, new)[row], out=old, where=changed)
    flat = np.split(new, np.cumsum(sizes**2)[:-1])
    return tuple(cells.reshape(size, size) for cells, size in zip(flat, sizes, strict=True))
