"""HRest: Baum-Welch on the examples of one model, until it converges."""

from functools import partial

from asrkit.htk.arguments import Arguments, Flag, command
from asrkit.htk.one_model import ITERATION_FLAGS, ONE_MODEL_FLAGS, train_on_segments
from asrkit.htk.training_flags import UPDATE_FLAGS
from asrkit.training.segments import reestimate_from_segments


@command(
    "HRest", "hmmFile trainFiles...",
    Flag("t", "Also use segments that have fewer frames than the model has states"),
    *ITERATION_FLAGS, *UPDATE_FLAGS, *ONE_MODEL_FLAGS,
    lacks={"c": "tied-mixture pruning"},
)  # fmt: skip
def main(arguments: Arguments) -> None:
    train = partial(reestimate_from_segments, allow_short=arguments["t"])
    progress = "Ave LogProb at iter {iteration} = {average:10.5f} using {used} examples"
    train_on_segments(arguments, train, progress)
