"""A rotation of the features under which diagonal Gaussians fit best."""

from dataclasses import replace

import numpy as np

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import Measurer
from asrkit.pipeline.stages.options import PassOptions
from asrkit.pipeline.stages.train.model_outputs import gather_pass, write_system
from asrkit.pipeline.stages.train.training_data import Aligned, TrainingData
from asrkit.training.adaptation import transform_statistics
from asrkit.training.transforms import RowStatistics, estimate_mllt, in_new_space


def run(call: Call[PassOptions]) -> str:
    data = TrainingData(call)
    system, models = data.system, data.system.models
    tally = gather_pass(call, _measurer(data))
    sums = tally.sums
    rows = RowStatistics(sums["frames"], sums["linear"], sums["quadratic"])
    matrix = estimate_mllt(rows, models, sums["counts"], sums["sums"])
    models = in_new_space(
        models,
        sums["counts"],
        models.means[models.component_mean] @ matrix.T,
        models.variances[models.component_variance],
        call.settings.variance_floor,
    )
    before = system.front_end.matrix
    front_end = replace(system.front_end, matrix=matrix if before is None else matrix @ before)
    return write_system(call, replace(system, models=models, front_end=front_end), tally)


def measurer(call: Call[PassOptions]) -> Measurer:
    return _measurer(TrainingData(call))


def _measurer(data: TrainingData) -> Measurer:
    def sums_of(aligned: Aligned) -> dict[str, np.ndarray]:
        frames = aligned.frames
        rows, counts, sums = transform_statistics(
            data.accumulator,
            aligned.graph,
            aligned.posteriors,
            frames,
            frames,
            frames.starts[[0, -1]],
        )
        return {
            "frames": rows.counts,
            "linear": rows.linear,
            "quadratic": rows.quadratic,
            "counts": counts,
            "sums": sums,
        }

    return data.measurer(sums_of)
