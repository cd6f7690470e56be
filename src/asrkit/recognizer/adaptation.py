"""Adapting to speakers whose words are known, or have been guessed by a first pass."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from asrkit.acoustic.gmm.packing import pack_gaussians
from asrkit.features.frames import Batch, Frames
from asrkit.features.front_end import transformed
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.graph.states import StateGraph
from asrkit.kernels.gaussians import Gaussians
from asrkit.recognizer.decoder import Decoder
from asrkit.search.posteriors import compute_posteriors
from asrkit.training.adaptation import speaker_transforms, with_speakers_means

LEAST_FRAMES = 1000  # with fewer, the speaker-independent model is as good
LEAST_FRAMES_FOR_MEANS = 2500  # with fewer, many words have no other example to learn from
_BEAMS = (300.0, 1500.0, math.inf)


def adaptable(batch: Batch) -> np.ndarray:
    """The groups whose speaker is known, and says enough."""
    known = np.array([bool(speaker) for speaker in batch.speakers], bool)
    return np.flatnonzero(known & (np.diff(batch.frame_bounds) >= LEAST_FRAMES))


class Adaptation:
    """`frames` are the batch's features, fitted ever better to the decoder's acoustic model."""

    def __init__(self, decoder: Decoder, batch: Batch) -> None:
        self.decoder, self._bounds = decoder, batch.frame_bounds
        self._untransformed = self.frames = decoder.acoustic_model.front_end.apply(batch)

    def fit(self, transcripts: Sequence[Sequence[str]], lexicon: Lexicon | None = None) -> Frames:
        decoder, untransformed = self.decoder, self._untransformed
        graph = self._graph(transcripts, lexicon)
        # The first alignment is of features that are not yet adapted, so it is done again.
        for _ in range(2 if self.frames is untransformed else 1):
            posteriors = compute_posteriors(graph, decoder.gaussians, self.frames, _BEAMS)
            transforms = speaker_transforms(
                decoder.accumulator, graph, posteriors, self.frames, untransformed, self._bounds
            )
            self.frames = transformed(untransformed, self._bounds, transforms)
        return self.frames

    def fitted_to_others(
        self, transcripts: Sequence[Sequence[str]], folds: Sequence[Sequence[int]]
    ) -> Iterator[Gaussians]:
        """For each fold of one speaker's utterances, means that were moved towards the others.

        A word that was misheard thus has no say in how it is heard again.
        """
        decoder, graph = self.decoder, self._graph(transcripts)
        posteriors = compute_posteriors(graph, decoder.gaussians, self.frames, _BEAMS)
        utterance = np.searchsorted(self.frames.starts, posteriors.row, side="right") - 1
        parts = [
            decoder.accumulator.moments(
                graph, posteriors.only(np.isin(utterance, rows)), self.frames
            )
            for rows in folds
        ]
        counts, sums = sum(part[0] for part in parts), sum(part[1] for part in parts)
        for own_counts, own_sums, _ in parts:
            models = decoder.acoustic_model.models
            yield pack_gaussians(with_speakers_means(models, counts - own_counts, sums - own_sums))

    def _graph(
        self, transcripts: Sequence[Sequence[str]], lexicon: Lexicon | None = None
    ) -> StateGraph:
        # Silence takes the place of a word that a secondary system lacks, and counts little.
        known = lexicon or self.decoder.decoding_network.lexicon
        said = [[word for word in words if word in known] for words in transcripts]
        return self.decoder.expand(self.decoder.expand_words(said, lexicon).without_olabels())
