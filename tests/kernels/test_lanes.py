import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import kernel


@kernel
def apply(values, exponentials, logarithms):
    for start in range(0, len(values), lanes.LANES):
        x = lanes.load(values, start)
        lanes.store(exponentials, start, lanes.exp(0.0 - x))
        lanes.store(logarithms, start, lanes.log(x))
    first = lanes.load(values, 0)
    return lanes.total(first), lanes.largest(first), lanes.bits(first > values[12])


def test_lanes_agree_with_numpy():
    values = np.geomspace(1e-6, 50, 4096, dtype=np.float32)
    exponentials, logarithms = np.empty((2, len(values)), np.float32)
    total, largest, above = apply(values, exponentials, logarithms)
    np.testing.assert_allclose(exponentials, np.exp(-values.astype(float)), rtol=5e-6)
    np.testing.assert_allclose(logarithms, np.log(values.astype(float)), rtol=5e-7, atol=2e-7)
    np.testing.assert_allclose(total, values[:16].sum(), rtol=1e-6)
    assert (largest, above) == (values[15], 0b1110_0000_0000_0000)


@kernel
def rearrange(square, order, turned, rows):
    lanes.transpose(square, 1, square.shape[1], turned, 0)
    lanes.store(rows, 0, lanes.permuted(lanes.load(square, 0), order, 0))
    for row, short_by in enumerate((16, 5, -20)):
        lanes.store(rows, (row + 1) * lanes.LANES, lanes.load_row(square, square.size - short_by))


def test_lanes_are_rearranged_and_never_read_past_the_end():
    room = np.arange(1, 17 * 18 + 1, dtype=np.float32).reshape(18, 17)
    square, order = room[:16], np.random.default_rng(0).permutation(16).astype(np.uint8)
    turned, rows = lanes.aligned((16, 16)), lanes.aligned((4, 16), -1)
    rearrange(square, order, turned, rows)
    np.testing.assert_array_equal(turned, square[:, 1:].T)
    ends = [square[-1, 1:], [*square[-1, -5:], *[0] * 11], [0] * 16]
    np.testing.assert_array_equal(rows, [square[0, order], *ends])
    assert rows.ctypes.data % 64 == 0


@kernel
def store_ones(row, count):
    lanes.store_first(row, 2, lanes.splat(1.0), count)


def test_a_partial_store_leaves_the_rest_alone():
    for count in 0, 5, 16, 40:
        store_ones(row := np.zeros(20, np.float32), count)
        assert np.flatnonzero(row).tolist() == list(range(2, 2 + min(count, 16)))
