"""What `recognize` and `align` share: the model, the outputs and the run over the utterances."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.corpus.utterances import Utterance
from asrkit.errors import Problem

if TYPE_CHECKING:
    from asrkit.recognizer.batches import Outcome
    from asrkit.recognizer.engine import Engine
    from asrkit.recognizer.outputs import Outputs

FILE = click.Path(path_type=Path)
FORMATS = click.Choice(
    ["text", "json", "csv", "ctm", "mlf", "trn", "textgrid", "lab"], case_sensitive=False
)
_HTK_OPTIONS = ("htk_config", "model_list", "macros", "sample_rate")
_OPTIONS = [
    click.option("--lexicon", type=FILE, help="Pronunciations, which win over the model's own."),
    click.option("--speaker", metavar="NAME", help="Who speaks where none is named, to adapt to."),
    click.option("--encoding", default="utf-8", metavar="NAME", help="Of manifests and texts."),
    click.option("--cores", type=click.IntRange(1), metavar="N", help="Default: all."),
    click.option("--htk-config", type=FILE, help="If MODEL is HTK's: the config of its features."),
    click.option("--model-list", type=FILE, help="If MODEL is HTK's: its list, such as tiedlist."),
    click.option("--macros", type=FILE, multiple=True, help="If MODEL is HTK's: a further file."),
    click.option("--sample-rate", type=float, metavar="HZ", help="If MODEL is HTK's: its rate."),
]


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def load_engine(model: Path, options: dict[str, Any]) -> tuple["Engine", list[str]]:
    """Load the model that the options describe, and return it with any warnings."""
    from asrkit.recognizer.model import load_model

    own = {name: value for name, value in options.items() if name not in _HTK_OPTIONS}
    config, model_list, macros, rate = (options.get(name) for name in _HTK_OPTIONS)
    is_htks = config or model_list or macros or rate is not None
    if (is_htks or model.is_file()) and not (config and own["lexicon"]):
        raise click.UsageError(
            "MODEL is the folder `final` of a run; or hmmdefs, with --htk-config and --lexicon"
        )
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", UserWarning)
        if config:
            from asrkit.recognizer.htk_models import load_htk_model

            files = [*(macros or ()), model]
            loaded = load_htk_model(files, config=config, model_list=model_list, rate=rate, **own)
        else:
            loaded = load_model(model, **own)
    return loaded.engine, [str(remark.message) for remark in remarks]


def input_files(model: Path, named: Iterable[str], options: dict[str, Any]) -> list[Path]:
    values = [model, *map(Path, named), *options.values(), *options["macros"]]
    return [value for value in values if isinstance(value, Path)]


def with_speaker(utterances: Sequence[Utterance], speaker: str | None) -> list[Utterance]:
    return [u._replace(speaker=speaker) if speaker and not u.speaker else u for u in utterances]


def write_all(outputs: "Outputs", outcomes: Iterable["Outcome | Problem"]) -> tuple[int, int]:
    """How many were written, and how many failed. Those are named as they come."""
    written = failed = 0
    with outputs.writer() as write:
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                print(f"error: {outcome}", file=sys.stderr)
                failed += 1
            else:
                write(outcome)
                written += 1
    return written, failed
