"""Layers of a neural network: the quantised matrix product, and layer normalisation.

A row's result depends on that row alone. Widths are whole lanes.
"""

from typing import Any

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.integer_lanes import TILE_ROWS, multiply_tile, store_rounded
from asrkit.kernels.lanes import (
    LANES,
    element,
    exp,
    largest,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    total,
)

PLAIN, GELU, ADD = range(3)  # what becomes of a product: stored, activated, or added to the output
LEAST_STEP = 1e-20  # of a row of zeros


@inlined
def row_step(peak: float, mass: float, width: int, largest_weight: float) -> float:
    """The finest step at which a row fits int16 and its products fit int32.

    `peak` is the greatest of the row's magnitudes, and `mass` is their sum. Rounding adds at most
    half a step to each.
    """
    room = 0.999 * 2.0**31 / largest_weight - 0.5 * width
    return max(peak / 32767.0, mass / room, LEAST_STEP)


@inlined
def quantise_row(
    values: np.ndarray, start: int, width: int, largest_weight: float, rows: np.ndarray, row: int
) -> float:
    """Round `width` values from `start` on into a row of the int16 tiles, and return their step."""
    peak, mass = splat(0.0), splat(0.0)
    for column in range(0, width, LANES):
        value = load(values, start + column)
        size = maximum(value, 0.0 - value)
        peak, mass = maximum(peak, size), mass + size
    step = row_step(largest(peak), total(mass), width, largest_weight)
    scale, within = splat(1.0 / step), row % TILE_ROWS
    place = (row - within) * width + within * LANES
    for column in range(0, width, LANES):
        store_rounded(rows, place + column * TILE_ROWS, load(values, start + column) * scale)
    return step


@inlined
def _gelu(x: Any) -> Any:
    """x times the normal distribution function, as a logistic curve that is good to 3e-5."""
    near = minimum(maximum(x, -7.0), 7.0)
    square = near * near
    return x / (1.0 + exp(near * ((square * 7.030336e-4 - 7.401129e-2) * square - 1.5950158)))


@kernel
def multiply(
    inputs: np.ndarray,  # float32 (rows, inputs)
    panels: np.ndarray,  # int8 (outputs / 16, inputs / 2, 16, 2)
    steps: np.ndarray,  # float32 (outputs,): what 1 stands for in each output's weights
    bias: np.ndarray,  # float32 (outputs,)
    ending: int,
    outputs: np.ndarray,  # float32 (rows, outputs)
    block: np.ndarray,  # int16 (whole tiles of rows, inputs), scratch
    block_steps: np.ndarray,  # float32, one for each row of `block`, scratch
    sums: np.ndarray,  # float32 (TILE_ROWS, 16), scratch
) -> None:
    """A block of rows stays in the cache while the weights pass by it, a panel at a time."""
    width = inputs.shape[1]
    for first in range(0, len(inputs), len(block)):
        count = min(len(block), len(inputs) - first)
        for row in range(count):
            block_steps[row] = quantise_row(inputs, (first + row) * width, width, 128.0, block, row)
        for panel in range(len(panels)):
            step, shift = load(steps, panel * LANES), load(bias, panel * LANES)
            for tile in range(0, count, TILE_ROWS):
                multiply_tile(block, tile, width, panels, panel, sums, 0, LANES)
                for row in range(min(TILE_ROWS, count - tile)):
                    scale = step * element(block_steps, tile + row)
                    value = load(sums, row * LANES) * scale + shift
                    at = (first + tile + row) * len(bias) + panel * LANES
                    if ending == GELU:
                        value = _gelu(value)
                    elif ending == ADD:
                        value = value + load(outputs, at)
                    store(outputs, at, value)


@kernel
def normalise_rows(
    inputs: np.ndarray,  # float32 (rows, width)
    affine: np.ndarray,  # float32 (2, width): a gain and a shift for each column
    outputs: np.ndarray,  # float32 (rows, columns)
    first_column: int,  # of `outputs`
) -> None:
    """Layer normalisation: each row gets mean 0 and variance 1, and then the gain and shift."""
    width = inputs.shape[1]
    for row in range(len(inputs)):
        sums, squares = splat(0.0), splat(0.0)
        for column in range(0, width, LANES):
            sums = sums + load(inputs, row * width + column)
        mean = splat(total(sums) / width)
        for column in range(0, width, LANES):
            centred = load(inputs, row * width + column) - mean
            squares = squares + centred * centred
        scale = 1.0 / sqrt(total(squares) / width + 1e-5)
        for column in range(0, width, LANES):
            value = (load(inputs, row * width + column) - mean) * scale
            value = value * load(affine, column) + load(affine, width + column)
            store(outputs, row * outputs.shape[1] + first_column + column, value)
