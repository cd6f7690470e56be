"""Share each state's posterior among its components, and add up what estimation needs."""

from typing import Any, NamedTuple

import numpy as np

from asrkit.kernels import lanes
from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.gaussians import Gaussians, Tile, copy_row, score_state, turn_rows
from asrkit.kernels.lanes import LANES, add_into, element, load, load_row, store

SPAN = 3 * LANES  # rows are padded to a multiple of this: the sums that stay in registers
NEGLIGIBLE = 1e-5


class Moments(NamedTuple):
    """Taken about `centres`, so that a tile's share is exact enough in float32."""

    centres: np.ndarray  # float32 (components, width)
    counts: np.ndarray  # float64 (components,)
    sums: np.ndarray  # float64 (components, width)
    squares: np.ndarray  # float64 (components, width)


class Projection(NamedTuple):
    """For each frame, the posterior mean of a row that every component has."""

    component_rows: np.ndarray  # float32 (components, a multiple of 16); no rows if not wanted
    frame_rows: np.ndarray  # float32 (frames, the same width)


class Held(NamedTuple):
    """Up to 16 frames of one state, from anywhere in the features."""

    row: np.ndarray  # int64 (16,)
    posteriors: np.ndarray  # float32 (16,)
    shares: np.ndarray  # float32 (16,): of one component


@inlined
def _add_moments(
    moments: Moments, observed: np.ndarray, held: Held, heavy: int, component: int
) -> None:
    width = moments.centres.shape[1]
    zero = lanes.splat(0.0)
    for column in range(0, width, SPAN):
        at = component * width + column
        sum_a, sum_b, sum_c, square_a, square_b, square_c = zero, zero, zero, zero, zero, zero
        left = heavy
        while left:
            lane = lanes.trailing_zeros(left)
            left &= left - 1
            weight = element(held.shares, lane)
            row = element(held.row, lane) * observed.shape[1] + column
            a = load_row(observed, row) - load(moments.centres, at)
            b = load_row(observed, row + LANES) - load(moments.centres, at + LANES)
            c = load_row(observed, row + 2 * LANES) - load(moments.centres, at + 2 * LANES)
            sum_a, square_a = sum_a + a * weight, square_a + a * a * weight
            sum_b, square_b = sum_b + b * weight, square_b + b * b * weight
            sum_c, square_c = sum_c + c * weight, square_c + c * c * weight
        add_into(moments.sums, at, sum_a)
        add_into(moments.sums, at + LANES, sum_b)
        add_into(moments.sums, at + 2 * LANES, sum_c)
        add_into(moments.squares, at, square_a)
        add_into(moments.squares, at + LANES, square_b)
        add_into(moments.squares, at + 2 * LANES, square_c)


@inlined
def _project(projection: Projection, held: Held, heavy: int, component: int) -> None:
    width = projection.frame_rows.shape[1]
    while heavy:
        lane = lanes.trailing_zeros(heavy)
        heavy &= heavy - 1
        share, first = element(held.shares, lane), element(held.row, lane) * width
        for column in range(0, width, LANES):
            added = load(projection.component_rows, component * width + column) * share
            total = load(projection.frame_rows, first + column) + added
            store(projection.frame_rows, first + column, total)


@inlined
def _add_held(
    gaussians: Gaussians,
    tile: Tile,
    features: np.ndarray,
    observed: np.ndarray,
    held: Held,
    frames: int,
    state: int,
    moments: Moments,
    projection: Projection,
) -> None:
    first = np.int64(gaussians.state_start[state])
    count = gaussians.state_start[state + 1] - first
    posteriors = state_scores = load(held.posteriors, 0)
    store(held.posteriors, 0, lanes.splat(0.0))
    if count > 1:
        for lane in range(frames):
            copy_row(features, element(held.row, lane), tile, lane)
        turn_rows(tile)
        state_scores = score_state(gaussians, tile, state)
    for component in range(count):
        share = posteriors
        if count > 1:
            share *= lanes.exp(load(tile.component_scores, component * LANES) - state_scores)
        matters = share > NEGLIGIBLE
        heavy = lanes.bits(matters)
        if heavy:
            store(held.shares, 0, share)
            moments.counts[first + component] += lanes.total(lanes.where(matters, share, 0.0))
            _add_moments(moments, observed, held, heavy, first + component)
            if len(projection.component_rows):
                _project(projection, held, heavy, first + component)


@inlined
def _prefetch_rows(features: np.ndarray, first_row: int, weights: Any) -> None:
    heavy = lanes.bits(weights > NEGLIGIBLE)
    at = (first_row + lanes.trailing_zeros(heavy | 1 << LANES)) * features.shape[1]
    for line in range(12):
        lanes.prefetch(features, at + line * LANES)


@kernel
def about_zero(moments: Moments, sums: np.ndarray, squares: np.ndarray) -> None:
    """Write the moments without their centres and their padding."""
    for component in range(len(sums)):
        count = moments.counts[component]
        for column in range(sums.shape[1]):
            centre, deviation = moments.centres[component, column], moments.sums[component, column]
            total = sums[component, column] = deviation + count * centre
            squares[component, column] = moments.squares[component, column] + centre * (
                deviation + total
            )


@kernel
def accumulate(
    gaussians: Gaussians,
    tile: Tile,
    features: np.ndarray,
    order: np.ndarray,
    entry_state: np.ndarray,
    entry_row: np.ndarray,
    entry_weights: np.ndarray,
    observed: np.ndarray,
    held: Held,
    moments: Moments,
    projection: Projection,
) -> None:
    """Components are scored on `features`; moments are those of `observed`, frame for frame.

    If `order` puts each state's entries together, every lane that is scored holds a frame that
    counts, and the state's sums stay in the cache.
    """
    frames = 0
    for index in range(len(order)):
        entry = element(order, index)
        soon, later = order[min(index + 4, len(order) - 1)], order[min(index + 8, len(order) - 1)]
        lanes.prefetch(entry_weights, later * LANES)
        lanes.prefetch(entry_row, later)
        _prefetch_rows(features, entry_row[soon], load(entry_weights, soon * LANES))
        state = element(entry_state, entry)
        is_last = index + 1 == len(order) or element(entry_state, order[index + 1]) != state
        heavy = lanes.bits(load(entry_weights, entry * LANES) > NEGLIGIBLE)
        while True:
            while heavy and frames < LANES:
                lane = lanes.trailing_zeros(heavy)
                held.row[frames] = element(entry_row, entry) + lane
                held.posteriors[frames] = element(entry_weights, entry * LANES + lane)
                frames, heavy = frames + 1, heavy & (heavy - 1)
            if not (heavy or (is_last and frames)):
                break
            _add_held(gaussians, tile, features, observed, held, frames, state, moments, projection)
            frames = 0
