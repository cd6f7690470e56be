"""Single stages, without the interpreter's start."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import commands, htk, internals, kaldi, runs
from .bench import Bench, Measurement
from .commands import Command
from .corpora import corpus_path, mlf_error_rate, recordings
from .rows import OURS, Row, Side

_PASSES = (
    # name, work, HTK's models, their list, the workflow's job, target
    ("mono1", "monophones, 1 Gaussian", "hmm6", "monophones", "hmm7", 5),
    ("tied8", "tied triphones, 8 Gaussians", "hmm21", "tiedlist", "hmm22", 10),
    ("mono16", "monophones, 16 Gaussians", "mono16", "monophones", "hmm7", 12),
)
_ALIGNMENTS = (
    ("align", "tied triphones, 8 Gaussians", "hmm22", "tiedlist"),
    ("align-mono1", "monophones, 1 Gaussian", "hmm5", "monophones"),
)


def _jobs(bench: Bench, results: Path, name: str, **arguments: Any) -> tuple[Measurement, Path]:
    folder = bench.scratch()
    measured = bench.task("stage", folder, results=results, name=name, **arguments)
    return measured.judged(measured.value), folder / "out"


def _stage(name: str, run: Callable[[Bench], Measurement]) -> Side:
    return Side(OURS, f"stage {name}", run)


def _features(bench: Bench) -> Measurement:
    measured, out = _jobs(bench, runs.triphones(bench), "features")
    return measured.judged(commands.feature_difference(bench, internals.read_archived_frames(out)))


def _reestimation(models: str, listing: str, job: str) -> Side:
    def run(bench: Bench) -> Measurement:
        files = [htk.triphones(bench) / name for name in (f"{models}/hmmdefs", listing)]
        return _jobs(bench, runs.triphones(bench), "reestimate", folder=job, models=files)[0]

    return _stage("reestimate", run)


def _alignment(models: str, listing: str) -> Side:
    def run(bench: Bench) -> Measurement:
        results = runs.triphones(bench)
        files = [htk.triphones(bench) / name for name in (f"{models}/hmmdefs", listing)]
        system = results / models / "system.npz"  # for how it spells words
        return _jobs(bench, results, "realign", system=system, models=files)[0]

    return _stage("realign", run)


def _decoding(bench: Bench) -> Measurement:
    measured, out = _jobs(bench, runs.triphones(bench), "decode", model=runs.htk_model(bench))
    rate = mlf_error_rate(recordings(bench, split="test"), out / "test" / "hypotheses.mlf")
    return measured.judged(f"{rate}; {htk.size(htk.triphones(bench) / 'hmm22' / 'hmmdefs')}")


def _last_job(name: str) -> Side:
    def run(bench: Bench) -> Measurement:
        measured, _ = _jobs(bench, runs.adapted(bench), name, only_last=True)
        rate = runs.summary(runs.adapted(bench)).partition(";")[0]
        return measured.judged(f"{measured.value}; final system: {rate}")

    return _stage(name, run)


def _report(bench: Bench) -> Measurement:
    return _jobs(bench, runs.triphones(bench), "report")[0].judged("")


def _graphs(task: str, of_corpus: bool = False) -> Side:
    def run(bench: Bench) -> Measurement:
        arguments = {"corpus": corpus_path(bench, "an4")} if of_corpus else {}
        model = runs.adapted(bench) / "final"
        measured = bench.task(task, bench.scratch(), model=model, **arguments)
        return measured.judged(measured.value)

    return Side(OURS, task, run)


def _check(bench: Bench) -> Measurement:
    return bench.task("command", bench.scratch(), words=["check", corpus_path(bench, "an4")])


def _both_ways(name: str, work: str, side: Side, command: Command, target: float) -> Iterator[Row]:
    yield Row(name, f"{work}: workflow stage", side, command.peer, target)
    yield _as_command(f"{name}-command", work, command, target)


def _as_command(name: str, work: str, command: Command, target: float | None = None) -> Row:
    return Row(name, f"{work}: HTK's command", command.call, command.peer, target)


def _headline_rows() -> Iterator[Row]:
    coding = Command("HCopy -C features.cfg -S audio.scp", commands.features)
    yield from _both_ways("mfcc", "MFCC of 48 min", _stage("features", _features), coding, 6)
    for name, work, models, listing, job, target in _PASSES:
        side, command = _reestimation(models, listing, job), commands.baum_welch(models)
        yield from _both_ways(f"bw-{name}", f"Baum-Welch pass, {work}", side, command, target)
    for name, work, models, listing in _ALIGNMENTS:
        aligning = Command(
            f"HVite {htk.TRAINING_BEAM} -l * -b SILENCE -a -m -H {models}/hmmdefs"
            f" -i out/labels.mlf -I word_trans.mlf -S train.scp dict {listing}",
            commands.path_score,
        )
        side = _alignment(models, listing)
        yield from _both_ways(name, f"Forced alignment of 42 min, {work}", side, aligning, 8)
    work, side = "Word-loop decoding of 6 min", _stage("decode", _decoding)
    yield from _both_ways("decode", work, side, commands.decoding("test.scp"), 18)
    yield Row("decode-kaldi", f"{work}: workflow stage", side, kaldi.DECODING, 7)


def _model_rows() -> Iterator[Row]:
    for name, work, models, edit in (
        ("clone", "Cloning monophones", "hmm7", "mktri.hed monophones"),
        ("trees", "Trees, from statistics", "hmm10", "tree_out.hed triphones"),
        ("split", "Splitting 4 Gaussians to 8", "hmm19", "mix8.hed tiedlist"),
        ("models-text", "Reading and writing models", "hmm22", "nothing.hed tiedlist"),
        ("models-binary", "The same, written in binary", "hmm22", "-B nothing.hed tiedlist"),
    ):
        command = Command(f"HHEd -H {models}/hmmdefs -M out {edit}", commands.model_size)
        yield _as_command(name, work, command)
    flat = Command("HCompV -m -S train.scp -M out proto/sp", commands.mean_variance)
    yield _as_command("flat-start", "Global mean and variance", flat)
    line = "HLEd -l * -d dict -i out/labels.mlf expand.led word_trans.mlf"
    yield _as_command("labels", "Words to phones", Command(line, commands.label_count))
    for name, work, start in (
        ("segments-init", "Initialisation", "HInit -H model/proto/hmm_yes"),
        ("segments-rest", "Re-estimation", "HRest -H model/hmm0/hmm_yes"),
    ):
        line = f"{start} -S many.scp -M out -l yes -L data/train/lab yes"
        command = Command(line, commands.mean_variance, htk.isolated)
        yield _as_command(name, f"{work} on the segments of 1,000 files", command)


ROWS = [
    *_headline_rows(),
    *_model_rows(),
    Row("trees-kaldi", "Cross-word trees, from features", _last_job("tie"), kaldi.TREE),
    Row("lda", "LDA", _last_job("lda"), kaldi.LDA),
    Row("mllt", "MLLT, one step", _last_job("mllt"), kaldi.MLLT),
    Row("fmllr", "fMLLR for 74 speakers", _last_job("adapt"), kaldi.FMLLR),
    Row(
        "graph",
        "Cross-word graph of the word loop",
        _graphs("decoding_graph"),
        kaldi.DECODING_GRAPH,
    ),
    Row(
        "graphs-training",
        "Cross-word graphs of 948 transcripts",
        _graphs("training_graphs", of_corpus=True),
        kaldi.TRAINING_GRAPHS,
    ),
    Row("check", "The corpus check of AN4", Side(OURS, "check", _check)),
    Row("report", "The report of the triphone recipe", _stage("report", _report)),
]
