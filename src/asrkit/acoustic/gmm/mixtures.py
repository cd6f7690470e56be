"""Changing the number of Gaussians in states. States keep their indices."""

from dataclasses import replace
from itertools import islice

import numpy as np

from asrkit.acoustic.gmm.clustering import (
    LEAST_VARIANCE,
    cheapest_merges,
    mean_and_variance,
    weighted_moments,
)
from asrkit.acoustic.parts import add_estimated_gaussians
from asrkit.formats.model_set import ModelSet, without_unused
from asrkit.ragged import run_starts

LEAST_WEIGHT = 1e-5  # HTK's MINMIX: a lighter component is defunct
_STEP = 0.2  # standard deviations between a Gaussian and each of its halves
_NARROW = 4  # standard deviations of GCONST below its mean


def live_components(models: ModelSet) -> np.ndarray:
    """How many components of each state are not defunct."""
    live = models.component_state[models.component_weight > LEAST_WEIGHT]
    return np.bincount(live, minlength=models.state_count)


def split_mixtures(models: ModelSet, targets: np.ndarray) -> ModelSet:
    """Split the heaviest component of each state until it has its target of live ones.

    A component is not split twice before all have been split once, and an unusually narrow one
    comes last. New components replace defunct ones first.
    """
    missing = np.asarray(targets) - live_components(models)
    if missing.max() <= 0:
        return models
    # Tables of states by slots: which old component each slot derives from, and how.
    sizes = np.diff(models.state_start)
    filled = np.arange(max(sizes.max(), np.max(targets))) < sizes[:, None]
    source = np.full(filled.shape, -1)
    source[filled] = np.arange(len(models.component_weight))
    weight = np.where(filled, models.component_weight[source], 0)
    live = weight > LEAST_WEIGHT
    narrow = _is_narrow(models)
    splits, shift = np.zeros(filled.shape), np.zeros(filled.shape)
    for step in range(missing.max()):
        rows = np.flatnonzero(missing > step)
        rank = weight[rows] - splits[rows] - 5000 * narrow[source[rows]]
        old = rows, np.where(live[rows], rank, -np.inf).argmax(axis=1)
        new = rows, live[rows].argmin(axis=1)
        source[new], live[new] = source[old], True
        weight[new] = weight[old] = weight[old] / 2
        splits[new] = splits[old] = splits[old] + 1
        shift[new], shift[old] = shift[old] - _STEP, shift[old] + _STEP
    filled = source >= 0
    gaussians, moved = models.component_gaussian[source[filled]], splits[filled] > 0
    variances = models.variances[models.gaussian_variance[gaussians[moved]]]
    means = models.means[models.gaussian_mean[gaussians[moved]]]
    means += shift[filled][moved, None] * np.sqrt(variances)
    grown, gaussians[moved] = add_estimated_gaussians(models, means, variances)
    return _with_components(grown, filled.sum(axis=1), gaussians, weight[filled])


def _is_narrow(models: ModelSet) -> np.ndarray:
    constants = models.gaussian_constants[models.component_gaussian]
    return constants < constants.mean() - _NARROW * constants.std() - 1e-9


def _with_components(
    models: ModelSet, sizes: np.ndarray, gaussians: np.ndarray, weights: np.ndarray
) -> ModelSet:
    edited = replace(
        models,
        component_gaussian=gaussians,
        component_weight=weights,
        state_start=run_starts(sizes),
    )
    return without_unused(edited, keep_macros=True)


def drop_components(models: ModelSet, keep: np.ndarray) -> ModelSet:
    """Keep the marked components, with weights that sum to 1. No state loses its last one."""
    state, weights = models.component_state, models.component_weight
    heaviest = np.lexsort((-weights, state))[models.state_start[:-1]]
    keep = np.array(keep, bool)
    keep[heaviest[np.bincount(state, keep * weights) == 0]] = True
    state, weights = state[keep], weights[keep]
    weights = weights / np.bincount(state, weights)[state]
    return _with_components(models, np.bincount(state), models.component_gaussian[keep], weights)


def merge_components(models: ModelSet, targets: np.ndarray) -> ModelSet:
    """In each state with more than its target, drop the defunct, then merge the closest pairs."""
    state = models.component_state
    crowded = np.diff(models.state_start) > targets
    keep = ~crowded[state] | (models.component_weight > LEAST_WEIGHT)
    means, variances = (
        models.means[models.component_mean],
        models.variances[models.component_variance],
    )
    moments = weighted_moments(models.component_weight, means, variances)
    merged = np.zeros(len(state), bool)
    for s in np.flatnonzero(live_components(models) > targets):
        members = np.arange(*models.state_start[s : s + 2])
        members = members[keep[members]]
        merges = cheapest_merges(moments[members, None], LEAST_VARIANCE)
        for i, j, _ in islice(merges, len(members) - targets[s]):
            moments[members[i]] += moments[members[j]]
            merged[members[i]], keep[members[j]] = True, False
    gaussians = models.component_gaussian.copy()
    means, variances = mean_and_variance(moments[merged])
    variances = np.maximum(variances, LEAST_VARIANCE)
    models, gaussians[merged] = add_estimated_gaussians(models, means, variances)
    return _with_components(models, np.bincount(state[keep]), gaussians[keep], moments[keep, 0])
