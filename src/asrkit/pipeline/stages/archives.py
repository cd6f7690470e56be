"""Feature archives: `values.f32` holds the frames end to end, and `index.json` says whose.

With an encoder, `values.i8` holds the encoded frames of the same utterances.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from asrkit.features.frames import Batch, Frames, encoded_count, group_starts
from asrkit.features.front_end import FrontEnd
from asrkit.features.pauses import Cuts, Timeline
from asrkit.formats.arrays import damaged
from asrkit.formats.files import read_json
from asrkit.pipeline.stages.training_text import Rows
from asrkit.ragged import run_starts
from asrkit.training.chunks import chunk_ranges

VALUE = np.dtype("<f4")


def parsed_cuts(text: str) -> Cuts:
    return json.loads(text)


class Archive:
    def __init__(self, index_path: Path, path: Path, encoded: Path | None = None) -> None:
        index = read_json(index_path)
        self.path, self.digest = path, index["digest"]
        self.speed: float = index["speed"]
        self.dimensions: int = index["dimensions"]
        self.ids: list[str] = index["ids"]
        # As text, since lists of lists would take several times the memory of all the rest.
        self.cuts: list[str] = index["cuts"]
        self.groups = np.array([*map(sys.intern, index["groups"])], object)
        self.starts = run_starts(np.array(index["frames"], np.int64))
        if path.stat().st_size != self.starts[-1] * self.dimensions * VALUE.itemsize:
            raise damaged(path)
        self.encoded = encoded
        if encoded:
            self.encoded_starts = run_starts(encoded_count(np.diff(self.starts)))
            self.encoded_width, rest = divmod(
                encoded.stat().st_size, max(1, self.encoded_starts[-1])
            )
            if rest:
                raise damaged(encoded)

    def chunks(self, wanted: Rows | None) -> Iterator["Chunk"]:
        """The wanted utterances, in runs of whole speaker groups."""
        rows = (
            np.arange(len(self.ids)) if wanted is None else np.flatnonzero(wanted.among(self.ids))
        )
        bounds = [*group_starts(self.groups[rows]), len(rows)]
        ends = run_starts(np.diff(self.starts)[rows])[bounds]
        for groups in chunk_ranges(np.diff(ends)):
            yield Chunk(self, rows[bounds[groups.start] : bounds[groups.stop]])


@dataclass(frozen=True, eq=False)
class Chunk:
    archive: Archive
    rows: np.ndarray

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(map(self.archive.ids.__getitem__, self.rows.tolist()))

    @cached_property
    def speakers(self) -> tuple[str | None, ...]:
        return tuple(group or None for group in self.archive.groups[self.rows].tolist())

    @cached_property
    def starts(self) -> np.ndarray:
        """Of its utterances, when they are laid end to end."""
        return run_starts(self.archive.starts[self.rows + 1] - self.archive.starts[self.rows])

    def shortest(self, share: float) -> "Chunk":
        """Its shortest utterances, as many as it takes to hold this share of its frames."""
        if share >= 1:
            return self
        lengths = np.diff(self.starts)
        order = np.argsort(lengths, kind="stable")
        count = np.searchsorted(np.cumsum(lengths[order]), share * lengths.sum()) + 1
        return Chunk(self.archive, self.rows[np.sort(order[:count])])

    def timelines(self, front_end: FrontEnd) -> list[Timeline]:
        cuts = map(self.archive.cuts.__getitem__, self.rows.tolist())
        return [front_end.timeline(parsed_cuts(each)) for each in cuts]

    @property
    def key(self) -> tuple:
        return self.archive.digest, self.rows.tobytes(), self.speakers

    def read(self) -> Batch:
        archive = self.archive
        frames = self._read(archive.path, archive.starts, archive.dimensions, VALUE)
        return Batch.of(frames, self.speakers, self.read_encoded() if archive.encoded else None)

    def read_encoded(self) -> Frames:
        archive = self.archive
        assert archive.encoded
        return self._read(
            archive.encoded, archive.encoded_starts, archive.encoded_width, np.dtype("i1")
        )

    def _read(self, path: Path, places: np.ndarray, width: int, kind: np.dtype) -> Frames:
        rows = self.rows
        starts = run_starts(places[rows + 1] - places[rows])
        values = np.empty((starts[-1], width), kind)
        runs = [0, *np.flatnonzero(np.diff(rows) != 1) + 1, len(rows)]
        with path.open("rb") as file:
            for first, last in pairwise(runs):
                file.seek(places[rows[first]] * width * kind.itemsize)
                file.readinto(values[starts[first] : starts[last]])  # type: ignore[arg-type]
        return Frames(values, starts)
