"""`asrkit align`: the times of the words and phones of known transcripts."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import model_options as shared
from asrkit.cli.model_options import FILE, FORMATS, model_options
from asrkit.corpus.settings import CorpusSettings
from asrkit.corpus.utterances import one_for_each_cause
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.parallel import available_cores
from asrkit.progress import Progress

if TYPE_CHECKING:
    from asrkit.recognizer.batches import Outcome


@click.command()
@click.argument("model", type=FILE)
@click.argument("corpus")
@click.option("--output", type=FILE, metavar="DIR", required=True, help="Where the files go.")
@click.option("--format", "formats", type=FORMATS, multiple=True, help="Default: textgrid.")
@click.option("--no-check", is_flag=True, help="Seek no wrong transcripts, which is faster.")
@model_options
def command(
    model: Path,
    corpus: str,
    output: Path,
    formats: tuple[str, ...],
    no_check: bool,
    speaker: str | None,
    encoding: str,
    cores: int | None,
    **options: Any,
) -> None:
    """Write the times of the words and phones of CORPUS, and list transcripts that look wrong.

    MODEL is the folder `final` of a run. CORPUS is a manifest or a folder.
    """
    from asrkit.cli.transcripts import alignable
    from asrkit.corpus.loading import load_corpus
    from asrkit.pipeline.intake.checks import id_problems
    from asrkit.recognizer.aligning import Aligner
    from asrkit.recognizer.batches import work_through
    from asrkit.recognizer.outputs import Outputs
    from asrkit.recognizer.suspects_table import SUSPECTS, suspects_table

    engine, _ = shared.load_engine(model, options)  # its warnings are about recognition
    loaded = load_corpus(CorpusSettings(corpus, encoding=encoding))
    outputs = Outputs(output, formats or ["textgrid"], None, aligned=True)
    if not no_check:
        outputs.tables.append(suspects_table(loaded.utterances))
    files = shared.input_files(model, [corpus], options)
    lost = outputs.problems(loaded.utterances, files, loaded.speakers)
    raise_problems(one_for_each_cause([*id_problems(loaded.utterances), *lost]))
    for warning in loaded.warnings:
        print(f"warning: {warning}", file=sys.stderr)

    utterances, unknown = alignable(engine, loaded.utterances, output)
    outcomes = work_through(
        engine,
        partial(Aligner(engine).align, check=not no_check),
        shared.with_speaker(utterances, speaker),
        cores or available_cores(),
        Progress("aligning"),
    )
    suspects: list[str] = []
    written, failed = shared.write_all(
        outputs, chain(loaded.problems, unknown, _listing_suspects(outcomes, suspects))
    )
    total = len(loaded.utterances)
    summary = f"Aligned {written:,} of {total:,} utterances into {output}."
    if suspects:
        summary += f" Transcripts that look wrong: {len(suspects):,}, listed in {SUSPECTS} there."
        if not formats or {"textgrid", "lab"} & {*formats}:
            command = shlex.join(["asrkit", "label", corpus, "--alignments", str(output)])
            summary += f"\nTo correct them: {command}"
    print(summary, flush=True)
    if not total and not failed:
        raise InputError("holds no utterances", corpus)
    if failed:
        sys.exit(1)


def _listing_suspects(
    outcomes: Iterable["Outcome | Problem"], ids: list[str]
) -> Iterator["Outcome | Problem"]:
    for outcome in outcomes:
        if not isinstance(outcome, Problem) and outcome.result.doubt:
            ids.append(outcome.utterance.id)
            print(f"{outcome.utterance.id}\tsuspect: {outcome.result.doubt}")
        yield outcome
