"""`asrkit recognize`: the words that a model hears."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from asrkit.cli import model_options as shared
from asrkit.cli.model_options import FILE, FORMATS, model_options
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import Utterance
from asrkit.errors import Problem, raise_problems
from asrkit.parallel import available_cores
from asrkit.progress import Progress

_FORMATS = click.Choice([*FORMATS.choices, "slf"], case_sensitive=False)
_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")


@click.command()
@click.argument("model", type=FILE)
@click.argument("inputs", nargs=-1, required=True, metavar="AUDIO... | MANIFEST")
@click.option("--format", "formats", type=_FORMATS, multiple=True, help="Several need --output.")
@click.option("--output", type=FILE, metavar="DIR", help="Write files; by default, TextGrids.")
@click.option("--grammar", type=FILE, help="An HTK grammar or SLF network, in place of the task.")
@click.option("--lm", type=FILE, help="An ARPA language model, in place of the task.")
@click.option("--insertion-penalty", type=float, help="Lower gives fewer words. Default: tuned.")
@click.option("--lm-weight", type=float, help="Default: tuned.")
@click.option("--nbest", type=click.IntRange(1), metavar="N", help="Give the N best sentences.")
@model_options
def command(
    model: Path,
    inputs: tuple[str, ...],
    formats: tuple[str, ...],
    output: Path | None,
    nbest: int | None,
    speaker: str | None,
    encoding: str,
    cores: int | None,
    **options: Any,
) -> None:
    """Print a line for each recording: its path, a tab, and the words that MODEL hears.

    MODEL is the folder `final` of a run. The inputs are audio files, manifests or folders.
    """
    from asrkit.recognizer.batches import work_through
    from asrkit.recognizer.outputs import PRINTABLE, Outputs

    if output:
        outputs = Outputs(output, formats or ["textgrid"], PRINTABLE["text"])
    elif len(formats) > 1 or not PRINTABLE.keys() >= set(formats):
        raise click.UsageError(f"--format {' and '.join(formats)} makes files; add --output DIR")
    else:
        outputs = Outputs(Path(), [], PRINTABLE[formats[0] if formats else "text"])
    engine, remarks = shared.load_engine(model, options)
    for remark in remarks:
        print(f"warning: {remark}", file=sys.stderr)
    utterances, problems = _read_inputs(inputs, encoding)
    if output or set(formats) - {"text"}:
        from asrkit.pipeline.intake.checks import id_problems

        files = shared.input_files(model, inputs, options)
        raise_problems([*id_problems(utterances), *outputs.problems(utterances, files)])
    outcomes = work_through(
        engine,
        partial(engine.recognise, nbest=nbest or 0, lattice="slf" in formats),
        shared.with_speaker(utterances, speaker),
        cores or available_cores(),
        Progress("recognising"),
    )
    _, failed = shared.write_all(outputs, chain(problems, outcomes))
    if failed:
        sys.exit(1)


def _read_inputs(inputs: Sequence[str], encoding: str) -> tuple[list[Utterance], list[Problem]]:
    corpora = {n for n in inputs if n.lower().endswith(_MANIFEST_SUFFIXES) or os.path.isdir(n)}  # noqa: PTH112
    ids = _ids([name for name in inputs if name not in corpora])
    utterances, problems = [], []
    for name in inputs:
        if name in corpora:
            from asrkit.corpus.loading import load_corpus

            corpus = load_corpus(CorpusSettings(name, encoding=encoding), need_text=False)
            utterances += corpus.utterances
            problems += corpus.problems
        else:
            utterances.append(Utterance(ids[name], name, ()))
    return utterances, problems


def _ids(names: Sequence[str]) -> dict[str, str]:
    """Give each file the id that it would have in a folder corpus of just these files."""
    from asrkit.corpus.folders import untranscribed

    paths = [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100
    root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
    return {name: u.id for name, u in zip(names, untranscribed(root, paths, False), strict=True)}
