"""Baum-Welch on each model's marked segments, until it converges."""

from functools import partial

from asrkit.acoustic.model import load_acoustic_model
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.segments import train_on_segments
from asrkit.training.segments import reestimate_from_segments


def run(call: Call[PassOptions]) -> str:
    train = partial(reestimate_from_segments, allow_short=True)
    return train_on_segments(call, load_acoustic_model(call.input("system")), train)
