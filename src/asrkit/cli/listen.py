"""`asrkit listen`: a line for each utterance of a stream, as it ends."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import model_options as shared
from asrkit.cli.model_options import FILE

if TYPE_CHECKING:
    from asrkit.recognizer.results import Result


@click.command()
@click.argument("model", type=FILE)
@click.argument("audio", required=False, metavar="[AUDIO | -]")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The least confidence that gives a line. Default: the model's, set on dev.",
)
@click.option(
    "--ignore",
    type=FILE,
    multiple=True,
    help="A recording, or a folder of them, of what should give no line.",
)
@click.option("--pause", type=float, metavar="SECONDS", help="That ends speech. Default: 0.25.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="JSON lines have each word's times and confidence.",
)
@click.option("--rate", type=float, metavar="HZ", help="Of raw 16-bit mono samples in a pipe.")
@click.option("--device", metavar="NAME", help="The microphone: its number, or part of its name.")
@click.option("--grammar", type=FILE, help="An HTK grammar or SLF network, in place of the task.")
@click.option("--lm", type=FILE, help="An ARPA language model, in place of the task.")
@click.option("--lexicon", type=FILE, help="Pronunciations, which win over the model's own.")
def command(
    model: Path,
    audio: str | None,
    threshold: float | None,
    ignore: tuple[Path, ...],
    pause: float | None,
    form: str,
    rate: float | None,
    device: str | None,
    **options: Any,
) -> None:
    """Print a line for each utterance as it ends: its start, its end and its words, between tabs.

    MODEL is the folder `final` of a run. It listens to the microphone, to the file AUDIO, or with
    `-` to WAV or raw samples on standard input. Other words and other sounds give no line.
    """
    from asrkit.features.speech_detection import PAUSE_SECONDS
    from asrkit.formats.audio_streams import pipe_stream
    from asrkit.recognizer.audio import check_rate_serves
    from asrkit.recognizer.listening import Listener, listen, open_stream

    if device and audio:
        raise click.UsageError("--device names a microphone; leave out either it or the audio")
    is_pipe = audio is not None and (audio == "-" or Path(audio).is_fifo())
    if rate is not None and not is_pipe:
        raise click.UsageError("--rate is for raw samples in a pipe, as in: - --rate 16000 < FILE")
    engine, remarks = shared.load_engine(model, options)
    for remark in remarks:
        print(f"warning: {remark}", file=sys.stderr)
    if audio and is_pipe:
        name = "standard input" if audio == "-" else audio
        stream = pipe_stream(click.open_file(audio, "rb"), name, rate)  # type: ignore[arg-type]
        check_rate_serves(stream.rate, engine.front_end, name)
    else:
        number = int(device) if device and device.isdecimal() else device
        stream = open_stream(engine, audio, None, number)
    listener = Listener(
        engine, stream.rate, threshold, PAUSE_SECONDS if pause is None else pause, ignore
    )
    if audio is None:
        print("Listening; press Ctrl-C to stop.", file=sys.stderr)
    for result in listen(listener, stream.blocks):
        print(_as_json(result) if form == "json" else _as_text(result), flush=True)


def _as_text(result: "Result") -> str:
    return f"{result.start:.2f}\t{result.end:.2f}\t{result.text}"


def _as_json(result: "Result") -> str:
    def record(each: Any) -> dict[str, Any]:
        numbers = {name: round(getattr(each, name), 3) for name in ("start", "end", "confidence")}
        return {"text": each.text, **numbers}

    return json.dumps(record(result) | {"words": [*map(record, result.words)]}, ensure_ascii=False)
