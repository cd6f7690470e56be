"""Transcripts that do not match their audio.

The path that a transcript forces is compared with the best path through a free loop of words.
Between two times at which both paths end a word, each explains the same frames; where the free
path does so far better, or a word lasts far longer than its phones could, the transcript is in
doubt. Scores are compared, never judged alone, so one utterance needs no others beside it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.model import AcousticModel
from asrkit.corpus.roles import GARBAGE
from asrkit.features.frames import Frames
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.kernels.scorer import Scorer
from asrkit.recognizer.audit.free_loop import free_loop_network
from asrkit.recognizer.audit.screening import Screen
from asrkit.recognizer.decoder import Decoder, Weights
from asrkit.search.hypothesis import Hypothesis

FREE_LOOP_BEAM = 120.0
WORD_COST = 40.0  # on both paths, so that noises do not become words
LONGEST_UNIT_SECONDS = 2.0
MOST_PLACES, PLACES_SECONDS = 5, 30.0  # a doubt names so many places for so much audio
_MOST_WORDS = 8


class Stretch(NamedTuple):
    """Frames that both paths enter and leave at the end of a word."""

    start: int
    end: int
    written: list[str]
    heard: list[str]
    lead: float  # of the free path


class Margin(NamedTuple):
    """The log-likelihood by which the free path may lead in a stretch."""

    fixed: float
    per_frame: float
    # The more words there are, the worse the most slurred of the right ones fits.
    least_per_doubling: float = 0.0

    def is_exceeded(self, stretch: Stretch, words: int) -> bool:
        """`words` counts those of the whole transcript."""
        least = self.least_per_doubling * math.log2(max(words, 1))
        own = self.fixed + self.per_frame * (stretch.end - stretch.start)
        return stretch.lead > max(own, least)


MARGIN = Margin(60.0, 1.0, 30.0)


class TranscriptChecker:
    """`lexicon` has the words for the free loop, the commonest first. Threads may share it."""

    def __init__(
        self, acoustic_model: AcousticModel, lexicon: Lexicon, beam: float = FREE_LOOP_BEAM
    ) -> None:
        # A take that was trimmed to its words is not wrong for lacking silence.
        expansion = replace(acoustic_model.expansion, optional_boundary=True)
        self.decoder = Decoder(
            replace(acoustic_model, expansion=expansion), free_loop_network(lexicon), beam
        )
        self._models = acoustic_model.models
        self._longest = acoustic_model.front_end.settings.frames_in(LONGEST_UNIT_SECONDS)

    def doubts(
        self,
        frames: Frames,
        aligned: Sequence[Hypothesis],
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
    ) -> list[str | None]:
        """Why each transcript looks wrong, or None. `aligned` are this model's paths for them."""
        doubts: list[str | None] = [None] * len(aligned)
        if rows := np.flatnonzero(self._screen.stands_out(frames, aligned)).tolist():
            pairs = self.paths(frames.take(rows), [transcripts[row] for row in rows], lexicon)
            for row, pair in zip(rows, pairs, strict=True):
                doubts[row] = self.doubt(*pair, MARGIN, timelines[row])
        return doubts

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self._models, self._longest)

    def paths(
        self,
        frames: Frames,
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon,
        scorer: Scorer | None = None,
    ) -> list[tuple[Hypothesis, Hypothesis]]:
        """Return each utterance's forced path and free path. `scorer` replaces the Gaussians."""
        forced = self.decoder.align(frames, transcripts, lexicon, True, scorer)
        free = self.decoder.recognise(frames, Weights(-WORD_COST), scorer=scorer)
        return list(zip(forced, free, strict=True))

    def doubt(
        self, forced: Hypothesis, free: Hypothesis, margin: Margin, timeline: Timeline
    ) -> str | None:
        """Says why the transcript behind the forced path looks wrong, if it does."""
        if not forced:
            return "its words do not fit its audio"
        words = len(forced.printed)
        places = [
            (each.start, each.end, f"{_quoted(each.written)} sounds like {_quoted(each.heard)}")
            for each in disputed(forced, free)
            if margin.is_exceeded(each, words)
        ]
        places += [
            (word.start, word.end, f"{_quoted([word.output])} lasts too long")
            for word in forced
            if word.output and any(u.end - u.start > self._longest for u in word.parts)
        ]
        timed = [(timeline.span(a, b), what) for a, b, what in sorted(places)]
        told = [f"from {start:.2f} to {end:.2f} s, {what}" for (start, end), what in timed]
        seconds = timed[-1][0][0] - timed[0][0][0] if timed else 0
        if len(told) > (most := MOST_PLACES * (1 + int(seconds / PLACES_SECONDS))):
            told[most:] = [f"and {len(told) - most:,} more places"]
        return "; ".join(told) or None


def disputed(forced: Hypothesis, free: Hypothesis) -> Iterator[Stretch]:
    """Yields the stretches in which the paths have different words."""
    joins = sorted({0} | ({word.end for word in forced} & {word.end for word in free}))
    parts = zip(pairwise(joins), _cut(forced, joins), _cut(free, joins), strict=True)
    for (start, end), own, looped in parts:
        if any(word.name == GARBAGE for word in own):
            continue  # it claims nothing about the sound
        if (written := own.printed) != (heard := looped.printed):
            lead = looped.score - own.score
            yield Stretch(start, end, written, heard, lead + WORD_COST * len(written))


def _cut(path: Hypothesis, joins: list[int]) -> Iterator[Hypothesis]:
    bounds = np.searchsorted([word.end for word in path], joins, side="right").tolist()
    return (Hypothesis(path[first:last]) for first, last in pairwise(bounds))


def _quoted(words: list[str]) -> str:
    shown = words if len(words) <= _MOST_WORDS else [*words[:_MOST_WORDS], "..."]
    return f'"{" ".join(shown)}"' if words else "silence"
