"""What is known of each audio file, read once and remembered until the file changes."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128

from asrkit.errors import InputError
from asrkit.formats.audio import as_int16, read_audio
from asrkit.formats.dither import is_silent
from asrkit.formats.files import file_stamp, write_text
from asrkit.parallel import ordered_map

CACHE_VERSION = 4
CLIPPING_LEVEL = 127 * 256  # the largest 8-bit sample; wider formats are within 1% of their limit
BLOCK_SAMPLES = 1 << 20
MOST_IN_A_BATCH = 64

Progress = Callable[[int, int], None]  # files done, files to read


class Recording(NamedTuple):
    rate: float
    samples: int
    channels: int
    digest: str  # of the rate and the decoded samples, so the container does not matter
    clipped: float  # the share of samples at full scale
    is_silent: bool  # it holds no more than dither

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


Finding = tuple[int, Recording] | str  # a file's stamp and what it holds, or its fault


class RecordingCache:
    """One that is missing or damaged only costs the time to read the audio again."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._stamps, self._recordings = _read_cache(path) if path else ({}, {})
        self._seen: dict[str, Recording] = {}  # in this run
        self._is_changed = False

    def inspect(
        self, paths: Sequence[str], threads: int, progress: Progress | None
    ) -> tuple[dict[str, Recording], dict[str, str]]:
        """The sound recordings, and the fault of each of the others."""
        seen, faults = self._seen, {}
        for path in filter(self._is_unchanged, [path for path in paths if path not in seen]):
            seen[path] = self._recordings[path]
        unread = [path for path in paths if path not in seen]
        results = zip(unread, _inspect_all(unread, threads), strict=True)
        for done, (path, result) in enumerate(results, 1):
            if isinstance(result, str):
                faults[path] = result
            else:
                self._stamps[path], seen[path] = result
                self._is_changed = True
            if progress:
                progress(done, len(unread))
        return {path: seen[path] for path in paths if path not in faults}, faults

    def _is_unchanged(self, path: str) -> bool:
        try:
            return path in self._stamps and file_stamp(path) == self._stamps[path]
        except OSError:
            return False

    @property
    def stamps(self) -> dict[str, int]:
        """Return the stamps of the files that this run has met."""
        return {path: self._stamps[path] for path in self._seen}

    def save(self) -> None:
        """Write the cache by column, which parses fastest."""
        if self._path and self._is_changed:
            stamps = [*self.stamps.values()]
            table = [CACHE_VERSION, [*self._seen], stamps, *zip(*self._seen.values(), strict=True)]
            write_text(self._path, json.dumps(table, separators=(",", ":")))
            self._is_changed = False


def _inspect_all(paths: list[str], threads: int) -> Iterator[Finding]:
    """Inspect files in batches: handing a small one to a thread costs as much as reading it."""
    size = max(1, min(MOST_IN_A_BATCH, len(paths) // (8 * threads)))
    batches = [paths[start : start + size] for start in range(0, len(paths), size)]
    found = ordered_map(lambda batch: [*map(_inspect, batch)], batches, threads)
    return chain.from_iterable(found)


def _inspect(path: str) -> Finding:
    try:
        stamp = file_stamp(path)  # first, so that a change during the reading shows
    except (OSError, ValueError) as error:
        return f"cannot be read: {getattr(error, 'strerror', error)}; correct the path"
    try:
        samples, rate, channels = read_audio(Path(path))
    except InputError as error:
        return "; ".join(problem.message for problem in error.problems)
    digest = xxh3_128(repr(float(rate)).encode())
    clipped = 0
    for start in range(0, len(samples), BLOCK_SAMPLES):
        block = samples[start : start + BLOCK_SAMPLES]
        short = as_int16(block)
        exact = short is block or np.array_equal(short, block)
        digest.update(np.ascontiguousarray(block, "<i2" if exact else "<f4").data)
        if short.max() >= CLIPPING_LEVEL or short.min() <= -CLIPPING_LEVEL:
            clipped += int(np.count_nonzero(np.abs(block, dtype=np.float32) >= CLIPPING_LEVEL))
    share = clipped / max(1, len(samples))
    return stamp, Recording(
        rate, len(samples), channels, digest.hexdigest(), share, is_silent(samples)
    )


def _read_cache(cache: Path) -> tuple[dict[str, int], dict[str, Recording]]:
    try:
        version, paths, stamps, *columns = json.loads(cache.read_bytes())
        if version != CACHE_VERSION:
            return {}, {}
        recordings = map(Recording._make, zip(*columns, strict=True))
        return dict(zip(paths, stamps, strict=True)), dict(zip(paths, recordings, strict=True))
    except (OSError, ValueError, TypeError):
        return {}, {}
