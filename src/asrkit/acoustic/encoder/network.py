"""Whisper's encoder: two convolutions, positions, and a stack of transformer layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.dense import Dense, add_product, multiply
from asrkit.kernels.attention import attend, new_scratch
from asrkit.kernels.dense import normalise_rows
from asrkit.kernels.lanes import LANES, aligned
from asrkit.ragged import run_starts

TAPS = 3  # of each convolution
# An encoder's window is 10 s, or all its positions if they are fewer.
SHORTEST_WINDOW, LONGEST_WINDOW = 10, 500


class Sizes(NamedTuple):
    channels: int  # of the log-mel spectrogram
    width: int
    heads: int
    hidden: int  # the width within a layer's feed-forward part

    def fit_kernels(self) -> bool:
        return (
            all(type(size) is int and 0 < size <= 1 << 15 for size in self)
            and self.channels % LANES == self.hidden % LANES == 0
            and self.width % (self.heads * LANES) == 0
        )


class Layer(NamedTuple):
    attention_norm: np.ndarray  # float32 (2, width): gain and shift
    attention_in: Dense  # queries, scaled for the softmax, then keys, then values
    attention_out: Dense
    feed_forward_norm: np.ndarray
    feed_forward_in: Dense
    feed_forward_out: Dense


@dataclass(frozen=True, eq=False)
class Encoder:
    """The weights of an encoder, as far as its last chosen layer. Threads may share it."""

    name: str
    licence: str  # its text, or nothing if the weights came with none
    sizes: Sizes
    convolutions: tuple[Dense, Dense]  # each reads `TAPS` frames laid end to end
    positions: np.ndarray  # float32 (frames of a window, width)
    layers: tuple[Layer, ...]
    chosen: tuple[int, ...]  # the layers whose outputs are joined, rising and counted from 1

    @property
    def dimensions(self) -> int:
        """The number of values in an encoded frame."""
        return len(self.chosen) * self.sizes.width


def run_network(encoder: Encoder, spectrograms: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Encode windows of (2 * frames, channels), each by itself, as (frames, dimensions)."""
    width, head_size = encoder.sizes.width, encoder.sizes.width // encoder.sizes.heads
    lengths = [len(spectrogram) // 2 for spectrogram in spectrograms]
    windows = [slice(*bounds) for bounds in pairwise(run_starts(lengths).tolist())]

    # The wide results take turns in one array, since fresh memory costs a fault for each page.
    room = aligned((sum(lengths) * max(3 * width, encoder.sizes.hidden),), None)
    first, second = encoder.convolutions
    states = multiply(_neighbours(spectrograms, 1), first, gelu=True, room=room)
    states = _neighbours([states[2 * w.start : 2 * w.stop] for w in windows], 2)
    states = multiply(states, second, gelu=True)
    for window, length in zip(windows, lengths, strict=True):
        states[window] += encoder.positions[:length]

    outputs, work = aligned((len(states), encoder.dimensions), None), aligned(states.shape, None)
    scratch = new_scratch(max(lengths), head_size)
    identity = np.repeat(np.array([[1], [0]], np.float32), width, axis=1)
    for number, layer in enumerate(encoder.layers, 1):
        normalise_rows(states, layer.attention_norm, work, 0)
        projected = multiply(work, layer.attention_in, room=room)
        for window in windows:
            attend(projected[window], head_size, work[window], scratch)
        add_product(work, layer.attention_out, states)
        normalise_rows(states, layer.feed_forward_norm, work, 0)
        hidden = multiply(work, layer.feed_forward_in, gelu=True, room=room)
        add_product(hidden, layer.feed_forward_out, states)
        if number in encoder.chosen:
            normalise_rows(states, identity, outputs, encoder.chosen.index(number) * width)
    return [outputs[window] for window in windows]


def _neighbours(windows: Sequence[np.ndarray], stride: int) -> np.ndarray:
    """A row for every `stride`-th frame: the frame before, itself and the next, or else zeros."""
    starts = run_starts([len(window) // stride for window in windows])
    rows = np.empty((starts[-1], TAPS, windows[0].shape[1]), np.float32)
    for window, part in zip(windows, np.split(rows, starts[1:-1]), strict=True):
        part[0, 0] = part[-1, 2] = 0
        part[1:, 0] = window[stride - 1 : -1 : stride]
        part[:, 1] = window[::stride]
        part[: len(window[1::stride]), 2] = window[1::stride]
    return rows.reshape(len(rows), -1)
