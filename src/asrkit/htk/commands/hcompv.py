"""HCompV: the global mean and variance, put into a model, and the variance floor."""

from pathlib import Path

import numpy as np

from asrkit.errors import InputError
from asrkit.formats.files import write_text
from asrkit.formats.htk.hmmdefs.tokens import FLOOR_MACRO
from asrkit.htk.arguments import Arguments, Flag, at_least, command
from asrkit.htk.data_files import read_segments
from asrkit.htk.model_files import load_one_model, save_model_files
from asrkit.htk.one_model import ONE_MODEL_FLAGS, RENAME_FLAG
from asrkit.training.flat_start import GlobalMoments, flat_start


@command(
    "HCompV", "hmmFile trainFiles...",
    Flag("f", "Write vFloors, with this share of the variance", at_least(0, float)),
    Flag("m", "Set the means too"),
    Flag("v", "Smallest variance", at_least(0, float)),
    RENAME_FLAG, *ONE_MODEL_FLAGS,
    lacks=dict.fromkeys("ckpq", "mean and variance files by speaker"),
)  # fmt: skip
def main(arguments: Arguments) -> None:
    config, loaded = arguments.config, load_one_model(arguments, arguments.positional[0])
    moments = GlobalMoments.none(loaded.models.dimensions)
    for segments in read_segments(arguments, loaded.models):
        if segments:
            moments += GlobalMoments.of(np.concatenate([frames for _, frames in segments]))
    if moments.frames < 2:
        raise InputError(f"{moments.frames} frames are too few for a variance; give more data")
    smallest = arguments["v"] if "v" in arguments else config.number("MINVARFLOOR")
    variance = np.maximum(moments.variance, smallest)
    set_means = arguments["m"] or config.flag("UPDATEMEANS")
    save_model_files(
        arguments, loaded, flat_start(loaded.models, moments.mean, variance, set_means)
    )
    if arguments["f"]:
        values = "".join(f" {value:e}" for value in arguments["f"] * variance)
        text = f"~v {FLOOR_MACRO}\n<Variance> {len(variance)}\n{values}\n"
        write_text((arguments["M"] or Path()) / "vFloors", text)
    if arguments.trace:
        print(f"{moments.frames} speech frames accumulated")
