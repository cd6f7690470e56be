"""Segmental Viterbi initialisation from the marked segments, with the variance floor."""

from asrkit.stages.call import Call
from asrkit.stages.flat_start import flat_system
from asrkit.stages.options import PassOptions
from asrkit.stages.segments import train_on_segments
from asrkit.training.segments import initialise_from_segments


def run(call: Call[PassOptions]) -> str:
    return train_on_segments(call, flat_system(call), initialise_from_segments)
