"""A batch of utterances in one array."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from asrkit.ragged import run_starts

Count = TypeVar("Count", int, np.ndarray)


class Frames(NamedTuple):
    """The features of several utterances, end to end."""

    values: np.ndarray  # float32 (frames, dimensions)
    starts: np.ndarray  # int64 (utterances + 1,)

    @classmethod
    def join(cls, utterances: Sequence[np.ndarray]) -> "Frames":
        starts = run_starts([*map(len, utterances)])
        return cls(np.concatenate(utterances, dtype=np.float32), starts)

    def take(self, rows: Sequence[int]) -> "Frames":
        """These utterances alone."""
        parts = [self.values[self.starts[row] : self.starts[row + 1]] for row in rows]
        return Frames(np.concatenate(parts), run_starts([*map(len, parts)]))

    def part(self, rows: range) -> "Frames":
        """These neighbours, not copied."""
        starts = self.starts[rows.start : rows.stop + 1]
        return Frames(self.values[starts[0] : starts[-1]], starts - starts[0])

    def split(self) -> list[np.ndarray]:
        return [self.values[start:end] for start, end in pairwise(self.starts.tolist())]


class Batch(NamedTuple):
    """Utterances in groups. A group is one speaker's, or one utterance whose speaker is unknown."""

    frames: Frames
    bounds: np.ndarray  # the first utterance of each group, and the number of utterances
    speakers: list[str | None]  # of each group
    encoded: Frames | None = None  # int8, by a pretrained encoder: see `encoded_count`

    @classmethod
    def of(
        cls, frames: Frames, speakers: Sequence[str | None], encoded: Frames | None = None
    ) -> "Batch":
        """`speakers` has an entry for each utterance. Those of one speaker must be adjacent."""
        firsts = group_starts(speakers)
        return cls(
            frames, np.array([*firsts, len(speakers)]), [speakers[i] for i in firsts], encoded
        )

    @property
    def frame_bounds(self) -> np.ndarray:
        return self.frames.starts[self.bounds]

    def groups(self, chosen: np.ndarray) -> tuple["Batch", list[int]]:
        """The groups of these numbers alone, and which utterances those are."""
        rows = [row for group in chosen for row in range(*self.bounds[group : group + 2])]
        bounds = np.cumsum([0, *np.diff(self.bounds)[chosen]])
        return Batch(
            self.frames.take(rows), bounds, [self.speakers[group] for group in chosen]
        ), rows


def encoded_count(frames: Count) -> Count:
    """An encoder gives one frame for every two of the front end's."""
    return (frames + 1) // 2


def group_starts(speakers: Sequence[str | None] | np.ndarray) -> list[int]:
    names = np.asarray(speakers, object)
    goes_on = (names[1:] == names[:-1]) & names[1:].astype(bool)
    return [0, *(np.flatnonzero(~goes_on) + 1).tolist()][: len(names)]
