"""Fitting the head of an encoder to aligned frames: a projection, and then a small network."""

import math

import numpy as np

from asrkit.acoustic.encoder.head import encoded_rows
from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels.lanes import LANES
from asrkit.search.posteriors import Posteriors
from asrkit.training.transforms import estimate_lda

PROJECTED, HIDDEN = 160, 255  # with the value that carries the bias, 256 fill whole lanes
SHRINKAGE = 0.2  # of the covariance within states, towards its diagonal
# Training sees this many frames, but each of them between so many times.
FRAMES_SEEN, FEWEST_EPOCHS, MOST_EPOCHS = 400_000, 2, 8
_BATCH, _WARM_UP_STEPS, _LEARNING_RATE, _WEIGHT_DECAY = 512, 30, 2e-3, 0.05
_NOISE = 1.0  # added to the projected frames, whose spread within a state is 1
_DROPOUT, _SMOOTHING = 0.1, 0.05
UNALIGNED = -1


def best_pdfs(graph: StateGraph, posteriors: Posteriors, frames: int) -> np.ndarray:
    """The pdf of each frame's likeliest node, or UNALIGNED."""
    entry, lane = np.nonzero(posteriors.weights > 0.05)
    order = np.argsort(posteriors.weights[entry, lane], kind="stable")
    rows = (posteriors.row[entry] + lane)[order][::-1]
    rows, first = np.unique(rows, return_index=True)
    pdfs = np.full(frames + LANES, UNALIGNED)
    pdfs[rows] = graph.node_state[posteriors.node[entry[order][::-1][first]]]
    return pdfs[:frames]


def encoded_moments(
    encoded: np.ndarray, frames: Frames, pdfs: np.ndarray, pdf_count: int
) -> dict[str, np.ndarray]:
    """Each pdf's count and sum, and the scatter of all. A frame takes its nearest encoded one."""
    number, first, last = encoded_rows(frames.starts)
    rows, pdfs = np.minimum(first + (number + 1) // 2, last)[pdfs >= 0], pdfs[pdfs >= 0]
    sums = np.zeros((pdf_count, encoded.shape[1]))
    order = np.argsort(pdfs, kind="stable")
    seen, starts = np.unique(pdfs[order], return_index=True)
    for pdf, own in zip(seen, np.split(rows[order], starts[1:]), strict=False):
        sums[pdf] = encoded[own].sum(axis=0, dtype=np.int32)
    roots = np.sqrt(np.bincount(rows, minlength=len(encoded)), dtype=np.float32)[:, None]
    scatter = np.zeros((encoded.shape[1],) * 2)
    for at in range(0, len(encoded), 4096):
        block = encoded[at : at + 4096] * roots[at : at + 4096]
        scatter += block.T @ block
    return {
        "counts": np.bincount(pdfs, minlength=pdf_count) * 1.0,
        "sums": sums,
        "scatter": scatter,
    }


def estimate_projection(
    counts: np.ndarray, sums: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the layer that projects, and each pdf's mean after it. An unseen one lies at 0."""
    mean = sums.sum(axis=0) / counts.sum()
    # Silence has most of the frames, but needs no more directions than any other state.
    weights = np.minimum(counts, 2 * np.median(counts[counts > 0]))
    matrix = estimate_lda(counts, sums, scatter, PROJECTED, SHRINKAGE, weights).T
    centred = (sums - counts[:, None] * mean) / np.maximum(counts, 1)[:, None]
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32), centred @ matrix


def train_network(
    frames: np.ndarray, pdfs: np.ndarray, pdf_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise cross-entropy with Adam. The same frames always give the same network.

    Returns the hidden layer, and an output layer that scores log posteriors less log priors.
    """
    random, width = np.random.default_rng(0), frames.shape[1]
    prior = ((np.bincount(pdfs, minlength=pdf_count) + 1) / (len(pdfs) + pdf_count)).astype("f4")
    spread = frames[:: 1 + len(frames) // 5000].std(dtype=np.float32)
    hidden = random.standard_normal((width + 1, HIDDEN), np.float32) / (width**0.5 * spread)
    output = np.zeros((HIDDEN + 1, pdf_count), np.float32)
    hidden[-1], output[-1] = 0, np.log(prior)
    optimisers = [Adam(layer) for layer in (hidden, output)]
    # Fresh random numbers would cost as much as the products, so batches take slices of these.
    noise = _NOISE * random.standard_normal((4 * _BATCH, width), np.float32)
    masks = (random.random((4 * _BATCH, HIDDEN)) > _DROPOUT) / np.float32(1 - _DROPOUT)

    epochs = min(max(FRAMES_SEEN / len(frames), FEWEST_EPOCHS), MOST_EPOCHS)
    steps = max(math.ceil(epochs * len(frames) / _BATCH), 4 * _WARM_UP_STEPS)
    rounds = range(math.ceil(steps * _BATCH / len(frames)))
    order = np.concatenate([random.permutation(len(frames)) for _ in rounds])
    inputs, active = np.ones((_BATCH, width + 1), "f4"), np.ones((_BATCH, HIDDEN + 1), "f4")
    for step, rows in enumerate(order[: steps * _BATCH].reshape(steps, _BATCH)):
        noisy, dropped = (slice(at, at + _BATCH) for at in random.integers(3 * _BATCH, size=2))
        np.add(frames[rows], noise[noisy], out=inputs[:, :-1])
        summed = inputs @ hidden
        slopes = (summed > 0) * masks[dropped]
        np.multiply(summed, slopes, out=active[:, :-1])
        errors = softmax(active @ output) - _SMOOTHING * prior
        errors[np.arange(_BATCH), pdfs[rows]] -= 1 - _SMOOTHING
        gradients = inputs.T @ (errors @ output[:-1].T * slopes), active.T @ errors
        rate = _LEARNING_RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, rate)
    output[-1] -= np.log(prior)
    return hidden, output


def softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -60, out=scores), out=scores)  # subnormal numbers would be slow
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


class Adam:
    """Updates a layer in place. Its weights decay, and its bias does not."""

    def __init__(self, layer: np.ndarray) -> None:
        self._layer, self._steps = layer, 0
        self._mean, self._square = np.zeros_like(layer), np.zeros_like(layer)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        rate *= math.sqrt(1 - 0.99**self._steps)
        self._layer[:-1] *= 1 - rate * _WEIGHT_DECAY
        self._layer -= rate * self._mean / (np.sqrt(self._square) + 1e-3)
