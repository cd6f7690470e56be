"""Kaldi's side of the rows."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from . import kaldi_steps as steps
from .bench import Bench, Measurement, write_lines
from .corpora import error_rate, pronunciations, recordings
from .internals import Recording
from .kaldi_language import write_language
from .rows import KALDI, Side

_timed_now: dict[Bench, Measurement] = {}


def trained(bench: Bench) -> Path:
    """Every system, with its graph and what it hears in the test set."""

    def train(folder: Path) -> None:
        words = write_language(folder, pronunciations(bench))
        for split in "train", "test":
            write_split(folder / split, recordings(bench, split=split), words)
        _timed_now[bench] = bench.script(steps.training(), folder)
        bench.script(steps.analysis("test"), folder)
        for system in steps.SYSTEMS:
            bench.script([*steps.decoding_graph(system, system), *steps.decoding(system)], folder)
        bench.script([f"copy-feats {steps.features('test', 'tri')} ark:test/deltas"], folder)

    return bench.prepared("kaldi", train)


def key_of(each: Recording) -> str:
    """Kaldi needs utterances and speakers to sort alike."""
    return f"{each.speaker}-{each.id}"


def write_split(folder: Path, said: list[Recording], words: list[str]) -> None:
    folder.mkdir()
    said = sorted(said, key=key_of)
    write_lines(folder / "wav.scp", (f"{key_of(each)} {each.audio}" for each in said))
    write_lines(folder / "utt2spk", (f"{key_of(each)} {each.speaker}" for each in said))
    speakers = groupby(said, lambda each: each.speaker)
    write_lines(folder / "spk2utt", (" ".join([name, *map(key_of, own)]) for name, own in speakers))
    number = {word: str(index) for index, word in enumerate(words)}
    numbered = ([key_of(each), *map(number.__getitem__, each.words)] for each in said)
    write_lines(folder / "text", map(" ".join, numbered))


def _error_rate(bench: Bench, path: Path) -> str:
    words = (trained(bench) / "words").read_text().split()
    rows = map(str.split, path.read_text().splitlines())
    heard = {key.partition("-")[2]: [words[int(word)] for word in own] for key, *own in rows}
    return error_rate(recordings(bench, split="test"), heard)


def size_of(bench: Bench, model: Path) -> str:
    output = bench.run(["gmm-info", model], model.parent).output
    states, gaussians = map(int, re.findall(r"number of (?:pdfs|gaussians) (\d+)", output))
    return f"{states:,} states, {gaussians:,} Gaussians"


def _run(bench: Bench, lines: Iterable[str]) -> tuple[Measurement, Path]:
    folder = bench.scratch(trained(bench))
    return bench.script(lines, folder), folder / "out"


def _training(bench: Bench) -> Measurement:
    """It takes minutes, so a training that this call did to prepare its inputs counts."""
    if bench not in _timed_now:
        bench.fresh("kaldi")
    folder = trained(bench)
    rates = [f"{name} {_error_rate(bench, folder / name / 'heard')}" for name in steps.SYSTEMS]
    return _timed_now[bench].judged("; ".join([*rates, size_of(bench, folder / "sat" / "mdl")]))


def _decoding(bench: Bench) -> Measurement:
    line = f"gmm-decode-faster {steps.SEARCH} tri/mdl tri/HCLG.fst ark:test/deltas ark,t:out/heard"
    measured, out = _run(bench, [line])
    size = size_of(bench, trained(bench) / "tri" / "mdl")
    return measured.judged(f"{_error_rate(bench, out / 'heard')}; {size}")


def _tree(bench: Bench) -> Measurement:
    measured, out = _run(bench, steps.tree("mono", "tri", "out"))
    return measured.judged(size_of(bench, out / "mdl"))


def _step(program: str, lines: Iterable[str], system: str) -> Side:
    """The step is judged by the system that it is a part of."""
    script = list(lines)

    def run(bench: Bench) -> Measurement:
        measured, _ = _run(bench, script)
        folder = trained(bench) / system
        rate = _error_rate(bench, folder / "heard")
        return measured.judged(f"{size_of(bench, folder / 'mdl')}; {system} system: {rate}")

    return Side(KALDI, program, run)


TRAINING = Side(KALDI, "training to SAT", _training)
DECODING = Side(KALDI, "gmm-decode-faster", _decoding)
TREE = Side(KALDI, "acc-tree-stats to gmm-init-model", _tree)
LDA = _step("acc-lda, est-lda", steps.lda("tri", "out"), "lda")
MLLT = _step("gmm-acc-mllt, est-mllt", steps.mllt("out"), "lda")
FMLLR = _step("gmm-est-fmllr", steps.fmllr("lda", "lda", "out/trans"), "sat")
DECODING_GRAPH = _step("HCLG", steps.decoding_graph("sat", "out"), "sat")
TRAINING_GRAPHS = _step("compile-train-graphs", [steps.training_graphs("sat", "out/graphs")], "sat")
