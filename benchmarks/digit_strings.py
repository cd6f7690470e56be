"""Strings of seven digits, joined from FSDD's single takes."""

from collections import defaultdict
from functools import reduce
from pathlib import Path

import numpy as np
import soundfile

from asrkit.corpus.utterances import Utterance

WORDS = 7
RATE = 8000
# Cut down to their vowels, these run into themselves as Mandarin's wu, yi and er do.
VOWELS = ("TWO", "THREE", "FOUR")
_STEP, _FADE = RATE // 100, RATE // 25


def end_to_end(takes: list[Utterance]) -> np.ndarray:
    return np.concatenate([soundfile.read(take.audio)[0] for take in takes])


def run_together(takes: list[Utterance]) -> np.ndarray:
    """Only the loud part of each, faded into the next."""
    return np.pad(reduce(_faded, map(_loud_part, takes)), RATE // 10)


def _loud_part(take: Utterance) -> np.ndarray:
    samples = soundfile.read(take.audio)[0]
    levels = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP).std(axis=1)
    loud = np.flatnonzero(levels > levels.max() / (2.5 if take.words[0] in VOWELS else 16))
    part = samples[loud[0] * _STEP : max(loud[-1] + 1, loud[0] + 12) * _STEP]
    return 0.05 * (part - part.mean()) / levels.max()


def _faded(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, np.pi / 2, _FADE)
    shared = before[-_FADE:] * np.cos(angles) + after[:_FADE] * np.sin(angles)
    return np.concatenate([before[:-_FADE], shared, after[_FADE:]])


def strings(takes: list[Utterance], join, folder: Path, repeats: float = 0.0) -> list[Utterance]:
    """Each is of one speaker and split. A word follows itself with the extra chance `repeats`."""
    random, pools, made = np.random.default_rng(0), defaultdict(list), []
    folder.mkdir(parents=True, exist_ok=True)
    for index in random.permutation(len(takes)):
        pools[takes[index].speaker, takes[index].split].append(takes[index])
    for (speaker, split), pool in sorted(pools.items()):
        while len(pool) >= WORDS:
            chosen = [pool.pop()]
            while len(chosen) < WORDS:
                alike = (take for take in pool if take.words == chosen[-1].words)
                chosen.append(next(alike, pool[-1]) if random.random() < repeats else pool[-1])
                pool.remove(chosen[-1])
            path = folder / f"{speaker}-{split}-{len(made)}.wav"
            soundfile.write(path, join(chosen), RATE)
            words = tuple(take.words[0] for take in chosen)
            made.append(Utterance(path.stem, str(path), words, speaker, split))
    return made
