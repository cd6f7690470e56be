"""The flags that the training commands share, and the beams of -t."""

import math

import numpy as np

from asrkit.acoustic.gmm.mixtures import drop_components
from asrkit.errors import InputError
from asrkit.formats.model_set import ModelSet
from asrkit.htk.arguments import Arguments, Flag, at_least, letters, warn
from asrkit.training.update import UpdateOptions

WEIGHT_UNIT = 1e-5  # HTK's MINMIX
MAX_BEAMS = 1000

_AMOUNT = at_least(0, float)
VARIANCE_FLAG = Flag("v", "Smallest variance, if there is no varFloor1", _AMOUNT, default=0.0)
UPDATE_FLAGS = (
    Flag("m", "Fewest examples that a model needs", at_least(0), default=3),
    Flag("u", "Update t)ransitions m)eans v)ariances w)eights", letters("tmvw"), default="tmvw"),
    VARIANCE_FLAG,
    Flag("w", "Smallest mixture weight, in units of 1e-5", _AMOUNT, default=0.0),
)
BEAM_FLAG = Flag("t", "Beam, with its step and limit; 0 is none", _AMOUNT, (float, float))


def update_options(arguments: Arguments, models: ModelSet) -> UpdateOptions:
    min_weight = arguments["w"] * WEIGHT_UNIT
    if min_weight * (most := int(np.diff(models.state_start).max())) > 1:
        raise InputError(f"-w is too high: {most} weights of {min_weight:g} sum to more than 1")
    chosen = arguments["u"]
    return UpdateOptions(
        means="m" in chosen,
        variances="v" in chosen,
        weights="w" in chosen,
        transitions="t" in chosen,
        min_examples=arguments["m"],
        min_variance=arguments["v"],
        min_weight=min_weight,
        tied_about_old_means=True,
    )


def without_weightless(models: ModelSet) -> ModelSet:
    """As in HTK, a weight below the unit counts as none."""
    keep = models.component_weight >= WEIGHT_UNIT
    if keep.all():
        return models
    warn(f"{np.count_nonzero(~keep)} Gaussians have lost all their weight, and are dropped")
    return drop_components(models, keep)


def beams(arguments: Arguments) -> list[float]:
    """The beams to try in turn. Where no step and limit are given, the beam is doubled twice."""
    first, *retry = arguments["t"] or (0,)
    if first == 0:
        return [math.inf]
    if not retry:
        return [first, 2 * first, 4 * first]
    if len(retry) == 1:
        raise InputError("-t takes a beam alone, or a beam, a step and a limit: -t 250 150 1000")
    step, limit = retry
    steps = max(limit - first, 0) / step if step > 0 else 0
    if steps >= MAX_BEAMS:
        raise InputError(f"-t would try more than {MAX_BEAMS} beams; give a larger step")
    return [first + step * tried for tried in range(int(steps + 1e-9) + 1)]
