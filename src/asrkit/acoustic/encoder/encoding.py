"""From recordings of any length to encoded frames: windows, batches, and joining them again.

Frame t is centred on sample `STEP * t`, at exactly t * 20 ms, and a recording has a frame for each
such sample that it holds. Its frames are the same bytes in any company and on any threads.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.log_mel import HOP, log_mel
from asrkit.acoustic.encoder.network import LONGEST_WINDOW, SHORTEST_WINDOW, Encoder, run_network
from asrkit.parallel import ordered_map

STEP = 2 * HOP
_BATCH_FRAMES = 512
_OVERLAPS_IN_A_WINDOW = 10


@dataclass(frozen=True)
class Framing:
    """How a recording is put to the encoder, in frames. Train and recognise with the same."""

    padding: int = 25  # zeros that follow the recording; their frames are not returned
    window: int = LONGEST_WINDOW  # the most that is heard at once, if the encoder has the positions

    def __post_init__(self) -> None:
        if not (0 <= self.padding <= LONGEST_WINDOW and self.window >= SHORTEST_WINDOW):
            raise ValueError(f"{self} is out of range")


DEFAULT_FRAMING = Framing()


class Piece(NamedTuple):
    """Consecutive frames of one recording."""

    recording: int  # its place among the recordings
    start: int  # the number of the first frame
    values: np.ndarray  # float32 (frames, dimensions)


class _Window(NamedTuple):
    recording: int
    start: int
    stop: int  # of the frames that it settles; the rest are padding or overlap the next window
    spectrogram: np.ndarray


def frame_count(samples: int) -> int:
    return -(-samples // STEP)


def encode(
    encoder: Encoder,
    recordings: Sequence[np.ndarray],
    framing: Framing = DEFAULT_FRAMING,
    *,
    threads: int = 1,
) -> list[np.ndarray]:
    """Return float32 (frames, dimensions) for each recording: mono, 16 kHz, at any scale."""
    counts = (frame_count(len(samples)) for samples in recordings)
    encoded = [np.empty((count, encoder.dimensions), np.float32) for count in counts]
    for index, start, values in encode_pieces(encoder, recordings, framing, threads=threads):
        encoded[index][start : start + len(values)] = values
    return encoded


def encode_pieces(
    encoder: Encoder,
    recordings: Iterable[np.ndarray],
    framing: Framing = DEFAULT_FRAMING,
    *,
    threads: int = 1,
) -> Iterator[Piece]:
    """Yield what `encode` returns, in order, in pieces of at most a window.

    It holds a few batches and their recordings' spectrograms, which are as large as 16-bit audio.
    """
    longest = min(framing.window, len(encoder.positions))
    overlap = longest // _OVERLAPS_IN_A_WINDOW
    # Each window fades out as the next fades in, so the edges of both count for nothing.
    fade = np.sin(np.pi / 2 * (np.arange(overlap, dtype=np.float32)[:, None] + 0.5) / overlap) ** 2

    def run(batch: list[_Window]) -> Iterable[tuple[_Window, np.ndarray]]:
        return zip(batch, run_network(encoder, [w.spectrogram for w in batch]), strict=True)

    windows = _windows(recordings, encoder.sizes.channels, framing.padding, longest, overlap)
    tail = np.zeros_like(fade)
    for batch in ordered_map(run, _batches(windows), threads):
        for window, values in batch:
            if window.start:
                values[:overlap] = tail + fade * (values[:overlap] - tail)
            tail = values[-overlap:]
            yield Piece(window.recording, window.start, values[: window.stop - window.start])


def _windows(
    recordings: Iterable[np.ndarray], channels: int, padding: int, longest: int, overlap: int
) -> Iterator[_Window]:
    """Cut each padded recording into the fewest windows that hold it, all about equally long."""
    for index, samples in enumerate(recordings):
        if not (frames := frame_count(len(samples))):
            continue
        spectrogram = log_mel(samples, 2 * (frames + padding), channels)
        span = frames + padding - overlap
        count = max(1, -(-span // (longest - overlap)))
        for number in range(count):
            start, following = span * number // count, span * (number + 1) // count
            stop = frames if number == count - 1 else min(following, frames)
            if start < stop:
                yield _Window(
                    index, start, stop, spectrogram[2 * start : 2 * (following + overlap)]
                )


def _batches(windows: Iterable[_Window]) -> Iterator[list[_Window]]:
    batch: list[_Window] = []
    frames = 0
    for window in windows:
        length = len(window.spectrogram) // 2
        if batch and frames + length > _BATCH_FRAMES:
            yield batch
            batch, frames = [], 0
        batch.append(window)
        frames += length
    if batch:
        yield batch
