"""Where the words of a take lie, judged by loudness alone."""

import itertools
from collections.abc import Sequence

import numpy as np

from asrkit.corpus.utterances import Segment
from asrkit.formats.audio import Audio

Span = tuple[int, int]  # the first frame, and the one after the last

_FRAME_SECONDS = 0.01
_WIDEST_RANGE = 50.0  # dB; anything further below the peak is background
_LEAST_RANGE = 10.0  # dB; a peak closer to the background is no speech
_FAINTEST_HISS = 1.0  # dB above the background
_EDGE, _CORE = 0.2, 0.5  # shares of the range: where a sound begins, and what it must reach
# In frames
_SHORTEST_SOUND = 3
_SHORTEST_WORD = 8
_SHORTEST_PAUSE = 8
_LONGEST_CLOSURE = 25
_LONGEST_FRICATIVE = 15


def find_words(audio: Audio, words: Sequence[str]) -> list[Segment]:
    """Empty if nothing stands out. Words that no pause parts are parted where it is quietest."""
    step = max(2, round(_FRAME_SECONDS * audio.rate))
    count = len(audio.samples) // step
    frames = audio.samples[: count * step].astype(np.float32).reshape(count, step)
    if not frames.any():
        return []
    # Differences bring out fricatives, which are faint beside a room's hum.
    hiss = _levels(np.diff(frames))
    loudness = np.maximum(_loudness(_levels(frames)), _loudness(hiss))
    sounds = _keep(_sounds(loudness), len(words), loudness)
    if not sounds:
        return []
    sounds = _divide(_with_fricatives(sounds, hiss), len(words), loudness)
    if len(sounds) < len(words):
        return []
    seconds = step / audio.rate
    return [
        Segment(first * seconds, last * seconds, word)
        for (first, last), word in zip(sounds, words, strict=True)
    ]


def _levels(frames: np.ndarray) -> np.ndarray:
    """Measure each frame's level in dB, and no lower than the background."""
    levels = 10 * np.log10(frames.var(axis=1) + 1e-3)
    awake = frames.any(axis=1).argmax()  # a microphone gives zeros while it starts
    return levels.clip(max(np.percentile(levels[awake:], 10), levels.max() - _WIDEST_RANGE))


def _loudness(levels: np.ndarray) -> np.ndarray:
    """Scaled so that the background is 0 and the peak 1."""
    if np.ptp(levels) < _LEAST_RANGE:
        return np.zeros(len(levels))
    return (levels - levels.min()) / np.ptp(levels)


def _sounds(loudness: np.ndarray) -> list[Span]:
    changes = np.flatnonzero(np.diff(loudness > _EDGE, prepend=False, append=False))
    sounds: list[Span] = []
    for first, last in changes.reshape(-1, 2).tolist():
        if last - first >= _SHORTEST_SOUND:
            is_joined = sounds and first - sounds[-1][1] < _SHORTEST_PAUSE
            sounds.append((sounds.pop()[0] if is_joined else first, last))
    return [(first, last) for first, last in sounds if loudness[first:last].max() > _CORE]


def _keep(sounds: list[Span], count: int, loudness: np.ndarray) -> list[Span]:
    """At most `count`: join the closest sounds, and then drop the slightest, such as key clicks."""
    while len(sounds) > max(count, 1):
        gap, at = min((b[0] - a[1], at) for at, (a, b) in enumerate(itertools.pairwise(sounds)))
        if gap > _LONGEST_CLOSURE:
            break
        sounds[at : at + 2] = [(sounds[at][0], sounds[at + 1][1])]
    sounds = [(first, last) for first, last in sounds if last - first >= _SHORTEST_WORD]
    return sorted(sorted(sounds, key=lambda span: -loudness[slice(*span)].sum())[:count])


def _divide(sounds: list[Span], count: int, loudness: np.ndarray) -> list[Span]:
    """Cut the longest sound in its middle half until there are `count`, or all are too short."""
    while len(sounds) < count:
        length, at = max((last - first, at) for at, (first, last) in enumerate(sounds))
        if length < _SHORTEST_WORD:
            break
        (first, last), margin = sounds[at], length // 4
        cut = first + margin + int(loudness[first + margin : last - margin].argmin())
        sounds[at : at + 1] = [(first, cut), (cut, last)]
    return sounds


def _with_fricatives(sounds: list[Span], hiss: np.ndarray) -> list[Span]:
    """Widen each sound as far as faint hiss adds up; no single frame of it need stand out."""
    edges = [0, *itertools.chain(*sounds), len(hiss)]
    pauses = [hiss[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True)]
    if not len(quiet := np.concatenate(pauses)):
        return sounds
    low, usual = np.percentile(quiet, [10, 50])
    excess = [pause - usual - max(usual - low, _FAINTEST_HISS) for pause in pauses]
    return [
        (first - _reach(before[::-1]), last + _reach(after))
        for (first, last), (before, after) in zip(sounds, itertools.pairwise(excess), strict=True)
    ]


def _reach(excess: np.ndarray) -> int:
    """The number of frames whose excess is greatest in sum; half of a pause is the neighbour's."""
    return int(np.cumsum([0, *excess[: min(len(excess) // 2, _LONGEST_FRICATIVE)]]).argmax())
