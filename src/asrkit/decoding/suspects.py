"""Transcripts that do not match their audio.

The path that a transcript forces is compared with the best path through a free loop of words.
Between two times at which both paths end a word, each explains the same frames; where the free
path does so far better, or a word lasts far longer than its phones could, the transcript is in
doubt. Scores are compared, never judged alone, so one utterance needs no others beside it.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from asrkit.decoding.decoder import Decoder, Path, Task, Weights, words_of
from asrkit.decoding.paths import Span
from asrkit.decoding.system import System
from asrkit.decoding.tasks import spoken_words
from asrkit.features.frames import Batch
from asrkit.features.pauses import Timeline
from asrkit.formats.dictionary import Lexicon
from asrkit.graphs.networks import word_choice

RIVAL_WORDS = 300  # enough to imitate any speech
RIVAL_BEAM = 120.0
WORD_COST = 40.0  # on both paths, so that noises do not become words
# The free path may lead by this much log-likelihood, and by a little more for each frame.
MARGIN, MARGIN_PER_FRAME = 60.0, 1.0
LONGEST_UNIT_SECONDS = 2.0
MOST_PLACES = 5
_MOST_WORDS = 8


class Stretch(NamedTuple):
    """Frames that both paths enter and leave at the end of a word."""

    start: int
    end: int
    written: list[str]
    heard: list[str]
    lead: float  # of the free path


class TranscriptChecker:
    """`lexicon` has the words of the free loop, the commonest first. Threads may share it."""

    def __init__(self, system: System, lexicon: Lexicon) -> None:
        rivals = dict(islice(spoken_words(lexicon).items(), RIVAL_WORDS))
        loop = word_choice(list(rivals), repeated=True)
        self._decoder = Decoder(system, Task(loop, rivals), RIVAL_BEAM)
        self._front_end = system.front_end

    def doubts(
        self,
        batch: Batch,
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
    ) -> list[str | None]:
        """Why each transcript looks wrong, or None."""
        frames = self._front_end.apply(batch)
        forced = self._decoder.align(frames, transcripts, lexicon, with_units=True)
        free = self._decoder.recognise(frames, Weights(-WORD_COST))
        return [self._doubt(*each) for each in zip(forced, free, timelines, strict=True)]

    def _doubt(self, forced: Path, free: Path, timeline: Timeline) -> str | None:
        if forced is None:
            return "its words do not fit its audio"
        longest = self._front_end.settings.frames_in(LONGEST_UNIT_SECONDS)
        places = [
            (each.start, each.end, f"{_quoted(each.written)} sounds like {_quoted(each.heard)}")
            for each in stretches(forced, free or [])
            if each.written != each.heard
            and each.lead > MARGIN + MARGIN_PER_FRAME * (each.end - each.start)
        ]
        places += [
            (word.start, word.end, f"{_quoted([word.output])} lasts too long")
            for word in forced
            if word.output and any(u.end - u.start > longest for u in word.parts)
        ]
        told = [
            "from {:.2f} to {:.2f} s, {}".format(*timeline.span(start, end), what)
            for start, end, what in sorted(places)[:MOST_PLACES]
        ]
        if len(places) > MOST_PLACES:
            told.append(f"and {len(places) - MOST_PLACES:,} more places")
        return "; ".join(told) or None


def stretches(forced: list[Span], free: list[Span]) -> Iterator[Stretch]:
    joins = sorted({0} | ({word.end for word in forced} & {word.end for word in free}))
    parts = zip(pairwise(joins), _cut(forced, joins), _cut(free, joins), strict=True)
    for (start, end), own, rival in parts:
        written = words_of(own)
        lead = sum(word.score for word in rival) - sum(word.score for word in own)
        yield Stretch(start, end, written, words_of(rival), lead + WORD_COST * len(written))


def _cut(path: list[Span], joins: list[int]) -> Iterator[list[Span]]:
    bounds = np.searchsorted([word.end for word in path], joins, side="right").tolist()
    return (path[first:last] for first, last in pairwise(bounds))


def _quoted(words: list[str]) -> str:
    shown = words if len(words) <= _MOST_WORDS else [*words[:_MOST_WORDS], "..."]
    return f'"{" ".join(shown)}"' if words else "silence"
