"""Reading the features once, on threads or in a job for each archive, with the same result.

A stage's `measurer(call)` returns a `Measurer`. Tallies are added within each archive, and then
archive by archive, so the rounding never varies.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asrkit.corpus.training_text import Rows
from asrkit.formats.arrays import pack_json, read_arrays, unpack_json, write_arrays
from asrkit.formats.files import file_stamp
from asrkit.parallel import ordered_map
from asrkit.progress import Progress
from asrkit.stages.archives import Archive, Chunk
from asrkit.stages.call import Call
from asrkit.stages.memory import remembered

_GROWTH_OF_AN_INDEX = 4  # from its file to its chunks in memory


@dataclass
class Tally:
    sums: dict[str, np.ndarray] = field(default_factory=dict)  # float64; what is absent is zero
    rows: dict[str, Any] = field(default_factory=dict)  # plain values, by utterance


class Measurer(NamedTuple):
    measure: Callable[[Chunk], Tally]
    wanted: Rows | None = None  # None for all


def gather(call: Call, measurer: Measurer) -> Tally:
    if "parts" in call.inputs:
        return add_tallies(map(load_tally, call.inputs["parts"]))
    measured = map_chunks(
        call, lambda chunk: (chunk.archive, measurer.measure(chunk)), measurer.wanted
    )
    by_archive = groupby(measured, key=lambda pair: pair[0])
    return add_tallies(add_tallies(tally for _, tally in pairs) for _, pairs in by_archive)


def chunks_of(call: Call, wanted: Rows | None) -> list[Chunk]:
    indexes, values = call.inputs["features"], call.inputs["values"]
    files = tuple((path, file_stamp(path)) for path in [*indexes, *values])
    size = _GROWTH_OF_AN_INDEX * sum(path.stat().st_size for path in indexes)

    def cut() -> list[Chunk]:
        archives = (Archive(*paths) for paths in zip(indexes, values, strict=True))
        return [chunk for archive in archives for chunk in archive.chunks(wanted)]

    rows = None if wanted is None else (wanted.transcripts.digest, wanted.chosen)
    return remembered((files, rows), cut, size, size)


def map_chunks(call: Call, work: Callable[[Chunk], Any], wanted: Rows | None) -> Iterator:
    chunks, progress = chunks_of(call, wanted), Progress(call.name)
    for done, result in enumerate(ordered_map(work, chunks, call.threads), 1):
        progress(done, len(chunks))
        yield result


def add_tallies(parts: Iterable[Tally]) -> Tally:
    total = Tally()
    for part in parts:
        total.rows |= part.rows
        for name, array in part.sums.items():
            if name in total.sums:
                total.sums[name] += array
            else:
                total.sums[name] = array
    return total


def save_tally(path: Path, tally: Tally) -> None:
    shapes = {name: array.shape for name, array in tally.sums.items()}
    values = np.concatenate([np.zeros(0), *(array.ravel() for array in tally.sums.values())])
    write_arrays(path, {"values": values, "layout": pack_json([shapes, tally.rows])})


def load_tally(path: Path) -> Tally:
    arrays = read_arrays(path)
    shapes, rows = unpack_json(arrays["layout"])
    flat = np.split(arrays["values"], np.cumsum([*map(math.prod, shapes.values())], dtype=int))
    return Tally(
        {name: part.reshape(shapes[name]) for name, part in zip(shapes, flat, strict=False)}, rows
    )
