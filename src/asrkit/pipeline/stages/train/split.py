"""More Gaussians for the states that have the frames for them."""

from dataclasses import replace

import numpy as np

from asrkit.acoustic.gmm.mixtures import drop_components, split_mixtures
from asrkit.acoustic.model import load_acoustic_model
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import SplitOptions
from asrkit.pipeline.stages.train.model_outputs import write_acoustic_model

COLLAPSED_SHARE = 1 / 8  # of the frames that a Gaussian should have


def run(call: Call[SplitOptions]) -> str:
    acoustic_model = load_acoustic_model(call.input("system"))
    models, counts, needed = (
        acoustic_model.models,
        acoustic_model.counts,
        call.settings.frames_per_gaussian,
    )
    assert counts is not None
    targets = np.full(models.state_count, call.settings.mixtures)
    if needed:
        affordable = np.bincount(models.component_state, counts) // needed
        targets = np.minimum(targets, affordable.astype(int))
        models = drop_components(models, counts > COLLAPSED_SHARE * needed)
    return write_acoustic_model(
        call, replace(acoustic_model, models=split_mixtures(models, targets), counts=None)
    )
