"""Telling quiet from sound, so that long pauses can be cut short.

A frame's levels are the log energies of its samples and of their differences: the first hears
vowels, and the second hisses. Both are -inf where the frame touches digital silence.

Quiet is known by its steadiness, whatever its level. The noise floor at a frame is the highest
level that some whole window round it never falls below, so it follows a change of background.
"""

import math
from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel

BANDS = 2
_SMOOTHING = 2  # frames on each side, so that a click or a dip counts little
# Sound rises above the floor by a share of the way to the peak, or by 12 dB if that is less.
_RISE_SHARE, _MOST_RISE = 0.25, 1.2 * math.log(10)
_LOUD_SHARE = 1 / 3  # the top of the range of levels is sound even if steady, as a held vowel is
# A sound 25 dB below the peak must last so many frames to each side, as a tick does not.
_FAINT, _LASTING = 2.5 * math.log(10), 3
_CLICK = 6  # frames: a sound at either end must last longer, since recorders click there
_MUTED = 3 * math.log(10)  # 30 dB below the noise floor under every sound is no part of their room
_DEPTH = 5 * math.log(10)  # nothing 50 dB below the peak is speech
_AT_FLOOR, _AUDIBLE = 1, 2


class Scratch(NamedTuple):
    kinds: np.ndarray  # uint8 (frames,)
    live: np.ndarray  # int64 (frames,): the rows of one utterance that are not digital silence
    level: np.ndarray  # float32 (frames,): of those rows
    floor: np.ndarray  # float32 (frames,)


class Selection(NamedTuple):
    """The frames that are kept, utterance by utterance."""

    starts: np.ndarray  # int64 (utterances + 1,)
    times: np.ndarray  # int64 (frames,): where each lay in its utterance
    rows: np.ndarray  # int64 (frames,): the frame that lends it its sound


@inlined
def _to_floor(values: np.ndarray, window: int) -> None:
    """A morphological opening: the minimum of each window, then the maximum over the windows."""
    covered = 1
    while covered < window:
        shift = min(covered, window - covered)
        for t in range(len(values) - shift):
            values[t] = min(values[t], values[t + shift])
        covered += shift
    for t in range(len(values) - window + 1, len(values)):
        values[t] = -math.inf
    covered = 1
    while covered < window:
        shift = min(covered, window - covered)
        for t in range(len(values) - 1, shift - 1, -1):
            values[t] = max(values[t], values[t - shift])
        covered += shift


@inlined
def _classify(levels: np.ndarray, band: int, count: int, window: int, scratch: Scratch) -> None:
    kinds, live, level, floor = scratch
    peak, least = -math.inf, math.inf
    for t in range(count):
        total = 0.0
        for near in range(t - _SMOOTHING, t + _SMOOTHING + 1):
            total += levels[live[min(max(near, 0), count - 1)], band]
        level[t] = floor[t] = total / (2 * _SMOOTHING + 1)
        peak, least = max(peak, level[t]), min(least, level[t])
    _to_floor(floor[:count], min(window, count))
    loud = peak - _LOUD_SHARE * (peak - least) if band == 0 else math.inf
    for t in range(count):
        rise = min(_RISE_SHARE * (peak - floor[t]), _MOST_RISE)
        lasting = level[t]
        if t < _CLICK < count:
            lasting = min(lasting, level[_CLICK])
        elif t >= count - _CLICK > 0:
            lasting = min(lasting, level[count - 1 - _CLICK])
        elif lasting < peak - _FAINT and count > _CLICK:
            lasting = min(lasting, level[t - _LASTING], level[t + _LASTING])
        if lasting >= max(min(floor[t] + rise, loud), peak - _DEPTH):
            kinds[live[t]] |= _AUDIBLE
        if band == 0 and level[t] <= min(floor[t] + _RISE_SHARE * rise, loud):
            kinds[live[t]] |= _AT_FLOOR


@inlined
def _gather_live(levels: np.ndarray, first: int, stop: int, scratch: Scratch) -> int:
    """List the rows that are not digital silence, nor a click within it, and count them."""
    count = run = 0
    for t in range(first, stop):
        scratch.kinds[t] = 0
        if levels[t, 0] > -math.inf:
            scratch.live[count] = t
            count, run = count + 1, run + 1
        else:
            count, run = count - (run if run <= _CLICK else 0), 0
    return count


@inlined
def _silence_muted(levels: np.ndarray, count: int, scratch: Scratch) -> bool:
    """Mark as digital silence what a gate or a muted recorder left, and say if there was any."""
    kinds, live, level, floor = scratch
    lowest, found = math.inf, False
    for t in range(_CLICK, count - _CLICK):
        # The drift that follows a recorder's click is heard in the first band alone.
        if kinds[live[t]] & _AUDIBLE and level[t] > floor[t] + 1:
            lowest = min(lowest, floor[t])
    for t in range(count):
        if levels[live[t], BANDS - 1] < lowest - _MUTED < math.inf:
            levels[live[t], 0], found = -math.inf, True
    return found


@kernel
def select_frames(
    levels: np.ndarray,  # float32 (frames, BANDS), overwritten
    spans: np.ndarray,  # int64 (utterances, 2): the first row of each, and the row after its last
    window: int,
    margin: int,
    end_margin: int,
    scratch: Scratch,
    kept: Selection,
) -> None:
    """Keep the frames within `margin` of a sound, or within `end_margin` at the two ends.

    Digital silence is unlike any room, so it borrows the frames at the noise floor, in turn.
    """
    kinds = scratch.kinds
    kept.starts[0] = used = 0
    for utterance in range(len(spans)):
        first, stop, count = spans[utterance, 0], spans[utterance, 1], 0
        for attempt in range(2):
            count = _gather_live(levels, first, stop, scratch)
            for band in range(BANDS if count else 0):
                _classify(levels, band, count, window, scratch)
            if attempt or not _silence_muted(levels, count, scratch):
                break
        last = stop - 1
        while last > first and not kinds[last] & _AUDIBLE:
            last -= 1
        unseen, lender = first, 0
        for sound in range(first, stop):
            if not kinds[sound] & _AUDIBLE:
                continue
            reach = min(sound + (end_margin if sound == last else margin) + 1, stop)
            for t in range(max(unseen, sound - (end_margin if unseen == first else margin)), reach):
                kept.times[used], kept.rows[used] = t - first, t
                while levels[kept.rows[used], 0] == -math.inf:
                    if kinds[scratch.live[lender]] & _AT_FLOOR:
                        kept.rows[used] = scratch.live[lender]
                    lender = (lender + 1) % count
                used += 1
            unseen = reach
        kept.starts[utterance + 1] = used
