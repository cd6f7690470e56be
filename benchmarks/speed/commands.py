"""One HTK command line, run by HTK and by asrkit on the same files and judged alike."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from . import htk, internals
from .bench import Bench, Measurement
from .corpora import mlf_error_rate, recordings
from .rows import HTK, OURS, Side

# From the folder `out` and what was printed, to a few words on accuracy.
Judge = Callable[[Bench, Path, str], str]
_STATICS = 13  # of the 39 values in a frame


@dataclass(frozen=True)
class Command:
    line: str
    judge: Judge
    inputs: Callable[[Bench], Path] = htk.triphones

    @cached_property
    def peer(self) -> Side:
        return self._side(HTK, lambda bench, words, folder: bench.run(words, folder))

    @cached_property
    def process(self) -> Side:
        return self._side(OURS, lambda bench, words, folder: bench.run([OURS, *words], folder))

    @cached_property
    def call(self) -> Side:
        return self._side(OURS, lambda bench, words, at: bench.task("command", at, words=words))

    def _side(self, tool: str, start: Callable[[Bench, list[str], Path], Measurement]) -> Side:
        words = self.line.split()

        def run(bench: Bench) -> Measurement:
            folder = bench.scratch(self.inputs(bench))
            measured = start(bench, words, folder)
            return measured.judged(self.judge(bench, folder / "out", measured.output))

        return Side(tool, words[0], run)


def feature_difference(bench: Bench, frames: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> str:
    """In standard deviations of each dimension. Frames come with their numbers in the file.

    Cutting a pause changes a file's mean and the derivatives there, so those are left out.
    """
    if bench.lacks(HTK):
        return ""
    largest = 0.0
    for each in recordings(bench):
        wanted = internals.read_frames(htk.triphones(bench) / "mfcc" / f"{each.id}.mfcc")
        values, times = frames[each.id]
        gaps = (values - wanted[times]) / wanted.std(axis=0)
        if len(times) < len(wanted):
            gaps = (gaps - gaps.mean(axis=0))[:, :_STATICS]
        largest = max(largest, np.abs(gaps).max())
    return f"largest difference {largest:.1g} s.d."


def features(bench: Bench, out: Path, _: str) -> str:
    frames = {each.id: internals.read_frames(out / f"{each.id}.mfcc") for each in recordings(bench)}
    return feature_difference(bench, {name: (x, np.arange(len(x))) for name, x in frames.items()})


def likelihood(_: Bench, __: Path, printed: str) -> str:
    average = float(re.findall(r"log prob per frame = (\S+)", printed)[-1])
    return f"log-likelihood {average:.3f} a frame"


def path_score(_: Bench, out: Path, __: str) -> str:
    paths = internals.read_labels(out / "labels.mlf").values()
    frames = sum(labels[-1].end for labels in paths) / 100_000
    total = sum(label.score for labels in paths for label in labels)
    return f"log-likelihood {total / frames:.3f} a frame; {len(paths)} utterances"


def errors(bench: Bench, out: Path, _: str) -> str:
    return mlf_error_rate(recordings(bench, split="test"), out / "labels.mlf")


def model_size(_: Bench, out: Path, __: str) -> str:
    return htk.size(out / "hmmdefs")


def mean_variance(_: Bench, out: Path, __: str) -> str:
    (path,) = out.iterdir()
    return f"mean variance {internals.read_model_set(path).variances.mean():.4f}"


def label_count(_: Bench, out: Path, __: str) -> str:
    return f"{sum(map(len, internals.read_labels(out / 'labels.mlf').values())):,} labels"


def word_line(_: Bench, __: Path, printed: str) -> str:
    return re.findall(r"WORD: .*\[(.*)\]", printed)[-1]


def unjudged(_: Bench, __: Path, ___: str) -> str:
    return ""


def baum_welch(models: str, listing: str = "train.scp") -> Command:
    labels, names = ("wintri", "tiedlist") if models == "hmm21" else ("aligned", "monophones")
    return Command(
        f"HERest -T 1 {htk.TRAINING_BEAM} -S {listing} -H {models}/hmmdefs -M out -I {labels}.mlf"
        f" {names}",
        likelihood,
    )


def decoding(listing: str) -> Command:
    return Command(
        f"HVite {htk.DECODING_BEAM} -p -40 -l * -H hmm22/hmmdefs -S {listing} -i out/labels.mlf"
        " -w net dict tiedlist",
        errors,
    )
