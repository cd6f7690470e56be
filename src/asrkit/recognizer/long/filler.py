"""The filler: a model of any sound, made from the states of the other models.

The right words fit their frames better than the mixture of all states does, and wrong words worse.
"""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.parts import add_estimated_gaussians, add_states
from asrkit.corpus.roles import SILENCE
from asrkit.formats.model_set import Hmm, ModelSet
from asrkit.kernels.gaussians import Gaussians
from asrkit.training.unlearning import merged_mixtures

FILLER = "any sound"  # no lexicon can spell it
SILENCE_SHARE = 0.3  # of its weight, or the pauses in speech would count against it


def with_filler(models: ModelSet) -> ModelSet:
    """Add the filler, as the last state. It has one Gaussian for each state, and all of silence."""
    merged = merged_mixtures(models)
    models, sounds = add_estimated_gaussians(models, merged.means, merged.variances)
    silent = models.components_of(np.array(models.hmm(SILENCE).states))
    quiet = models.component_weight[silent]
    gaussians = np.append(sounds, models.component_gaussian[silent])
    weights = np.append(
        np.full(len(sounds), (1 - SILENCE_SHARE) / len(sounds)), SILENCE_SHARE * quiet / quiet.sum()
    )
    models, (state,) = add_states(models, np.array([len(gaussians)]), gaussians, weights)
    transitions = np.array([[0, 1, 0], [0, 1, 1], [0, 0, 0]], np.float64)  # any length is free
    return replace(
        models,
        transitions=(*models.transitions, transitions),
        hmms=(*models.hmms, Hmm(FILLER, (int(state),), len(models.transitions))),
        names=models.names | {FILLER: len(models.hmms)},
    )


def filler_of(gaussians: Gaussians) -> Gaussians:
    """Return the filler's state alone."""
    first = gaussians.state_start[-2]
    return Gaussians(
        gaussians.state_start[-2:] - first, gaussians.terms[first:], gaussians.constants[first:]
    )
