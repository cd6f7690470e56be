"""Self-attention within one window of frames, with both of its products in integers."""

from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.dense import LEAST_STEP, quantise_row, row_step
from asrkit.kernels.integer_lanes import TILE_ROWS, multiply_tile, store_pairs, store_rounded
from asrkit.kernels.lanes import (
    LANES,
    aligned,
    exp,
    gather,
    largest,
    load,
    maximum,
    splat,
    store,
    total,
    whole_blocks,
)

_LARGEST = 8191.0  # of keys and values. It leaves as many bits to the other side of each product


class Scratch(NamedTuple):
    """Room for one head of one window. Its frames are padded to whole lanes."""

    keys: np.ndarray  # int16 (frames / 16, head size / 2, 16, 2)
    values: np.ndarray  # int16 (head size / 16, frames / 2, 16, 2)
    rows: np.ndarray  # int16 (TILE_ROWS, head size or frames): queries, then their weights
    sums: np.ndarray  # float32 (TILE_ROWS, frames or 16): scores, then weighted values
    steps: np.ndarray  # float32 (TILE_ROWS,): what 1 stands for in each of `rows`
    starts: np.ndarray  # uint32 (16,)


def new_scratch(frames: int, head_size: int) -> Scratch:
    padded = whole_blocks(frames)
    keys, values = aligned((2, padded * head_size // 2), None).view(np.int16)
    rows = np.zeros((TILE_ROWS, max(padded, head_size)), np.int16)
    sums, steps = aligned((TILE_ROWS, padded), None), np.empty(TILE_ROWS, np.float32)
    return Scratch(keys, values, rows, sums, steps, np.empty(LANES, np.uint32))


@kernel
def attend(
    inputs: np.ndarray,  # float32 (frames, 3 * width): queries, already scaled, keys and values
    size: int,  # of a head, in whole lanes
    outputs: np.ndarray,  # float32 (frames, width)
    scratch: Scratch,
) -> None:
    """For each head, softmax(queries keys') values."""
    frames, width = outputs.shape
    padded = (frames + LANES - 1) & -LANES
    rows, sums, steps = scratch.rows, scratch.sums, scratch.steps
    for head in range(0, width, size):
        key_step = _pack_keys(inputs, width + head, size, scratch.keys, scratch.starts)
        value_step = _pack_values(inputs, 2 * width + head, size, scratch.values, padded)
        for first in range(0, frames, TILE_ROWS):
            count = min(TILE_ROWS, frames - first)
            for row in range(count):
                query = (first + row) * 3 * width + head
                steps[row] = quantise_row(inputs, query, size, _LARGEST, rows, row)
            for panel in range(padded // LANES):
                multiply_tile(rows, 0, size, scratch.keys, panel, sums, panel * LANES, padded)
            for row in range(count):
                steps[row] = _softmax(sums, row, frames, padded, steps[row] * key_step, rows)
            for panel in range(size // LANES):
                multiply_tile(rows, 0, padded, scratch.values, panel, sums, 0, LANES)
                for row in range(count):
                    mixed = load(sums, row * LANES) * (steps[row] * value_step)
                    store(outputs, (first + row) * width + head + panel * LANES, mixed)


@inlined
def _head_step(inputs: np.ndarray, start: int, size: int) -> float:
    """The step at which `size` columns from `start` on reach `_LARGEST`."""
    peak = splat(0.0)
    for frame in range(len(inputs)):
        for column in range(start, start + size, LANES):
            value = load(inputs, frame * inputs.shape[1] + column)
            peak = maximum(peak, maximum(value, 0.0 - value))
    return max(largest(peak) / _LARGEST, LEAST_STEP)


@inlined
def _pack_keys(
    inputs: np.ndarray, start: int, size: int, keys: np.ndarray, starts: np.ndarray
) -> float:
    """Make panels of 16 frames, and return their step. The last frame fills the padding."""
    frames, stride = inputs.shape
    step = _head_step(inputs, start, size)
    scale = splat(1.0 / step)
    for first in range(0, frames, LANES):
        for lane in range(LANES):
            starts[lane] = min(first + lane, frames - 1) * stride
        for column in range(0, size, 2):
            even = gather(inputs, start + column, starts, 0)
            odd = gather(inputs, start + column + 1, starts, 0)
            store_pairs(keys, first * size + column * LANES, even * scale, odd * scale)
    return step


@inlined
def _pack_values(
    inputs: np.ndarray, start: int, size: int, values: np.ndarray, padded: int
) -> float:
    """Make panels of 16 columns, and return their step. The last frame fills the padding."""
    frames, stride = inputs.shape
    step = _head_step(inputs, start, size)
    scale = splat(1.0 / step)
    for frame in range(0, padded, 2):
        for column in range(0, size, LANES):
            even = load(inputs, min(frame, frames - 1) * stride + start + column)
            odd = load(inputs, min(frame + 1, frames - 1) * stride + start + column)
            store_pairs(values, column * padded + frame * LANES, even * scale, odd * scale)
    return step


@inlined
def _softmax(
    scores: np.ndarray, row: int, frames: int, padded: int, step: float, weights: np.ndarray
) -> float:
    """Turn a row of scores, in units of `step`, into int16 weights, and return their step."""
    start, stop = row * padded, (row + 1) * padded
    top, scale, masses = load(scores, start), splat(step), splat(0.0)
    for at in range(start, stop, LANES):
        top = maximum(top, load(scores, at))
    top = splat(largest(top))
    for at in range(start + frames, stop):
        scores.flat[at] = -np.inf
    for at in range(start, stop, LANES):
        weight = exp((load(scores, at) - top) * scale)
        store(scores, at, weight)
        masses = masses + weight
    mass = total(masses)
    weight_step = row_step(1.001, mass, padded, _LARGEST)  # exp(0) is a little over 1
    scale = splat(1.0 / weight_step)
    for column in range(0, padded, LANES):
        weight = load(scores, start + column) * scale
        store_rounded(weights, row * LANES + column * TILE_ROWS, weight)
    return weight_step / mass
