"""HVite: recognition with a word network, or alignment with transcripts."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from asrkit.errors import InputError, Problem, raise_problems
from asrkit.features.frames import Frames
from asrkit.formats.htk.dictionary import read_dictionary
from asrkit.formats.htk.features import Features
from asrkit.graph.networks import expand_transcripts
from asrkit.graph.states import Scales, StateGraph
from asrkit.graph.units import UnitGraph, expand_words
from asrkit.htk.arguments import (
    FORMAT_FLAGS,
    LABEL_FLAGS,
    MODEL_FLAGS,
    Arguments,
    Flag,
    at_least,
    command,
    letters,
    pick,
    warn,
)
from asrkit.htk.data_files import DataFiles, read_transcripts, unknown_names
from asrkit.htk.dictionary_contexts import Contexts
from asrkit.htk.model_files import load_listed_models
from asrkit.htk.path_labels import LabelStyle, PathLabels
from asrkit.htk.training_flags import BEAM_FLAG, beams
from asrkit.htk.transcriptions import write_transcriptions
from asrkit.search.paths import with_unit_olabels
from asrkit.search.searcher import Searcher
from asrkit.training.chunks import CHUNK_FRAMES

RECOGNITION_CHUNK_FRAMES = 5000  # no graph is built for a chunk, so small ones cost nothing
Found = tuple[str | None, str]  # the lines of its labels if it has a path, and its trace


def _network_file(word: str) -> Path:
    if not word or word.startswith("-"):
        raise ValueError("a network for each file is not supported; name one network for all")
    return Path(word)


@command(
    "HVite", "dictFile hmmList [dataFiles...]",
    Flag("a", "Align each file with its transcript"),
    Flag("b", "With -a, the word at both ends of each transcript", str),
    Flag("f", "Write states"),
    Flag("i", "Write all output to this master label file", Path),
    Flag("l", "Folder of the output label files", str),
    Flag("m", "Write models"),
    Flag("o", "Form of the output: letters of NSCTWMX", letters("NSCTWMX"), default=""),
    Flag("p", "Log probability added for each word", float, default=0.0),
    Flag("r", "Scale of pronunciation probabilities", at_least(0, float), default=1.0),
    Flag("s", "Scale of the network's probabilities", at_least(0, float), default=1.0),
    Flag("u", "Most active models: only a speed-up, which is not applied", at_least(0)),
    Flag("v", "Beam at word ends: only a speed-up, which is not applied", at_least(0, float)),
    Flag("w", "Recognise with this word network", _network_file),
    Flag("y", "Extension of the output label files", str, default="rec"),
    BEAM_FLAG, *LABEL_FLAGS, *pick(MODEL_FLAGS, "Hdx"), *FORMAT_FLAGS,
    lacks={
        **dict.fromkeys("hjkBEJK", "adaptation transforms"),
        **dict.fromkeys("eg", "live audio"),
        **dict.fromkeys("qz", "lattice output"),
        "c": "tied-mixture pruning",
        "n": "N-best recognition",
    },
)  # fmt: skip
def main(arguments: Arguments) -> None:
    if arguments["a"] == ("w" in arguments):
        raise InputError("give either -w NETWORK, to recognise, or -a, to align")
    if len(arguments.positional) == 2:
        raise InputError("no data file is named, and live audio is not supported; name files or -S")
    job = _Job(arguments)
    results = list(job.transcriptions())
    if lost := len(job.data.names) - len(results):
        summary = f"{lost} of {len(job.data.names)} files were skipped"
        if not results:
            raise InputError(f"{summary}, so nothing is written")
        warn(summary)
    write_transcriptions(results, arguments["i"], arguments["l"], arguments["y"])


class _Job:
    def __init__(self, arguments: Arguments) -> None:
        """Everything is read and checked here."""
        self.arguments, self.beams = arguments, beams(arguments)
        dictionary, model_list, *data_files = arguments.positional
        self.models = models = load_listed_models(arguments, model_list).models
        self.searcher = Searcher(models)
        lexicon = read_dictionary(Path(dictionary))
        problems: list[Problem] = []
        self.data = DataFiles(arguments, data_files, models, problems)
        if arguments["a"]:
            self.transcripts = read_transcripts(arguments, self.data, problems)
            users = unknown_names(self.transcripts, self.data, set(lexicon))
            words = set().union(*self.transcripts)
            if (boundary := arguments["b"]) is not None:
                words.add(boundary)
                users |= {} if boundary in lexicon else {boundary: "-b"}
        else:
            from asrkit.formats.htk.networks import read_network

            self.network = read_network(arguments["w"])
            words = set(self.network.vocabulary)
            users = dict.fromkeys(sorted(words - lexicon.keys()), str(arguments["w"]))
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

    def transcriptions(self) -> Iterator[tuple[str, str]]:
        aligning = self.arguments["a"]
        chunks = self.data.map_chunks(
            self._align if aligning else self._recogniser(),
            CHUNK_FRAMES if aligning else RECOGNITION_CHUNK_FRAMES,
        )
        found = (each for chunk in chunks for each in chunk)
        for index, (name, (lines, summary)) in enumerate(zip(self.data.names, found, strict=True)):
            if self.arguments.trace:
                print(f"{'Aligning ' * aligning}File: {name}\n{summary}")
            if lines is None:
                warn(f"{name} is skipped: {self._why_lost(index)}")
            else:
                yield name, lines

    def _align(self, chunk: range, loaded: list[Features]) -> list[Found]:
        transcripts = self.transcripts[chunk.start : chunk.stop]
        units = expand_transcripts(transcripts, self.lexicon, boundary=self.arguments["b"])
        graph = self._expand(units)
        return self._search(graph, loaded)

    def _recogniser(self) -> Callable[[range, list[Features]], list[Found]]:
        graph = self._expand(expand_words(self.network, self.lexicon))
        return lambda _, loaded: self._search(graph, loaded)

    def _expand(self, units: UnitGraph) -> StateGraph:
        arguments = self.arguments
        units = self.contexts.apply(units, arguments.positional[1])
        if arguments["m"] or arguments["f"] or arguments.trace:
            units = with_unit_olabels(units)
        return self.searcher.expand(units, Scales(arguments["s"], arguments["r"], arguments["p"]))

    def _search(self, graph: StateGraph, loaded: list[Features]) -> list[Found]:
        frames = Frames.join([each.frames for each in loaded])
        paths = self.searcher.best_paths(graph, frames, self.beams, self.arguments["f"])
        labels, fits = PathLabels(self.style, graph, paths), np.diff(paths.bounds).tolist()
        texts = labels.texts([each.period for each in loaded])
        summaries = labels.summaries() if self.arguments.trace else [""] * len(texts)
        found = zip(texts, summaries, fits, strict=True)
        return [(text if fit else None, summary) for text, summary, fit in found]

    def _why_lost(self, index: int) -> str:
        if self.arguments["a"] and not self.transcripts[index] and "b" not in self.arguments:
            return "its transcript is empty"
        words = "its transcript" if self.arguments["a"] else "any sentence of the network"
        if self.beams[-1] == math.inf:
            return f"it has too few frames for {words}"
        return f"it does not fit {words} within a beam of {self.beams[-1]:g} (-t)"
