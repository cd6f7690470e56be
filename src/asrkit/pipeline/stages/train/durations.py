"""Whole-word models with as many states as each word's duration can fill."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.model import load_acoustic_model
from asrkit.corpus.roles import Role, unit_role
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import DurationOptions
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model
from asrkit.training.resizing import resized

FEWEST_STATES, MOST_STATES = 3, 100


def run(call: Call[DurationOptions]) -> str:
    acoustic_model = load_acoustic_model(call.input("system"))
    models, counts, examples = acoustic_model.models, acoustic_model.counts, acoustic_model.examples
    assert counts is not None and examples is not None  # noqa: PT018
    frames = np.bincount(models.component_state, counts)
    states = {}
    for hmm, seen in zip(models.hmms, examples, strict=True):
        if seen and unit_role(hmm.name) is Role.SPEECH and hmm.name not in call.settings.fixed:
            wanted = frames[list(hmm.states)].sum() / seen / call.settings.frames_per_state
            states[hmm.name] = int(np.clip(round(wanted), FEWEST_STATES, MOST_STATES))
    models = resized(models, frames, states)
    return write_acoustic_model(
        call, replace(acoustic_model, models=models, counts=None, examples=None)
    )
