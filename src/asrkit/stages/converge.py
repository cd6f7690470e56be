"""Baum-Welch on each model's marked segments, until it converges."""

from functools import partial

from asrkit.decoding.system import load_system
from asrkit.stages.call import Call
from asrkit.stages.options import PassOptions
from asrkit.stages.segments import train_on_segments
from asrkit.training.segments import reestimate_from_segments


def run(call: Call[PassOptions]) -> str:
    train = partial(reestimate_from_segments, allow_short=True)
    return train_on_segments(call, load_system(call.input("system")), train)
