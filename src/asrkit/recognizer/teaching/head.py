"""Teaching the head of an encoder, without the corpus that it was trained on.

Its last layer is trained again, on the takes and on frames that are made up around the mean of
each pdf. For those the old head's own answers are the targets, so it forgets nothing.
"""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd, Head, as_gaussians, with_one_gaussian
from asrkit.acoustic.model import AcousticModel
from asrkit.training.head import UNALIGNED, Adam, softmax

_VARIANCE = 2.0  # of projected frames about their pdf's mean, as in training
_STEPS, _WARM_UP_STEPS, _BATCH, _RATE = 300, 30, 512, 3e-3
_REAL_SHARE = 0.5  # of the examples of a pdf that the takes hold
_PROBES, _PROBE_SPREAD = 8192, 2.0
_DISTANCES, _SURE = range(2, 30), 0.65


class _Network:
    """A head's layers after the projection, with the last one as weights again."""

    def __init__(self, acoustic_model: AcousticModel) -> None:
        self.front_end, means = _front_end(acoustic_model), acoustic_model.models.means
        *earlier, last = self.front_end.head.layers[1:]
        self.hidden = [*earlier, last[:, :-1]]
        bias = -(means**2).sum(axis=1) / 2
        self.output = np.vstack([means[:, :-1].T, bias - bias.mean()]).astype(np.float32)

    def activations(self, frames: np.ndarray) -> np.ndarray:
        """What the last layer takes, with a 1 for its bias."""
        for layer in self.hidden:
            frames = np.maximum(frames @ layer[:-1] + layer[-1], 0)
        return np.column_stack([frames, np.ones(len(frames), np.float32)])

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        return softmax(self.activations(frames) @ self.output)


def projection_only(acoustic_model: AcousticModel) -> EncoderFrontEnd:
    front_end = _front_end(acoustic_model)
    return replace(front_end, head=Head(front_end.head.projection), centres=None)


def as_centres(acoustic_model: AcousticModel) -> AcousticModel:
    """The same HMMs with a Gaussian at the mean of each pdf, over projected frames."""
    centres = _front_end(acoustic_model).centres
    if centres is None:
        centres = _guessed_centres(_Network(acoustic_model))
    models = with_one_gaussian(acoustic_model.models, centres, _VARIANCE)
    return replace(acoustic_model, models=models, front_end=projection_only(acoustic_model))


def _guessed_centres(network: _Network) -> np.ndarray:
    """A pdf's score rises towards its mean, which lies about where the head grows sure of it."""
    shape = _PROBES, network.front_end.head.projection.shape[1]
    probes = np.random.default_rng(0).standard_normal(shape, np.float32)
    activations = network.activations(_PROBE_SPREAD * probes)
    slopes = np.linalg.lstsq(probes, activations - activations.mean(axis=0))[0] @ network.output
    centres = (slopes - slopes.mean(axis=1, keepdims=True)).T
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    noise = np.resize(probes, centres.shape)
    sureness = np.array([network.posteriors(x * centres + noise).trace() for x in _DISTANCES])
    return centres * _DISTANCES[np.argmax(sureness >= _SURE * sureness.max())]


def with_tuned_head(
    acoustic_model: AcousticModel, centres: AcousticModel, frames: np.ndarray, pdfs: np.ndarray
) -> AcousticModel:
    """`centres` is what `as_centres` gave, after it has learnt from these projected frames."""
    network, means = _Network(acoustic_model), centres.models.means.astype(np.float32)
    output = _tuned_output(network, means, frames[pdfs != UNALIGNED], pdfs[pdfs != UNALIGNED])
    last, gaussians = as_gaussians(network.hidden[-1], output)
    old = network.front_end
    layers = [*old.head.layers[:-1], last]
    # Guessed centres are too rough for confidences to rest on.
    front_end = replace(old, head=Head(*layers), centres=None if old.centres is None else means)
    models = with_one_gaussian(centres.models, gaussians, acoustic_model.models.variances[0, 0])
    return replace(acoustic_model, models=models, front_end=front_end)


def _tuned_output(
    network: _Network, centres: np.ndarray, frames: np.ndarray, pdfs: np.ndarray
) -> np.ndarray:
    """All pdfs are drawn equally often, so the scores need no division by priors."""
    random, old = np.random.default_rng(0), network.output.shape[1]
    order, counts = np.argsort(pdfs, kind="stable"), np.bincount(pdfs, minlength=len(centres))
    firsts = np.cumsum(counts) - counts
    # A new pdf starts as a blend of the old ones that it sounds like.
    alike = softmax(network.activations(centres[old:]) @ network.output / 2)
    output = np.hstack([network.output, network.output @ alike.T])
    optimiser = Adam(output)
    noise = random.standard_normal((8 * _BATCH, frames.shape[1]), np.float32)
    for step in range(_STEPS):
        drawn = random.integers(len(centres), size=_BATCH)
        # Made-up frames stray as real ones do, or the layer would learn to tell the two apart.
        strays = random.integers(len(frames), size=_BATCH)
        signs = random.choice(np.array([-1, 1], np.float32), (_BATCH, 1))
        examples = centres[drawn] + signs * (frames[strays] - centres[pdfs[strays]])
        is_real = (random.random(_BATCH) < _REAL_SHARE) & (counts[drawn] > 0)
        real = drawn[is_real]
        examples[is_real] = frames[order[firsts[real] + random.integers(counts[real])]]
        inputs = network.activations(examples + noise[random.integers(len(noise), size=_BATCH)])
        errors, is_labelled = softmax(inputs @ output), is_real | (drawn >= old)
        errors[~is_labelled, :old] -= softmax(inputs[~is_labelled] @ network.output)
        errors[is_labelled, drawn[is_labelled]] -= 1
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / _STEPS)
        optimiser.step(inputs.T @ errors, rate)
    return output


def _front_end(acoustic_model: AcousticModel) -> EncoderFrontEnd:
    assert isinstance(acoustic_model.front_end, EncoderFrontEnd)
    return acoustic_model.front_end
