"""Moving Gaussians towards a speaker: all by one transform (MLLR), then each by itself (MAP)."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.model import AcousticModel
from asrkit.formats.model_set import ModelSet
from asrkit.recognizer.teaching.takes import Alignment, Takes, speech_states
from asrkit.training.adaptation import with_speakers_means

PRIOR_FRAMES = 200  # spread over all Gaussians; they hold those that the takes lack in place
ROUNDS = 2


def with_adapted_means(acoustic_model: AcousticModel, takes: Takes) -> AcousticModel:
    """The front end stays as it is, so HTK can still use the model."""
    old, adapted = acoustic_model.models, acoustic_model
    for _ in range(ROUNDS):
        counts, sums = Alignment(adapted, takes).moments()
        moved = _transformed(old, counts, sums)
        adapted = replace(acoustic_model, models=with_speakers_means(moved, counts, sums))
    return adapted


def _transformed(models: ModelSet, counts: np.ndarray, sums: np.ndarray) -> ModelSet:
    """The means of speech under the affine transform that fits the statistics best."""
    speech = np.flatnonzero(speech_states(models)[models.component_state])
    rows = models.component_mean[speech]
    means, precisions = models.means[rows], 1 / models.variances[models.component_variance[speech]]
    weights = models.component_weight[speech]
    frames = counts[speech] + PRIOR_FRAMES * weights / weights.sum()
    pulls = (sums[speech] - counts[speech, None] * means) * precisions
    terms = np.column_stack([(means - means.mean(axis=0)) / means.std(), np.ones(len(means))])
    moved = models.means.copy()
    for dimension in range(models.dimensions):
        curvature = terms.T * (frames * precisions[:, dimension]) @ terms
        row = np.linalg.lstsq(curvature, terms.T @ pulls[:, dimension])[0]
        moved[rows, dimension] = means[:, dimension] + terms @ row
    return replace(models, means=moved)
