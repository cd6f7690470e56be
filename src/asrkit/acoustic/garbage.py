"""A garbage unit that fits any speech, for a finished model."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.model import AcousticModel
from asrkit.acoustic.parts import add_estimated_gaussians, add_states
from asrkit.corpus.roles import GARBAGE, NON_SPEECH_UNITS
from asrkit.formats.model_set import Hmm, ModelSet

STATES = 3
STAY = 0.9
MOST_SOUNDS = 64  # Gaussians, each of which stands for a group of states
MOST_SHARP_SOUNDS = 512  # of an encoder's head, which cannot be merged
SHARP_WEIGHT = 6.0  # of those together; with 1, most talk would fit the words of a grammar better
_ROUNDS = 3


def with_garbage(acoustic_model: AcousticModel) -> AcousticModel:
    """The model with a garbage unit that is a blur of all its speech. States keep their numbers.

    If one was trained, it keeps half the weight: a corpus's laughs alone would not fit a number.
    """
    models = acoustic_model.models
    silent = [s for name in NON_SPEECH_UNITS & models.names.keys() for s in models.hmm(name).states]
    speech = models.components_of(np.setdiff1d(np.arange(models.state_count), silent))
    if not len(speech):
        return acoustic_model
    if isinstance(acoustic_model.front_end, EncoderFrontEnd):
        sounds = models.component_gaussian[speech[_spread(len(speech), MOST_SHARP_SOUNDS)]]
        weights = np.full(len(sounds), SHARP_WEIGHT / len(sounds))
    else:
        models, sounds, weights = _blurred(models, speech)
    if GARBAGE in models.names:
        trained = models.hmm(GARBAGE).states
        own = models.components_of(np.array(trained))
        sounds = np.append(sounds, models.component_gaussian[own])
        weights = np.append(weights, models.component_weight[own] / len(trained)) / 2
    models, (state,) = add_states(models, np.array([len(sounds)]), sounds, weights)
    stay = np.array([0, *[STAY] * STATES, 0])
    hmm = Hmm(GARBAGE, (int(state),) * STATES, len(models.transitions))
    models = replace(
        models,
        transitions=(*models.transitions, np.diag(stay) + np.diag(1 - stay[:-1], 1)),
        hmms=(*models.hmms, hmm),
        names=models.names | {GARBAGE: len(models.hmms)},
    )
    return replace(acoustic_model, models=models)


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _blurred(models: ModelSet, components: np.ndarray) -> tuple[ModelSet, np.ndarray, np.ndarray]:
    """Append a Gaussian for each k-means cluster of the components, and give their weights."""
    means = models.means[models.component_mean[components]]
    variances = models.variances[models.component_variance[components]]
    scaled = (means / np.sqrt(variances.mean(axis=0))).astype(np.float32)
    # No more than a sound for every few states, or garbage would fit words as well as they do.
    states = len(np.unique(models.component_state[components]))
    centres = scaled[_spread(len(scaled), min(MOST_SOUNDS, -(-states // 4)))]
    for _ in range(_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * scaled @ centres.T).argmin(axis=1)
        shares = np.zeros((len(centres), len(scaled)), np.float32)
        shares[nearest, np.arange(len(scaled))] = models.component_weight[components]
        weights = shares.sum(axis=1, dtype=np.float64)
        shares = shares[weights > 0] / shares[weights > 0].sum(axis=1, keepdims=True)
        centres = shares @ scaled
    mean = shares @ means
    spread = np.maximum(shares @ means**2 - mean**2, 0)
    models, gaussians = add_estimated_gaussians(models, mean, shares @ variances + spread)
    return models, gaussians, weights[weights > 0] / weights.sum()
