"""Models with another number of states, which start from the sounds that the old ones learnt."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.prototypes import left_to_right, prototype_set
from asrkit.formats.model_set import ModelSet


def resized(models: ModelSet, frames: np.ndarray, states: dict[str, int]) -> ModelSet:
    """`frames` is each state's occupancy. The new states have one Gaussian, and none is tied."""
    topologies, sources = {}, []
    for hmm in models.hmms:
        old = np.array(hmm.states)
        if count := states.get(hmm.name):
            elapsed = np.cumsum(frames[old])
            sources.append(
                old[np.searchsorted(elapsed, (np.arange(count) + 0.5) / count * elapsed[-1])]
            )
            topologies[hmm.name] = left_to_right(count)
        else:
            sources.append(old)
            topologies[hmm.name] = models.transitions[hmm.transitions]
    means, variances = state_moments(models)
    source = np.concatenate(sources)
    return replace(
        prototype_set(models.kind, models.dimensions, topologies),
        means=means[source],
        variances=variances[source],
        variance_floor=models.variance_floor,
    )


def state_moments(models: ModelSet) -> tuple[np.ndarray, np.ndarray]:
    weights, starts = models.component_weight[:, None], models.state_start[:-1]
    means, variances = (
        models.means[models.component_mean],
        models.variances[models.component_variance],
    )
    mean = np.add.reduceat(weights * means, starts)
    deviations = means - mean[models.component_state]
    return mean, np.add.reduceat(weights * (variances + deviations**2), starts)
