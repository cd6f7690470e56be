"""Recognition and alignment with a finished model, which adapts to speakers where it can."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from asrkit.acoustic.encoder.network import Encoder
from asrkit.acoustic.garbage import with_garbage
from asrkit.acoustic.model import AcousticModel
from asrkit.corpus.roles import GARBAGE, Role, role_of
from asrkit.features.frames import Batch
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.networks import with_words
from asrkit.recognizer.adaptation import LEAST_FRAMES_FOR_MEANS, Adaptation, adaptable
from asrkit.recognizer.boundaries.model import BoundaryModel
from asrkit.recognizer.calibration import Calibration
from asrkit.recognizer.combination import Decoding, decode_combined
from asrkit.recognizer.decoder import Decoder, DecodingNetwork, Weights
from asrkit.recognizer.vocabulary import speakable
from asrkit.search.hypothesis import Hypothesis
from asrkit.search.lattice import Lattice

MOST_ROUNDS = 4  # of adapting and decoding again: first the features, then the means
ADAPTED_WIDENING = 1.35  # of a large search, whose first pass only serves to adapt
FOLDS = 4  # of a speaker's utterances, each heard with means from the others
Sentences = list[list[str]]


class Member(NamedTuple):
    """One design, for any speaker and perhaps for speakers who were adapted to."""

    independent: AcousticModel
    weights: Weights
    adapted: AcousticModel | None = None


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Takes features as `speech_features` gives them. Threads may share it.

    The first member aligns. A second one is combined with it in recognition.
    """

    members: tuple[Member, ...]
    decoding_network: DecodingNetwork
    beam: float
    encoder: Encoder | None = None  # whose frames the members take
    aligner: AcousticModel | None = None  # beside an encoder: Gaussians, which tell finer times
    boundaries: BoundaryModel | None = None  # refines the times of alignments
    calibration: Calibration | None = None  # of confidences, if there was dev data

    @cached_property
    def for_alignment(self) -> "Recognizer":
        """The recognizer that aligns and checks transcripts, and that needs no encoded frames."""
        if self.aligner is None:
            return self
        members = (Member(self.aligner, self.weights),)
        return replace(self, members=members, encoder=None, aligner=None)

    @property
    def acoustic_model(self) -> AcousticModel:
        return self.members[0].independent

    @property
    def weights(self) -> Weights:
        return self.members[0].weights

    @property
    def decoder(self) -> Decoder:
        return self.decoders[0]

    def compile(self) -> None:
        """Put the lexical trees of a large network into it, so that they are saved with it."""
        if self.decoding_network.is_large:
            for decoder in (*self.decoders, *self.adapted_decoders):
                decoder.network_models()

    def recognise(
        self, batch: Batch, confidences: bool = False, sentences: int = 0
    ) -> list[Hypothesis]:
        """With `sentences`, each hypothesis has a lattice, with so many in it if that can be."""
        decode = partial(decode_combined, confidences=confidences, sentences=sentences)
        decodings = [
            Decoding(decoder, member.weights, decoder.acoustic_model.front_end.apply(batch))
            for decoder, member in zip(self.decoders, self.members, strict=True)
        ]
        if self._names_garbage:
            # Combination and adaptation align the printed words, which would then cover the talk.
            return decode(decodings[:1])
        paths = decode(decodings)
        for group in adaptable(batch) if self.adapted_decoders else ():
            part, rows = batch.groups(np.array([group]))
            overlay(paths, rows, self._decode_adapted(part, [paths[r] for r in rows], decode))
        return paths

    def _decode_adapted(
        self, batch: Batch, paths: list[Hypothesis], decode: Callable[..., list[Hypothesis]]
    ) -> list[Hypothesis]:
        """Adapt to the one speaker of `batch`, and decode again."""
        adaptations = [Adaptation(decoder, batch) for decoder in self.adapted_decoders]
        adapting = [(each, m.weights) for each, m in zip(adaptations, self.members, strict=True)]

        def with_fitted_features(heard: list[Hypothesis]) -> list[Hypothesis]:
            decodings = [
                Decoding(each.decoder, weights, each.fit(_transcripts(heard)))
                for each, weights in adapting
            ]
            # The lattices of the unadapted pass lack too much to confine this one.
            return decode(decodings, within=() if heard is paths else _lattices(heard))

        def with_fitted_means(heard: list[Hypothesis]) -> list[Hypothesis]:
            found, folds = list(heard), _dealt_out(said := _transcripts(heard))
            fitted = [each.fitted_to_others(said, folds) for each in adaptations]
            for rows in folds:
                decodings = [
                    Decoding(each.decoder, weights, each.frames.take(rows), next(gaussians))
                    for (each, weights), gaussians in zip(adapting, fitted, strict=True)
                ]
                overlay(found, rows, decode(decodings, within=_lattices(heard[r] for r in rows)))
            return found

        # Among many sentences some word always changes, and the later rounds gain nothing.
        rounds = (2, 1) if self.decoding_network.is_large else (MOST_ROUNDS, MOST_ROUNDS)
        adapted = _until_settled(with_fitted_features, paths, rounds[0])
        says_enough = len(paths) > 1 and len(batch.frames.values) >= LEAST_FRAMES_FOR_MEANS
        return _until_settled(with_fitted_means, adapted, rounds[1]) if says_enough else adapted

    @cached_property
    def decoders(self) -> list[Decoder]:
        return [self._decoder(member.independent, self.beam) for member in self.members]

    @cached_property
    def adapted_decoders(self) -> list[Decoder]:
        beam = self.beam * (ADAPTED_WIDENING if self.decoding_network.is_large else 1)
        return [self._decoder(member.adapted, beam) for member in self.members if member.adapted]

    @cached_property
    def _names_garbage(self) -> bool:
        """Whether a grammar leaves room for other talk."""
        lexicon = {} if self.decoding_network.is_large else self.decoding_network.lexicon
        return any(role_of(entries[0]) is Role.GARBAGE for entries in lexicon.values())

    def _decoder(self, acoustic_model: AcousticModel, beam: float) -> Decoder:
        """A system of whole words recognises only those that it was trained on."""
        decoding_network = self.decoding_network
        if self._names_garbage and GARBAGE not in acoustic_model.models.names:
            acoustic_model = with_garbage(acoustic_model)
        if acoustic_model.expansion.whole_words:
            lexicon = speakable(acoustic_model, decoding_network.lexicon)
            if isinstance(network := decoding_network.network, WordNetwork):
                network = with_words(network, lexicon)
            decoding_network = DecodingNetwork(network, lexicon, decoding_network.trees)
        return Decoder(acoustic_model, decoding_network, beam)


def _until_settled(
    hear: Callable[[list[Hypothesis]], list[Hypothesis]], paths: list[Hypothesis], rounds: int
) -> list[Hypothesis]:
    for _ in range(rounds):
        heard, paths = _transcripts(paths), hear(paths)
        if _transcripts(paths) == heard:
            break
    return paths


def _dealt_out(heard: Sentences) -> list[list[int]]:
    """By what was heard, since prompts that come in a cycle could put all of a word in one fold."""
    order = sorted(range(len(heard)), key=heard.__getitem__)
    return [order[first::FOLDS] for first in range(min(FOLDS, len(order)))]


def _transcripts(paths: list[Hypothesis]) -> Sentences:
    return [path.transcript for path in paths]


def _lattices(paths: Iterable[Hypothesis]) -> list[Lattice | None]:
    return [path.lattice for path in paths]


def overlay(paths: list[Hypothesis], rows: list[int], better: list[Hypothesis]) -> None:
    for row, path in zip(rows, better, strict=True):
        paths[row] = path or paths[row]
