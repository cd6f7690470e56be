"""Log-likelihoods of diagonal Gaussian mixtures, for a tile of 16 frames at a time."""

from typing import Any, NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined
from asrkit.kernels.lanes import LANES, aligned, element, load, store, whole_blocks


class Gaussians(NamedTuple):
    """A component scores `constant - sum((scale * x + shift) ** 2)`.

    That takes two multiply-adds a dimension, as the expanded form in [x, x²] does, but it loses
    no precision to cancellation.
    """

    state_start: np.ndarray  # uint32 (states + 1,)
    terms: np.ndarray  # float32 (components, dimensions made even, 2): scale and shift
    constants: np.ndarray  # float32 (components,), with the log of the weight in them


class Tile(NamedTuple):
    """The frames in hand, and room for their scores. Dimensions are padded to whole lanes."""

    rows: np.ndarray  # float32 (16, dimensions)
    columns: np.ndarray  # float32 (dimensions, 16)
    component_scores: np.ndarray  # float32 (components of the largest state, 16)


def new_tile(gaussians: Gaussians) -> Tile:
    largest = int((gaussians.state_start[1:] - gaussians.state_start[:-1]).max(initial=1))
    width = whole_blocks(gaussians.terms.shape[1])
    room = aligned((2 * width + largest, LANES))
    return Tile(room[:width].reshape(LANES, width), room[width : 2 * width], room[2 * width :])


@inlined
def copy_row(features: np.ndarray, row: int, tile: Tile, lane: int) -> None:
    """The padding gets values of the next row, which no Gaussian weighs."""
    width = tile.rows.shape[1]
    for column in range(0, width, LANES):
        values = lanes.load_row(features, row * features.shape[1] + column)
        store(tile.rows, lane * width + column, values)


@inlined
def turn_rows(tile: Tile) -> None:
    width = tile.rows.shape[1]
    for column in range(0, width, LANES):
        lanes.transpose(tile.rows, column, width, tile.columns, column * LANES)


@inlined
def fill_tile(tile: Tile, features: np.ndarray, first: int) -> None:
    """Take the frames from `first` on. Past the end of `features`, the last one repeats."""
    for lane in range(LANES):
        copy_row(features, min(first + lane, len(features) - 1), tile, lane)
        for column in range(0, features.shape[1], LANES):
            lanes.prefetch(features, (first + LANES + lane) * features.shape[1] + column)
    turn_rows(tile)


@inlined
def _add_square(total: Any, x: Any, terms: np.ndarray, at: int) -> Any:
    distance = x * element(terms, at) + element(terms, at + 1)
    return total + distance * distance


@inlined
def score_state(gaussians: Gaussians, tile: Tile, state: int) -> Any:
    """Return the state's log-likelihoods, and leave those of its components in the tile."""
    terms, constants, columns = gaussians.terms, gaussians.constants, tile.columns
    scores = tile.component_scores
    first = np.int64(element(gaussians.state_start, state))
    count = element(gaussians.state_start, state + 1) - first
    dimensions = terms.shape[1]
    stride = 2 * dimensions
    zero = lanes.splat(0.0)
    # Independent sums hide the latency of the multiply-adds: four components, or two halves.
    fours = count & -4
    for component in range(0, fours, 4):
        a, b, c, d = zero, zero, zero, zero
        for dimension in range(dimensions):
            x = load(columns, dimension * LANES)
            at = (first + component) * stride + 2 * dimension
            a = _add_square(a, x, terms, at)
            b = _add_square(b, x, terms, at + stride)
            c = _add_square(c, x, terms, at + 2 * stride)
            d = _add_square(d, x, terms, at + 3 * stride)
        store(scores, component * LANES, element(constants, first + component) - a)
        store(scores, (component + 1) * LANES, element(constants, first + component + 1) - b)
        store(scores, (component + 2) * LANES, element(constants, first + component + 2) - c)
        store(scores, (component + 3) * LANES, element(constants, first + component + 3) - d)
    for component in range(fours, count):
        a, b = zero, zero
        for pair in range(dimensions >> 1):
            at = (first + component) * stride + 4 * pair
            a = _add_square(a, load(columns, 2 * pair * LANES), terms, at)
            b = _add_square(b, load(columns, (2 * pair + 1) * LANES), terms, at + 2)
        store(scores, component * LANES, element(constants, first + component) - (a + b))
    top = load(scores, 0)
    if count == 1:
        return top
    for component in range(1, count):
        top = lanes.maximum(top, load(scores, component * LANES))
    total = zero
    for component in range(count):
        total = total + lanes.exp(load(scores, component * LANES) - top)
    return top + lanes.log(total)
