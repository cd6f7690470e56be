"""Where the words of a take lie, judged by the speech detector alone."""

import heapq
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from asrkit.corpus.utterances import Segment
from asrkit.features.speech_detection import PAUSE_SECONDS, Sound, find_speech
from asrkit.formats.audio import Audio

Span = tuple[int, int]  # the first frame, and the one after the last

# In seconds
_SHORTEST_PAUSE = 0.08
_SHORTEST_WORD = 0.08
_LONGEST_CLICK = 0.12
_LONGEST_FRICATIVE = 0.15
_LEAD = 1.0
_FRAME = 0.01

_FAINTEST_HISS = 1.0  # dB above the background
_WIDEST_RANGE = 50.0  # dB; anything further below the peak is background
_SLIGHT = 0.25  # a breath weighs less than this share of a word


def find_words(audio: Audio, words: Sequence[str]) -> tuple[list[Segment], str | None]:
    """Give each word a sound, and say why that cannot be trusted if it cannot.

    Words that no pause parts are parted where it is quietest. There are none if nothing stands out.
    """
    step = round(_FRAME * audio.rate)
    seconds = step / audio.rate
    frames = audio.samples[: len(audio.samples) // step * step].astype(np.float32).reshape(-1, step)
    sounds = _joined(_sounds(frames, audio.rate), len(words))
    ranked = sorted(sounds, key=_weight, reverse=True)
    kept, dropped = ranked[: len(words)], ranked[len(words) :]
    if not kept:
        return [], None
    spans = sorted(_span(sound, seconds, len(frames)) for sound in kept)
    spans = _divided(_with_fricatives(spans, frames), len(words), frames.var(axis=1))
    if len(spans) < len(words):
        return [], None
    doubt = None
    rivals = (sound for sound in dropped if sound.end - sound.start > _LONGEST_CLICK)
    if len(kept) < len(words) or any(_weight(x) > _SLIGHT * _weight(kept[-1]) for x in rivals):
        doubt = f"the words number {len(words):,}, and the stretches of sound {len(sounds):,}"
    return [
        Segment(first * seconds, last * seconds, word)
        for (first, last), word in zip(spans, words, strict=True)
    ], doubt


def _sounds(frames: np.ndarray, rate: float) -> list[Sound]:
    """The detector needs some background first, so the take's quietest frames go before it."""
    live = frames[is_live := frames.any(axis=1)]
    if not len(live):
        return []
    quietest = live[np.argsort(live.var(axis=1))[: len(live) // 10 + 1]]
    added, awake = round(_LEAD / _FRAME), is_live.argmax()  # they replace any first zeros too
    lead = np.resize(quietest, (added + awake, frames.shape[1]))
    found = find_speech(Audio(np.vstack([lead, frames[awake:]]).ravel(), rate), _SHORTEST_PAUSE)
    shift = added * frames.shape[1] / rate
    return [
        Sound(max(0, start - shift), end - shift, level)
        for start, end, level in found
        if end - shift >= _SHORTEST_WORD
    ]


def _span(sound: Sound, seconds: float, count: int) -> Span:
    """The detector's window reaches one frame beyond each edge of a sound within the take."""
    first, last = round(sound.start / seconds), round(sound.end / seconds)
    return first + (first > 0), min(last - (last < count), count)


def _weight(sound: Sound) -> float:
    """Its length, which counts half for each 10 dB that the sound is fainter."""
    return (sound.end - sound.start) * 2 ** (sound.level / 10)


def _joined(sounds: Sequence[Sound], count: int) -> list[Sound]:
    """Close the shortest gaps, which a stop within a word may have made, until `count` are left."""
    gaps = sorted((b.start - a.end, at) for at, (a, b) in enumerate(pairwise(sounds), 1))
    closed = {at for gap, at in gaps[: max(0, len(sounds) - count)] if gap < PAUSE_SECONDS}
    joined: list[Sound] = []
    for at, sound in enumerate(sounds):
        first = joined.pop() if at in closed else sound
        joined.append(Sound(first.start, sound.end, max(first.level, sound.level)))
    return joined


def _with_fricatives(spans: Sequence[Span], frames: np.ndarray) -> list[Span]:
    """Widen each span as far as faint hiss adds up; no single frame of it need stand out."""
    # Differences bring out fricatives, which are faint beside a room's hum.
    hiss = 10 * np.log10(np.diff(frames).var(axis=1) + 1e-3)
    live = hiss[frames.any(axis=1)]  # a microphone gives zeros while it starts
    hiss = hiss.clip(max(np.percentile(live, 10), hiss.max() - _WIDEST_RANGE))
    edges = [0, *chain(*spans), len(hiss)]
    pauses = [slice(first, last) for first, last in zip(edges[::2], edges[1::2], strict=True)]
    if not len(quiet := np.concatenate([hiss[pause] for pause in pauses])):
        return list(spans)
    low, usual = np.percentile(quiet, [10, 50])
    excess = [hiss[pause] - usual - max(usual - low, _FAINTEST_HISS) for pause in pauses]
    return [
        (first - _reach(before[::-1]), last + _reach(after))
        for (first, last), (before, after) in zip(spans, pairwise(excess), strict=True)
    ]


def _reach(excess: np.ndarray) -> int:
    """The number of frames whose excess is greatest in sum; half of a pause is the neighbour's."""
    longest = min(len(excess) // 2, round(_LONGEST_FRICATIVE / _FRAME))
    return int(np.cumsum([0, *excess[:longest]]).argmax())


def _divided(spans: Sequence[Span], count: int, power: np.ndarray) -> list[Span]:
    """Cut the longest span in its middle half until there are `count`, or all are too short."""
    heap = sorted((first - last, first, last) for first, last in spans)
    while len(heap) < count and -heap[0][0] >= _SHORTEST_WORD / _FRAME:
        _, first, last = heapq.heappop(heap)
        margin = (last - first) // 4
        cut = first + margin + int(power[first + margin : last - margin].argmin())
        heapq.heappush(heap, (first - cut, first, cut))
        heapq.heappush(heap, (cut - last, cut, last))
    return sorted((first, last) for _, first, last in heap)
