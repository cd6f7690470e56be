"""HSLab, HTK's program for recording and marking speech: it opens the labeller on its file."""

from pathlib import Path

from asrkit.cli import label
from asrkit.corpus.folders import is_audio
from asrkit.errors import InputError
from asrkit.features.htk_settings import source_period
from asrkit.formats.audio import HTK_TICKS
from asrkit.htk.arguments import FORMAT_FLAGS, Arguments, Flag, command, pick


@command(
    "HSLab",
    "dataFile",
    Flag("n", "Expect no label file; none is needed"),
    *pick(FORMAT_FLAGS, "F"),
    lacks={
        **dict.fromkeys("iGILX", "labels other than NAME.lab"),
        "a": "numbered labels",
        "s": "an external command",
    },
)
def main(arguments: Arguments) -> None:
    path = Path(arguments.positional[0])
    if not (is_audio(path) or path.is_dir()):
        if path.exists() or path.suffix:
            raise InputError("is not named as audio is; make it end in .sig or .wav", path)
        path = path.with_suffix(".sig")  # as in the HTK Book's `HSLab noname`
    period = source_period(arguments.config)
    rate = ["--rate", str(round(HTK_TICKS / period))] if period > 0 else []
    label.command([*rate, "--", str(path)], prog_name="HSLab")
