"""The work of HVite: reading and checking its inputs, and searching each data file."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from asrkit.errors import Problem, noting, raise_problems
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import Lexicon, read_dictionary
from asrkit.formats.htk.features import Features
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.networks import expand_transcripts
from asrkit.graph.states import Scales, StateGraph
from asrkit.graph.units import NO_OLABEL, UnitGraph, expand_words
from asrkit.htk.arguments import Arguments, warn
from asrkit.htk.data_files import DataFiles, read_transcripts, unknown_names
from asrkit.htk.dictionary_contexts import Contexts
from asrkit.htk.model_files import load_listed_models
from asrkit.htk.path_labels import LabelStyle, PathLabels
from asrkit.htk.training_flags import beams
from asrkit.htk.transcriptions import derived_name
from asrkit.kernels.viterbi import Paths
from asrkit.search.paths import joined_paths, with_unit_olabels
from asrkit.search.searcher import Searcher
from asrkit.search.viterbi import Viterbi
from asrkit.training.chunks import CHUNK_FRAMES

RECOGNITION_CHUNK_FRAMES = 5000  # no graph is built for a chunk, so small ones cost nothing
_MOST_PREDECESSORS = 20  # of a word in a lattice


class Found(NamedTuple):
    lines: str  # of its labels
    trace: str
    lattice: str | None = None
    is_whole: bool = True  # whether a path reached the end


Work = Callable[[range, list[Features]], list[Found]]


class Recognition:
    def __init__(self, arguments: Arguments) -> None:
        """Everything is read and checked here."""
        self.arguments, self.beams = arguments, beams(arguments)
        self.scales = Scales(arguments["s"], arguments["r"], arguments["p"])
        self.forced = arguments.config.of("HREC").flag("FORCEOUT")
        # Scripts also write -w '' for a network of each file's own.
        self.shared = next((path for path in arguments["w"] or () if path != Path()), None)
        dictionary, model_list, *data_files = arguments.positional
        models = load_listed_models(arguments, model_list).models
        self.searcher = Searcher(models)
        lexicon = read_dictionary(Path(dictionary))
        problems: list[Problem] = []
        self.data = DataFiles(arguments, data_files, models, problems)
        read = self._read_transcripts if arguments["a"] else self._read_networks
        words, users = read(lexicon, problems)
        problems += [
            Problem(f"lacks {word}, which is a word of {where}; add its pronunciation", dictionary)
            for word, where in users.items()
        ]
        self.contexts = Contexts(lexicon, models.names, arguments.config)
        self.lexicon = self.contexts.entries(sorted(words))
        raise_problems([*problems, *self.contexts.problems(self.lexicon, model_list)])
        self.style = LabelStyle(
            models, self.lexicon, arguments["r"], arguments["m"], arguments["f"], arguments["o"]
        )

    def _read_transcripts(
        self, lexicon: Lexicon, problems: list[Problem]
    ) -> tuple[set[str], dict[str, str]]:
        """Return their words, and where each is used that the lexicon lacks."""
        self.transcripts = read_transcripts(self.arguments, self.data, problems)
        users = unknown_names(self.transcripts, self.data, set(lexicon))
        words = set().union(*self.transcripts)
        if (boundary := self.arguments["b"]) is not None:
            words.add(boundary)
            users |= {} if boundary in lexicon else {boundary: "-b"}
        return words, users

    def _read_networks(
        self, lexicon: Lexicon, problems: list[Problem]
    ) -> tuple[set[str], dict[str, str]]:
        from asrkit.formats.htk.networks import read_network

        self.networks: dict[Path, WordNetwork] = {}
        for path in dict.fromkeys(map(self._network_path, self.data.names)):
            with noting(problems):
                self.networks[path] = read_network(path)
        where = {word: path for path, each in self.networks.items() for word in each.vocabulary}
        return set(where), {word: str(where[word]) for word in sorted(where - lexicon.keys())}

    def _network_path(self, name: str) -> Path:
        return self.shared or Path(derived_name(name, self.arguments["L"], self.arguments["X"]))

    def results(self) -> Iterator[tuple[str, Found]]:
        """Those of the files that have one, in order. The others are named."""
        aligning = self.arguments["a"]
        batched = aligning and "n" not in self.arguments
        chunks = self.data.map_chunks(
            self._work(), CHUNK_FRAMES if batched else RECOGNITION_CHUNK_FRAMES
        )
        results = (each for chunk in chunks for each in chunk)
        for index, (name, found) in enumerate(zip(self.data.names, results, strict=True)):
            if self.arguments.trace:
                print(f"{'Aligning ' * aligning}File: {name}\n{found.trace}")
            if not found.is_whole:
                fate = "gets only the words that have ended (FORCEOUT)"
                warn(f"{name} {fate if self.forced else 'is skipped'}: {self._why_lost(index)}")
            if found.is_whole or self.forced:
                yield name, found

    def _work(self) -> Work:
        if self.shared:
            return self._searching(range(1))
        if self.arguments["a"] and "n" not in self.arguments:
            return lambda chunk, loaded: self._searching(chunk)(chunk, loaded)

        def one_by_one(chunk: range, loaded: list[Features]) -> list[Found]:
            files = zip((range(index, index + 1) for index in chunk), loaded, strict=True)
            return [self._searching(one)(one, [features])[0] for one, features in files]

        return one_by_one

    def _searching(self, files: range) -> Work:
        """Compile the transcripts of these files, or the network of the first."""
        if "n" not in self.arguments:
            graph = self._expand(self._units(files, self.lexicon))
            return lambda _, loaded: self._search(graph, loaded)
        from asrkit.htk.alternatives import with_variants
        from asrkit.search.network_lattice import with_junctions

        units = self._in_context(self._units(files, with_variants(self.lexicon)))
        return partial(self._alternatives, self.searcher.expand(with_junctions(units), self.scales))

    def _units(self, files: range, lexicon: Lexicon) -> UnitGraph:
        if self.arguments["a"]:
            transcripts = self.transcripts[files.start : files.stop]
            return expand_transcripts(transcripts, lexicon, boundary=self.arguments["b"])
        return expand_words(self.networks[self._network_path(self.data.names[files[0]])], lexicon)

    def _in_context(self, units: UnitGraph) -> UnitGraph:
        return self.contexts.apply(units, self.arguments.positional[1])

    def _expand(self, units: UnitGraph) -> StateGraph:
        units = self._in_context(units)
        if self.arguments["m"] or self.arguments["f"] or self.arguments.trace:
            units = with_unit_olabels(units)
        return self.searcher.expand(units, self.scales)

    def _search(self, graph: StateGraph, loaded: list[Features]) -> list[Found]:
        paths = self._paths(graph, loaded)
        found = self._labelled(graph, paths, loaded)
        for row in np.flatnonzero(np.diff(paths.bounds) == 0).tolist():
            if self.forced:
                found[row] = self._partial(graph, loaded[row], row % len(graph.ends))
            found[row] = found[row]._replace(is_whole=False)
        return found

    def _paths(self, graph: StateGraph, loaded: list[Features]) -> Paths:
        frames = Frames.join([each.frames for each in loaded])
        return self.searcher.best_paths(graph, frames, self.beams, self.arguments["f"])

    def _labelled(self, graph: StateGraph, paths: Paths, loaded: list[Features]) -> list[Found]:
        labels = PathLabels(self.style, graph, paths)
        texts = labels.texts([each.period for each in loaded])
        summaries = labels.summaries() if self.arguments.trace else [""] * len(texts)
        return [*map(Found, texts, summaries)]

    def _partial(self, graph: StateGraph, features: Features, network: int) -> Found:
        """The words that have ended on the path that is best at the last frame."""
        search = Viterbi(graph, self.searcher.gaussians, self.arguments["f"])
        search.best_path(features.frames, self.beams[-1:], network)
        path = search.path(finished=False)
        olabel = graph.place_olabel[path["place"]]
        words = np.flatnonzero((olabel != NO_OLABEL) & (olabel < len(graph.units.olabels)))
        ended = joined_paths([path[: words.max(initial=-1) + 1]])
        return self._labelled(graph, ended, [features])[0]

    def _alternatives(self, graph: StateGraph, chunk: range, loaded: list[Features]) -> list[Found]:
        from asrkit.htk.alternatives import candidate_sentences, lattice_text
        from asrkit.search.network_lattice import NetworkViterbi

        arguments, results = self.arguments, []
        predecessors, wanted = (*arguments["n"], 1)[:2]
        predecessors = min(max(predecessors, wanted), _MOST_PREDECESSORS)
        search = NetworkViterbi(graph, self.searcher.gaussians, self.scales)
        for index, features in zip(chunk, loaded, strict=True):
            if not len(search.best_path(features.frames, self.beams)):
                plain = self._expand(self._units(range(index, index + 1), self.lexicon))
                results += self._search(plain, [features])
                continue
            lattice, text = search.lattice(predecessors), None
            candidates = candidate_sentences(lattice, wanted, self.lexicon)
            ranked = self._ranked(self._expand(candidates), features)[:wanted]
            if "z" in arguments:
                names = {"UTTERANCE": self.data.names[index], "vocab": arguments.positional[0]}
                text = lattice_text(
                    lattice, self.lexicon, self.scales, features.period, names, arguments["q"]
                )
            results.append(
                Found("///\n".join(each.lines for each in ranked), ranked[0].trace, text)
            )
        return results

    def _ranked(self, sentences: StateGraph, features: Features) -> list[Found]:
        """Each sentence is aligned afresh, which gives it its own best boundaries and score."""
        loaded = [features] * len(sentences.ends)
        paths = self._paths(sentences, loaded)
        found, fitting = (
            self._labelled(sentences, paths, loaded),
            np.diff(paths.bounds).nonzero()[0],
        )
        scores = paths.backpointers["score"][paths.bounds[fitting + 1] - 1]
        return [found[row] for row in fitting[np.argsort(-scores.round(2), kind="stable")]]

    def _why_lost(self, index: int) -> str:
        if self.arguments["a"] and not self.transcripts[index] and "b" not in self.arguments:
            return "its transcript is empty"
        words = "its transcript" if self.arguments["a"] else "any sentence of the network"
        if self.beams[-1] == math.inf:
            return f"it has too few frames for {words}"
        return f"it does not fit {words} within a beam of {self.beams[-1]:g} (-t)"
