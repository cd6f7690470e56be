"""Checking transcripts with a model that may have been trained on them.

Such a model has partly learnt the wrong ones. So all are screened with one Gaussian a state, which
is quick and too small to learn an utterance by heart. The whole model then judges those that
stand out, once their own frames have been taken out of it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.acoustic.model import AcousticModel
from asrkit.features.frames import Batch, Frames
from asrkit.features.pauses import Timeline
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.kernels.gaussians import Gaussians
from asrkit.recognizer.audit.suspects import Margin, TranscriptChecker
from asrkit.recognizer.forced import ALIGNMENT_BEAMS
from asrkit.search.hypothesis import Hypothesis
from asrkit.search.posteriors import compute_posteriors
from asrkit.training.unlearning import leaving_out, merged_mixtures

SCREENING_BEAM = 30.0  # wrong words lose by far more than a narrow search misses
MARGIN = Margin(110.0, 0.75, 45.0)
# Where none of the written words is heard. A take of one word cannot show a wide lead.
UNCONFIRMED_MARGIN = Margin(100.0, 0.0)
MOST_FOLDS = 8
MOST_LEFT_OUT = 0.25  # of the training frames, or a few long recordings would leave no model
Sentences = Sequence[Sequence[str]]


class Auditor:
    """Finds wrong transcripts among those of training, or others. Threads may share it.

    `counts` has the frames that each component was trained on, in which every training
    utterance stood `copies` times.
    """

    def __init__(
        self, acoustic_model: AcousticModel, loop_words: Lexicon, counts: np.ndarray, copies: int
    ) -> None:
        self._acoustic_model, self._counts, self._copies = acoustic_model, counts, copies
        small = replace(acoustic_model, models=merged_mixtures(acoustic_model.models))
        self._screen = TranscriptChecker(small, loop_words, SCREENING_BEAM)
        self._judge = TranscriptChecker(acoustic_model, loop_words)

    def doubts(
        self,
        batch: Batch,
        transcripts: Sentences,
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
        trained_on: bool,
    ) -> dict[int, str]:
        """Says why each of the transcripts that look wrong does, by its place in the batch."""
        frames = self._acoustic_model.front_end.apply(batch)
        candidates = self._screened(frames, transcripts, lexicon, timelines)
        doubts = {}
        for rows in _folds(candidates, transcripts):
            own, said = frames.take(rows), [transcripts[row] for row in rows]
            gaussians = self._without(own, said, lexicon) if trained_on else None
            pairs = self._judge.paths(own, said, lexicon, gaussians)
            for row, pair in zip(rows, pairs, strict=True):
                margin = UNCONFIRMED_MARGIN if _is_unconfirmed(*pair) else MARGIN
                if why := self._judge.doubt(*pair, margin, timelines[row]):
                    doubts[row] = why
        return doubts

    def _screened(
        self,
        frames: Frames,
        transcripts: Sentences,
        lexicon: Lexicon,
        timelines: Sequence[Timeline],
    ) -> list[int]:
        """Returns the rows that stand out; or all, where no model is smaller than the whole."""
        if len(self._counts) == self._acoustic_model.models.state_count:
            return list(range(len(transcripts)))
        return [
            row
            for row, pair in enumerate(self._screen.paths(frames, transcripts, lexicon))
            if _is_unconfirmed(*pair) or self._screen.doubt(*pair, MARGIN, timelines[row])
        ]

    def _without(self, frames: Frames, transcripts: Sentences, lexicon: Lexicon) -> Gaussians:
        decoder = self._judge.decoder
        graph = decoder.expand(decoder.expand_words(transcripts, lexicon).without_olabels())
        beams = *ALIGNMENT_BEAMS, math.inf
        posteriors = compute_posteriors(graph, decoder.gaussians, frames, beams)
        times = min(self._copies, MOST_LEFT_OUT * self._counts.sum() / max(len(frames.values), 1))
        own = (times * x for x in decoder.accumulator.moments(graph, posteriors, frames))
        return pack_gaussians(leaving_out(self._acoustic_model.models, self._counts, *own))


def _is_unconfirmed(forced: Hypothesis, free: Hypothesis) -> bool:
    return set(forced.printed).isdisjoint(free.printed)


def _folds(rows: list[int], transcripts: Sentences) -> list[list[int]]:
    """Parts takes of the same words, so that unusual but right ones can speak for each other."""
    seen: Counter[tuple[str, ...]] = Counter()
    folds = defaultdict(list)
    for row in rows:
        seen[words := tuple(transcripts[row])] += 1
        folds[seen[words] % MOST_FOLDS].append(row)
    return list(folds.values())
