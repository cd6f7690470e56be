"""The stream of commands, other words and sounds, and the scoring of the lines that it gives."""

from bisect import bisect
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tasks

from asrkit.features.extraction import resample
from asrkit.formats.audio import AUDIO_SUFFIXES, as_int16, read_audio

RATE = 16000
GAP_SECONDS = 0.6, 1.2
BACKGROUND = 4.0  # white noise under it all, in steps of 16-bit audio


class Item(NamedTuple):
    kind: str  # command, word or sound
    word: str | None  # of a command
    start: float
    end: float


class Line(NamedTuple):
    start: float
    end: float
    text: str
    score: float
    printed: float = 0.0  # how much audio had been taken by then


class Stream(NamedTuple):
    samples: np.ndarray
    items: list[Item]

    def of(self, item: Item) -> np.ndarray:
        return self.samples[round(item.start * RATE) : round(item.end * RATE)]

    def item_of(self, line: Line) -> int:
        middle = (line.start + line.end + GAP_SECONDS[0]) / 2
        return max(0, bisect(self.items, middle, key=lambda item: item.start) - 1)


def command_stream() -> Stream:
    files = [("command", u.words[0], Path(u.audio)) for u in tasks.commands() if u.split == "test"]
    for kind, folder in ("word", "other-words"), ("sound", "sounds"):
        paths = sorted((tasks.CORPORA / folder).rglob("*"))
        files += [(kind, None, path) for path in paths if path.suffix in AUDIO_SUFFIXES]
    random, parts, items, at = np.random.default_rng(0), [], [], RATE
    for kind, word, path in (files[row] for row in random.permutation(len(files))):
        samples = resample(read_audio(path), RATE).samples
        items.append(Item(kind, word, at / RATE, (at + len(samples)) / RATE))
        parts.append(np.pad(samples, (0, round(random.uniform(*GAP_SECONDS) * RATE))))
        at += len(parts[-1])
    whole = np.pad(np.concatenate(parts, dtype=np.float32), RATE)
    whole += BACKGROUND * random.standard_normal(len(whole), np.float32)
    return Stream(as_int16(whole), items)


def rates(stream: Stream, lines: list[Line], threshold: float) -> list[float]:
    """In %: commands missed or wrong; other words, sounds, and the two together that give a line.

    A command counts only if it gives exactly one line, and that is its word.
    """
    heard: list[list[str]] = [[] for _ in stream.items]
    for line in lines:
        if line.score >= threshold:
            heard[stream.item_of(line)].append(line.text)
    kinds = np.array([item.kind for item in stream.items])
    wanted = ([item.word] if item.word else [] for item in stream.items)
    wrong = np.array([own != right for own, right in zip(heard, wanted, strict=True)])
    chosen = kinds == "command", kinds == "word", kinds == "sound", kinds != "command"
    return [float(100 * wrong[each].mean()) for each in chosen]


def curve(stream: Stream, lines: list[Line]) -> np.ndarray:
    """Rows of commands missed, false accepts, and the rising threshold that gives them."""
    thresholds = np.unique(np.quantile([line.score for line in lines], np.linspace(0, 1, 301)))
    return np.array([[*rates(stream, lines, each)[::3], each] for each in thresholds])
