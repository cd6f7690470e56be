"""The takes that a model learns from, as one of its acoustic models sees them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.garbage import with_garbage
from asrkit.acoustic.model import AcousticModel
from asrkit.corpus.roles import GARBAGE, NON_SPEECH_UNITS
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import Lexicon, Pronunciation
from asrkit.formats.model_set import ModelSet
from asrkit.graph.networks import word_choice
from asrkit.graph.states import StateGraph
from asrkit.recognizer.decoder import Decoder, DecodingNetwork
from asrkit.recognizer.vocabulary import speakable
from asrkit.search.hypothesis import Hypothesis
from asrkit.search.posteriors import Posteriors, compute_posteriors
from asrkit.training.head import UNALIGNED, best_pdfs

_BEAMS = (400.0, 1500.0, math.inf)


class Takes(NamedTuple):
    frames: Frames  # after the front end
    transcripts: Sequence[Sequence[str]]
    lexicon: Lexicon
    is_recorded: np.ndarray  # of each; the others are altered copies

    def only(self, chosen: np.ndarray) -> "Takes":
        rows = np.flatnonzero(chosen).tolist()
        said = [self.transcripts[row] for row in rows]
        return Takes(self.frames.take(rows), said, self.lexicon, self.is_recorded[rows])

    def with_any(self, words: set[str]) -> np.ndarray:
        """Whether each holds one of the words."""
        return np.array([not words.isdisjoint(said) for said in self.transcripts])


class Alignment:
    """The takes under an acoustic model. Garbage stands for the words that it cannot say."""

    def __init__(self, acoustic_model: AcousticModel, takes: Takes) -> None:
        self._models, self._takes = acoustic_model.models, takes
        lexicon = {word: [Pronunciation((GARBAGE,))] for word in takes.lexicon}
        lexicon |= speakable(acoustic_model, takes.lexicon)
        network = DecodingNetwork(word_choice([*lexicon], repeated=False), lexicon)
        self._decoder = Decoder(with_garbage(acoustic_model), network, _BEAMS[0])

    def words(self) -> list[Hypothesis]:
        return self._decoder.align(self._takes.frames, self._takes.transcripts)

    def posteriors(self) -> tuple[StateGraph, Posteriors]:
        decoder, takes = self._decoder, self._takes
        graph = decoder.expand(decoder.expand_words(takes.transcripts, None).without_olabels())
        return graph, compute_posteriors(graph, decoder.gaussians, takes.frames, _BEAMS)

    def pdfs(self) -> np.ndarray:
        """The pdf of each frame, or UNALIGNED."""
        pdfs = best_pdfs(*self.posteriors(), len(self._takes.frames.values))
        return np.where(pdfs < self._models.state_count, pdfs, UNALIGNED)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each component's count and sum."""
        counts, sums, _ = self._decoder.accumulator.moments(*self.posteriors(), self._takes.frames)
        components = len(self._models.component_weight)
        return counts[:components], sums[:components]


def speech_states(models: ModelSet) -> np.ndarray:
    """Whether each state belongs to speech."""
    is_speech = np.ones(models.state_count, bool)
    for unit in NON_SPEECH_UNITS & models.names.keys():
        is_speech[list(models.hmm(unit).states)] = False
    return is_speech
