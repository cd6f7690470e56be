"""From alignments and a user's marks to the examples that the boundary model is trained on."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from asrkit.features.pauses import Timeline
from asrkit.formats.utterance import Segment
from asrkit.recognizer.boundaries.estimation import Example
from asrkit.recognizer.boundaries.refining import Segmentation
from asrkit.recognizer.results import timed_words
from asrkit.scoring.boundaries import Tiers, phone_boundaries, translated, word_boundaries
from asrkit.search.hypothesis import Hypothesis

# Beyond these, a mark is taken to belong to another word, and a file to another recording.
FARTHEST_SECONDS, FARTHEST_MEDIAN_SECONDS = 0.3, 0.15


class Marked(NamedTuple):
    """An aligned utterance that has marks, or a piece of one with all of its marks."""

    name: str
    first_row: int  # in its segmentation
    path: Hypothesis
    timeline: Timeline
    marks: Tiers


def with_marks(
    batches: Sequence[tuple[Segmentation, list[Marked]]], step_seconds: float
) -> tuple[list[Example], set[str]]:
    """The examples, and the names of the utterances whose marks fit their alignments."""
    examples = [Example(each, np.full(len(each.edges), np.nan)) for each, _ in batches]
    marked = [(examples[at], each) for at, (_, own) in enumerate(batches) for each in own]
    aligned = [_tiers(each.path, each.timeline) for _, each in marked]
    given, used = translated([_own_marks(each) for _, each in marked], aligned), set()
    for ((segmentation, marks), utterance), *tiers in zip(marked, given, aligned, strict=True):
        errors = _errors_by_frame(utterance.path, *tiers)
        if errors and median(map(abs, errors.values())) <= FARTHEST_MEDIAN_SECONDS:
            used.add(utterance.name)
            frames, seconds = np.array([*errors]), np.array([*errors.values()])
            places = (frames - seconds / step_seconds).clip(0, utterance.path[-1].end)
            near = abs(seconds) <= FARTHEST_SECONDS
            edges = segmentation.edge_at(utterance.first_row + frames[near])
            marks[edges] = utterance.first_row + places[near]
    return examples, used


def _own_marks(utterance: Marked) -> Tiers:
    span = utterance.timeline.span(0, utterance.path[-1].end)

    def within(tier: Sequence[Segment]) -> Sequence[Segment]:
        first, last = (bisect_left(tier, t, key=lambda s: (s.start + s.end) / 2) for t in span)
        return tier[first:last]

    return Tiers(*map(within, utterance.marks))


def _tiers(path: Hypothesis, timeline: Timeline) -> Tiers:
    words = timed_words(path, timeline)
    return Tiers(
        [Segment(word.start, word.end, word.text) for word in words],
        [Segment(each.start, each.end, each.text) for word in words for each in word.phones],
    )


def _errors_by_frame(path: Hypothesis, marked: Tiers, aligned: Tiers) -> dict[int, float]:
    """Where the tiers disagree, the mark of a word wins over that of a phone."""
    words = path.spoken
    units = [unit for word in words for unit in word.parts]
    levels = (units, phone_boundaries(marked, aligned)), (words, word_boundaries(marked, aligned))
    return {
        spans[item].end if is_end else spans[item].start: error
        for spans, boundaries in levels
        for item, is_end, error in boundaries
    }
