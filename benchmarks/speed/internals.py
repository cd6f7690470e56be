"""Every call into asrkit below its commands and its Python API.

A task prepares its inputs and returns the function to be timed; `worker` runs it.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.allocation import manage_memory
from asrkit.bundled import SNAKEFILE as SNAKEFILE
from asrkit.corpus.loading import load_corpus
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Utterance as Recording
from asrkit.formats.files import read_json
from asrkit.formats.htk.features import read_features
from asrkit.formats.htk.hmmdefs.reading import read_models
from asrkit.formats.htk.labels import Label
from asrkit.formats.htk.lists import read_model_list
from asrkit.formats.htk.mlf import read_mlf
from asrkit.formats.model_set import ModelSet
from asrkit.pipeline.jobs import OUTPUTS
from asrkit.pipeline.stages.training_text import Transcripts
from asrkit.scoring.alignment import align_words as align_words
from asrkit.scoring.scores import score

Timed = Callable[[], Any]


@cache
def read_corpus(path: Path) -> list[Recording]:
    return load_corpus(CorpusSettings(str(path))).utterances


def read_labels(path: Path) -> dict[str, Sequence[Label]]:
    return {Path(entry.pattern).stem: entry.labels for entry in read_mlf(path).entries}


def read_frames(path: Path) -> np.ndarray:
    return read_features(path).frames


def word_error_rate(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> float:
    return score(pairs).word_error_rate


def read_model_set(definitions: Path, listing: Path | None = None) -> ModelSet:
    return read_models([Path(definitions)], listing and read_model_list(Path(listing)))


def read_archived_frames(folder: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each archived utterance under `folder`: its frames, and their numbers in the file."""
    from asrkit.features.pauses import kept_times
    from asrkit.pipeline.stages.archives import Archive, parsed_cuts

    frames = {}
    for index in folder.rglob(OUTPUTS["features"]["index"]):
        for chunk in Archive(index, index.with_name(OUTPUTS["features"]["values"])).chunks(None):
            for row, values in zip(chunk.rows, chunk.read().frames.split(), strict=True):
                cuts = parsed_cuts(chunk.archive.cuts[row])
                frames[chunk.archive.ids[row]] = values, kept_times(cuts, len(values))
    return frames


def write_bigram(path: Path, sentences: Iterable[Sequence[str]], words: Sequence[str]) -> None:
    from asrkit.formats.arpa import write_arpa
    from asrkit.lm.kneser_ney import estimate_ngram

    write_arpa(path, estimate_ngram(sentences, words, 2))


def write_with_models(source: Path, target: Path, models: ModelSet, network: Path) -> None:
    """A copy of a finished model, with other HMMs of the same names and another network."""
    from asrkit.formats.htk.networks import read_network
    from asrkit.recognizer.model_folder import load_model, save_model

    recognizer = load_model(source)
    member = recognizer.members[0]._replace(independent=_with(recognizer.acoustic_model, models))
    words = replace(recognizer.decoding_network, network=read_network(network), trees={})
    save_model(target, replace(recognizer, members=(member,), decoding_network=words))


def _with(acoustic_model: Any, models: ModelSet) -> Any:
    """Its trees and counts are of its own states, so they go."""
    return replace(acoustic_model.finished(), models=models, trees=None)


def forget() -> None:
    """Empty every cache of asrkit's modules. Imports and loaded kernels stay."""
    from cachetools import Cache

    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("asrkit.") else ():
            if isinstance(value, Cache):
                value.clear()
            elif hasattr(value, "cache_clear"):
                value.cache_clear()


def command(words: list[str]) -> Timed:
    from asrkit.cli.dispatch import run

    manage_memory()

    def timed() -> None:
        if status := run(words):
            sys.exit(status)

    return timed


def stage(
    results: str,
    name: str,
    folder: str = "*",
    only_last: bool = False,
    models: list[str] | None = None,
    model: str | None = None,
    system: str | None = None,
) -> Timed:
    """Jobs of a finished run again, into `out`; maybe on another system or models."""
    from asrkit.acoustic.model import load_acoustic_model, save_acoustic_model
    from asrkit.pipeline.runs import frozen_run
    from asrkit.pipeline.stages.call import Call

    manage_memory()
    root, calls = Path(results), []
    graph = frozen_run(root).plan()

    def path_of(file: Any) -> Path:
        return root / (file if isinstance(file, str) else file.path)

    def paths_of(source: Any) -> list[Path]:
        return [*map(path_of, graph.resolve(source, lambda file: read_json(path_of(file))))]

    for job in graph.jobs.values():
        outputs = {key: job.output(key).path for key in OUTPUTS[job.stage]}
        if job.stage != name or not fnmatch(job.folder, folder):
            continue
        if not all(path_of(output).exists() for output in outputs.values()):
            continue
        inputs = {key: paths_of(source) for key, source in job.inputs.items()}
        if models:
            base = load_acoustic_model(Path(system or inputs["system"][0]))
            inputs["system"] = [Path("system.npz")]
            save_acoustic_model(*inputs["system"], _with(base, read_model_set(*models)))
        if model:
            inputs["model"] = [Path(model).with_name(OUTPUTS["final"]["checksums"])]
        targets = {key: Path("out", output) for key, output in outputs.items()}
        calls.append(Call(name, job.folder, inputs, targets, job.settings, 1))
    if name == "realign":  # all utterances, as HVite aligns, and not just those with a choice
        Transcripts.with_any = lambda transcripts, _: transcripts.rows
    if not calls:
        sys.exit(f"the run in {results} has no {name} job in {folder}; try --refresh")
    group = {"features": "data", "decode": "evaluate"}.get(name, "train")
    path = "report.stage" if name == "report" else f"pipeline.stages.{group}.{name}"
    module = import_module(f"asrkit.{path}")
    return lambda: [module.run(call) for call in calls[-only_last:]][-1]


def decoding_graph(model: str) -> Timed:
    from asrkit.recognizer.model_folder import load_model

    def timed() -> str:
        recognizer = load_model(Path(model))
        search = recognizer.decoder.search(recognizer.weights)
        return f"{search.graph.nodes:,} nodes"

    return timed


def training_graphs(model: str, corpus: str) -> Timed:
    from asrkit.recognizer.model_folder import load_model

    said = [each.words for each in read_corpus(Path(corpus)) if each.split == "train"]

    def timed() -> str:
        decoder = load_model(Path(model)).decoder
        return f"{decoder.expand(decoder.expand_words(said, None)).nodes:,} nodes"

    return timed


def _limit_inputs(model: str, listing: str) -> tuple[Any, Any, Any]:
    """A word loop's graph, the Gaussians, and frames."""
    from asrkit.features.frames import Frames
    from asrkit.recognizer.model_folder import load_model

    recognizer = load_model(Path(model))
    search = recognizer.decoder.search(recognizer.weights)
    frames = Frames.join([read_frames(Path(name)) for name in Path(listing).read_text().split()])
    return search.graph, search.scorer, frames


def _scores(graph: Any, gaussians: Any, frames: Any) -> int:
    """How many Gaussian scores a search with no beam needs."""
    sizes = np.diff(gaussians.state_start)[np.unique(graph.node_state)]
    return int(sizes.sum()) * len(frames.values)


def gaussian_scoring(model: str, listing: str) -> Timed:
    import numba

    from asrkit.kernels.gaussians import fill_tile, new_tile, score_state
    from asrkit.kernels.lanes import LANES, store

    @numba.njit(_nrt=False, error_model="numpy", fastmath={"contract"})
    def score_all(gaussians: Any, tile: Any, features: np.ndarray, scores: np.ndarray) -> None:
        for first in range(0, len(features), LANES):
            fill_tile(tile, features, first)
            for state in range(len(scores)):
                store(scores, state * LANES, score_state(gaussians, tile, state))

    _, gaussians, frames = _limit_inputs(model, listing)
    scores = np.empty((len(gaussians.state_start) - 1, LANES), np.float32)

    def timed() -> int:
        score_all(gaussians, new_tile(gaussians), frames.values, scores)
        return len(gaussians.constants) * len(frames.values)

    return timed


def forward_backward(model: str, listing: str) -> Timed:
    from asrkit.search.posteriors import compute_posteriors

    graph, gaussians, frames = _limit_inputs(model, listing)
    count = _scores(graph, gaussians, frames)

    def timed() -> int:
        assert not compute_posteriors(graph, gaussians, frames, [math.inf]).skipped
        return count

    return timed


def viterbi(model: str, listing: str) -> Timed:
    from asrkit.search.viterbi import Viterbi

    graph, gaussians, frames = _limit_inputs(model, listing)
    count, search = _scores(graph, gaussians, frames), Viterbi(graph, gaussians)

    def timed() -> int:
        assert np.diff(search.best_paths(frames, [math.inf]).bounds).all()
        return count

    return timed


def front_end(corpus: str) -> Timed:
    from asrkit.features.extraction import compute_features
    from asrkit.features.settings import FeatureSettings
    from asrkit.formats.audio import read_audio

    audio = [read_audio(Path(each.audio)) for each in read_corpus(Path(corpus))]
    settings = FeatureSettings(kind="MFCC_0_D_A_Z")
    return lambda: sum(len(compute_features(each, settings)) for each in audio)
