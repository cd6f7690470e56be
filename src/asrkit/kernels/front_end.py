"""The front end: from samples to static coefficients, then normalisation and derivatives.

Each lane holds a frame, so a row of `work` is one sample, bin or channel of 16 frames. Lanes
never mix: a frame's result does not depend on which frames are computed with it.
"""

import math
from typing import Any

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.lanes import (
    LANES,
    element,
    exp,
    gather,
    load,
    load_row,
    log,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    store_first,
    where,
)

NO_ENERGY, RAW_ENERGY, WINDOWED_ENERGY = range(3)
LINEAR, LOGARITHM, ROOT = range(3)
# 50 dB below the quietest 16-bit frame that is not digital silence.
ENERGY_FLOOR = 1e-5
_PARTS = 4  # of a window
_STILL = 1e-3  # a mean squared change of samples, far below the rounding of 16 bits
_POINT = 2 * LANES  # a complex point is a real row and an imaginary row


@kernel
def analyse_frames(
    samples: np.ndarray,  # float32; the first frame starts at 0
    frames: np.ndarray,  # float32 (frames, columns): the result fills the first columns
    levels: np.ndarray,  # float32 (frames, 2): see `kernels.pauses`
    work: np.ndarray,  # float32, LANES * (FFT size + channels + outputs + 1)
    starts: np.ndarray,  # uint32 (LANES,), scratch
    step: int,
    remove_offset: bool,
    preemphasis: float,
    window: np.ndarray,  # float32
    energy_kind: int,
    turns: np.ndarray,  # float32 (FFT size, 2): exp(-2 pi i k / FFT size)
    places: np.ndarray,  # int64 (FFT size / 2,): where in `work` the FFT leaves each bin
    power: bool,
    filter_start: np.ndarray,  # int64 (channels + 1,): each filter's run of taps
    tap_place: np.ndarray,  # int64
    tap_weight: np.ndarray,  # float32
    scale: int,
    exponent: float,
    projection: np.ndarray,  # float32 (outputs, channels)
) -> None:
    """Write the projection of each frame's filter bank, followed by its log energy if wanted."""
    size = len(turns)
    outputs, channels = projection.shape
    bank, result = size * LANES, (size + channels) * LANES
    for first in range(0, len(frames), LANES):
        count = min(LANES, len(frames) - first)
        for lane in range(LANES):
            starts[lane] = min(lane, count - 1) * step

        offset = splat(0.0)
        for n in range(len(window)):
            sample = gather(samples, first * step + n, starts, 0)
            store(work, n * LANES, sample)
            offset += sample
        _measure_levels(
            work, len(window), offset / len(window), result, levels[first : first + count]
        )
        offset = offset / len(window) if remove_offset else splat(0.0)

        previous = load(work, 0) - offset
        raw, windowed = splat(0.0), splat(0.0)
        for n in range(len(window)):
            sample = load(work, n * LANES) - offset
            shaped = (sample - previous * preemphasis) * element(window, n)
            store(work, n * LANES, shaped)
            raw += sample * sample
            windowed += shaped * shaped
            previous = sample
        for n in range(len(window), size):
            store(work, n * LANES, splat(0.0))
        energy = raw if energy_kind == RAW_ENERGY else windowed
        store(work, result + outputs * LANES, log(maximum(energy, ENERGY_FLOOR)))

        _transform(work, turns, size // 2)
        _spectrum(work, turns, places, power)
        _filter(work, bank, filter_start, tap_place, tap_weight, scale, exponent)
        _project(work, bank, result, projection)
        for lane in range(count):
            for column in range(outputs + (energy_kind != NO_ENERGY)):
                frames[first + lane, column] = element(work, result + column * LANES + lane)


@inlined
def _measure_levels(work: np.ndarray, size: int, mean: Any, spare: int, levels: np.ndarray) -> None:
    """A quarter of a window in which the samples stand still is digital silence."""
    low, high, stillest = splat(ENERGY_FLOOR), splat(ENERGY_FLOOR), splat(math.inf)
    part = (size - 1) // _PARTS
    for first in range(0, _PARTS * part, part):
        change = splat(0.0)
        for n in range(first, first + part):
            sample = load(work, n * LANES)
            step = load(work, (n + 1) * LANES) - sample
            low += (sample - mean) * (sample - mean)
            change += step * step
        high, stillest = high + change, minimum(stillest, change)
    for band, energy in enumerate((low, high)):
        store(work, spare, where(stillest > _STILL * part, log(energy), -math.inf))
        for lane in range(len(levels)):
            levels[lane, band] = element(work, spare + lane)


@inlined
def _transform(work: np.ndarray, turns: np.ndarray, points: int) -> None:
    """A complex FFT in place, by decimation in frequency. Its result is in bit-reversed order."""
    span, stride = points, 2
    while span >= 4:
        gap = span // 4 * _POINT
        for block in range(0, points, span):
            for j in range(span // 4):
                _butterfly(work, (block + j) * _POINT, gap, turns, j * stride)
        span, stride = span // 4, stride * 4
    if span == 2:
        for pair in range(points // 2):
            for part in range(2):
                at = 2 * pair * _POINT + part * LANES
                a, b = load(work, at), load(work, at + _POINT)
                store(work, at, a + b)
                store(work, at + _POINT, a - b)


@inlined
def _butterfly(work: np.ndarray, a: int, gap: int, turns: np.ndarray, turn: int) -> None:
    """Radix 4, on the points a, b, c and d."""
    b, c, d = a + gap, a + 2 * gap, a + 3 * gap
    ar, br, cr, dr = load(work, a), load(work, b), load(work, c), load(work, d)
    ai, bi = load(work, a + LANES), load(work, b + LANES)
    ci, di = load(work, c + LANES), load(work, d + LANES)
    pr, pi, qr, qi = ar + cr, ai + ci, br + dr, bi + di
    ur, ui, vr, vi = ar - cr, ai - ci, br - dr, bi - di
    store(work, a, pr + qr)
    store(work, a + LANES, pi + qi)
    _store_turned(work, b, pr - qr, pi - qi, turns, 2 * turn)
    _store_turned(work, c, ur + vi, ui - vr, turns, turn)
    _store_turned(work, d, ur - vi, ui + vr, turns, 3 * turn)


@inlined
def _store_turned(
    work: np.ndarray, at: int, real: float, imaginary: float, turns: np.ndarray, turn: int
) -> None:
    cosine, sine = element(turns, 2 * turn), element(turns, 2 * turn + 1)
    store(work, at, real * cosine - imaginary * sine)
    store(work, at + LANES, real * sine + imaginary * cosine)


@inlined
def _spectrum(work: np.ndarray, turns: np.ndarray, places: np.ndarray, power: bool) -> None:
    """Untangle the real FFT from the complex one of half its size; keep the size of each bin.

    With E and O the transforms of the even and odd samples, X[k] = E[k] + w^k O[k], and the
    mirrored bin is the conjugate of E[k] - w^k O[k]. Both come out doubled.
    """
    points = len(places)
    for k in range(1, points // 2 + 1):
        low, high = element(places, k), element(places, points - k)
        ar, ai = load(work, low), load(work, low + LANES)
        br, bi = load(work, high), load(work, high + LANES)
        even_r, even_i, odd_r, odd_i = ar + br, ai - bi, ai + bi, br - ar
        cosine, sine = element(turns, 2 * k), element(turns, 2 * k + 1)
        turned_r, turned_i = odd_r * cosine - odd_i * sine, odd_r * sine + odd_i * cosine
        _store_size(work, low, even_r + turned_r, even_i + turned_i, power)
        _store_size(work, high, even_r - turned_r, even_i - turned_i, power)


@inlined
def _store_size(work: np.ndarray, at: int, real: float, imaginary: float, power: bool) -> None:
    square = (real * real + imaginary * imaginary) * 0.25
    store(work, at, square if power else sqrt(square))


@inlined
def _filter(
    work: np.ndarray,
    bank: int,
    filter_start: np.ndarray,
    tap_place: np.ndarray,
    tap_weight: np.ndarray,
    scale: int,
    exponent: float,
) -> None:
    for channel in range(len(filter_start) - 1):
        level = splat(0.0)
        for tap in range(element(filter_start, channel), element(filter_start, channel + 1)):
            level += load(work, element(tap_place, tap)) * element(tap_weight, tap)
        if scale != LINEAR:
            level = log(maximum(level, 1.0))
        if scale == ROOT:
            level = exp(level * exponent)
        store(work, bank + channel * LANES, level)


@inlined
def _project(work: np.ndarray, bank: int, result: int, projection: np.ndarray) -> None:
    outputs, channels = projection.shape
    for output in range(outputs):
        value = splat(0.0)
        for channel in range(channels):
            weight = element(projection, output * channels + channel)
            value += load(work, bank + channel * LANES) * weight
        store(work, result + output * LANES, value)


@kernel
def predict_cepstra(
    correlations: np.ndarray,  # float32 (frames, at least order + 1)
    frames: np.ndarray,  # float32 (frames, columns)
    lifter: np.ndarray,  # float64 (cepstra,)
    with_gain: bool,
    work: np.ndarray,  # float64 (2, max(order, cepstra) + 1)
    order: int,
) -> None:
    """Fit an all-pole model to each row by Durbin's recursion, and write its cepstrum."""
    for t in range(len(frames)):
        for i in range(work.shape[1]):
            work[0, i] = 0.0
        error = float(correlations[t, 0])
        for i in range(1, order + 1):
            residue = float(correlations[t, i])
            for j in range(1, i):
                residue += work[0, j] * correlations[t, i - j]
            reflection = residue / error
            if not abs(reflection) < 1:  # rounding has used up the spectrum: keep a lower order
                break
            error *= 1 - reflection * reflection
            for j in range(1, i // 2 + 1):
                low, high = work[0, j], work[0, i - j]
                work[0, j], work[0, i - j] = low - reflection * high, high - reflection * low
            work[0, i] = -reflection
        for n in range(1, len(lifter) + 1):
            earlier = 0.0
            for i in range(1, n):
                earlier += (n - i) * work[0, i] * work[1, n - i]
            work[1, n] = -work[0, n] - earlier / n
            frames[t, n - 1] = work[1, n] * lifter[n - 1]
        if with_gain:
            frames[t, len(lifter)] = math.log(error)


@kernel
def normalize_energy(
    frames: np.ndarray, starts: np.ndarray, column: int, depth: float, scale: float
) -> None:
    """Bring each utterance's peak to 1, and floor it at `depth` below the peak before scaling."""
    for utterance in range(len(starts) - 1):
        own, peak = range(starts[utterance], starts[utterance + 1]), -math.inf
        for t in own:
            peak = max(peak, frames[t, column])
        for t in own:
            frames[t, column] = 1.0 - min(peak - frames[t, column], depth) * scale


@kernel
def remove_means(frames: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> None:
    """Centre the first `len(sums)` columns of each utterance. `sums` is float64 scratch."""
    for utterance in range(len(starts) - 1):
        own = frames[starts[utterance] : starts[utterance + 1]]
        for column in range(len(sums)):
            sums[column] = 0.0
        for t in range(len(own)):
            for column in range(len(sums)):
                sums[column] += own[t, column]
        for column in range(len(sums)):
            sums[column] /= len(own)
        for t in range(len(own)):
            for column in range(len(sums)):
                own[t, column] -= sums[column]


@kernel
def differentiate(
    frames: np.ndarray, starts: np.ndarray, source: int, width: int, weights: np.ndarray
) -> None:
    """Write the slope of `width` columns from `source` on into the columns that follow them.

    d[t] = sum over k of weights[k - 1] * (c[t + k] - c[t - k]), with the end frames repeated.
    """
    columns = frames.shape[1]
    for utterance in range(len(starts) - 1):
        first, last = starts[utterance], starts[utterance + 1] - 1
        for column in range(source, source + width, LANES):
            for t in range(first, last + 1):
                slope = splat(0.0)
                for k in range(1, len(weights) + 1):
                    later = load_row(frames, min(t + k, last) * columns + column)
                    earlier = load_row(frames, max(t - k, first) * columns + column)
                    slope += (later - earlier) * element(weights, k - 1)
                store_first(frames, t * columns + column + width, slope, source + width - column)
