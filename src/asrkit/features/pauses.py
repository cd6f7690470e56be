"""Long pauses are cut short before a model sees them, and a timeline puts them back."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.features.frames import Frames
from asrkit.features.qualifiers import complete_frames
from asrkit.features.settings import FeatureSettings
from asrkit.kernels import pauses as kernels

MARGIN_SECONDS = 0.1  # of quiet that stays on each side of a sound
STEADY_SECONDS = 0.7  # no speech keeps one level for so long, but a held vowel

# For each cut: the first frame after it, and how many frames were cut up to there.
Cuts = Sequence[Sequence[int]]


class Shortened(NamedTuple):
    frames: Frames
    times: np.ndarray  # the number that each frame had in its utterance

    def cuts(self) -> list[Cuts]:
        """Return the cuts that were made in each utterance."""
        return cuts_of(self.times, self.frames.starts)


def shorten_pauses(
    statics: np.ndarray, levels: np.ndarray, spans: np.ndarray, settings: FeatureSettings
) -> Shortened:
    """The features of the utterances at these spans of rows. Digital silence alone gives none.

    The rows of `statics` have room for derivatives.
    """
    room = len(levels)
    kept = kernels.Selection(np.empty(len(spans) + 1, np.int64), *np.empty((2, room), np.int64))
    scratch = kernels.Scratch(
        np.empty(room, np.uint8), np.empty(room, np.int64), *np.empty((2, room), np.float32)
    )
    seconds = STEADY_SECONDS, MARGIN_SECONDS, settings.end_quiet_ms / 1000
    window, margin, end_margin = map(settings.frames_in, seconds)
    kernels.select_frames(levels, spans, window, margin, end_margin, scratch, kept)
    starts, count = kept.starts, kept.starts[-1]
    features = complete_frames(statics.take(kept.rows[:count], axis=0), settings, starts)
    return Shortened(Frames(features, starts), kept.times[:count])


def cuts_of(times: np.ndarray, starts: np.ndarray) -> list[Cuts]:
    owner = np.arange(len(starts) - 1).repeat(np.diff(starts))
    frame = np.arange(len(times)) - starts[owner]
    removed = times - frame
    at = np.flatnonzero(np.where(frame, np.diff(removed, prepend=0), removed))
    cuts = np.column_stack([frame[at], removed[at]]).tolist()
    return [cuts[first:last] for first, last in pairwise(at.searchsorted(starts).tolist())]


def kept_times(cuts: Cuts, frames: int) -> np.ndarray:
    """Undo `cuts_of` for one utterance."""
    at, removed = np.array([(0, 0), *cuts]).T
    return np.arange(frames) + removed.repeat(np.diff(at, append=frames))


class Timeline:
    """When the frames of one utterance were spoken, in seconds from the start of its file."""

    def __init__(
        self, settings: FeatureSettings, rate: float, cuts: Cuts = (), offset: float = 0.0
    ) -> None:
        self._step, self._margin = settings.step_seconds(rate), settings.frames_in(MARGIN_SECONDS)
        self._delay, self._offset = (settings.window_seconds(rate) - self._step) / 2, offset
        self._frames = [frame for frame, _ in cuts]
        self._removed = [0, *(removed for _, removed in cuts)]

    def part(self, frames: range) -> "Timeline":
        """Return the timeline of these frames, counted from the first of them."""
        first, last = (bisect_right(self._frames, at) for at in (frames.start, frames.stop))
        part = copy(self)
        part._frames = [frame - frames.start for frame in self._frames[first:last]]
        part._removed = [removed + frames.start for removed in self._removed[first : last + 1]]
        return part

    def span(self, start: int, end: int) -> tuple[float, float]:
        return self.seconds(start, start, end), self.seconds(end, start, end)

    def seconds(self, frame: float, start: int, end: int) -> float:
        """When this frame of the word from `start` to `end` takes over from the one before.

        That is midway between their windows' centres. A word that strays a little way over a
        cut stays on its own side of it.
        """
        reach = min(self._margin, (end - start) // 2)
        anchor = max(start + reach, min(frame, end - reach - 1))
        frame += self._removed[bisect_right(self._frames, anchor)]
        return round(self._offset + (frame * self._step + self._delay if frame else 0.0), 7)

    def nearest_boundary(self, seconds: float) -> int:
        """The frame that takes over at this time, or else the first after the cut that holds it."""
        frame = max(0, round((seconds - self._offset - self._delay) / self._step))
        # How many of the cuts begin at or before it.
        cuts = bisect_right([*map(sum, zip(self._frames, self._removed, strict=False))], frame)
        return max(frame - self._removed[cuts], self._frames[cuts - 1] if cuts else 0)
