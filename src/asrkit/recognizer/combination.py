"""System combination: where two systems' hypotheses differ, both score both readings.

A word that lasts as long as two is weighed against those two in the same way.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import compress
from statistics import fmean
from typing import NamedTuple

import numpy as np

from asrkit.features.frames import Frames
from asrkit.graph.sentences import Option
from asrkit.kernels.scorer import Scorer
from asrkit.recognizer.decoder import Decoder, Weights
from asrkit.recognizer.repeats import repeat_odds
from asrkit.search.hypothesis import Hypothesis, Span
from asrkit.search.lattice import Lattice

# A small lead of the secondary system has this weight. Beyond the scale it counts less and less:
# whole words that were seldom heard score wildly.
SECONDARY_WEIGHT, SECONDARY_SCALE = 1.5, 20.0
_UNFIT = -1e9  # the score of words that have too few frames


class Decoding(NamedTuple):
    """One system's part in a combination: its decoder, its weights and its features."""

    decoder: Decoder
    weights: Weights
    frames: Frames
    scorer: Scorer | None = None  # in place of the decoder's


class _Place(NamedTuple):
    """Words that both heard, or each one's reading between two such words."""

    readings: tuple[list[str], ...]
    before: Span | None = None
    after: Span | None = None
    odds: float = 0.0  # for the second reading, before any system has scored it

    def with_neighbours(self, reading: list[str]) -> list[str]:
        return [*_names([self.before]), *reading, *_names([self.after])]

    @property
    def frames(self) -> slice:
        return slice(self.before and self.before.start, self.after and self.after.end)


def decode_combined(
    decodings: Sequence[Decoding],
    confidences: bool,
    sentences: int = 0,
    within: Sequence[Lattice | None] = (),
) -> list[Hypothesis]:
    """Decode with one system, or combine two. Times and lattices are the first one's.

    `sentences` and `within` are as in `Decoder.recognise`.
    """
    heard: list[list[Hypothesis]] = []
    for decoder, weights, frames, scorer in decodings:
        wanted = 0 if heard else sentences
        heard.append(decoder.recognise(frames, weights, confidences, scorer, wanted, within))
        within = [path.lattice for path in heard[0]]
    paths = [next(filter(None, own), own[0]) for own in zip(*heard, strict=True)]
    disputed = {
        row: list(_places(one.spoken, other.spoken))
        for row, (one, other) in enumerate(zip(heard[0], heard[-1], strict=True))
        if one and other and one.transcript != other.transcript
    }
    _revise(paths, decodings, disputed)
    doubled = {
        row: places
        for row, path in enumerate(paths)
        if (places := _possible_repeats(path.spoken, decodings[-1].decoder.usual_frames))
    }
    _revise(paths, decodings[:1], doubled)
    for path, first in zip(paths, heard[0], strict=True):
        path.lattice = first.lattice
    if confidences:
        for path, *own in zip(paths, *heard, strict=True):
            if len(own) > 1 or path is not own[0]:
                _average_confidences(
                    path.spoken, own, decodings[-1].decoder.decoding_network.lexicon
                )
    return paths


def _revise(
    paths: list[Hypothesis], decodings: Sequence[Decoding], disputed: dict[int, list[_Place]]
) -> None:
    settled = _settle(decodings, disputed) if disputed else {}
    if changed := {row: words for row, words in settled.items() if words != paths[row].transcript}:
        decoder, _, frames, scorer = decodings[0]
        aligned = decoder.align(frames.take([*changed]), [*changed.values()], scorer=scorer)
        for row, path in zip(changed, aligned, strict=True):
            paths[row] = path or paths[row]


def _possible_repeats(words: list[Span], usual: dict[str, float]) -> list[_Place]:
    """A place for each word, if any of them is long enough to be two."""
    known, odds = [word.name in usual for word in words], np.zeros(len(words))
    if timed := [*compress(words, known)]:
        durations = [max(1, word.end - word.start) for word in timed]
        odds[known] = repeat_odds(durations, [usual[word.name] for word in timed])
    if not (odds > 0).any():
        return []
    around = zip(words, [None, *words], [*words[1:], None], odds.tolist(), strict=False)
    return [
        _Place(([word.name], [word.name] * 2)[: 1 + (own > 0)], before, after, own)
        for word, before, after, own in around
    ]


def _names(words: Sequence[Span | None]) -> list[str]:
    return [word.name for word in words if word]


def _places(one: list[Span], other: list[Span]) -> Iterator[_Place]:
    i = j = from_i = from_j = 0
    before = None
    while i < len(one) and j < len(other):
        if one[i].name == other[j].name and _mostly_overlap(one[i], other[j]):
            yield from _gap(one[from_i:i], other[from_j:j], before, one[i])
            yield _Place(([one[i].name],))
            before = one[i]
            i, j = from_i, from_j = i + 1, j + 1
        elif one[i].end <= other[j].end:
            i += 1
        else:
            j += 1
    yield from _gap(one[from_i:], other[from_j:], before, None)


def _mostly_overlap(one: Span, other: Span) -> bool:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return 2 * shared > max(one.end - one.start, other.end - other.start)


def _gap(
    one: list[Span], other: list[Span], before: Span | None, after: Span | None
) -> Iterator[_Place]:
    if _names(one) != _names(other):
        yield _Place((_names(one), _names(other)), before, after)
    elif one:
        yield _Place((_names(one),))


def _settle(
    decodings: Sequence[Decoding], disputed: dict[int, list[_Place]]
) -> dict[int, list[str]]:
    """For each utterance, the best choice of readings that the network allows."""
    open_places = [
        (row, place)
        for row, places in disputed.items()
        for place in places
        if len(place.readings) > 1
    ]
    main, *secondaries = (_leads(decoding, open_places) for decoding in decodings)
    tempered = sum(
        SECONDARY_SCALE * np.arcsinh(secondary / SECONDARY_SCALE) for secondary in secondaries
    )
    leads = iter((main + SECONDARY_WEIGHT * tempered + [p.odds for _, p in open_places]).tolist())
    lm_weight = fmean(decoding.weights.lm_weight for decoding in decodings)
    settled = {}
    for row, places in disputed.items():
        options: list[list[Option]] = [
            [(words, next(leads) if second else 0.0) for second, words in enumerate(place.readings)]
            for place in places
        ]
        if choices := decodings[0].decoder.chooser.choose(options, lm_weight):
            chosen = (place.readings[choice] for place, choice in zip(places, choices, strict=True))
            settled[row] = [word for words in chosen for word in words]
    return settled


def _leads(decoding: Decoding, places: list[tuple[int, _Place]]) -> np.ndarray:
    """How far the second reading of each place beats the first; 0 if it has a word unknown here."""
    decoder, weights, frames, scorer = decoding
    utterances, leads = frames.split(), np.zeros(len(places))
    known = [
        all(word in decoder.decoding_network.lexicon for word in place.readings[0])
        for _, place in places
    ]
    trials = [
        (utterances[row][place.frames], place.with_neighbours(reading))
        for row, place in compress(places, known)
        for reading in place.readings
    ]
    if trials:
        windows, transcripts = zip(*trials, strict=True)
        paths = decoder.align(Frames.join(windows), transcripts, scorer=scorer)
        scores = [
            path.score + weights.insertion_penalty * len(words) if path else _UNFIT
            for path, words in zip(paths, transcripts, strict=True)
        ]
        leads[known] = np.subtract(scores[1::2], scores[::2])
    return leads


def _average_confidences(
    words: list[Span], heard: list[Hypothesis], secondary_words: Container[str]
) -> None:
    """A system that heard something else at a word's middle gives it nothing."""
    totals, middles = np.zeros(len(words)), [(word.start + word.end) // 2 for word in words]
    for path in filter(None, heard):
        at = np.searchsorted([word.start for word in path], middles, side="right") - 1
        pairs = zip(words, (path[index] for index in at), strict=True)
        totals += [(own.confidence or 0.0) * (own.output == word.output) for word, own in pairs]
    for word, total in zip(words, totals.tolist(), strict=True):
        word.confidence = total / len(heard) if word.name in secondary_words else total
