"""HInit: a first estimate of one model, from examples of it."""

from functools import partial

from asrkit.htk.arguments import Arguments, Flag, command, pick
from asrkit.htk.one_model import ITERATION_FLAGS, ONE_MODEL_FLAGS, RENAME_FLAG, train_on_segments
from asrkit.htk.training_flags import UPDATE_FLAGS, VARIANCE_FLAG
from asrkit.training.segments import initialise_from_segments


@command(
    "HInit", "hmmFile trainFiles...",
    Flag("n", "Start from the model's parameters, not from an even segmentation"),
    VARIANCE_FLAG._replace(default=0.01),  # as in HTK's program; its Book says 0
    RENAME_FLAG, *ITERATION_FLAGS, *pick(UPDATE_FLAGS, "muw"), *ONE_MODEL_FLAGS,
)  # fmt: skip
def main(arguments: Arguments) -> None:
    train = partial(initialise_from_segments, start_uniformly=not arguments["n"])
    train_on_segments(arguments, train, "Iteration {iteration}: Average LogP = {average:11.5f}")
