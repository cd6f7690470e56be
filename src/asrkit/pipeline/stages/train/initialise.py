"""Segmental Viterbi initialisation from the marked segments, with the variance floor."""

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.flat_start import flat_model
from asrkit.pipeline.stages.train.segments import train_on_segments
from asrkit.training.segments import initialise_from_segments


def run(call: Call[PassOptions]) -> str:
    return train_on_segments(call, flat_model(call), initialise_from_segments)
