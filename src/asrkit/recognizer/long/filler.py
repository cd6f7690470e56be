"""The filler: a model of any sound, made from the states of the other models.

The right words fit their frames better than the mixture of all states does, and wrong words worse.
"""

from dataclasses import replace

import numpy as np

from asrkit.corpus.roles import SILENCE
from asrkit.formats.model_set import Hmm, ModelSet
from asrkit.kernels.gaussians import Gaussians
from asrkit.training.unlearning import merged_mixtures

FILLER = "any sound"  # no lexicon can spell it
SILENCE_SHARE = 0.3  # of its weight, or the pauses in speech would count against it


def with_filler(models: ModelSet) -> ModelSet:
    """Add the filler, as the last state. It has one Gaussian for each state, and all of silence."""
    merged = merged_mixtures(models)
    speech = len(models.gaussian_mean) + np.arange(models.state_count)
    silent = models.components_of(np.array(models.hmm(SILENCE).states))
    quiet = models.component_weight[silent]
    weights = (
        SILENCE_SHARE * quiet / quiet.sum(),
        np.full(len(speech), (1 - SILENCE_SHARE) / len(speech)),
    )
    components = np.concatenate(
        [models.component_gaussian, models.component_gaussian[silent], speech]
    )
    own = np.arange(models.state_count)
    transitions = np.array([[0, 1, 0], [0, 1, 1], [0, 0, 0]], np.float64)  # any length is free
    return replace(
        models,
        means=np.concatenate([models.means, merged.means]),
        variances=np.concatenate([models.variances, merged.variances]),
        gaussian_mean=np.concatenate([models.gaussian_mean, len(models.means) + own]),
        gaussian_variance=np.concatenate([models.gaussian_variance, len(models.variances) + own]),
        component_gaussian=components,
        component_weight=np.concatenate([models.component_weight, *weights]),
        state_start=np.append(models.state_start, len(components)),
        transitions=(*models.transitions, transitions),
        hmms=(*models.hmms, Hmm(FILLER, (models.state_count,), len(models.transitions))),
        names=models.names | {FILLER: len(models.hmms)},
    )


def filler_of(gaussians: Gaussians) -> Gaussians:
    """Return the filler's state alone."""
    first = gaussians.state_start[-2]
    return Gaussians(
        gaussians.state_start[-2:] - first, gaussians.terms[first:], gaussians.constants[first:]
    )
