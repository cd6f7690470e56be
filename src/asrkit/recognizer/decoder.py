"""One acoustic model over one decoding network: recognition, or alignment with transcripts."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np

from asrkit.acoustic.model import AcousticModel
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.model_set import ModelSet
from asrkit.graph.automata import WordAutomaton
from asrkit.graph.lexical_tree import expand_tree
from asrkit.graph.sentences import AutomatonChooser, NetworkChooser, SentenceChooser
from asrkit.graph.states import Scales, StateGraph
from asrkit.graph.units import OutputLabel, UnitGraph
from asrkit.graph.word_expansion import expand_lexicon, network_graph, transcript_graph, tree_graph
from asrkit.kernels.scorer import Scorer
from asrkit.recognizer.decoding_network import DecodingNetwork, tree_key
from asrkit.recognizer.forced import forced_paths, with_last_resort
from asrkit.recognizer.repeats import usual_frames
from asrkit.search.confidence import word_confidences
from asrkit.search.hypothesis import Hypothesis, Weights
from asrkit.search.lattice import Lattice
from asrkit.search.lattice_decoder import LatticeDecoder
from asrkit.search.paths import (
    Level,
    joined_paths,
    read_levels,
    read_paths,
    with_unit_olabels,
)
from asrkit.search.searcher import Searcher
from asrkit.search.tree_viterbi import MOST_SLOTS
from asrkit.search.viterbi import Viterbi
from asrkit.training.statistics import Accumulator

WORD_END_MARGIN = 0.5
_USUAL_BEAM = 130.0  # a wider one keeps more paths alive too


class Decoder:
    """A decoder takes features from the model's front end, or scores. Threads may share it."""

    def __init__(
        self, acoustic_model: AcousticModel, decoding_network: DecodingNetwork, beam: float
    ) -> None:
        self.acoustic_model, self.decoding_network, self.beam = (
            acoustic_model,
            decoding_network,
            beam,
        )
        self.accumulator = Accumulator(acoustic_model.models)
        self.gaussians = self.accumulator.gaussians
        self._searcher: Searcher = self.accumulator  # it gains models for the network's contexts
        self._graphs: dict[Weights, StateGraph] = {}
        self._lock, self._own = threading.RLock(), threading.local()

    @cached_property
    def lexicon(self) -> Lexicon:
        return expand_lexicon(self.acoustic_model.expansion, self.decoding_network.lexicon)

    def recognise(
        self,
        frames: Frames,
        weights: Weights,
        confidences: bool = False,
        scorer: Scorer | None = None,
        sentences: int = 0,
        within: Sequence[Lattice | None] = (),
    ) -> list[Hypothesis]:
        """`scorer` replaces the acoustic model's Gaussians, and `frames` are what it takes.

        Hypotheses have lattices if the network is large, or if so many `sentences` are wanted.
        A large network is searched only `within` the lattices of an earlier pass, if any.
        """
        lattices: list[Lattice | None] = []
        if sentences or self.decoding_network.is_large:
            within = within if self.decoding_network.is_large else ()
            decode, beam = self.lattice_decoder.decode, self.beam_for(weights)
            lattices = [
                decode(features, weights, beam, sentences or 1, scorer, earlier)
                for features, earlier in zip_longest(frames.split(), within)
            ]
        if self.decoding_network.is_large:
            return [each.best(confidences) if each else Hypothesis() for each in lattices]
        paths = self._best_paths(frames, weights, confidences, scorer)
        for path, lattice in zip(paths, lattices, strict=False):
            path.lattice = lattice
        return paths

    def _best_paths(
        self, frames: Frames, weights: Weights, confidences: bool, scorer: Scorer | None
    ) -> list[Hypothesis]:
        search = self.search(weights)
        search.use(scorer or self.gaussians)
        beam = self.beam_for(weights)
        beams = beam, 3 * beam

        def alone(features: np.ndarray, _: int = 0) -> np.ndarray:
            return search.best_path(features, with_last_resort(beams, search, features))

        if not confidences:
            return read_paths(search.graph, search.best_paths(frames, beams, alone))
        found, shares = [], []
        for features in frames.split():
            found.append(alone(features))
            shares += word_confidences(search.graph, found[-1], search.backpointers)
        paths = read_paths(search.graph, joined_paths(found))
        for word, share in zip(chain.from_iterable(paths), shares, strict=True):
            word.confidence = share if word.output else None
        return paths

    def beam_for(self, weights: Weights) -> float:
        """Wide enough that a path is not lost merely for starting a word."""
        if self.decoding_network.is_large:  # the look-ahead spreads a word's cost over its units
            return self.beam + abs(weights.insertion_penalty) / 2 + 1.6 * weights.lm_weight
        return self.beam + abs(weights.insertion_penalty) + 4 * (weights.lm_weight - 1)

    def search(self, weights: Weights) -> Viterbi:
        """This thread's search over the network."""
        graph = self._graph(weights)
        if getattr(self._own, "search", None) is None or self._own.search.graph is not graph:
            self._own.search = self.new_search(weights)
        return self._own.search

    def new_search(self, weights: Weights) -> Viterbi:
        """Make a search over the network that no other call will disturb."""
        if self.decoding_network.is_large:
            return self.lattice_decoder.new_search(weights)
        graph = self._graph(weights)
        return Viterbi(graph, self.gaussians, olabel_margin=WORD_END_MARGIN, keep_alternatives=True)

    def _graph(self, weights: Weights) -> StateGraph:
        with self._lock:
            if weights not in self._graphs:
                scales = Scales(weights.lm_weight, 1.0, weights.insertion_penalty)
                network = self.network
                self._graphs = {weights: self._searcher.expand(network, scales)}
            return self._graphs[weights]

    def align(
        self,
        frames: Frames,
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon | None = None,
        with_units: bool = False,
        scorer: Scorer | None = None,
    ) -> list[Hypothesis]:
        """`with_units`, each word's parts are its units."""
        units = self.expand_words(transcripts, lexicon)
        graph = self.expand(with_unit_olabels(units) if with_units else units)
        return read_paths(graph, forced_paths(graph, scorer or self.gaussians, frames))

    def align_words(
        self,
        frames: Frames,
        transcripts: Sequence[Sequence[str]],
        lexicon: Lexicon | None = None,
        scorer: Scorer | None = None,
    ) -> tuple[tuple[OutputLabel, ...], Level]:
        """The words by column, which is quicker, and the output labels that their items number."""
        graph = self.expand(self.expand_words(transcripts, lexicon))
        paths = forced_paths(graph, scorer or self.gaussians, frames)
        return graph.units.olabels, read_levels(graph, paths).words

    def expand_words(
        self, transcripts: Sequence[Sequence[str]], lexicon: Lexicon | None
    ) -> UnitGraph:
        """`lexicon` replaces the network's."""
        expansion = self.acoustic_model.expansion
        lexicon = self.decoding_network.lexicon if lexicon is None else lexicon
        said = filter(lexicon.__contains__, dict.fromkeys(chain.from_iterable(transcripts)))
        expanded = expand_lexicon(expansion, {word: lexicon[word] for word in said})
        return transcript_graph(expansion, transcripts, expanded)

    def expand(self, units: UnitGraph) -> StateGraph:
        """For transcripts, whose contexts need not be kept."""
        models = self.acoustic_model.models_for(units.units)
        searcher = self.accumulator if models is self.accumulator.models else Searcher(models)
        return searcher.expand(units)

    @cached_property
    def network(self) -> UnitGraph:
        network = self.decoding_network.network
        if isinstance(network, WordAutomaton) or self.decoding_network.is_large:
            return self._tree
        units = network_graph(self.acoustic_model.expansion, network, self.lexicon, self._models_of)
        self._cover(units.units)
        return units

    @cached_property
    def lattice_decoder(self) -> LatticeDecoder:
        tree = expand_tree(self._tree, self._searcher.topologies)
        slots = round(MOST_SLOTS * min(2.5, max(1, self.beam / _USUAL_BEAM)) ** 4)
        return LatticeDecoder(tree, self.decoding_network.automaton, self.gaussians, slots)

    @cached_property
    def _tree(self) -> UnitGraph:
        trees, key = self.decoding_network.trees, tree_key(self.acoustic_model)
        with self._lock:
            if key not in trees:
                expansion, words = (
                    self.acoustic_model.expansion,
                    self.decoding_network.network.vocabulary,
                )
                trees[key] = tree_graph(expansion, words, self.lexicon, self._models_of)
            self._cover(trees[key].units)
        return trees[key]

    @cached_property
    def chooser(self) -> SentenceChooser:
        network = self.decoding_network.network
        if isinstance(network, WordAutomaton):
            return AutomatonChooser(network)
        silent = {word for word, each in self.lexicon.items() if each[0].output == ""}
        return NetworkChooser(network, silent)

    @cached_property
    def usual_frames(self) -> dict[str, float]:
        if self.acoustic_model.expansion.contexts == "across_words":
            return {}
        return usual_frames(self.acoustic_model.models, self.lexicon)

    def network_models(self) -> ModelSet:
        """Return the model set, with a model for every context that the network has."""
        self._cover(self.network.units)
        return self._searcher.models

    def _models_of(self, names: list[str]) -> np.ndarray:
        self._cover(names)
        return np.array([self._searcher.models.names[name] for name in names])

    def _cover(self, units: Sequence[str]) -> None:
        models = replace(self.acoustic_model, models=self._searcher.models).covering(units)
        if models is not self._searcher.models:
            self._searcher = Searcher(models)
