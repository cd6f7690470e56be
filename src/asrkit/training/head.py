"""Fitting the head of an encoder to aligned frames: a projection, and then a small network."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.head import encoded_rows
from asrkit.features.frames import Frames
from asrkit.graph.states import StateGraph
from asrkit.kernels.lanes import LANES
from asrkit.search.posteriors import Posteriors
from asrkit.training.transforms import estimate_lda

SHRINKAGE = 0.2  # of the covariance within states, towards its diagonal
FEWEST_EPOCHS, MOST_EPOCHS = 2, 8
_BATCH, _WARM_UP_STEPS, _WEIGHT_DECAY, _SMOOTHING = 512, 30, 0.05, 0.05
UNALIGNED = -1


class Design(NamedTuple):
    projected: int
    hidden: tuple[int, ...]  # with the value that carries the bias, 256 fill whole lanes
    frames_seen: int  # in all epochs together, as far as their bounds allow
    noise: float = 1.0  # added to the projected frames, whose spread within a state is 1
    dropout: float = 0.1
    rate: float = 2e-3


DESIGNS = {"small": Design(160, (255,), 400_000), "large": Design(384, (767, 255), 1_200_000, 0.5)}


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
    counts: np.ndarray, sums: np.ndarray, scatter: np.ndarray, dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give the layer that projects, and each pdf's mean after it. An unseen one lies at 0."""
    mean = sums.sum(axis=0) / counts.sum()
    # Silence has most of the frames, but needs no more directions than any other state.
    weights = np.minimum(counts, 2 * np.median(counts[counts > 0]))
    matrix = estimate_lda(counts, sums, scatter, dimensions, SHRINKAGE, weights).T
    centred = (sums - counts[:, None] * mean) / np.maximum(counts, 1)[:, None]
    return np.vstack([matrix, -mean @ matrix]).astype(np.float32), centred @ matrix


def train_network(
    frames: np.ndarray, pdfs: np.ndarray, pdf_count: int, design: Design
) -> list[np.ndarray]:
    """Minimise cross-entropy with Adam. The same frames always give the same network.

    Returns the hidden layers, and an output layer that scores log posteriors less log priors.
    """
    random, widths = np.random.default_rng(0), (frames.shape[1], *design.hidden)
    prior = ((np.bincount(pdfs, minlength=pdf_count) + 1) / (len(pdfs) + pdf_count)).astype("f4")
    spread = frames[:: 1 + len(frames) // 5000].std(dtype=np.float32)
    layers = _first_layers(random, widths, spread, prior)
    optimisers = [*map(Adam, layers)]
    # Fresh random numbers would cost as much as the products, so batches take slices of these.
    noise = design.noise * random.standard_normal((4 * _BATCH, widths[0]), np.float32)
    masks = [
        (random.random((4 * _BATCH, width)) > design.dropout) / np.float32(1 - design.dropout)
        for width in design.hidden
    ]

    epochs = min(max(design.frames_seen / len(frames), FEWEST_EPOCHS), MOST_EPOCHS)
    steps = max(math.ceil(epochs * len(frames) / _BATCH), 4 * _WARM_UP_STEPS)
    rounds = range(math.ceil(steps * _BATCH / len(frames)))
    order = np.concatenate([random.permutation(len(frames)) for _ in rounds])
    inputs = [np.ones((_BATCH, width + 1), np.float32) for width in widths]  # of each layer
    for step, rows in enumerate(order[: steps * _BATCH].reshape(steps, _BATCH)):
        noisy, dropped = (slice(at, at + _BATCH) for at in random.integers(3 * _BATCH, size=2))
        np.add(frames[rows], noise[noisy], out=inputs[0][:, :-1])
        slopes = []
        for index, mask in enumerate(masks):
            summed = inputs[index] @ layers[index]
            slopes.append((summed > 0) * mask[dropped])
            np.multiply(summed, slopes[-1], out=inputs[index + 1][:, :-1])
        errors = softmax(inputs[-1] @ layers[-1])
        errors -= _SMOOTHING * prior
        errors[np.arange(_BATCH), pdfs[rows]] -= 1 - _SMOOTHING
        rate = design.rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        for index in reversed(range(len(layers))):
            gradient = inputs[index].T @ errors
            if index:
                errors = errors @ layers[index][:-1].T * slopes[index - 1]
            optimisers[index].step(gradient, rate)
    layers[-1][-1] -= np.log(prior)
    return layers


def _first_layers(
    random: np.random.Generator, widths: tuple[int, ...], spread: float, prior: np.ndarray
) -> list[np.ndarray]:
    """Random hidden layers whose sums have a spread of about 1, and an output of the priors."""
    layers = []
    for inputs, outputs in pairwise(widths):
        layer = random.standard_normal((inputs + 1, outputs), np.float32) / (inputs**0.5 * spread)
        layer[-1], spread = 0, 0.5**0.5
        layers.append(layer)
    output = np.zeros((widths[-1] + 1, len(prior)), np.float32)
    output[-1] = np.log(prior)
    return [*layers, output]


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
