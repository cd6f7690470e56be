"""Model sets that have not learnt particular training utterances by heart."""

from dataclasses import replace

import numpy as np

from asrkit.formats.model_set import ModelSet

LEAST_FRAMES = 3.0  # a Gaussian with fewer frames left has nothing to be estimated from
LEAST_VARIANCE_SHARE = 0.5  # of the old one, since what is taken out is only an estimate


def merged_mixtures(models: ModelSet) -> ModelSet:
    """Returns one Gaussian for each state, with the mean and variance of the state's mixture."""
    means, variances = _moments(models)
    weights, starts = models.component_weight[:, None], models.state_start[:-1]
    mean = np.add.reduceat(weights * means, starts)
    spread = variances + (means - mean[models.component_state]) ** 2
    merged = replace(models, state_start=np.arange(models.state_count + 1))
    return _with_components(
        merged, np.ones(len(mean)), mean, np.add.reduceat(weights * spread, starts)
    )


def leaving_out(
    models: ModelSet, trained: np.ndarray, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> ModelSet:
    """Returns the models as they would be without the frames that have these statistics.

    `trained` holds the frames that each component was estimated from. A component that those
    frames alone fed is dropped, unless its state has no other.
    """
    means, variances = _moments(models)
    left = trained - counts
    is_fed = left > LEAST_FRAMES
    divisor = np.where(is_fed, left, np.inf)[:, None]
    own = counts[:, None]
    shift = (own * means - sums) / divisor
    scatter = squares - means * (2 * sums - own * means)
    new_variances = variances + (own * variances - scatter) / divisor - shift**2
    state, left = models.component_state, left * is_fed
    of_state = np.bincount(state, left)[state]
    weights = np.divide(left, of_state, out=models.component_weight.copy(), where=of_state > 0)
    floor = LEAST_VARIANCE_SHARE * variances
    return _with_components(
        models, weights.clip(1e-30), means + shift, np.maximum(new_variances, floor)
    )


def _moments(models: ModelSet) -> tuple[np.ndarray, np.ndarray]:
    return models.means[models.component_mean], models.variances[models.component_variance]


def _with_components(
    models: ModelSet, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> ModelSet:
    own = np.arange(len(weights))
    return replace(
        models,
        means=means,
        variances=variances,
        gaussian_mean=own,
        gaussian_variance=own,
        component_gaussian=own,
        component_weight=weights,
        macros={key: name for key, name in models.macros.items() if key[0] in "st"},
    )
