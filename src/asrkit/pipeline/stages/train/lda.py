"""Spliced frames, projected on the directions that best tell the states apart."""

from dataclasses import replace

import numpy as np

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import Measurer
from asrkit.pipeline.stages.options import LdaOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_system
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.transforms import estimate_lda, in_new_space

DIMENSIONS = 40


def run(call: Call[LdaOptions]) -> str:
    data = TrainingData(call)
    system, models = data.system, data.system.models
    tally = gather_pass(call, _measurer(data, call.settings.splice))
    counts, sums = tally.sums["counts"], tally.sums["sums"]
    state_counts, state_sums = (
        np.add.reduceat(each, models.state_start[:-1]) for each in (counts, sums)
    )
    matrix = estimate_lda(state_counts, state_sums, tally.sums["scatter"], DIMENSIONS)
    means = sums @ matrix.T / np.maximum(counts, 1e-3)[:, None]
    # The projection gives each state a variance of about 1, until the next pass measures it.
    models = in_new_space(models, counts, means, np.ones_like(means), call.settings.variance_floor)
    front_end = replace(system.front_end, splice=call.settings.splice, matrix=matrix)
    return write_system(call, replace(system, models=models, front_end=front_end), tally)


def measurer(call: Call[LdaOptions]) -> Measurer:
    return _measurer(TrainingData(call), call.settings.splice)


def _measurer(data: TrainingData, splice: int) -> Measurer:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        spliced = data.system.front_end.spliced(aligned.frames, splice)
        statistics = data.accumulator.statistics(
            aligned.graph, aligned.posteriors, aligned.frames, spliced
        )
        used = np.isfinite(aligned.posteriors.log_likelihoods)
        spliced[~np.repeat(used, np.diff(aligned.frames.starts))] = 0
        scatter = (spliced.T @ spliced).astype(np.float64)
        return {"counts": statistics.counts, "sums": statistics.sums, "scatter": scatter}

    return data.measurer(sums_of)
