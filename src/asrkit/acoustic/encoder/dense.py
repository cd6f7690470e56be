"""A matrix product with 8-bit weights. A row's result is the same bytes in any batch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from asrkit.formats.arrays import holds
from asrkit.kernels import dense as kernels
from asrkit.kernels.dense import ADD, GELU, PLAIN
from asrkit.kernels.integer_lanes import TILE_ROWS
from asrkit.kernels.lanes import LANES, aligned, whole_blocks

LARGEST_WEIGHT = 65504.0  # float16's; with larger ones, float32 could overflow
_BLOCK_BYTES = 192 << 10  # of quantised rows, which should stay in the second-level cache


class Dense(NamedTuple):
    """The weights of `x @ matrix.T + bias`. Inputs and outputs are padded to whole lanes."""

    panels: np.ndarray  # int8 (outputs / 16, inputs / 2, 16, 2)
    steps: np.ndarray  # float32 (outputs,): what 1 stands for in each output's weights
    bias: np.ndarray  # float32 (outputs,)

    @property
    def inputs(self) -> int:
        return 2 * self.panels.shape[1]

    @property
    def outputs(self) -> int:
        return len(self.bias)


def quantise(matrix: np.ndarray, bias: np.ndarray) -> Dense:
    """Round a matrix of (outputs, inputs) to 8 bits, with a step for each output."""
    padding = [(0, whole_blocks(size) - size) for size in matrix.shape]
    matrix = np.pad(matrix.astype(np.float32), padding)
    steps = np.maximum(np.abs(matrix).max(axis=1) / 127, np.float32(kernels.LEAST_STEP))
    whole = np.rint(matrix / steps[:, None]).astype(np.int8)
    panels = whole.reshape(len(whole) // LANES, LANES, -1, 2).swapaxes(1, 2).copy()
    return Dense(panels, steps, np.pad(bias.astype(np.float32), padding[0]))


def multiply(
    rows: np.ndarray, dense: Dense, *, gelu: bool = False, room: np.ndarray | None = None
) -> np.ndarray:
    """Return `rows @ matrix.T + bias` as float32, with zeros in the columns that pad it.

    If a flat array is given as `room`, the result lies at its start.
    """
    size = len(rows) * dense.outputs
    room = aligned((size,), None) if room is None else room
    outputs = room[:size].reshape(len(rows), dense.outputs)
    _run(rows, dense, GELU if gelu else PLAIN, outputs)
    return outputs


def add_product(rows: np.ndarray, dense: Dense, totals: np.ndarray) -> None:
    """Add what `multiply` would return to `totals`, which is contiguous float32."""
    _run(rows, dense, ADD, totals)


def _run(rows: np.ndarray, dense: Dense, ending: int, outputs: np.ndarray) -> None:
    if whole_blocks(rows.shape[1]) != dense.inputs or outputs.shape != (len(rows), dense.outputs):
        raise ValueError(f"the weights take {dense.inputs} values and give {dense.outputs}")
    if rows.shape[1] < dense.inputs:
        rows = np.pad(rows, [(0, 0), (0, dense.inputs - rows.shape[1])])
    count = TILE_ROWS * (1 + min(len(rows), _BLOCK_BYTES // (2 * dense.inputs)) // TILE_ROWS)
    block = aligned((count, dense.inputs // 2), None).view(np.int16)
    steps = np.empty(count, np.float32)
    rows, sums = np.ascontiguousarray(rows, np.float32), np.empty((TILE_ROWS, LANES), np.float32)
    kernels.multiply(rows, *dense, ending, outputs, block, steps, sums)


def dense_arrays(name: str, dense: Dense) -> dict[str, np.ndarray]:
    """Name the arrays of a product, to store them among others."""
    return {f"{name}.{field}": array for field, array in dense._asdict().items()}


def stored_dense(arrays: Mapping[str, np.ndarray], name: str, inputs: int, outputs: int) -> Dense:
    """Undo `dense_arrays`. Raise KeyError or ValueError unless a kernel can trust the result."""
    dense = Dense(*(np.ascontiguousarray(arrays[f"{name}.{field}"]) for field in Dense._fields))
    inputs, outputs = whole_blocks(inputs), whole_blocks(outputs)
    if not (
        dense.panels.dtype == np.int8
        and dense.panels.shape == (outputs // LANES, inputs // 2, LANES, 2)
        and holds(dense.steps, np.float32, (outputs,), 0, LARGEST_WEIGHT)
        and holds(dense.bias, np.float32, (outputs,), -LARGEST_WEIGHT, LARGEST_WEIGHT)
    ):
        raise ValueError(name)
    return dense
