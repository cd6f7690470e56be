"""Small model sets, and data sampled from them."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.gmm.mixtures import split_mixtures
from asrkit.acoustic.prototypes import prototype_set


def random_topology(rng, states, skippable=False):
    """Any state may follow any other."""
    matrix = rng.uniform(0.1, 1, (states + 2, states + 2)) * (rng.random((states + 2,) * 2) < 0.7)
    matrix += np.eye(states + 2, k=1)
    matrix[:, 0] = matrix[-1] = 0
    matrix[0, -1] = 0.4 * skippable
    matrix[:-1] /= matrix[:-1].sum(axis=1, keepdims=True)
    return matrix


def random_models(rng, topologies, dimensions=3, components=1, spread=1.0):
    models = prototype_set("USER", dimensions, topologies)
    models = split_mixtures(models, np.broadcast_to(components, models.state_count))
    weights = rng.uniform(0.5, 1, len(models.component_weight))
    return replace(
        models,
        means=spread * rng.normal(size=models.means.shape),
        variances=rng.uniform(0.5, 2, models.variances.shape),
        component_weight=weights
        / np.bincount(models.component_state, weights)[models.component_state],
    )


def component_densities(models, features):
    """Weighted densities by the textbook formula: (frames, components)."""
    means, variances = (
        models.means[models.component_mean],
        models.variances[models.component_variance],
    )
    exponent = ((features[:, None] - means) ** 2 / variances).sum(axis=2)
    return (
        models.component_weight
        * np.exp(-0.5 * exponent)
        / np.sqrt((2 * np.pi * variances).prod(axis=1))
    )


def sample(rng, models, units):
    frames = []
    for unit in units:
        hmm = models.hmm(unit)
        matrix, at = models.transitions[hmm.transitions], 0
        while (at := rng.choice(len(matrix), p=matrix[at])) < len(matrix) - 1:
            components = np.flatnonzero(models.component_state == hmm.states[at - 1])
            component = rng.choice(components, p=models.component_weight[components])
            mean = models.means[models.component_mean[component]]
            frames.append(
                rng.normal(mean, np.sqrt(models.variances[models.component_variance[component]]))
            )
    return np.array(frames, np.float32)
