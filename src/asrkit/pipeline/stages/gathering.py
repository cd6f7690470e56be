"""Reading the features once, on threads or in a job for each archive, with the same result.

A stage's `chunk_accumulator(call)` returns a `ChunkAccumulator`. Statistics are added within each
archive, and then archive by archive, so the rounding never varies.
"""

from collections.abc import Callable, Iterator
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from asrkit.formats.files import file_stamp
from asrkit.parallel import ordered_map
from asrkit.pipeline.stages.archives import Archive, Chunk
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.memory import remembered
from asrkit.pipeline.stages.training_text import Rows
from asrkit.progress import Progress
from asrkit.training.pass_statistics import PassStatistics, add_statistics, load_statistics

_GROWTH_OF_AN_INDEX = 4  # from its file to its chunks in memory


class ChunkAccumulator(NamedTuple):
    accumulate: Callable[[Chunk], PassStatistics]
    wanted: Rows | None = None  # None for all


def gather(call: Call, chunk_accumulator: ChunkAccumulator) -> PassStatistics:
    if "parts" in call.inputs:
        return add_statistics(map(load_statistics, call.inputs["parts"]))
    measured = map_chunks(
        call,
        lambda chunk: (chunk.archive, chunk_accumulator.accumulate(chunk)),
        chunk_accumulator.wanted,
    )
    by_archive = groupby(measured, key=lambda pair: pair[0])
    return add_statistics(add_statistics(stats for _, stats in pairs) for _, pairs in by_archive)


def chunks_of(call: Call, wanted: Rows | None) -> list[Chunk]:
    indexes, values = call.inputs["features"], call.inputs["values"]
    encoded = call.inputs.get("encoded", [])
    files = tuple((path, file_stamp(path)) for path in [*indexes, *values, *encoded])
    size = _GROWTH_OF_AN_INDEX * sum(path.stat().st_size for path in indexes)

    def cut() -> list[Chunk]:
        archives = (Archive(*paths) for paths in zip_longest(indexes, values, encoded))
        return [chunk for archive in archives for chunk in archive.chunks(wanted)]

    rows = None if wanted is None else (wanted.transcripts.digest, wanted.chosen)
    return remembered((files, rows), cut, size, size)


def map_chunks(call: Call, work: Callable[[Chunk], Any], wanted: Rows | None) -> Iterator:
    chunks, progress = chunks_of(call, wanted), Progress(call.name)
    for done, result in enumerate(ordered_map(work, chunks, call.threads), 1):
        progress(done, len(chunks))
        yield result
